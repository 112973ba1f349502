"""Opens a transcript as seekable UTF-8 JSON Lines. docs/reference/inputs.md lists the forms."""

import os
import stat
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from io import DEFAULT_BUFFER_SIZE
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from canary.registry.harness import Harness
from canary.transcripts import layouts, stores
from canary.transcripts.lines import Line, Unreadable, forwards
from canary.transcripts.recognition import harness_of
from canary.transcripts.unpacking import as_utf8, blocks_of, decompressed, spooled

STDIN = Path("-")
_FIRST_LINES = 20


class Opened(NamedTuple):
    file: BinaryIO
    writer: Harness | None = None  # if the file is as that harness wrote it
    first_lines: Sequence[Line] = ()  # those that were parsed to find that out


def open_lines(path: Path, harnesses: list[Harness]) -> BinaryIO:
    """Raises Unreadable. Any other form is converted into a temporary file that has no name."""
    return open_and_recognise(str(path), harnesses).file


def open_and_recognise(path: str, harnesses: list[Harness]) -> Opened:
    if "#" in path and "#" in Path(path).name and (stored := stores.split(Path(path))):
        return Opened(stores.export(*stored, harnesses))
    try:
        file = _seekable(path)
        try:
            return _as_written(file, harnesses) or Opened(_converted(file, Path(path), harnesses))
        except BaseException:
            file.close()
            raise
    except OSError as error:
        raise Unreadable(str(error.strerror or error).lower()) from error


def _as_written(file: BinaryIO, harnesses: list[Harness]) -> Opened | None:
    """A file whose own lines are known records is in no other form, which saves asking."""
    if file.read(2) != b'{"':
        return None
    first_lines = []
    with suppress(Unreadable):  # a line is too long, perhaps only for want of converting
        for line in islice(forwards(file), _FIRST_LINES):
            if not line.record:
                break
            first_lines.append(line)
            if writer := harness_of([line.record], harnesses):
                file.seek(0)
                return Opened(file, writer, first_lines)
    return None


def _converted(file: BinaryIO, path: Path, harnesses: list[Harness]) -> BinaryIO:
    """It closes `file`, unless that is what it returns."""
    with ExitStack() as stack:
        stack.enter_context(file)
        if path != STDIN and (stored := stores.split(path)):
            return stores.export(*stored, harnesses)
        # Compression first, since the text inside has an encoding of its own.
        for convert in (decompressed, as_utf8):
            if (blocks := convert(file)) is not None:
                with file:
                    file = stack.enter_context(spooled(blocks))
        if (converted := layouts.as_lines(file, harnesses)) is not None:
            return converted
        file.seek(0)
        stack.pop_all()
        return file


def _seekable(path: str) -> BinaryIO:
    if path == str(STDIN):
        if sys.stdin is None or sys.stdin.isatty():
            raise Unreadable("nothing is piped to standard input")
        return spooled(blocks_of(sys.stdin.buffer))
    mode = os.stat(path).st_mode
    if stat.S_ISCHR(mode) or stat.S_ISBLK(mode):
        raise Unreadable("it is a device, not a file")
    if not stat.S_ISFIFO(mode):
        return open(path, "rb", DEFAULT_BUFFER_SIZE)  # stated, so that no terminal is looked for
    with open(path, "rb") as pipe:
        return spooled(blocks_of(pipe))
