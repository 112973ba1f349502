"""Adds a hook's entry to a config file's text, or takes one out. The rest keeps its bytes."""

import json
from pathlib import Path
from typing import Any

import tomlkit

from canary.base.errors import UsageError
from canary.base.templates import merge
from canary.config import json_edits
from canary.config.document import Document
from canary.config.reading import is_toml
from canary.config.setup import ConfiguredHook
from canary.core.jsondata import JsonPath


def with_entry(
    path: Path, document: Document, place: JsonPath, entry: Any, header: dict[str, Any]
) -> str:
    """Puts it at the end of the list at `place`. `header` is for a file that is new."""
    for depth in range(len(place) + 1):
        wanted, kind = (list, "a list") if depth == len(place) else (dict, "an object")
        if not isinstance(document.get(place[:depth]), wanted | None):
            name = ".".join(map(str, place[:depth])) or "the document"
            line = document.line(place[:depth])
            raise UsageError(f"{path}:{line}: {name} is not {kind}. It is untouched.")
    newline = json_edits.newline_of(document.text)
    if is_toml(path):
        return _with_table(document.text, str(place[0]), entry, newline)
    value: Any = [entry]
    for key in reversed(place):
        value = {key: value}
    if document.data is None:
        return _spelled(header | value, newline) + document.text
    # A file in the usual style gets what a formatter would give, even where a table was empty.
    if document.text == _spelled(document.data, newline):
        return _spelled(merge(document.data, value), newline)
    return json_edits.with_item(document, place, entry)


def without_hook(document: Document, hook: ConfiguredHook) -> str:
    """A group or an event that held nothing else goes with it."""
    if is_toml(hook.source.path):
        tree: Any = tomlkit.parse(document.text)
        del tree[hook.path[0]][hook.path[1]]
        return tomlkit.dumps(tree)
    is_alone = hook.group is None or len(document.get(hook.path[:-1])) == 1
    place = hook.entry_path if is_alone else hook.path
    is_the_last = len(document.get(place[:-1])) == 1 and place[-2] == hook.written_event
    return json_edits.removed(document, place[:-1] if is_the_last else place)


def _with_table(text: str, key: str, entry: dict[str, Any], newline: str) -> str:
    """A table goes at the end as text, so nothing above it is rewritten."""
    tree = tomlkit.parse(text)
    if isinstance(inline := tree.get(key), tomlkit.items.Array):
        table = tomlkit.inline_table()
        table.update(entry)
        inline.append(table)
        return tomlkit.dumps(tree)
    return text + f"\n[[{key}]]\n{tomlkit.dumps(entry)}".replace("\n", newline)


def _spelled(data: Any, newline: str) -> str:
    return f"{json.dumps(data, indent=2)}\n".replace("\n", newline)
