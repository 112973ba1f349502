"""Drafts of the files that a port changes. What the person wrote in them keeps its bytes."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from canary.base.drafts import Draft, on_disk
from canary.base.errors import UsageError
from canary.base.templates import merge
from canary.config import json_edits
from canary.config.document import Document
from canary.config.port_lines import only_without, own_command, port_line, stands_aside
from canary.config.reading import is_toml, parse_document
from canary.config.setup import ConfiguredHook, Source, hooks_in, usual_root
from canary.core.jsondata import JsonPath
from canary.port.placing import Place
from canary.registry.harness import Harness

Entry = tuple[str, dict[str, Any]]  # with its event
_WIDTH = 100


@dataclass
class Editing:
    drafts: dict[Path, Draft] = field(default_factory=dict)  # by real path
    about: dict[Path, list[str]] = field(default_factory=dict)

    def put(self, path: Path, content: bytes | None, about: str) -> None:
        old = on_disk(real := path.resolve())
        self.drafts[real] = Draft(content, old.executable)
        self.about[real] = list(filter(None, dict.fromkeys([*self.about.get(real, ()), about])))
        if content == old.content:
            del self.drafts[real]

    def document(self, path: Path) -> Document:
        if path.exists() and on_disk(path).content is None:
            raise UsageError(f"{path} cannot be read as a file. No file was changed.")
        content = (self.drafts.get(path.resolve()) or on_disk(path)).content
        document = parse_document(content or b"", path)
        if error := document.error:
            raise UsageError(f"{path}:{error.line}:{error.column}: {error}. No file was changed.")
        return document

    def set_lines(self, harness: Harness, place: Place, folder: Path, wanted: list[Entry]) -> None:
        """Makes these the harness's ported lines in the file. One that is there stays in place."""
        missing, about = list(wanted), f"The lines that start the hooks on {harness.name}."
        for hook in reversed(self._hooks(harness, place)):
            if not (line := port_line(hook)) or (line.harness, line.folder) != (harness.id, folder):
                continue
            if line.is_edited:
                raise UsageError(
                    f"{place.path}:{hook.line}: This ported line was changed by hand. Undo that, "
                    "or take the line out. No file was changed."
                )
            if (entry := (hook.written_event, hook.group or hook.handler)) in missing:
                missing.remove(entry)
            else:
                self._change(place.path, about, _without, hook)
        root = usual_root(harness, place.file)
        header = harness.config.header if "hooks" in place.file.path else {}
        for event, new in missing:
            path = root if harness.config.layout == "list" else (*root, event)
            self._change(place.path, about, _with, (path, new, header))

    def set_aside(self, harness: Harness, place: Place, hooks: Collection[ConfiguredHook]) -> None:
        """Makes these, and no other of the person's lines there, do nothing on the harness."""
        chosen = {(each.written_event, str(each.matcher), each.command) for each in hooks}
        about = f"A test in front of a command keeps it from firing twice on {harness.name}."
        test = only_without(str(harness.config.running.own_variable))
        for hook in reversed(self._hooks(harness, place)):
            plain = {(e, m, own_command(c or "")) for e, m, c in chosen}
            own = (hook.written_event, str(hook.matcher), own_command(hook.command or ""))
            if not port_line(hook) and (own in plain) != stands_aside(hook):
                document = self.document(place.path)
                at, text = (
                    document.spans[(*hook.path, str(hook.command_key))].start + 1,
                    document.text,
                )
                rest = test + text[at:] if own in plain else text[at:].replace(test, "", 1)
                self.put(place.path, document.encode(text[:at] + rest), about)

    def _hooks(self, harness: Harness, place: Place) -> list[ConfiguredHook]:
        source = Source(place.path, place.file, self.document(place.path), place.base)
        return list(hooks_in(harness, source))

    def _change(
        self, path: Path, about: str, edit: Callable[[Path, Document, Any], str], what: Any
    ) -> None:
        document = self.document(path)
        self.put(path, document.encode(edit(path, document, what)), about)


def as_json(value: Any, margin: str = "", lead: int = 0) -> str:
    """A value stays on one line where it fits, so that a record is short enough to read."""
    flat, inner = json.dumps(value), f"{margin}  "
    is_short = margin and len(margin) + lead + len(flat) < _WIDTH
    if is_short or not isinstance(value, dict | list):
        return flat
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + as_json(each, inner) for each in value) + f"\n{margin}]"
    lines = (f"{inner}{json.dumps(k)}: {as_json(v, inner, len(k) + 4)}" for k, v in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{margin}}}"


def _with(path: Path, document: Document, what: tuple[JsonPath, Any, dict[str, Any]]) -> str:
    place, entry, header = what
    for depth in range(len(place) + 1):
        wanted = list if depth == len(place) else dict
        if not isinstance(document.get(place[:depth]), wanted | None):
            name, kind = (
                ".".join(map(str, place[:depth])),
                "an object" if wanted is dict else "a list",
            )
            raise UsageError(f"{path}: {name or 'The file'} is not {kind}. No file was changed.")
    newline = json_edits.newline_of(document.text)
    if is_toml(path):
        if isinstance(
            inline := (tree := tomlkit.parse(document.text)).get(place[0]), tomlkit.items.Array
        ):
            (table := tomlkit.inline_table()).update(entry)
            inline.append(table)
            return tomlkit.dumps(tree)
        return document.text + f"\n[[{place[0]}]]\n{tomlkit.dumps(entry)}".replace("\n", newline)
    value: Any = [entry]
    for key in reversed(place):
        value = {key: value}
    if document.data is None:
        return _spelled(header | value, newline) + document.text
    # A file in the usual style gets what a formatter would give, even where a table was empty.
    if document.text == _spelled(document.data, newline) and not document.repeated_keys:
        return _spelled(merge(document.data, value), newline)
    return json_edits.with_item(document, place, entry)


def _spelled(data: Any, newline: str) -> str:
    return f"{json.dumps(data, indent=2)}\n".replace("\n", newline)


def _without(path: Path, document: Document, hook: ConfiguredHook) -> str:
    if is_toml(path):
        tree: Any = tomlkit.parse(document.text)
        del tree[hook.path[0]][hook.path[1]]
        return tomlkit.dumps(tree)
    is_alone = hook.group is None or len(document.get(hook.path[:-1])) == 1
    place = hook.entry_path if is_alone else hook.path
    is_the_last = len(document.get(place[:-1])) == 1 and place[-2] == hook.written_event
    return json_edits.removed(document, place[:-1] if is_the_last else place)
