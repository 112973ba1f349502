"""Turns pretty-printed JSON, arrays and wrapped records into one record a line."""

import codecs
import io
import json
import re
import tempfile
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from typing import Any, BinaryIO

from canary.core.jsondata import DECODER, JsonPath, loads
from canary.registry.harness import Harness
from canary.transcripts.lines import BLOCK, LONGEST_LINE, Unreadable
from canary.transcripts.recognition import harness_of

# An array of records, a record in a string, an object that goes on in the next line, or two in one.
_NOT_LINES = re.compile(rb'\s*(\[\s*(\{|"\{)|"\{|\{\s*[\r\n]|\{[^\r\n]*(\r[^\n]|,\r?\n\s+"))')
_MAY_WRAP = re.compile(rb'"\s*:\s*("\{\\"|\[\s*(\{|$)|\{\s*")')
_BETWEEN = re.compile("[\\s,\ufeff\x1a\x1e]*")
_SAMPLE = 200

# The line on which a value starts, its path from the outermost value, and the value.
Placed = tuple[int, JsonPath, Any]


class ConvertedFile(io.BufferedRandom):
    """The converted file. It knows where each of its lines came from."""

    def __init__(self) -> None:
        super().__init__(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115 (closed with self)
        self._offsets, self._lines = array("q"), array("q")
        self._paths: list[JsonPath] = []

    def add(self, line: int, path: JsonPath, value: Any) -> None:
        """Bytes are a piece that could not be read. They stay, as a line that cannot either."""
        self._offsets.append(self.tell())
        self._lines.append(line)
        self._paths.append(path)
        if not isinstance(value, bytes):
            text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
            value = text.encode(errors="backslashreplace")
        self.write(value + b"\n")

    def origin(self, offset: int) -> tuple[int, JsonPath]:
        index = bisect_right(self._offsets, offset) - 1
        return self._lines[index], self._paths[index]


def as_lines(file: BinaryIO, harnesses: list[Harness]) -> ConvertedFile | None:
    """Converts the file, or returns None if it has one record a line already."""
    file.seek(0)
    start = file.read(4096).lstrip()
    other_layout = _NOT_LINES.match(start)
    may_wrap = other_layout or _MAY_WRAP.search(start.partition(b"\n")[0])
    wrapper = _wrapper(file, harnesses) if may_wrap else None
    if wrapper is None and not other_layout:
        return None
    with ExitStack() as stack:
        converted = stack.enter_context(ConvertedFile())
        for line, path, value in _Splitter(file):
            if wrapper is not None and isinstance(value, dict) and wrapper in value:
                path, value = (*path, wrapper), value[wrapper]
            for inner, record in _records(value):
                converted.add(line, path + inner, record)
        converted.seek(0)
        stack.pop_all()
    return converted


def _wrapper(file: BinaryIO, harnesses: list[Harness]) -> str | None:
    """Returns the key under which an export or a log collector has put a harness's records."""
    shared: list[str] | None = None
    for _, _, value in islice(_Splitter(file), _SAMPLE):
        if not isinstance(value, dict) or harness_of([value], harnesses):
            return None
        # A wrapper is around every record, so one that lacks the key rules it out.
        shared = [k for k in shared or value if isinstance(value.get(k), str | list | dict)]
        shared = [k for k in shared if not isinstance(value[k], str) or value[k].startswith("{")]
        for key in shared:
            if harness_of((r for _, r in islice(_records(value[key]), _SAMPLE)), harnesses):
                return key
        if not shared:
            break
    return None


def _records(value: Any) -> Iterator[tuple[JsonPath, Any]]:
    """Yields the items of a list, the lines of a string, or else the value itself."""
    items = enumerate(value) if isinstance(value, list) else [(None, value)]
    for index, item in items:
        path = () if index is None else (index,)
        if not isinstance(item, str):
            yield path, item
            continue
        for piece in item.encode(errors="backslashreplace").split(b"\n"):
            record: Any = piece
            with suppress(ValueError):
                record = parsed if isinstance(parsed := loads(piece), dict) else piece
            if piece.strip():
                yield path, record


class _Splitter:
    """The values of a text, one after another, and the items of outermost arrays one by one."""

    def __init__(self, file: BinaryIO) -> None:
        file.seek(0)
        self._file, self._decode = file, codecs.getincrementaldecoder("utf-8")("replace").decode
        self._text, self._at, self._line = "", 0, 1

    def __iter__(self) -> Iterator[Placed]:
        index: int | None = None
        while self._skip_gap():
            line, first = self._line, self._text[self._at]
            if first == ("[" if index is None else "]"):
                index = 0 if index is None else None
                self._advance(self._at + 1)
                continue
            yield line, () if index is None else (index,), self._value()
            index = None if index is None else index + 1

    def _skip_gap(self) -> bool:
        while True:
            gap = _BETWEEN.match(self._text, self._at)
            self._advance(gap.end() if gap else self._at)
            if self._at < len(self._text):
                return True
            if not self._more():
                return False

    def _value(self) -> Any:
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                unfinished = error.msg.startswith("Unterminated") or error.pos + 12 > len(
                    self._text
                )
                if not (unfinished and self._more()):
                    return self._skip_damage()
            except RecursionError:
                return self._skip_damage()
            else:
                self._advance(end)
                return value

    def _skip_damage(self) -> bytes:
        """Skips and returns all up to the next record that starts a line at the same depth."""
        before = self._text[max(0, self._at - 64) : self._at]
        margin = before[len(before.rstrip(" \t")) :]
        following = re.compile(rf'[\r\n]{margin}(?=\{{|"\{{)')
        while not (found := following.search(self._text, self._at)) and self._more():
            pass
        end = found.start() if found else len(self._text)
        piece = " ".join(self._text[self._at : end].split("\n")).encode()
        self._advance(end)
        return piece

    def _advance(self, end: int) -> None:
        self._line += self._text.count("\n", self._at, end)
        self._at = end

    def _more(self) -> bool:
        held = len(self._text) - self._at
        if held > LONGEST_LINE:
            raise Unreadable(f"it has a record of more than {LONGEST_LINE >> 20} MB")
        block = self._file.read(max(BLOCK, held))
        kept = max(0, self._at - 64)  # the margin of the record at hand
        self._text, self._at = self._text[kept:] + self._decode(block, not block), self._at - kept
        return bool(block)
