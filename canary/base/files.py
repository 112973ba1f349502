"""Writing a file so that a reader sees the old one or the new one, never a part."""

import os
import shutil
from contextlib import suppress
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


def _take_on(original: Path, draft: Path) -> None:
    with suppress(OSError, AttributeError):
        os.chown(draft, original.stat().st_uid, original.stat().st_gid)
    shutil.copymode(original, draft)
