"""Ends a command with all that it started, in whatever process group or session.

family.py MARK [LEADER]
"""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator

_MOST_ROUNDS = 50

Process = tuple[int, int, bytes]  # its id, its parent's, and its environment


def end_family(mark: str, leader: int | None = None) -> None:
    """Kills the session that `leader` heads, and every process that has the variable `mark`."""
    known = {leader} if leader else set()
    try:
        # Each is stopped first, since a parent that ends no longer leads to its children.
        if leader:
            _send(-leader, signal.SIGSTOP)
        for _ in range(_MOST_ROUNDS):
            if not (new := _relatives(known, f"{mark}=".encode())):
                break
            known |= new
            for pid in new:
                _send(pid, signal.SIGSTOP)
    finally:
        for pid in [*known, *([-leader] if leader else [])]:
            _send(pid, signal.SIGKILL)


def _relatives(known: set[int], mark: bytes) -> set[int]:
    listed = _from_proc() if sys.platform == "linux" else _from_ps()
    family = set(known)
    for pid, parent, environment in sorted(listed):
        try:
            if parent in family or mark in environment or os.getsid(pid) in family:
                family.add(pid)
        except OSError:
            pass
    return family - known


def _from_proc() -> Iterator[Process]:
    # The numbers in another namespace's /proc would name the wrong processes here.
    if os.path.realpath("/proc/self") != f"/proc/{os.getpid()}":
        return
    for name in filter(str.isdigit, os.listdir("/proc")):
        if fields := _read(f"/proc/{name}/stat").rpartition(b")")[2].split():
            yield int(name), int(fields[1]), _read(f"/proc/{name}/environ")


def _from_ps() -> Iterator[Process]:
    command = ["/bin/ps", "axeww", "-o", "pid=", "-o", "ppid=", "-o", "command="]
    try:
        printed = subprocess.run(command, capture_output=True, timeout=2).stdout
    except (OSError, subprocess.TimeoutExpired):
        return
    for fields in (line.split(None, 2) for line in printed.splitlines()):
        if len(fields) == 3 and fields[0].isdigit() and fields[1].isdigit():
            yield int(fields[0]), int(fields[1]), fields[2]


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def _send(pid: int, number: int) -> None:
    try:
        os.kill(pid, number)
    except OSError:
        pass


if __name__ == "__main__":
    end_family(sys.argv[1], *map(int, sys.argv[2:]))
