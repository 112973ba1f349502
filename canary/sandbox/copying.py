"""Copies a folder of the person's, for a machine that has no overlays."""

import os
import re
import shutil
import stat
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from canary.core.git import git_output

MOST_FILES, MOST_BYTES = 20_000, 500 << 20  # of a copy that no sandbox needs whole
_CLONE = ["cp", "-cpR"] if sys.platform == "darwin" else ["cp", "-a", "--reflink=auto"]
_GIT_POINTERS = ("gitdir", "commondir", "config", "config.worktree")


@dataclass
class Contents:
    """Of one entry of a folder, with everything below it."""

    entry: Path
    files: int = 0
    size: int = 0
    links: list[Path] = field(default_factory=list)
    pointers: list[Path] = field(default_factory=list)  # git's files that may name a real folder
    locked: list[Path] = field(default_factory=list)  # read-only folders, as Nix makes them

    @property
    def share(self) -> float:
        return max(self.files / MOST_FILES, self.size / MOST_BYTES)


@cache
def listing(folder: Path, *, whole: bool) -> tuple[list[Contents], list[Path]]:
    """What to copy and what to leave out: past the limits, ignored folders and then the largest."""
    git = folder / ".git"
    entries = [each for each in folder.iterdir() if each != git or not _is_git_folder(git)]
    own = folder if _is_git_folder(folder) else git
    entries += list(git.iterdir()) if _is_git_folder(git) else []
    found = [_contents(each, whole=whole) for each in entries if each != own / "objects"]
    if whole or sum(each.share for each in found) <= 1:
        return found, []
    listed = git_output(folder, "ls-files", "-z", "-oi", "--exclude-standard", "--directory")
    ignored = {folder / os.fsdecode(name) for name in (listed or b"").split(b"\0")}
    kept, left_out, room = [], [], 1.0
    for each in sorted(found, key=lambda c: (c.entry in ignored and c.share > 0.01, c.share)):
        if each.share <= room or each.entry.parent == git:
            kept.append(each)
            room -= each.share
        else:
            left_out.append(each.entry)
    return kept, left_out


def copy(folder: Path, target: Path, contents: list[Contents], root: Path) -> None:
    """git's objects are borrowed for reading, from the real ones under `root`, so new ones stay."""
    by_parent: dict[Path, list[str]] = {folder: []}
    for each in contents:
        by_parent.setdefault(each.entry.parent, []).append(str(each.entry))
    for parent, names in by_parent.items():
        (into := target / parent.relative_to(folder)).mkdir(parents=True, exist_ok=True)
        for at in range(0, len(names), 500):
            # A file may have gone since it was listed, or be unreadable to the hook as well.
            subprocess.run([*_CLONE, *names[at : at + 500], into], capture_output=True)
        if _is_git_folder(parent):
            (into / "objects/info").mkdir(parents=True)
            (into / "objects/info/alternates").write_bytes(
                os.fsencode(under(root, parent) / "objects") + b"\n"
            )
    for locked in (path for each in contents for path in each.locked):
        with suppress(OSError):  # canary must be able to replace their files and links
            (target / locked.relative_to(folder)).chmod(0o755)


def cut_ties(
    contents: list[Contents], top: Path, folders: list[Path], *, links: bool
) -> list[Path]:
    """Leads git's pointers and the links to the copy under `top`. Gives the links that it drops.

    Unless `links` may stay, one that leaves the copied `folders` is replaced by its file.
    """
    dropped = []
    for each in contents:
        for pointer in (under(top, path) for path in each.pointers):
            with suppress(OSError):
                absolute = rb"(?m)^(gitdir: |\s*worktree = |)(?=/)"
                text = re.sub(absolute, lambda m: m[1] + os.fsencode(top), pointer.read_bytes())
                pointer.write_bytes(text)
        for link in each.links:
            aim, place = Path(os.path.realpath(link)), under(top, link)
            inside = any(map(aim.is_relative_to, folders))
            if inside and not os.path.isabs(os.readlink(link)) and _stays_in(link, folders):
                continue
            with suppress(OSError):
                place.unlink()
                if inside or links:
                    place.symlink_to(under(top, aim) if inside else aim)
                elif aim.is_file():
                    shutil.copy2(aim, place)
                elif aim.exists():
                    dropped.append(link)
    return dropped


def under(top: Path, real: Path) -> Path:
    return top.joinpath(*real.parts[1:])


def _stays_in(link: Path, folders: list[Path]) -> bool:
    next_step = Path(os.path.normpath(link.parent / os.readlink(link)))
    return any(map(next_step.is_relative_to, folders))


def _is_git_folder(path: Path) -> bool:
    return not path.is_symlink() and (path / "objects").is_dir() and (path / "HEAD").is_file()


def _contents(entry: Path, *, whole: bool) -> Contents:
    found, pending = Contents(entry), [entry]
    while pending and (whole or found.share <= 1):
        path = pending.pop()
        with suppress(OSError):
            if path.is_symlink():
                found.links.append(path)
            elif path.is_dir():
                found.locked += [] if path.stat().st_mode & stat.S_IWUSR else [path]
                pending += path.iterdir()
            else:
                found.files, found.size = found.files + 1, found.size + path.stat().st_size
                in_git = path.name in _GIT_POINTERS and (path.parent / "HEAD").is_file()
                found.pointers += [path] * (in_git or path.name == ".git")
    return found
