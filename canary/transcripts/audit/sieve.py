"""Picks out the lines that are worth parsing: those with a hook's mark, and damaged ones."""

from bisect import bisect
from collections.abc import Iterator
from io import BytesIO
from itertools import accumulate
from typing import BinaryIO

from canary.transcripts.lines import in_blocks
from canary.transcripts.substrings import find, last_characters, newlines, rfind

Lines = dict[int, bytes]  # by offset, in order
_BYTES_AT_ONCE = 1 << 20  # of the file
_LINES_AT_ONCE = 2000
_WHOLE = (b"}\n", b"}\r\n")


class LineSieve:
    def __init__(self, file: BinaryIO, size: int, marks: list[bytes]) -> None:
        self._file, self._size, self._marks = file, size, marks
        self._starts: list[int] = []  # of the blocks so far
        self._numbers = [1]  # of their first lines

    def __iter__(self) -> Iterator[Lines]:
        """Many lines at a time. In between, the file may be read elsewhere."""
        found: Lines = {}
        mixed, given = len(self._marks) > 1, 0
        for offset, block, end in in_blocks(self._file, self._size):
            if offset >= given + _BYTES_AT_ONCE or len(found) > _LINES_AT_ONCE:
                yield from _in_order(found, mixed)
                found, given = {}, offset
            for mark in self._marks:
                stop = 0
                while stop < end and (at := find(block, mark, stop, end)) >= 0:
                    start = rfind(block, b"\n", 0, at) + 1
                    stop = find(block, b"\n", at) + 1 or end
                    found[offset + start] = block[start:stop]
            lines, damaged = _damaged(block, end, offset)
            if damaged:
                found, mixed = found | damaged, True
            self._starts.append(offset)
            self._numbers.append(self._numbers[-1] + lines)
        yield from _in_order(found, mixed)

    def line_number(self, offset: int) -> int:
        """Of a line that was given."""
        block = bisect(self._starts, offset) - 1
        before = self._file.read(offset - self._file.seek(self._starts[block]))
        return self._numbers[block] + newlines(before)


def _in_order(found: Lines, mixed: bool) -> Iterator[Lines]:
    if not mixed and len(found) <= _LINES_AT_ONCE:
        yield found
        return
    offsets = sorted(found)
    for first in range(0, len(offsets), _LINES_AT_ONCE):
        yield {offset: found[offset] for offset in offsets[first : first + _LINES_AT_ONCE]}


def _damaged(block: bytes, end: int, offset: int) -> tuple[int, Lines]:
    """The number of lines, and those that do not end as a record does."""
    if (last := last_characters(block, end)) and not last.strip("}"):
        return len(last), {}
    lines = BytesIO(block[:end]).readlines()
    placed = zip(accumulate(map(len, lines), initial=offset), lines, strict=False)
    return len(lines), {at: s for at, s in placed if not (s.endswith(_WHOLE) or s.isspace())}
