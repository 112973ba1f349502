"""The machine around a copy of the project: links to the real files, and copies where they count.

A link is not its file. `find` passes over it, and Node takes a script for imported. So whatever the
hooks name is copied, within limits. On Linux, so is whatever they are about to write.
"""

import os
import shutil
import stat
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from canary.sandbox.copying import Size, parts_of, size_of, under
from canary.sandbox.scratch import SCRATCH_FOLDERS

_AT_ONCE = Size(1000, 20 << 20)  # of one file or folder


@dataclass(frozen=True)
class Needs:
    """What the hooks of one harness may use outside the project."""

    names: frozenset[str] = frozenset()  # every word in their commands and scripts
    folders: tuple[Path, ...] = ()  # in the home, and wanted even if no hook names them
    caches: tuple[Path, ...] = ()  # of the programs that fetch packages for them
    hidden: tuple[Path, ...] = ()
    shared_temporary: bool = False  # a hook spells out a folder such as /tmp


class Mirror:
    """It lies below `top`. `aim` tells where the link that stands for a real file leads."""

    def __init__(self, top: Path, aim: Callable[[Path], Path], needs: Needs) -> None:
        self._top, self._aim, self._needs = top, aim, needs
        self._room = Size(3000, 100 << 20)
        self.repositories: list[Path] = []  # those that the hooks name, for the view to clone

    def open(self, real: Path) -> None:
        """Makes it a folder that can be written in. A link that leads out gives way to a folder."""
        for each in (*reversed(real.parents), real):
            if not (place := under(self._top, each)).is_symlink():
                continue
            if Path(os.readlink(place)).is_relative_to(self._top):
                self.open(Path("/", Path(os.readlink(place)).relative_to(self._top)))
            elif not Path(os.path.realpath(place)).is_relative_to(self._top):
                self._open_link(each)
        under(self._top, real).mkdir(parents=True, exist_ok=True)

    def copy_up(self, real: Path) -> None:
        """Replaces the links that stand for it and the folders above it, as an overlay would."""
        for each in (*reversed(real.parents), real):
            if not os.path.lexists(place := under(self._top, each)):
                return
            if place.is_symlink() and place.readlink() != self._aim(each):
                return  # the launch made this one
            if each.is_dir():
                self._open_link(each)
            elif place.is_symlink() and each.is_file() and os.access(each, os.R_OK):
                place.unlink()
                shutil.copy2(each, place)

    def link_entries(self, real: Path) -> None:
        (place := under(self._top, real)).mkdir(parents=True, exist_ok=True)
        for name in _names_in(real):
            if not os.path.lexists(place / name):
                (place / name).symlink_to(self._aim(real.resolve() / name))

    def fill(self, folders: Collection[Path], cloned: Collection[Path]) -> None:
        """Replaces links by copies, from these open folders down, and the nearest first."""
        pending = deque((folder, False) for folder in folders)
        for folder in filter(Path.is_dir, self._needs.folders):
            if not any(map(folder.resolve().is_relative_to, cloned)):
                self.open(folder.parent)
                self._open_link(folder)
                pending.append((folder, True))
        seen = {*self._needs.hidden, *cloned, *(folder for folder, _ in pending)}
        while pending:
            folder, is_wanted = pending.popleft()
            for real in (folder / name for name in _names_in(folder)):
                is_named = real.name in self._needs.names
                if real in seen or not (is_named or is_wanted) or real.match(SCRATCH_FOLDERS):
                    continue
                with suppress(FileNotFoundError, PermissionError):
                    if real.is_symlink():
                        continue
                    if not real.is_dir():
                        self._copy_file(real)
                    elif (inner := self._enter(real, is_named, is_wanted)) is not None:
                        (pending.appendleft if is_named else pending.append)((real, inner))

    def _enter(self, real: Path, is_named: bool, is_wanted: bool) -> bool | None:
        """Whether all of the folder is wanted, or None if it stays a link."""
        if not under(self._top, real).is_symlink():
            return is_wanted
        if (real / ".git").exists():  # with some links in it, it would look changed
            if is_named and self._fits(size_of(list(parts_of(real)), _AT_ONCE)):
                self.repositories.append(real)
            return None
        if not self._fits(Size(len(_names_in(real)))):
            return None
        self._open_link(real)
        return is_wanted or size_of([real], _AT_ONCE).share_of(_AT_ONCE) <= 1

    def _open_link(self, real: Path) -> None:
        if (place := under(self._top, real)).is_symlink():
            place.unlink()
            self.link_entries(real)

    def _copy_file(self, real: Path) -> None:
        """A guard names keys too, so a file that only its owner may read stays where it is."""
        status, place = real.stat(), under(self._top, real)
        own_folder = any(map(real.is_relative_to, self._needs.folders))
        is_private = not (status.st_mode & (stat.S_IRGRP | stat.S_IROTH | stat.S_IXUSR))
        if not stat.S_ISREG(status.st_mode) or (is_private and not own_folder):
            return
        can_be_copied = place.is_symlink() and os.access(real, os.R_OK)
        if can_be_copied and self._fits(Size(0, status.st_size)):
            place.unlink()
            shutil.copy2(real, place)

    def _fits(self, size: Size) -> bool:
        room = Size(self._room.entries - size.entries, self._room.bytes - size.bytes)
        if min(room.entries, room.bytes) < 0 or size.share_of(_AT_ONCE) > 1:
            return False
        self._room = room
        return True


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
