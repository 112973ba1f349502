"""Opens a transcript as seekable UTF-8 JSON Lines. docs/reference/inputs.md lists the forms."""

import os
import stat
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from canary.registry.harness import Harness
from canary.transcripts import layouts, stores
from canary.transcripts.lines import Unreadable
from canary.transcripts.unpacking import as_utf8, blocks_of, decompressed, spooled

STDIN = Path("-")


def open_lines(path: Path, harnesses: list[Harness]) -> BinaryIO:
    """Opens the file, or a converted temporary copy if it has another form. Raises Unreadable."""
    try:
        if path != STDIN and (stored := stores.split(path)):
            return stores.export(*stored, harnesses)
        return _converted(_seekable(path), harnesses)
    except OSError as error:
        raise Unreadable(str(error.strerror or error).lower()) from error


def _converted(file: BinaryIO, harnesses: list[Harness]) -> BinaryIO:
    """Returns `file` if it is plain JSON Lines. Otherwise closes it, and returns a copy that is."""
    with ExitStack() as stack:
        stack.enter_context(file)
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


def _seekable(path: Path) -> BinaryIO:
    if path == STDIN:
        if sys.stdin is None or sys.stdin.isatty():
            raise Unreadable("nothing is piped to standard input")
        return spooled(blocks_of(sys.stdin.buffer))
    mode = os.stat(path).st_mode
    if stat.S_ISCHR(mode) or stat.S_ISBLK(mode):
        raise Unreadable("it is a device, not a file")
    if not stat.S_ISFIFO(mode):
        return open(path, "rb")
    with open(path, "rb") as pipe:
        return spooled(blocks_of(pipe))
