"""Copies a folder of the person's, for a machine that has no overlays."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from canary.core.git import git_output
from canary.sandbox.scratch import SCRATCH_FOLDERS

MOST_FILES, MOST_BYTES = 20_000, 500 << 20  # of a copy that no sandbox needs whole
_CLONE = ["/bin/cp", "-cpR"] if sys.platform == "darwin" else ["cp", "-a", "--reflink=auto"]


@dataclass
class Size:
    entries: int = 0
    bytes: int = 0

    def share_of(self, limit: "Size") -> float:
        return max(self.entries / limit.entries, self.bytes / limit.bytes)


def size_of(paths: list[Path], limit: Size) -> Size:
    """The count stops past the limit."""
    found, pending = Size(), list(paths)
    while pending and found.share_of(limit) <= 1:
        with suppress(OSError):
            status = (path := pending.pop()).lstat()
            found.entries, found.bytes = found.entries + 1, found.bytes + status.st_size
            pending += path.iterdir() if stat.S_ISDIR(status.st_mode) else ()
    return found


def parts_of(folder: Path) -> Iterator[Path]:
    """What is copied whole. git's objects are borrowed, and canary's own folders stay behind."""
    temporary = Path(tempfile.gettempdir()).resolve()
    for path in folder.iterdir():
        if (path.name == "objects" and is_git_folder(folder)) or path.match(SCRATCH_FOLDERS):
            continue
        if temporary.is_relative_to(path) or (path.name == ".git" and is_git_folder(path)):
            yield from parts_of(path)
        else:
            yield path


def beyond_the_limits(folder: Path) -> list[Path]:
    """What to leave out: ignored folders first, and then the largest."""
    limit = Size(MOST_FILES, MOST_BYTES)
    shares = {part: size_of([part], limit).share_of(limit) for part in parts_of(folder)}
    if sum(shares.values()) <= 1:
        return []
    listed = git_output(folder, "ls-files", "-z", "-oi", "--exclude-standard", "--directory")
    ignored = {folder / os.fsdecode(name) for name in (listed or b"").split(b"\0")}
    left_out, room = [], 1.0
    for part in sorted(shares, key=lambda p: (p in ignored and shares[p] > 0.01, shares[p])):
        if shares[part] <= room or part.parent == folder / ".git":
            room -= shares[part]
        else:
            left_out.append(part)
    return left_out


def copy(folder: Path, target: Path, left_out: list[Path]) -> None:
    by_parent: dict[Path, list[Path]] = {folder: []}
    for part in (each for each in parts_of(folder) if each not in left_out):
        by_parent.setdefault(part.parent, []).append(part)
    for parent, parts in by_parent.items():
        (into := target / parent.relative_to(folder)).mkdir(parents=True, exist_ok=True)
        for batch in (parts[at : at + 500] for at in range(0, len(parts), 500)):
            if not _cloned(batch, into):
                for part in batch:
                    _complete(part, into / part.name)


def under(top: Path, real: Path) -> Path:
    return top.joinpath(*real.parts[1:])


def is_git_folder(path: Path) -> bool:
    return not path.is_symlink() and (path / "objects").is_dir() and (path / "HEAD").is_file()


def _cloned(parts: list[Path], into: Path) -> bool:
    try:
        return not subprocess.run([*_CLONE, *parts, into], capture_output=True).returncode
    except OSError:
        return False


def _complete(real: Path, place: Path) -> None:
    """Adds what cp left out, and raises the error that stopped it.

    A file may have gone since it was listed, or be unreadable to the hook as well.
    """
    with suppress(FileNotFoundError, PermissionError):
        if stat.S_ISDIR(mode := real.lstat().st_mode):
            place.mkdir(exist_ok=True)
            place.chmod(stat.S_IMODE(mode) | stat.S_IRWXU)
            for name in os.listdir(real):
                _complete(real / name, place / name)
        elif (stat.S_ISLNK(mode) or stat.S_ISREG(mode)) and not _is_whole(real, place):
            place.unlink(missing_ok=True)
            shutil.copy2(real, place, follow_symlinks=False)


def _is_whole(real: Path, place: Path) -> bool:
    return os.path.lexists(place) and place.lstat().st_size == real.lstat().st_size
