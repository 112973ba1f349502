"""Copies a folder of the person's: tracked and new files for real, ignored folders as links."""

import os
import shutil
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from canary.core.git import git_output

MOST_FILES = 2000
MOST_BYTES = 200 << 20
_DEPENDENCIES = {"node_modules", ".venv", "venv", "__pycache__", "target"}


@dataclass(frozen=True)
class Listing:
    """Paths are relative to `folder`."""

    folder: Path
    copied: list[str]
    linked: list[str]
    left_out: int

    def copy_to(self, target: Path) -> None:
        target.mkdir(parents=True, exist_ok=True)
        for parent in sorted({os.path.dirname(name) for name in self.copied + self.linked}):
            (target / parent).mkdir(parents=True, exist_ok=True)
        for name in self.copied:
            # A file may have gone since it was listed, or be unreadable to the hook as well.
            with suppress(OSError):
                self._copy(self.folder / name, target / name, target)
        for name in self.linked:
            with suppress(OSError):
                (target / name).symlink_to(self.folder / name)

    def _copy(self, source: Path, copy: Path, target: Path) -> None:
        if source.is_symlink():
            aim = Path(os.path.normpath(source.parent / os.readlink(source)))
            inside = aim.is_relative_to(self.folder)
            copy.symlink_to(target / aim.relative_to(self.folder) if inside else aim)
        elif source.is_file():
            shutil.copy2(source, copy)


def listing(folder: Path, mentioned: str, *, most: int = MOST_FILES) -> Listing:
    """Past the limits, what `mentioned` names comes first, and then the smallest folders."""
    files, ignored = _entries(folder)
    sizes = Counter(name.rpartition("/")[0] for name in files)
    tops = Counter(name.partition("/")[0] for name in files)
    named = {parent for parent in sizes if parent and f"{parent}/" in mentioned}

    def rank(name: str) -> tuple[bool, bool, int, int]:
        parent = name.rpartition("/")[0]
        wanted = (not parent or parent in named) and name in mentioned
        return not wanted, parent not in named, tops[name.partition("/")[0]], sizes[parent]

    copied, linked, room = [], list(ignored), MOST_BYTES
    for name in sorted(files, key=rank)[:most]:
        with suppress(OSError):
            size = os.lstat(folder / name).st_size
            if size <= min(room, MOST_BYTES // 10):
                copied.append(name)
                room -= size
    return Listing(folder, copied, linked, len(files) - len(copied))


def own_file(target: Path, path: Path) -> Path:
    """Makes `path`, under `target`, safe to write: no link leads from it to a real file."""
    for folder in reversed(path.parents):
        if folder.is_relative_to(target) and folder.is_symlink():
            real = folder.resolve()
            folder.unlink()
            folder.mkdir()
            for entry in real.iterdir() if real.is_dir() else ():
                (folder / entry.name).symlink_to(entry)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.is_dir() or path.is_symlink():
        path.unlink(missing_ok=True)
    return path


def _entries(folder: Path) -> tuple[list[str], list[str]]:
    """The files to copy, and the folders to link."""
    if Path.home().resolve().is_relative_to(folder):
        return [], []  # a home holds credentials, and far more than a project
    listed = ["ls-files", "-z", "--others", "--exclude-standard"]
    known = git_output(folder, *listed, "--cached") if (folder / ".git").exists() else None
    if known is None:
        return _walk(folder, "")
    files: list[str] = []
    folders: list[str] = []
    for name in _names([git_output(folder, *listed, "--ignored", "--directory") or b""]):
        # git also lists a folder all of whose files are ignored, and then those files.
        if not name.startswith(tuple(f"{each}/" for each in folders[-1:])):
            (folders if name.endswith("/") else files).append(name.rstrip("/"))
    staged = (git_output(folder, "ls-files", "-z", "--stage") or b"").split(b"\0")
    submodules = _names(each.partition(b"\t")[2] for each in staged if each.startswith(b"160000"))
    for name in _names([known]):
        if name.endswith("/") or name in submodules:
            inner, links = _walk(folder, name.rstrip("/"))
            files, folders = files + inner, folders + links
        else:
            files.append(name)
    return files, folders


def _names(outputs: Iterable[bytes]) -> list[str]:
    return sorted({os.fsdecode(name) for each in outputs for name in each.split(b"\0") if name})


def _walk(folder: Path, start: str) -> tuple[list[str], list[str]]:
    files: list[str] = []
    linked: list[str] = []
    for current, folders, names in os.walk(folder / start):
        here = Path(current).relative_to(folder)
        links = [name for name in folders if os.path.islink(os.path.join(current, name))]
        files += [(here / name).as_posix() for name in names + links if name != ".git"]
        linked += [(here / name).as_posix() for name in set(folders) - {*links} & _DEPENDENCIES]
        folders[:] = [name for name in folders if name not in (".git", *_DEPENDENCIES)]
        if len(files) > 20 * MOST_FILES:
            break
    return files, linked
