"""Spells a list of hooks in one harness's config dialect."""

import json
from dataclasses import dataclass
from typing import Any
from zlib import crc32

from canary.base.templates import merge
from canary.registry.configuring import Config


@dataclass(frozen=True)
class Hook:
    event: str
    command: str


def hook_document(config: Config, hooks: list[Hook]) -> dict[str, Any] | str:
    """A whole config file that holds `hooks` and nothing else."""
    if config.layout == "plugin":
        listed = json.dumps([{"event": hook.event, "command": hook.command} for hook in hooks])
        return config.plugin_template.replace("{hooks}", listed)
    document: dict[str, Any] = config.header
    for hook in hooks:
        entry: Any = _entry(config, hook)
        for key in reversed(config.root):
            entry = {key: entry}
        document = merge(document, entry)
    return document


def handler_for(config: Config, hook: Hook) -> dict[str, Any]:
    """The table that holds the command. In the list layout, that is the whole entry."""
    checksum = crc32(f"{hook.event} {hook.command}".encode(errors="replace"))
    name = {config.name_key: f"canary-{checksum:08x}"} if config.name_key else {}
    event = {config.event_key: hook.event} if config.layout == "list" else {}
    return name | event | config.handler | {config.command_key: hook.command}


def _entry(config: Config, hook: Hook) -> Any:
    handler = handler_for(config, hook)
    if config.layout == "list":
        return [handler]
    return {hook.event: [handler if config.layout == "flat" else {"hooks": [handler]}]}
