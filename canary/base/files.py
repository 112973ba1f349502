"""Writing a file so that a reader never sees a part, and keeping other writers out."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from canary.base.errors import UsageError


def write_whole(path: Path, content: bytes) -> None:
    """Keeps the file's mode and owner, and writes through a symlink."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(content)  # a device or a pipe must not be replaced
            return
        if is_read_only(target):
            raise UsageError(f"Cannot write {path}: it is read-only.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            if target.exists():
                _take_on(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def is_read_only(path: Path) -> bool:
    """Tells whether the file is marked read-only, which stops neither a rename nor root."""
    return path.is_file() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))


@contextmanager
def locking(folder: Path, patience: float = 0) -> Iterator[bool]:
    """Locks the folder, and yields whether that worked. A killed process loses its lock."""
    if sys.platform == "win32":
        yield True  # there, a folder that is in use cannot be removed
        return
    import fcntl

    descriptor, deadline = os.open(folder, os.O_RDONLY), time.monotonic() + patience
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                free = True
            except OSError as error:  # some file systems have no locks
                free = not isinstance(error, BlockingIOError)
            if free or time.monotonic() >= deadline:
                break
            time.sleep(0.02)
        yield free
    finally:
        os.close(descriptor)


def _take_on(original: Path, draft: Path) -> None:
    with suppress(OSError, AttributeError):
        os.chown(draft, original.stat().st_uid, original.stat().st_gid)
    shutil.copymode(original, draft)
