"""What canary keeps in its cache. CANARY_CACHE may name a folder that holds other things too."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from canary.base.errors import UsageError
from canary.base.files import locking
from canary.base.versions import version_key
from canary.core.folders import user_folder

CacheEntryKind = Literal["release", "leftover", "in-use", "hook-facts", "triggers"]

_MARKER = ".hook-canary-release"
_SCRATCH_PREFIX = ".hook-canary-scratch-"
# With the draft that a hook leaves if it is killed while it writes one.
_HOOK_FACTS = re.compile(r"hook-(facts|channels-.+)-[0-9a-f]{16}(\.([0-9a-f]{8}|\d+))?")


@dataclass(frozen=True)
class CacheEntry:
    kind: CacheEntryKind
    path: Path
    size: int  # in bytes
    harness: str | None = None
    version: str | None = None


def cache_folder() -> Path:
    """Where releases are."""
    return Path(user_folder("cache"), "harnesses")


def triggers_folder() -> Path:
    return Path(user_folder("cache"), "hook-triggers")


def mark_as_release(folder: Path) -> None:
    """Only a marked folder is ever listed or removed."""
    (folder / _MARKER).write_text('{"format": 1}\n')


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """On the releases' file system, so that one rename moves a release in or out."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=cache_folder()) as folder,
        locking(Path(folder)),
    ):
        yield Path(folder)


def entries() -> list[CacheEntry]:
    found = []
    for folder in _children(cache_folder()):
        if folder.name.startswith(_SCRATCH_PREFIX) and folder.is_dir():
            with suppress(FileNotFoundError), locking(folder) as abandoned:
                found.append(
                    CacheEntry("leftover" if abandoned else "in-use", folder, _size(folder))
                )
            continue
        for release in sorted(_children(folder), key=lambda path: version_key(path.name)):
            if os.path.isfile(release / _MARKER):
                found.append(
                    CacheEntry("release", release, _size(release), folder.name, release.name)
                )
    for file in _children(cache_folder().parent):
        if _HOOK_FACTS.fullmatch(file.name) and file.is_file():
            found.append(CacheEntry("hook-facts", file, _size(file)))
    if _children(triggers_folder()):
        found.append(CacheEntry("triggers", triggers_folder(), _size(triggers_folder())))
    return found


def clear() -> list[CacheEntry]:
    """Removes and returns every entry, except the folder of a fetch that is under way."""
    removable = [entry for entry in entries() if entry.kind != "in-use"]
    for entry in removable:
        try:
            _remove(entry)
        except FileNotFoundError:
            continue  # another canary got there first
        except OSError as error:
            raise UsageError(f"Cannot remove {entry.path}: {error.strerror}.") from error
    return removable


def _remove(entry: CacheEntry) -> None:
    if entry.kind == "hook-facts":
        entry.path.unlink()
    elif entry.kind in ("leftover", "triggers"):
        shutil.rmtree(entry.path)
    else:
        # Removed in place, an interrupt would leave a part that passes for a release.
        with scratch_folder() as scratch:
            entry.path.rename(scratch / "release")
        with suppress(OSError):
            entry.path.parent.rmdir()


def _children(folder: Path) -> list[Path]:
    """canary makes no links here, so a link is somebody else's."""
    try:
        return sorted(path for path in folder.iterdir() if not path.is_symlink())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise UsageError(f"Cannot read {folder}: {error.strerror}.") from error


def _size(path: Path) -> int:
    inside = (Path(top, name) for top, _, names in os.walk(path) for name in names)
    total = 0
    for file in [path] if path.is_file() else inside:
        with suppress(OSError):
            total += file.lstat().st_size
    return total
