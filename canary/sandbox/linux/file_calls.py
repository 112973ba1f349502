"""The system calls that change files, and the paths that one of them means."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from canary.sandbox.linux.held_call import HeldCall

_HERE, _NO_FOLLOW = -100, 0x100  # AT_FDCWD and AT_SYMLINK_NOFOLLOW
_STREAMS = ("in", "out", "err")


@dataclass(frozen=True)
class Change:
    """How one system call names what it changes."""

    does: Literal["open", "make", "remove", "rename", "link", "truncate", "describe"]
    # For each file, the positions of the descriptor and of the path among the arguments.
    files: Sequence[tuple[int | None, int | None]] = ((None, 0),)
    follows: bool = False  # a link at the end of the path
    flags: int | None = None  # their position


_AT, _TWO, _TWO_AT = ((0, 1),), ((None, 0), (None, 1)), ((0, 1), (2, 3))
CHANGES = {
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
    CHANGES[_name] = Change("describe", follows=True)
for _name in ("lchown", "lsetxattr", "lremovexattr"):
    CHANGES[_name] = Change("describe")
for _name in ("fchmod", "fchown", "fsetxattr", "fremovexattr"):
    CHANGES[_name] = Change("describe", ((0, None),), follows=True)


def flags_of(call: HeldCall) -> int:
    if call.name == "creat":
        return os.O_CREAT | os.O_WRONLY | os.O_TRUNC
    position = CHANGES[call.name].flags
    return 0 if position is None else call.number(position)


def real_paths(call: HeldCall) -> list[str]:
    """The files that a caller with no mounts of its own means, with no link on the way."""
    found = []
    for base, name in _names(call):
        folder, last = os.path.split(path := os.path.join(base, name).rstrip("/") or "/")
        if _follows(call) or last in ("", ".", "..") or not name:
            found.append(resolved(path))
        else:
            found.append(os.path.join(resolved(folder), last))
    return found


def copy_first(call: HeldCall, make_writable: Callable[[Path, bool], None]) -> None:
    """Lets a view put copies in the place of the links through which the call would write.

    `make_writable` gets the path as the caller spells it, and whether that file itself changes.
    """
    change, names = CHANGES[call.name], _names(call)
    for base, name in names[1:] if change.does == "link" else names:
        path = name if os.path.isabs(name) else os.path.join(os.readlink(base), name)
        if os.path.isabs(path):
            make_writable(Path(os.path.normpath(path)), change.does != "make")


def resolved(path: str) -> str:
    """As os.path.realpath, which is too slow for a program that writes thousands of files."""
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:
        folder, name = os.path.split(path)
        is_new = name and not os.path.islink(path)
        return os.path.join(resolved(folder), name) if is_new else os.path.realpath(path)
    try:
        name = os.readlink(f"/proc/self/fd/{descriptor}")
        return name if name.startswith("/") else os.path.realpath(path)  # a pipe has no path
    finally:
        os.close(descriptor)


def _follows(call: HeldCall) -> bool:
    change = CHANGES[call.name]
    stops = os.O_NOFOLLOW | os.O_EXCL if change.does == "open" else _NO_FOLLOW
    return change.follows and not flags_of(call) & stops


def _names(call: HeldCall) -> list[tuple[str, str]]:
    """For each file, a link to the folder that the caller starts from, and its name."""
    own, found = f"/proc/{call.pid}", []
    for descriptor, position in CHANGES[call.name].files:
        name = "" if position is None else os.fsdecode(call.text(position))
        name = re.sub(r"^/dev/std(in|out|err)$", lambda m: f"/dev/fd/{_STREAMS.index(m[1])}", name)
        name = re.sub(r"^(/proc/self|/proc/thread-self|/dev(?=/fd/))(?=/)", own, name)
        base = _HERE if descriptor is None else call.number(descriptor)
        found.append((f"{own}/cwd" if base == _HERE else f"{own}/fd/{base}", name))
    return found
