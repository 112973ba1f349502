"""Undoes compression and encodings, a block at a time. None means that there is nothing to undo."""

import codecs
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import BinaryIO

from canary.transcripts.lines import BLOCK, Unreadable

LARGEST = 16 << 30
# Transcripts shrink to between a fifth and a fiftieth. A small file may expand without limit.
GREATEST_EXPANSION = 500
FREE_EXPANSION = 128 << 20
SUFFIXES = (".gz", ".zst", ".zstd")

_GZIP, _ZSTD, _ZSTD_SKIPPED = b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"
_ARCHIVES = (
    (0, b"PK\3\4", "a zip archive"),
    (257, b"ustar\0", "a tar archive"),
    (257, b"ustar  \0", "a tar archive"),
    (0, b"BZh", "compressed with bzip2"),
    (0, b"\xfd7zXZ", "compressed with xz"),
    (0, _GZIP, "compressed twice"),
    (0, _ZSTD, "compressed twice"),
    (0, b"SQLite format 3\0", "a SQLite store, which must be a plain file"),
)


def decompressed(file: BinaryIO) -> Iterator[bytes] | None:
    start = _start(file)
    if not start.startswith((_GZIP, _ZSTD, _ZSTD_SKIPPED)):
        return None
    blocks = _gunzipped(file) if start.startswith(_GZIP) else _unzstded(file)
    allowed = max(FREE_EXPANSION, os.fstat(file.fileno()).st_size * GREATEST_EXPANSION)
    return _at_most(allowed, blocks, f"it unpacks to more than {GREATEST_EXPANSION} times its size")


def as_utf8(file: BinaryIO) -> Iterator[bytes] | None:
    start = _start(file)
    for place, magic, what in _ARCHIVES:
        if start.startswith(magic, place):
            raise Unreadable(f"it is {what}; unpack it first")
    encoding = json.detect_encoding(start)
    if encoding in ("utf-8", "utf-32-be"):  # zeros at the start are a damaged line
        return None
    texts = codecs.iterdecode(blocks_of(file), encoding, "replace")
    return (text.encode() for text in texts)


def spooled(blocks: Iterable[bytes]) -> BinaryIO:
    """Writes the blocks to a temporary file. An endless input stops before it fills the disk."""
    with ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile())
        for block in _at_most(LARGEST, blocks, f"it holds more than {LARGEST >> 30} GB"):
            file.write(block)
        file.seek(0)
        stack.pop_all()
    return file


def blocks_of(file: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: file.read(BLOCK), b"")


def _start(file: BinaryIO) -> bytes:
    file.seek(0)
    start = file.read(512)
    file.seek(0)
    return start


def _at_most(allowed: int, blocks: Iterable[bytes], complaint: str) -> Iterator[bytes]:
    for block in blocks:
        if (allowed := allowed - len(block)) < 0:
            raise Unreadable(complaint)
        yield block


def _gunzipped(file: BinaryIO) -> Iterator[bytes]:
    import gzip
    import zlib

    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as unpacked:
            yield from iter(lambda: unpacked.read(BLOCK), b"")
    except EOFError as error:
        raise Unreadable("its gzip data is cut off") from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise Unreadable(f"its gzip data is damaged ({error})") from error


def _unzstded(file: BinaryIO) -> Iterator[bytes]:
    """Unpacks frame by frame, since the library's reader takes a cut-off frame for a whole one."""
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    frame, rest = None, b""
    try:
        # Four bytes can stand for 128 KB, so small bites keep each result small.
        while bite := rest or file.read(512):
            frame = frame or decompressor.decompressobj()
            yield frame.decompress(bite)
            frame, rest = (None, frame.unused_data) if frame.eof else (frame, b"")
    except zstandard.ZstdError as error:
        raise Unreadable(f"its zstd data is damaged ({error})") from error
    if frame:
        raise Unreadable("its zstd data is cut off")
