"""A copy of a folder that serves one launch after another."""

import os
import re
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from canary.sandbox.copying import beyond_the_limits, copy, is_git_folder, under
from canary.sandbox.snapshot import Entries, Snapshot, entries_in
from canary.sandbox.view import remove

_GIT_POINTERS = re.compile(r"(^|/)(\.git|gitdir|commondir|config|config\.worktree)$")
_ABSOLUTE = re.compile(rb"(?m)^(gitdir: |\s*worktree = |)(?=/)")
# A copied file has another inode and ctime, by which git would take it for changed.
_GIT_SETTINGS = b"\n[core]\n\tcheckStat = minimal\n\ttrustctime = false\n"
_QUICK_TO_CHECK = 2000  # entries


class Clone:
    """It lies at `place`, and can be moved. Unless it is `whole`, it stays within limits."""

    def __init__(self, real: Path, place: Path, *, whole: bool = True) -> None:
        self.real, self.place, self.whole = real, place, whole
        self.left_out = [] if whole else beyond_the_limits(real)
        copy(real, place, self.left_out)
        self._own: dict[str, bytes] = {}
        self._parts = {name: self._snapshot(name) for name in os.listdir(place)}
        self._large, rest = set[str](), self.size
        for name in sorted(self._parts.keys() - {".git"}, key=lambda n: -self._size(n)):
            if rest > _QUICK_TO_CHECK and self._size(name) > 1:
                self._large.add(name)
                rest -= self._size(name)
        entries = {n: e for part in self._parts.values() for n, e in part.entries.items()}
        self._links = [name for name, entry in entries.items() if isinstance(entry, str)]
        self._pointers = [name for name in entries if _is_pointer(real, name)]

    @property
    def size(self) -> int:
        return sum(map(self._size, self._parts))

    def move(self, place: Path) -> None:
        self.place = self.place.rename(place)

    def tie(self, prefix: str, root: Path, folders: Sequence[Path]) -> list[Path]:
        """Makes it work where it lies, which the launch sees behind `prefix`. Gives what it drops.

        git reads its objects from the real ones, under `root`. Links and git's pointers lead to the
        copies of `folders`. Unless it is whole, a link that leaves those is replaced by its file.
        """
        for git in (each for each in (self.real, self.real / ".git") if is_git_folder(each)):
            name = str((git / "objects").relative_to(self.real))
            self._set(f"{name}/info/alternates", os.fsencode(under(root, git / "objects")) + b"\n")
        for name in self._pointers:
            with suppress(FileNotFoundError, PermissionError):
                text = (self.real / name).read_bytes()
                text = _ABSOLUTE.sub(lambda found: found[1] + os.fsencode(prefix), text)
                self._set(name, text + (_GIT_SETTINGS if name.endswith("config") else b""))
        dropped = []
        for name in self._links if prefix else ():
            with suppress(FileNotFoundError, PermissionError):
                stays = _stays_in(link := self.real / name, folders)
                if not (self.whole or _is_in(os.path.realpath(link), folders)):
                    if link.is_dir():
                        dropped.append(link)
                    self._set(name, link.read_bytes() if link.is_file() else None)
                elif not stays:
                    self._set(name, prefix + os.path.realpath(link))
        return dropped

    def undo(self, *, quickly: bool = False) -> None:
        """`quickly` passes over the large folders, unless git may have changed them."""
        if self.place.is_symlink() or not self.place.is_dir():
            remove(self.place)
            self.place.mkdir()
        self.place.chmod(0o755)
        if self._put_back(".git"):
            quickly = False
        for name in {*self._parts, *os.listdir(self.place)} - {".git"}:
            if not (quickly and name in self._large and (self.place / name).is_dir()):
                self._put_back(name)

    def _put_back(self, name: str) -> bool:
        part = self._parts.get(name) or Snapshot(self.real, self._own, {})
        return part.put_back(self.place, entries_in(self.place, [name]))

    def _snapshot(self, name: str) -> Snapshot:
        return Snapshot(self.real, self._own, entries_in(self.place, [name]))

    def _size(self, name: str) -> int:
        return len(self._parts[name].entries)

    def _set(self, name: str, content: bytes | str | None) -> None:
        """A file's content, a link's target or nothing, from now on."""
        place, first = self.place / name, name.partition("/")[0]
        is_new = not place.parent.exists()
        place.parent.mkdir(parents=True, exist_ok=True)
        place.unlink(missing_ok=True)
        if isinstance(content, bytes):
            place.write_bytes(content)
            self._own[name] = content
            with suppress(FileNotFoundError):
                place.chmod((self.real / name).stat().st_mode)
        elif content:
            place.symlink_to(content)
        if is_new:
            self._parts[first] = self._snapshot(first)
        else:
            entries: Entries = self._parts[first].entries
            entries.pop(name, None)
            entries |= entries_in(self.place, [name])


class Clones:
    """Those that no launch uses just now. Undoing a launch is far quicker than copying again."""

    def __init__(self) -> None:
        self._idle: list[Clone] = []
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._changed = threading.Condition()
        self._patience: dict[Path, float] = {}  # seconds left to wait for an idle one, by folder

    def take(self, real: Path, place: Path, *, whole: bool) -> Clone:
        """Launches wait for each other's clones until that has cost as much as one more would."""
        with self._changed:
            start = time.monotonic()
            self._changed.wait_for(lambda: self._idle_one(real, whole), self._patience.get(real, 0))
            self._patience[real] = self._patience.get(real, 0) - (time.monotonic() - start)
            if clone := self._idle_one(real, whole):
                self._idle.remove(clone)
        if clone:
            clone.move(place)
            clone.undo()
            return clone
        start, clone = time.monotonic(), Clone(real, place, whole=whole)
        self._patience[real] = 2 * (time.monotonic() - start)  # it must be removed too
        return clone

    def give_back(self, clone: Clone) -> None:
        """Unless a hook has removed it, or put a link on the way to it."""
        if clone.place.is_dir() and clone.place.resolve() == clone.place:
            with self._changed, suppress(PermissionError):
                self._folder = self._folder or tempfile.TemporaryDirectory("0", "canary-")
                clone.move(Path(self._folder.name, os.urandom(4).hex()))
                self._idle.append(clone)
                self._changed.notify_all()

    def _idle_one(self, real: Path, whole: bool) -> Clone | None:
        return next((each for each in self._idle if (each.real, each.whole) == (real, whole)), None)

    def clear(self) -> None:
        """When the command ends, and when the real files have changed."""
        with self._changed:
            if self._folder:
                self._folder.cleanup()
            self._idle, self._folder, self._patience = [], None, {}


def _is_pointer(real: Path, name: str) -> bool:
    """Whether it is one of git's files that may name a real folder."""
    if not _GIT_POINTERS.search(name) or (path := real / name).is_symlink():
        return False
    return path.is_file() and (path.name == ".git" or (path.parent / "HEAD").is_file())


def _stays_in(link: Path, folders: Sequence[Path]) -> bool:
    target = os.readlink(link)
    return not os.path.isabs(target) and _is_in(os.path.normpath(link.parent / target), folders)


def _is_in(path: str, folders: Sequence[Path]) -> bool:
    return any(f"{path}/".startswith(f"{folder}/") for folder in folders)
