"""One pass over a file's raw blocks, shared among the cores where the file is large."""

import marshal
import os
import signal
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import BinaryIO

from canary.base.cores import usable_cores
from canary.transcripts.substrings import count, find

SHARED_FROM = 32 << 20
MOST_PROCESSES = 3  # each costs memory, and three keep up with the page cache

# For each block: whether a substring starts in it, and how many newlines it has.
BlockSummary = tuple[bool, int]


def search_blocks(
    file: BinaryIO, substrings: Sequence[bytes], end: int, size: int
) -> list[BlockSummary]:
    starts = range(0, end, size)
    share = -(-len(starts) // _processes(end)) or 1
    own, *others = [starts[at : at + share] for at in range(0, len(starts), share)] or [starts]
    with ExitStack() as stack:
        pipes = [_delegate(file, substrings, part, stack) for part in others]
        blocks = _search(file, substrings, own)
        for part, pipe in zip(others, pipes, strict=True):
            try:
                blocks += marshal.loads(pipe.read() if pipe else b"")
            except (EOFError, ValueError):
                blocks += _search(file, substrings, part)  # its process failed
    return blocks


def _search(file: BinaryIO, substrings: Sequence[bytes], starts: range) -> list[BlockSummary]:
    size, overlap = starts.step, max(map(len, substrings)) - 1
    blocks = []
    for start in starts:
        block = _read(file, start, size + overlap)
        found = any(find(block, substring) >= 0 for substring in substrings)
        blocks.append((found, count(block, b"\n", 0, size)))
    return blocks


def _read(file: BinaryIO, start: int, size: int) -> bytes:
    if hasattr(os, "pread"):
        return os.pread(file.fileno(), size, start)  # forked processes share one file position
    file.seek(start)
    return file.read(size)


def _processes(size: int) -> int:
    """A search holds the interpreter's lock, so threads would gain nothing."""
    if size < SHARED_FROM or not hasattr(os, "fork") or threading.active_count() > 1:
        return 1
    return min(usable_cores(), MOST_PROCESSES)


def _delegate(
    file: BinaryIO, substrings: Sequence[bytes], starts: range, stack: ExitStack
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
                answer.write(marshal.dumps(_search(file, substrings, starts)))
                answer.flush()
            finally:
                os._exit(0)
    stack.callback(_end, child)
    return pipe


def _end(child: int) -> None:
    with suppress(OSError):
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
