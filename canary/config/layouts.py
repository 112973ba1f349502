"""Spells a list of hooks in one harness's config dialect."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

from canary.base.templates import merge
from canary.registry.configuring import Config


@dataclass(frozen=True)
class Hook:
    event: str
    command: str


def hook_files(config: Config, path: Path, hooks: list[Hook]) -> dict[Path, Any]:
    """The files that hold `hooks` and nothing else, where `path` is a place in the config."""
    document = hook_document(config, hooks)
    if config.layout == "scripts" and isinstance(document, dict):
        return {path.with_name(name): script for name, script in document.items()}
    return {path: document}


def script_names(config: Config, event: str) -> list[str]:
    """The names under which a script runs on this event, the plainest first."""
    return [event + ending for ending in config.interpreters]


def script_for(command: str) -> str:
    return f"#!/bin/sh\n{command}\n"


def hook_document(config: Config, hooks: list[Hook]) -> dict[str, Any] | str:
    """A whole config file that holds `hooks` and nothing else, or their scripts by name."""
    if config.layout == "scripts":
        scripts: dict[str, Any] = {}
        for hook in hooks:
            name = next(each for each in script_names(config, hook.event) if each not in scripts)
            scripts[name] = script_for(hook.command)
        return scripts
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
