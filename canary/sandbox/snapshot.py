"""How a folder of copies was, so that what a launch did to it can be undone."""

import os
import shutil
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from canary.sandbox.view import remove

# By path below the folder: a link's target, a folder's mode, or what shows that a file changed.
Entries = dict[str, str | int | tuple[int, ...]]


class Snapshot:
    """Of a part of a folder. A file is put back from `real`, unless `own` has its content."""

    def __init__(self, real: Path, own: dict[str, bytes], entries: Entries) -> None:
        self._real, self._own, self.entries = real, own, entries

    def put_back(self, root: Path, now: Entries) -> bool:
        """Whether anything had changed. A folder comes before its files, so no link is followed."""
        changed = sorted({name for name, _ in self.entries.items() ^ now.items()})
        for name in changed:
            place, was = root / name, self.entries.get(name)
            if isinstance(was, int) and isinstance(now.get(name), int):
                place.chmod(was)
                continue
            if name in now and os.path.realpath(place.parent) == str(place.parent):
                with suppress(NotADirectoryError):  # it went with its folder
                    remove(place)
            if isinstance(was, int):
                place.mkdir(was)
            elif isinstance(was, str):
                place.symlink_to(was)
            elif was:
                self._put_file_back(name, place)
        return bool(changed)

    def _put_file_back(self, name: str, place: Path) -> None:
        del self.entries[name]
        if name in self._own:
            place.write_bytes(self._own[name])
        elif (self._real / name).is_file():
            shutil.copy2(self._real / name, place)
        self.entries |= entries_in(place.parent, [place.name], name.removesuffix(place.name))


def entries_in(
    root: Path, names: Iterable[str], prefix: str = "", without: Collection[str] = ()
) -> Entries:
    """These and all below them. A read-only folder, as Nix makes them, is opened on the way."""
    found: Entries = {}
    pending = list(names)
    while pending:
        if (name := pending.pop()) in without:
            continue
        try:
            status = os.lstat(path := f"{root}/{name}")
        except (FileNotFoundError, NotADirectoryError):
            continue
        if stat.S_ISDIR(status.st_mode):
            found[prefix + name] = mode = stat.S_IMODE(status.st_mode) | stat.S_IRWXU
            if mode != stat.S_IMODE(status.st_mode):
                os.chmod(path, mode)
            pending += [f"{name}/{inner}" for inner in os.listdir(path)]
        elif stat.S_ISLNK(status.st_mode):
            found[prefix + name] = os.readlink(path)
        else:
            times = status.st_mtime_ns, status.st_ctime_ns
            found[prefix + name] = (status.st_mode, status.st_size, *times)
    return found
