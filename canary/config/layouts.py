"""Spells a list of hooks in one harness's config dialect."""

import json
from dataclasses import dataclass
from typing import Any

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


def _entry(config: Config, hook: Hook) -> Any:
    handler = config.handler | {config.command_key: hook.command}
    if config.layout == "list":
        return [{"event": hook.event} | handler]
    return {hook.event: [handler if config.layout == "flat" else {"hooks": [handler]}]}
