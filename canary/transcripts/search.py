"""One pass over a file's raw blocks, shared among the cores where the file is large."""

import io
import marshal
import os
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, BinaryIO, cast

from canary.base.cores import usable_cores
from canary.transcripts.substrings import holds, newlines

SHARED_FROM = 32 << 20
MOST_PROCESSES = 3  # each costs memory, and three keep up with the page cache

# For each block: whether a substring starts in it, and how many newlines it has.
BlockSummary = tuple[bool, int]
Sieve = Callable[[BinaryIO, int], bool]  # whether the block at this offset of the file matters


def search_blocks(
    file: BinaryIO, substrings: Sequence[bytes], end: int, size: int, sieve: Sieve | None = None
) -> list[BlockSummary]:
    """A block that `sieve` refuses counts as one with no substring. Each process asks in order."""
    starts = range(0, end, size)
    share = -(-len(starts) // _processes(end)) or 1
    own, *others = [starts[at : at + share] for at in range(0, len(starts), share)] or [starts]
    reader = cast(BinaryIO, io.BufferedReader(_OwnPosition(file))) if others else file
    search = partial(_search, reader, substrings, sieve)
    with ExitStack() as stack:
        pipes = [_delegate(search, part, stack) for part in others]
        blocks = search(own)
        for part, pipe in zip(others, pipes, strict=True):
            try:
                blocks += marshal.loads(pipe.read() if pipe else b"")
            except (EOFError, ValueError):
                blocks += search(part)  # its process failed
    return blocks


def _search(
    file: BinaryIO, substrings: Sequence[bytes], sieve: Sieve | None, starts: range
) -> list[BlockSummary]:
    size, overlap = starts.step, max(map(len, substrings)) - 1
    blocks = []
    for start in starts:
        file.seek(start)
        block = file.read(size + overlap)
        found = any(holds(block, substring) for substring in substrings)
        found = found and (not sieve or sieve(file, start))
        blocks.append((found, newlines(block) - block.count(b"\n", size)))
    return blocks


class _OwnPosition(io.RawIOBase):
    """Forked processes share the position of an open file, so this keeps its own."""

    def __init__(self, file: BinaryIO) -> None:
        self._descriptor, self._position = file.fileno(), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (self._position if whence == os.SEEK_CUR else 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        read = os.preadv(self._descriptor, [buffer], self._position)
        self._position += read
        return read


def _processes(size: int) -> int:
    """A search holds the interpreter's lock, so threads would gain nothing."""
    can_fork = hasattr(os, "fork") and hasattr(os, "preadv")
    if size < SHARED_FROM or not can_fork or threading.active_count() > 1:
        return 1
    return min(usable_cores(), MOST_PROCESSES)


def _delegate(
    search: Callable[[range], list[BlockSummary]], starts: range, stack: ExitStack
) -> BinaryIO | None:
    """A bare fork, since importing multiprocessing costs as much as searching 100 MB."""
    reading, writing = os.pipe()
    pipe = stack.enter_context(open(reading, "rb"))  # noqa: SIM115
    with open(writing, "wb") as answer:
        try:
            child = os.fork()
        except OSError:
            return None
        if child == 0:
            try:
                answer.write(marshal.dumps(search(starts)))
                answer.flush()
            finally:
                os._exit(0)
    stack.callback(_end, child)
    return pipe


def _end(child: int) -> None:
    with suppress(OSError):
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
