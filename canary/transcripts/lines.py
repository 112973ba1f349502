"""Streams a JSON Lines file from either end, or only the lines that hold certain bytes."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any, BinaryIO

from msgspec import UNSET, Struct

from canary.core.jsondata import TooDeep, loads

BLOCK = 1 << 18
_LAST_LINES = 1 << 13  # most questions need no more of a file's end than this
LONGEST_LINE = 64 << 20
_BLANK = b" \t\r\n\f\v\x1a"  # the last is the end mark that Windows' copy appends


class Unreadable(Exception):
    """The file cannot be read as a transcript. The message names the cause."""


class Line(Struct):
    offset: int
    content: bytes
    _record: Any = UNSET

    @property
    def record(self) -> dict[str, Any] | list[Any] | None:
        """Returns the parsed line, or None if it is not a JSON object or array."""
        if self._record is UNSET:
            try:
                value = loads(self.content)
            except ValueError:
                value = None
            self._record = value if type(value) is dict or type(value) is list else None
        return self._record  # type: ignore[no-any-return]

    @property
    def too_deep(self) -> bool:
        try:
            loads(self.content)
        except ValueError as error:
            return isinstance(error, TooDeep)
        return False


def forwards(file: BinaryIO, start: int = 0) -> Iterator[Line]:
    offset = start
    while True:
        file.seek(offset)
        content = _rest_of_line(file)
        if not content:
            return
        if content.strip(_BLANK):
            yield Line(offset, content)
        offset += len(content)


def _in_blocks(file: BinaryIO, start: int, end: int) -> Iterator[tuple[int, bytes]]:
    """Yields blocks of whole lines, each with its offset. The caller may seek in between."""
    offset = start
    while file.seek(offset) < end and (block := file.read(BLOCK)):
        block = (block + _rest_of_line(file))[: end - offset]
        yield offset, block
        offset += len(block)


def numbered(file: BinaryIO, end: int) -> Iterator[tuple[int, int, bytes]]:
    """Yields the number, the offset and the bytes of every line before `end`."""
    number = 0
    for offset, block in _in_blocks(file, 0, end):
        for content in BytesIO(block):
            number += 1
            yield number, offset, content
            offset += len(content)


def backwards(file: BinaryIO, end: int) -> Iterator[Line]:
    """Yields the lines that end by `end`, last first."""
    carried, size = b"", min(_LAST_LINES, BLOCK)
    while end > 0:
        start = max(0, end - max(size, len(carried)))
        file.seek(start)
        block = file.read(end - start) + carried
        stop = len(block)
        while (newline := block.rfind(b"\n", 0, stop)) >= 0:
            if (piece := block[newline + 1 : stop]).strip(_BLANK):
                yield Line(start + newline + 1, piece)
            stop = newline
        carried = block[:stop]  # it began in an earlier block, if there is one
        if start:
            _refuse_if_too_long(carried)
        elif carried.strip(_BLANK):
            yield Line(0, carried)
        end, size = start, min(size * 2, BLOCK)


def after(file: BinaryIO, position: int) -> Iterator[Line]:
    """Yields the lines that start at `position` or later."""
    if position > 0:
        file.seek(position - 1)
        position += len(_rest_of_line(file)) - 1
    return forwards(file, max(position, 0))


class LineSearch:
    """Finds lines by their bytes, and counts lines on the way so that it can number them."""

    def __init__(self, file: BinaryIO, end: int) -> None:
        self._file, self._end = file, end
        self._first_numbers = {0: 1}  # of the blocks that were searched, by their offsets

    def containing(self, substrings: Sequence[bytes]) -> Iterator[Line]:
        """Yields the lines that hold any of the substrings."""
        numbers = self._first_numbers
        for offset, block in _in_blocks(self._file, 0, self._end):
            numbers[offset + len(block)] = numbers[offset] + _count_newlines(block)
            if any(each in block for each in substrings):
                for content in BytesIO(block):
                    if any(each in content for each in substrings):
                        yield Line(offset, content)
                    offset += len(content)

    def number_at(self, offset: int) -> int:
        start = max(each for each in self._first_numbers if each <= offset)
        between = _in_blocks(self._file, start, offset)
        return self._first_numbers[start] + sum(_count_newlines(block) for _, block in between)


def _count_newlines(block: bytes) -> int:
    # replace() finds them several times faster than count() does.
    return len(block) - len(block.replace(b"\n", b""))


def _rest_of_line(file: BinaryIO) -> bytes:
    content = file.readline(LONGEST_LINE + 1)
    _refuse_if_too_long(content)
    return content


def _refuse_if_too_long(content: bytes) -> None:
    if len(content) > LONGEST_LINE:
        raise Unreadable(f"it has a line of more than {LONGEST_LINE >> 20} MB")
