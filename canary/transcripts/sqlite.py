"""Reads a SQLite database that another program owns, and leaves no trace beside it."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from canary.transcripts.lines import Unreadable

MAGIC = b"SQLite format 3\0"
PATIENCE_SECONDS = 2
_WAL_FLAG = 18  # the header's byte that is 2 in write-ahead mode


def is_sqlite(path: Path) -> bool:
    try:
        # Not a pipe, whose first bytes would be lost.
        return os.path.isfile(path) and _header(path).startswith(MAGIC)
    except OSError:
        return False


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Yields one consistent view of the database. Raises Unreadable.

    Even with mode=ro, SQLite creates the -wal and -shm files of a write-ahead database and
    writes to the second. So how to open one depends on which of them exist.
    """
    try:
        with ExitStack() as stack:
            path = path.resolve()
            log, index = Path(f"{path}-wal"), Path(f"{path}-shm")
            before, unlocked = _state(path), False
            if log.exists() and index.exists():
                uri = f"{path.as_uri()}?mode=ro&readonly_shm=1"
            elif log.exists():
                copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "store")
                shutil.copyfile(path, copy)
                shutil.copyfile(log, f"{copy}-wal")
                uri, unlocked = copy.as_uri(), True
            elif _header(path)[_WAL_FLAG:] == b"\2":
                uri, unlocked = f"{path.as_uri()}?mode=ro&immutable=1", True
            else:
                uri = f"{path.as_uri()}?mode=ro"
            database = sqlite3.connect(uri, uri=True, timeout=PATIENCE_SECONDS)
            stack.enter_context(closing(database))
            database.row_factory = sqlite3.Row
            database.text_factory = lambda text: text.decode(errors="replace")
            database.execute("PRAGMA query_only = ON")
            database.execute("BEGIN")
            yield database
            if unlocked and _state(path) != before:
                raise Unreadable("the store was written while it was being read; try again")
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
            raise Unreadable("another program has locked the store; try again") from error
        raise Unreadable(f"SQLite says: {error}") from error
    except OSError as error:
        raise Unreadable(str(error.strerror).lower()) from error


def _header(path: Path) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read(_WAL_FLAG + 1)


def _state(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
