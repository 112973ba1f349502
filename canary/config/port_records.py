"""The record of a port: the file beside the adapter that says how each hook is run on a target."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from canary.base.drafts import is_file
from canary.base.errors import UsageError
from canary.config.choosing import is_imported
from canary.config.port_lines import FORMAT, checksum, own_command, port_line
from canary.config.reading import read_document
from canary.config.setup import ConfiguredHook, Setup

Record = dict[str, Any]
_WIDTH = 100


def record_path(folder: Path, harness: str) -> Path:
    return folder / f"{harness}.json"


def read_record(path: Path) -> Record | None:
    if not is_file(path):
        return None
    document = read_document(path)
    if document.error:
        raise UsageError(f"{path}:{document.error.line}: {document.error}.")
    if (stated := document.get(("format",))) != FORMAT:
        raise UsageError(f"{path} is no record of a port in format {FORMAT}. It states {stated!r}.")
    record: Record = document.data
    return record


def sealed(record: Record) -> Record:
    """With a checksum, by which a change by hand shows."""
    rest = {key: value for key, value in record.items() if key != "checksum"}
    return rest | {"checksum": checksum(json.dumps(rest, sort_keys=True))}


def record_text(value: Any, margin: str = "", lead: int = 0) -> str:
    """A value stays on one line where it fits, so that a record is short enough to read."""
    flat, inner = json.dumps(value), f"{margin}  "
    is_short = margin and len(margin) + lead + len(flat) < _WIDTH
    if is_short or not isinstance(value, dict | list):
        return flat
    if isinstance(value, list):
        items = (inner + record_text(each, inner) for each in value)
        return "[\n" + ",\n".join(items) + f"\n{margin}]"
    keyed = ((json.dumps(key), item) for key, item in value.items())
    lines = (f"{inner}{key}: {record_text(item, inner, len(key) + 2)}" for key, item in keyed)
    return "{\n" + ",\n".join(lines) + f"\n{margin}}}"


def hooks_to_port(source: Setup, plugin: Path | None) -> list[ConfiguredHook]:
    """Those of the plugin, or else those that the project shares. A port is no source."""
    return [
        hook
        for hook in source.read_hooks
        if hook.source.plugin == plugin and (plugin or hook.source.scope == "project")
        if not (is_imported(hook.source) or port_line(hook))
    ]


def fingerprint(setup: Setup, hooks: Sequence[ConfiguredHook]) -> str:
    """Of their config alone. A port runs the scripts themselves, so it follows an edit to one."""
    key = setup.harness.config.running.env_key or ""
    entries = [
        [
            hook.written_event,
            {k: v for k, v in (hook.group or {}).items() if k != "hooks"},
            {k: own_command(v) if isinstance(v, str) else v for k, v in hook.handler.items()},
            hook.source.document.get((key,)),
        ]
        for hook in hooks
    ]
    return checksum(json.dumps(entries, sort_keys=True, default=str))
