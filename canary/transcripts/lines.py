"""Streams a JSON Lines file from either end, or only the lines that hold certain bytes."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO

from msgspec import UNSET, Struct

from canary.core.jsondata import TooDeep, loads
from canary.transcripts import search
from canary.transcripts.substrings import find, newlines, rfind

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
        """None for a line that is not a JSON object or array."""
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
        content = rest_of_line(file)
        if not content:
            return
        if content.strip(_BLANK):
            yield Line(offset, content)
        offset += len(content)


def in_blocks(file: BinaryIO, end: int) -> Iterator[tuple[int, bytes, int]]:
    """Each block's offset, its bytes, and how many of them are whole lines. The next has the rest.

    Between blocks, the file may be read elsewhere.
    """
    offset = 0
    while file.seek(offset) < end and (block := file.read(min(BLOCK, end - offset))):
        whole = len(block) if offset + len(block) == end else block.rfind(b"\n") + 1
        if not whole:
            block = (block + rest_of_line(file))[: end - offset]
            whole = len(block)
        yield offset, block, whole
        offset += whole


def backwards(file: BinaryIO, end: int) -> Iterator[Line]:
    """The lines that end by `end`, last first."""
    carried, size = b"", min(_LAST_LINES, BLOCK)
    while end > 0:
        start = max(0, end - max(size, len(carried)))
        file.seek(start)
        block = file.read(end - start) + carried
        stop = len(block)
        while (newline := rfind(block, b"\n", 0, stop)) >= 0:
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
    """The lines that start at `position` or later."""
    if position > 0:
        file.seek(position - 1)
        position += len(rest_of_line(file)) - 1
    return forwards(file, max(position, 0))


def containing(
    file: BinaryIO,
    substrings: Sequence[bytes],
    end: int,
    counts: list[int] | None = None,
    matters: Callable[[Line], bool] | None = None,
) -> Iterator[Line]:
    """Searches raw blocks, and cuts out only the lines that hold a substring.

    `counts` is filled for `line_number`, which then needs no pass of its own.
    A line for which `matters` is false may be left out. It is asked on several cores at once.
    """
    trial = _Cutter(substrings)

    def sieve(file: BinaryIO, position: int) -> bool:
        return not matters or sum(map(matters, trial.lines(file, position))) > 0

    blocks = search.search_blocks(file, substrings, end, BLOCK, sieve)
    if counts is not None:
        counts[:] = (number for _, number in blocks)
    cutter = _Cutter(substrings)
    for position in (index * BLOCK for index, (found, _) in enumerate(blocks) if found):
        yield from cutter.lines(file, position)


class _Cutter:
    """Takes blocks in order, and gives each line that holds a substring once."""

    def __init__(self, substrings: Sequence[bytes]) -> None:
        self._substrings, self._done = substrings, 0

    def lines(self, file: BinaryIO, position: int) -> Iterator[Line]:
        file.seek(position)
        block = file.read(BLOCK + max(map(len, self._substrings)) - 1)
        end = max(self._done - position, 0)
        while found := [at for each in self._substrings if (at := find(block, each, end)) >= 0]:
            at = min(found)
            start, end = block.rfind(b"\n", 0, at) + 1, find(block, b"\n", at) + 1
            if start and end:
                line = Line(position + start, block[start:end])
            else:  # it crosses an edge of the block
                offset = file.seek(position + start if start else _line_start(file, position))
                line = Line(offset, rest_of_line(file))
                end = max(offset + len(line.content) - position, at + 1)
            self._done = position + end
            yield line


def line_number(file: BinaryIO, offset: int, counts: Sequence[int] = ()) -> int:
    counted = counts[: offset // BLOCK]
    starts = range(file.seek(len(counted) * BLOCK), offset, BLOCK)
    rest = (newlines(file.read(min(BLOCK, offset - start))) for start in starts)
    return 1 + sum(counted) + sum(rest)


def _line_start(file: BinaryIO, position: int) -> int:
    while position > 0:
        start = max(0, position - BLOCK)
        file.seek(start)
        if (newline := file.read(position - start).rfind(b"\n")) >= 0:
            return start + newline + 1
        position = start
    return 0


def rest_of_line(file: BinaryIO) -> bytes:
    content = file.readline(LONGEST_LINE + 1)
    _refuse_if_too_long(content)
    return content


def _refuse_if_too_long(content: bytes) -> None:
    if len(content) > LONGEST_LINE:
        raise Unreadable(f"it has a line of more than {LONGEST_LINE >> 20} MB")
