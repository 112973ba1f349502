"""Does for files what Landlock cannot.

Landlock leaves a file's mode and times open, tells nobody what it denied, and cannot allow new
files in /tmp without opening the old ones. So canary looks first, and makes those files itself.
"""

import errno
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from canary.sandbox.attempts import Attempt
from canary.sandbox.linux.file_calls import CHANGES, Change, copy_first, flags_of, real_paths
from canary.sandbox.linux.held_call import CallResult, HeldCall
from canary.sandbox.linux.launcher import landlock_version, system_call
from canary.sandbox.linux.supervisor import Rules
from canary.sandbox.linux.syscalls import NUMBERS
from canary.sandbox.temporary import TemporaryFiles

# git marks an object as in use, and Python keeps what it compiled. Both do without.
_DISPENSABLE = re.compile(r"/__pycache__(/|$)|/objects/(\w\w|pack)/")


class Writes:
    """For one run."""

    def __init__(
        self,
        attempts: list[Attempt],
        writable: Sequence[str],
        temporary: TemporaryFiles,
        make_writable: Callable[[Path, bool], None],
    ) -> None:
        self._attempts, self._temporary, self._make_writable = attempts, temporary, make_writable
        self._writable = tuple(f"{each}/" for each in writable)
        terminals = os.listdir("/dev/pts") if os.path.isdir("/dev/pts") else []
        self._peoples_terminals = {f"/dev/pts/{name}" for name in terminals if name.isdigit()}
        self.rules: Rules = dict.fromkeys(CHANGES, self._decide)

    def _decide(self, call: HeldCall) -> CallResult:
        change = CHANGES[call.name]
        flags = flags_of(call)
        paths = real_paths(call)
        if not all(self._is_writable(call, path) for path in paths[change.does == "link" :]):
            copy_first(call, self._make_writable)
            paths = real_paths(call)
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
        exclusive = change.does == "open" and flags_of(call) & os.O_EXCL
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
        return call.give(result, flags_of(call))
    finally:
        os.close(result)
