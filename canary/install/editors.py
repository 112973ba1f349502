"""Puts lines in a config file and takes them out, one class for each file format."""

import json
import re
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any
from zlib import crc32

import tomlkit
from msgspec.structs import replace

from canary.base.errors import UsageError
from canary.config import json_edits
from canary.config.document import Document, decode
from canary.config.entries import with_entry
from canary.config.layouts import Hook, handler_for, hook_document, script_for
from canary.config.marker import Created, Marked, marked, read_marker
from canary.config.reading import is_toml, parse_document
from canary.config.setup import Source, hooks_in, is_grouped, usual_root
from canary.core.jsondata import JsonPath
from canary.registry.configuring import ConfigFile
from canary.registry.harness import Harness

Line = tuple[str, Marked]  # with its event
_PLUGIN_HOOKS = re.compile(rb"(?m)^const HOOKS = (\[.*\])\r?$")
_PLUGIN_CHECKSUM = re.compile(rb"(?m)^// hook-canary checksum ([0-9a-f]{8})\r?$")


class Editor(ABC):
    """Works on `content`, which is None while there is no file. Nothing is written."""

    def __init__(self, harness: Harness, file: ConfigFile, path: Path, content: bytes | None):
        self.harness, self.file, self.path, self.content = harness, file, path, content
        self.root = usual_root(harness, file)
        self.spare_folders = 0  # above the file, which install made and uninstall may remove

    @property
    def missing_levels(self) -> int:
        """Counts what does not exist yet, of the file itself and the folders above it."""
        if self.content is not None or self.path.is_symlink():
            return 0
        return 1 + sum(not folder.exists() for folder in self.path.parents)

    @abstractmethod
    def lines(self) -> list[Line]: ...

    @abstractmethod
    def add(self, event: str, body: str, handler: dict[str, Any]) -> None: ...

    @abstractmethod
    def rewrite(self, old: Line, body: str) -> None: ...

    @abstractmethod
    def remove(self, *, force: bool) -> None:
        """Takes canary's lines out. Without `force`, those that were edited stay."""


def read_config(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.exists() else None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


def editor(harness: Harness, file: ConfigFile, path: Path) -> Editor:
    content = read_config(path)
    if harness.config.layout == "plugin":
        return _Plugin(harness, file, path, content)
    if harness.config.layout == "scripts":
        return _Script(harness, file, path, content)
    return (_Toml if is_toml(path) else _Json)(harness, file, path, content)


class _HookFile(Editor):
    @cached_property
    def document(self) -> Document:
        document = parse_document(self.content or b"", self.path)
        if error := document.error:
            raise UsageError(f"{self.path}:{error.line}:{error.column}: {error}. It is untouched.")
        return document

    def lines(self) -> list[Line]:
        return [(event, mark) for event, _, mark in self._found()]

    def _found(self, *, edited_too: bool = True) -> list[tuple[str, JsonPath, Marked]]:
        """Lists canary's lines, each with its event and the path of its command."""
        source = Source(self.path, self.file, self.document, self.path.parent)
        return [
            (hook.event, (*hook.path, str(hook.command_key)), mark)
            for hook in hooks_in(self.harness, source)
            if (mark := read_marker(hook.command)) and (edited_too or not mark.edited)
        ]

    def _set(self, text: str) -> None:
        self.content = self.document.encode(text)
        del self.document  # to be parsed again

    def _refuse(self, path: JsonPath, wanted: str) -> UsageError:
        name, line = ".".join(map(str, path)) or "the document", self.document.line(path)
        return UsageError(f"{self.path}:{line}: {name} is not {wanted}. It is untouched.")


class _Json(_HookFile):
    def add(self, event: str, body: str, handler: dict[str, Any]) -> None:
        config, document, place = self.harness.config, self.document, (*self.root, event)
        there = next((n for n in range(len(place), -1, -1) if place[:n] in document.spans), -1)
        header = config.header if "hooks" in (self.path.stem, self.path.parent.name) else {}
        lacking = there >= 0 and not document.data and bool(header)
        made = Created(len(place) - there + self.missing_levels, lacking)
        entry: Any = handler | {config.command_key: marked(body, made)}
        if is_grouped(self.harness, self.file, event):
            entry = {"hooks": [entry]}
        if there == len(place):
            if not isinstance(document.get(place), list):
                raise self._refuse(place, "a list")
            return self._set(json_edits.appended(document, place, None, entry))
        entry = [entry]
        for key in reversed(place[there + 1 :]):
            entry = {key: entry}
        if there < 0:
            fresh = json.dumps(header | entry, indent=2) + "\n"
            return self._set(
                fresh.replace("\n", json_edits.newline_of(document.text)) + document.text
            )
        if not isinstance(document.get(place[:there]), dict):
            raise self._refuse(place[:there], "an object")
        for key, value in header.items() if lacking else ():
            self._set(json_edits.appended(self.document, (), key, value))
        return self._set(
            json_edits.appended(self.document, place[:there], str(place[there]), entry)
        )

    def rewrite(self, old: Line, body: str) -> None:
        path = next(path for event, path, mark in self._found() if (event, mark) == old)
        self._set(json_edits.replaced(self.document, path, marked(body, old[1].created)))

    def remove(self, *, force: bool) -> None:
        found = [
            (path[: len(self.root) + 1], path[:-1], mark.created)
            for _, path, mark in self._found(edited_too=force)
        ]
        for place, path, _ in reversed(found):
            alone = len(path) > len(place) + 1 and len(self.document.get(path[:-1])) == 1
            self._set(json_edits.removed(self.document, path[:-2] if alone else path))
        for depth in range(len(self.root) + 1, 0, -1):
            for place, _, made in reversed(found):
                if made.levels > len(place) - depth and self._is_bare(place[:depth]):
                    self._set(json_edits.removed(self.document, place[:depth]))
        outer = max((made.levels - len(place) for place, _, made in found), default=0)
        header = self.harness.config.header
        if self.document.data in ({}, header) and (outer > 0 or any(m.header for *_, m in found)):
            for key in reversed(list(self.document.data)):
                self._set(json_edits.removed(self.document, (key,)))
            self._remove_document(outer)

    def _is_bare(self, path: JsonPath) -> bool:
        """Tells whether the value is empty, without even a comment."""
        span = self.document.spans.get(path)
        return span is not None and not self.document.text[span.start + 1 : span.end - 1].strip()

    def _remove_document(self, levels: int) -> None:
        if levels > 0 and self._is_bare(()):
            text, span = self.document.text, self.document.spans[()]
            self._set(text[: span.start] + re.sub(r"^\r?\n", "", text[span.end :]))
            if levels > 1 and not self.content:
                self.content, self.spare_folders = None, levels - 2


class _Toml(_HookFile):
    """For the list layout."""

    def add(self, event: str, body: str, handler: dict[str, Any]) -> None:
        command = marked(body, Created(self.missing_levels))
        own = handler_for(self.harness.config, Hook(event, command))
        entry = own | {key: value for key, value in handler.items() if key not in own}
        self._set(with_entry(self.path, self.document, self.root, entry, {}))

    def rewrite(self, old: Line, body: str) -> None:
        path = next(path for event, path, mark in self._found() if (event, mark) == old)
        tree: Any = tomlkit.parse(self.document.text)
        tree[path[0]][path[1]][path[2]] = marked(body, old[1].created)
        self._set(tomlkit.dumps(tree))

    def remove(self, *, force: bool) -> None:
        found = self._found(edited_too=force)
        for _, (key, index, _), _ in reversed(found):
            tree: Any = tomlkit.parse(self.document.text)
            del tree[key][index]
            exact = self._without_block(str(key), int(index))
            self._set(tomlkit.dumps(tree) if exact is None else exact)
        levels = max((mark.created.levels for *_, mark in found), default=0)
        if levels and not self.content:
            self.content, self.spare_folders = None, levels - 1

    def _without_block(self, key: str, index: int) -> str | None:
        """Undoes `add` exactly, if the table still stands as it was written."""
        text, kept = self.document.text, self.document.data
        kept = kept | {key: kept[key][:index] + kept[key][index + 1 :]}
        pattern = rf"(?=((?:(?<!\r)\n|\r\n|^)\[\[{key}\]\]\r?\n(?:\w+ = .*(?:\n|$))*))"
        for block in reversed(list(re.finditer(pattern, text))):
            rest = text[: block.start(1)] + text[block.end(1) :]
            data = parse_document(rest.encode(errors="replace"), self.path).data
            if data is not None and {key: []} | data == kept:
                return rest
        return None


class _Script(Editor):
    """The whole file is canary's. It holds one line, since only one could read the payload."""

    def lines(self) -> list[Line]:
        text = decode(self.content or b"").text
        marks = [mark for line in text.splitlines() if (mark := read_marker(line))]
        is_alone = len(text.splitlines()) == len(script_for("").splitlines())
        return [(self.path.stem, replace(m, edited=m.edited or not is_alone)) for m in marks]

    def add(self, event: str, body: str, handler: dict[str, Any]) -> None:
        if self.content is not None:
            raise UsageError(f"{self.path} can hold only one hook. No file was changed.")
        self.content = script_for(marked(body, Created(self.missing_levels))).encode()

    def rewrite(self, old: Line, body: str) -> None:
        self.content = script_for(marked(body, old[1].created)).encode()

    def remove(self, *, force: bool) -> None:
        for _, mark in self.lines():
            if force or not mark.edited:
                self.content, self.spare_folders = None, mark.created.levels - 1


class _Plugin(Editor):
    """The whole file is canary's. Its last line has a checksum of the code around the hooks."""

    def lines(self) -> list[Line]:
        edited = self._code_was_edited
        return [
            (hook.event, replace(mark, edited=True) if edited else mark)
            for hook, mark in self._found()
        ]

    def add(self, event: str, body: str, handler: dict[str, Any]) -> None:
        new = Hook(event, marked(body, Created(self.missing_levels)))
        self._write([*(hook for hook, _ in self._found()), new])

    def rewrite(self, old: Line, body: str) -> None:
        new = Hook(old[0], marked(body, old[1].created))
        self._write([new if (hook.event, mark) == old else hook for hook, mark in self._found()])

    def remove(self, *, force: bool) -> None:
        if self._code_was_edited and not force:
            return
        found = self._found()
        if kept := [hook for hook, mark in found if mark.edited and not force]:
            self._write(kept)
        else:
            levels = max((mark.created.levels for _, mark in found), default=1)
            self.content, self.spare_folders = None, levels - 1

    def _found(self) -> list[tuple[Hook, Marked]]:
        if self.content is None:
            return []
        try:
            listed = _PLUGIN_HOOKS.search(self.content)
            hooks = [
                Hook(h["event"], h["command"]) for h in json.loads(listed[1] if listed else "")
            ]
        except (ValueError, TypeError, KeyError):
            hooks = []
        found = [(hook, mark) for hook in hooks if (mark := read_marker(hook.command))]
        if not found or len(found) < len(hooks):
            raise self._foreign()
        return found

    @property
    def _code_was_edited(self) -> bool:
        """Tells whether the plugin's code was edited. An older file has no checksum."""
        stated = _PLUGIN_CHECKSUM.search(self.content or b"")
        return stated is not None and stated[1] != _code_checksum(self.content or b"")

    def _write(self, hooks: list[Hook]) -> None:
        if self._code_was_edited:
            raise self._foreign()
        code = str(hook_document(self.harness.config, hooks)).encode().rstrip()
        self.content = b"%s\n// hook-canary checksum %s\n" % (code, _code_checksum(code))

    def _foreign(self) -> UsageError:
        return UsageError(f"{self.path} is not as canary wrote it. It is untouched.")


def _code_checksum(plugin: bytes) -> bytes:
    """Returns a checksum that ignores white space, since git may change the line ends."""
    code = _PLUGIN_CHECKSUM.sub(b"", _PLUGIN_HOOKS.sub(b"", plugin))
    return b"%08x" % crc32(b"".join(code.split()))
