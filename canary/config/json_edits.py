"""Adds and removes members of JSON text. Removing what was added gives back the same bytes."""

import json
import re
from typing import Any

from canary.config.document import Document, Span
from canary.config.jsonc import replace_spans
from canary.core.jsondata import JsonPath

_FILLER = re.compile(r"(?:[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def appended(document: Document, container: JsonPath, key: str | None, value: Any) -> str:
    """The text with `value` as the container's last member. Only inserts."""
    text, span = document.text, document.spans[container]
    members = _members(document, container)
    at = len(text[: span.end - 1].rstrip(" \t\r\n"))  # after any comment on the last member
    own_lines = "\n" in text[at : span.end] or (
        members and _starts_line(text, members[-1].key_start)
    )
    margin = _margin(text, span.key_start)
    if own_lines:
        last_starts = members and _starts_line(text, members[-1].key_start)
        margin = _margin(text, members[-1].key_start) if last_starts else margin + _unit(text)
    compact = bool(members) and "\n" not in text.strip()
    spelled = json.dumps(value, indent=None if compact else _unit(text))
    spelled = ("" if key is None else f"{json.dumps(key)}: ") + spelled
    lead = "\n" if own_lines else " " if members else ""
    addition = (lead + spelled).replace("\n", newline_of(text) + margin)
    if not members:
        return replace_spans(text, [(at, at, addition)])
    if _comma_after(text, members[-1].end) is not None:
        return replace_spans(text, [(at, at, addition + ",")])
    end = members[-1].end
    return text[:end] + "," + text[end:at] + addition + text[at:]


def with_item(document: Document, place: JsonPath, item: Any) -> str:
    """The text with `item` at the end of the list at `place`, which is made if it is missing."""
    there = next(n for n in range(len(place), -1, -1) if place[:n] in document.spans)
    if there == len(place):
        return appended(document, place, None, item)
    value: Any = [item]
    for key in reversed(place[there + 1 :]):
        value = {key: value}
    return appended(document, place[:there], str(place[there]), value)


def removed(document: Document, path: JsonPath) -> str:
    text, span = document.text, document.spans[path]
    before = [each for each in _members(document, path[:-1]) if each.end <= span.key_start]
    start = len(text[: span.key_start].rstrip(" \t\r\n"))
    comma = _comma_after(text, span.end)
    rest = text[span.end if comma is None else comma + 1 :].partition("\n")[0]
    if (
        rest.strip()
        and "//" in text[:start].rpartition("\n")[2]
        and "\n" in text[start : span.start]
    ):
        start = span.key_start  # the line break also ends a comment
    if comma is None and before:
        comma = _comma_after(text, before[-1].end)
    commas = [] if comma is None else [(comma, comma + 1, "")]
    return replace_spans(text, [(start, span.end, ""), *commas])


def replaced(document: Document, path: JsonPath, value: Any) -> str:
    span = document.spans[path]
    return replace_spans(document.text, [(span.start, span.end, json.dumps(value))])


def _members(document: Document, container: JsonPath) -> list[Span]:
    value = document.get(container)
    keys = range(len(value)) if isinstance(value, list) else value
    return sorted((document.spans[(*container, key)] for key in keys), key=lambda span: span.start)


def _comma_after(text: str, end: int) -> int | None:
    at = filler.end() if (filler := _FILLER.match(text, end)) else end
    return at if text[at : at + 1] == "," else None


def _margin(text: str, offset: int) -> str:
    line = text[:offset].rpartition("\n")[2]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _starts_line(text: str, offset: int) -> bool:
    return not text[:offset].rpartition("\n")[2].strip()


def _unit(text: str) -> str:
    found = re.search(r'\n([ \t]+)"', text)
    return found[1] if found else "  "
