"""Opens a transcript as seekable UTF-8 JSON Lines. docs/reference/inputs.md lists the forms."""

import os
import stat
import sys
from contextlib import ExitStack, suppress
from itertools import islice, takewhile
from pathlib import Path
from typing import BinaryIO

from canary.registry.harness import Harness
from canary.transcripts import layouts, stores
from canary.transcripts.lines import Unreadable, forwards
from canary.transcripts.recognition import harness_of
from canary.transcripts.unpacking import as_utf8, blocks_of, decompressed, spooled

STDIN = Path("-")
_FIRST_LINES = 20


def open_lines(path: Path, harnesses: list[Harness]) -> BinaryIO:
    """Raises Unreadable. Any other form is converted into a temporary file that has no name."""
    return open_and_recognise(path, harnesses)[0]


def open_and_recognise(path: Path, harnesses: list[Harness]) -> tuple[BinaryIO, Harness | None]:
    """With the harness, if the file is as that wrote it."""
    if "#" in path.name and (stored := stores.split(path)):
        return stores.export(*stored, harnesses), None
    try:
        with ExitStack() as stack:
            file = stack.enter_context(_seekable(path))
            if (writer := _writer_of(file, harnesses)) is None:
                if path != STDIN and (stored := stores.split(path)):
                    return stores.export(*stored, harnesses), None
                # Compression first, since the text inside has an encoding of its own.
                for convert in (decompressed, as_utf8):
                    if (blocks := convert(file)) is not None:
                        with file:
                            file = stack.enter_context(spooled(blocks))
                if (converted := layouts.as_lines(file, harnesses)) is not None:
                    return converted, None
            file.seek(0)
            stack.pop_all()
            return file, writer
    except OSError as error:
        raise Unreadable(str(error.strerror or error).lower()) from error


def _writer_of(file: BinaryIO, harnesses: list[Harness]) -> Harness | None:
    """A file whose own lines are known records is in no other form, which saves asking."""
    records = (line.record for line in islice(forwards(file), _FIRST_LINES))
    with suppress(Unreadable):  # a line is too long, perhaps only for want of converting
        if file.read(2) == b'{"':
            return harness_of(takewhile(bool, records), harnesses)
    return None


def _seekable(path: Path) -> BinaryIO:
    if path == STDIN:
        if sys.stdin is None or sys.stdin.isatty():
            raise Unreadable("nothing is piped to standard input")
        return spooled(blocks_of(sys.stdin.buffer))
    mode = os.stat(path).st_mode
    if stat.S_ISCHR(mode) or stat.S_ISBLK(mode):
        raise Unreadable("it is a device, not a file")
    if not stat.S_ISFIFO(mode):
        return path.open("rb")
    with path.open("rb") as pipe:
        return spooled(blocks_of(pipe))
