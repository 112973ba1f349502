"""Does for files what Landlock cannot.

Landlock leaves a file's mode and times open, tells nobody what it denied, and cannot allow new
files in /tmp without opening the old ones. So canary looks first, and makes those files itself.
"""

import errno
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from canary.sandbox.attempts import Attempt
from canary.sandbox.linux.held_call import CallResult, HeldCall
from canary.sandbox.linux.launcher import landlock_version, system_call
from canary.sandbox.linux.supervisor import Rules
from canary.sandbox.linux.syscalls import NUMBERS
from canary.sandbox.temporary import TemporaryFiles

_HERE, _NO_FOLLOW = -100, 0x100  # AT_FDCWD and AT_SYMLINK_NOFOLLOW
_STREAMS = ("in", "out", "err")
# git marks an object as in use, and Python keeps what it compiled. Both do without.
_DISPENSABLE = re.compile(r"/__pycache__(/|$)|/objects/(\w\w|pack)/")


@dataclass(frozen=True)
class Change:
    """How one system call names what it changes."""

    does: Literal["open", "make", "remove", "rename", "link", "truncate", "describe"]
    # For each file, the positions of the descriptor and of the path among the arguments.
    files: Sequence[tuple[int | None, int | None]] = ((None, 0),)
    follows: bool = False  # a link at the end of the path
    flags: int | None = None  # their position


_AT, _TWO, _TWO_AT = ((0, 1),), ((None, 0), (None, 1)), ((0, 1), (2, 3))
_CHANGES = {
    "open": Change("open", follows=True, flags=1),
    "openat": Change("open", _AT, follows=True, flags=2),
    "creat": Change("open", follows=True),
    "truncate": Change("truncate", follows=True),
    "mkdir": Change("make"),
    "mkdirat": Change("make", _AT),
    "symlink": Change("make", ((None, 1),)),
    "symlinkat": Change("make", ((1, 2),)),
    "rmdir": Change("remove"),
    "unlink": Change("remove"),
    "unlinkat": Change("remove", _AT),
    "rename": Change("rename", _TWO),
    "renameat": Change("rename", _TWO_AT),
    "renameat2": Change("rename", _TWO_AT),
    "link": Change("link", _TWO),
    "linkat": Change("link", _TWO_AT),
    "fchmodat": Change("describe", _AT, follows=True),
    "futimesat": Change("describe", _AT, follows=True),
    "fchmodat2": Change("describe", _AT, follows=True, flags=3),
    "utimensat": Change("describe", _AT, follows=True, flags=3),
    "fchownat": Change("describe", _AT, follows=True, flags=4),
}
for _name in ("chmod", "chown", "utime", "utimes", "setxattr", "removexattr"):
    _CHANGES[_name] = Change("describe", follows=True)
for _name in ("lchown", "lsetxattr", "lremovexattr"):
    _CHANGES[_name] = Change("describe")
for _name in ("fchmod", "fchown", "fsetxattr", "fremovexattr"):
    _CHANGES[_name] = Change("describe", ((0, None),), follows=True)


class Writes:
    """For one run."""

    def __init__(
        self, attempts: list[Attempt], writable: Sequence[str], temporary: TemporaryFiles
    ) -> None:
        self._attempts, self._temporary = attempts, temporary
        self._writable = tuple(f"{each}/" for each in writable)
        terminals = os.listdir("/dev/pts") if os.path.isdir("/dev/pts") else []
        self._peoples_terminals = {f"/dev/pts/{name}" for name in terminals if name.isdigit()}
        self.rules: Rules = dict.fromkeys(_CHANGES, self._decide)

    def _decide(self, call: HeldCall) -> CallResult:
        change = _CHANGES[call.name]
        flags = _flags(call, change)
        paths = [_path(call, *each, _follows(change, flags)) for each in change.files]
        outside = [path for path in paths if not self._is_writable(call, path)]
        if not outside:
            # The first Landlock lets nothing move between folders.
            stuck = change.does in ("rename", "link") and landlock_version() == 1
            return _carry_out(call, change, paths) if stuck else None
        creates = change.does in ("make", "rename", "link") or (
            change.does == "open" and bool(flags & os.O_CREAT)
        )
        new = paths[-1] if creates and self._temporary.is_free(paths[-1]) else None
        denied = [path for path in outside if path != new and not self._temporary.holds(path)]
        if denied:
            return self._deny(call, change, paths, denied[0], creates=creates)
        if change.does == "describe":
            return None
        try:
            return _carry_out(call, change, paths)
        finally:
            if new:
                self._temporary.claim(new)
            self._temporary.release()

    def _is_writable(self, call: HeldCall, path: str) -> bool:
        """A pipe or a deleted file has no path that could be harmed."""
        if path in self._peoples_terminals:
            return path in _open_files(call)
        nameless = path.startswith("/proc/") and "/fd/" in path
        return nameless or f"{path}/".startswith(self._writable)

    def _deny(
        self, call: HeldCall, change: Change, paths: list[str], path: str, *, creates: bool
    ) -> CallResult:
        """With the error of a machine that is read-only, as under bubblewrap."""
        exists, is_made = os.path.lexists(path), creates and path == paths[-1]
        if not (exists or (is_made and os.path.isdir(os.path.dirname(path)))):
            return -errno.ENOENT
        exclusive = change.does == "open" and _flags(call, change) & os.O_EXCL
        if exists and is_made and (exclusive or change.does in ("make", "link")):
            return -errno.EEXIST
        if change.does == "link" and not is_made:
            return -errno.EXDEV  # programs then copy the file
        concerned = path if exists and change.follows else os.path.dirname(path)
        if not os.access(concerned, os.W_OK):
            return -errno.EACCES
        if not (_DISPENSABLE.search(path) or path.startswith(("/dev/", "/proc/"))):
            self._attempts.append(call.attempt("write", path, refused=True))
        return -errno.EROFS


def _flags(call: HeldCall, change: Change) -> int:
    if call.name == "creat":
        return os.O_CREAT | os.O_WRONLY | os.O_TRUNC
    return 0 if change.flags is None else call.number(change.flags)


def _follows(change: Change, flags: int) -> bool:
    stops = os.O_NOFOLLOW | os.O_EXCL if change.does == "open" else _NO_FOLLOW
    return change.follows and not flags & stops


def _path(call: HeldCall, descriptor: int | None, position: int | None, follows: bool) -> str:
    """The file that the caller means, with no link on the way."""
    own = f"/proc/{call.pid}"
    name = "" if position is None else os.fsdecode(call.text(position))
    name = re.sub(r"^/dev/std(in|out|err)$", lambda m: f"/dev/fd/{_STREAMS.index(m[1])}", name)
    name = re.sub(r"^(/proc/self|/proc/thread-self|/dev(?=/fd/))(?=/)", own, name)
    base = _HERE if descriptor is None else call.number(descriptor)
    path = os.path.join(f"{own}/cwd" if base == _HERE else f"{own}/fd/{base}", name).rstrip("/")
    folder, last = os.path.split(path)
    if follows or last in ("", ".", "..") or not name:
        return os.path.realpath(path or "/")
    return os.path.join(os.path.realpath(folder), last)


def _open_files(call: HeldCall) -> set[str]:
    folder = f"/proc/{call.pid}/fd"
    return {os.path.realpath(f"{folder}/{name}") for name in os.listdir(folder)}


def _carry_out(call: HeldCall, change: Change, paths: list[str]) -> int:
    """canary makes the same call, with the full paths."""
    arguments: list[object] = list(call.arguments)
    if call.name.startswith("symlink"):
        arguments[0] = call.text(0)
    for (_, position), path in zip(change.files, paths, strict=True):
        arguments[position or 0] = os.fsencode(path)
    result = system_call(NUMBERS[call.name], *arguments)
    if change.does != "open":
        return result
    try:
        return call.give(result, _flags(call, change))
    finally:
        os.close(result)
