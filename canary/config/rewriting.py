"""Makes a config file hold other data, and keeps every byte that need not change."""

import copy
import json
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import tomlkit

from canary.config import json_edits
from canary.config.document import Document
from canary.config.jsonc import replace_spans
from canary.config.reading import is_toml, parse_document
from canary.core.fixes import Edit
from canary.core.jsondata import JsonPath
from canary.registry.configuring import SyntaxExtension

_STRING = r'(?P<kept>"(?:[^"\\]|\\.)*")'
_COMMENT = r"//[^\r\n]*|/\*(?:(?!\*/).)*\*/"
_REMOVED = {
    "comments": rf"^[ \t]*(?:{_COMMENT})[ \t]*\r?\n|[ \t]*(?:{_COMMENT})",
    "trailing-commas": rf"(?P<comment>{_COMMENT})|,(?=(?:\s|{_COMMENT})*+[]}}])",
}
_MOST_STEPS = 200


def with_edits(content: bytes, path: Path, edits: Iterable[Edit]) -> bytes:
    document = parse_document(content, path)
    data = tomlkit.parse(document.text) if is_toml(path) else copy.deepcopy(document.data)
    for edit in edits:
        holder: Any = data
        for step in edit.path[:-1]:
            holder = holder[step] if isinstance(step, int) else holder.setdefault(step, {})
        if edit.value is None:
            del holder[edit.path[-1]]
        else:
            holder[edit.path[-1]] = edit.value
    if is_toml(path):
        return document.encode(tomlkit.dumps(data))
    for _ in range(_MOST_STEPS):
        if (text := _nearer(document, (), data)) is None:
            break
        document = parse_document(document.encode(text), path)
    return document.encode(document.text)


def without(document: Document, extensions: Collection[SyntaxExtension]) -> bytes:
    """The file without these departures from strict JSON in UTF-8."""
    text = document.text
    for name, form in _REMOVED.items():
        if name in extensions:
            pattern = re.compile(f"{_STRING}|{form}", re.MULTILINE | re.DOTALL)
            text = pattern.sub(lambda found: found[0] if found.lastgroup else "", text)
    if {"bom", "utf-16", "utf-16-be"} & {*extensions}:
        return text.encode(errors="surrogateescape")
    return document.encode(text)


def _nearer(document: Document, path: JsonPath, new: Any) -> str | None:
    """The text with the first difference mended, or None if there is none."""
    old, text = document.get(path), document.text
    if json.dumps(old, sort_keys=True) == json.dumps(new, sort_keys=True):
        return None
    span = document.spans[path]
    if isinstance(old, dict) and (around := _around(new, old)):
        return replace_spans(
            text, [(span.start, span.start, around[0]), (span.end, span.end, around[1])]
        )
    if isinstance(old, dict) and isinstance(new, dict):
        gone, added = [k for k in old if k not in new], [k for k in new if k not in old]
        if renamed := next(((a, b) for a in gone for b in added if old[a] == new[b]), None):
            start = document.spans[(*path, renamed[0])].key_start
            end = json.JSONDecoder().raw_decode(text, start)[1]
            return replace_spans(text, [(start, end, json.dumps(renamed[1]))])
        if added:
            return json_edits.appended(document, path, added[0], new[added[0]])
        if gone:
            return json_edits.removed(document, (*path, gone[0]))
        return next(filter(None, (_nearer(document, (*path, key), new[key]) for key in new)))
    if isinstance(old, list) and isinstance(new, list) and len(new) >= len(old):
        inner = (_nearer(document, (*path, n), new[n]) for n in range(len(old)))
        return next(filter(None, inner), None) or json_edits.appended(
            document, path, None, new[len(old)]
        )
    return replace_spans(text, [(span.start, span.end, json.dumps(new, ensure_ascii=False))])


def _around(new: Any, old: Any) -> tuple[str, str] | None:
    """What stands before and after the old value, if the new one only wraps it."""
    opening, found, ending = json.dumps(new).partition(json.dumps(old))
    return (opening, ending) if found and old else None
