"""Starts a program so that nothing it starts can outlive it."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import psutil

from canary.base.errors import Unavailable, UsageError

# Set on Ctrl-C, which only the main thread hears.
interrupted = threading.Event()
DEADLINE_SECONDS = 90.0
_MARK = "CANARY_LAUNCH"
_KEPT_OUTPUT = 1 << 20


@dataclass(frozen=True)
class Outcome:
    status: int | None  # None when it was ended at the deadline
    stdout: str
    stderr: str

    @property
    def account(self) -> str:
        """How it ended, with its last words."""
        ending = "was ended at the deadline" if self.status is None else f"exited {self.status}"
        words = (self.stderr.strip() or self.stdout.strip()).splitlines()[-8:]
        return ending + ("".join(f"\n  {line[:300]}" for line in words) or " and printed nothing.")


def run(
    command: list[str],
    cwd: Path,
    env: dict[str, str],
    seconds: float,
    until: Callable[[], bool] = lambda: False,
    descriptors: Sequence[int] = (),
    output_folder: Path | None = None,
    on_start: Callable[[int], None] = lambda pid: None,
) -> Outcome:
    """A program that is ended because `until` holds counts as having succeeded.

    One that opens /dev/stdout needs leave to write in the `output_folder`.
    """
    # Files, because a daemon that inherits a pipe would keep it open.
    with TemporaryFile(dir=output_folder) as stdout, TemporaryFile(dir=output_folder) as stderr:
        streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
        with started(command, cwd, env, pass_fds=descriptors, **streams) as process:
            on_start(process.pid)
            end = time.monotonic() + seconds
            while (status := process.poll()) is None and time.monotonic() < end:
                if until():
                    status = 0
                    break
                pause(0.01)
        return Outcome(status, _ending(stdout), _ending(stderr))


def deadline() -> float:
    stated = os.environ.get("CANARY_DEADLINE")
    try:
        return float(stated) if stated else DEADLINE_SECONDS
    except ValueError as error:
        raise UsageError(f"CANARY_DEADLINE is {stated!r}, not a number of seconds.") from error


def pause(seconds: float) -> None:
    if interrupted.wait(seconds):
        raise KeyboardInterrupt


@contextmanager
def started(
    command: list[str], cwd: Path, env: dict[str, str], **streams: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    pause(0)
    mark = os.urandom(8).hex()
    earlier = set(psutil.pids())
    try:
        process = subprocess.Popen(
            command, cwd=cwd, env=env | {_MARK: mark}, start_new_session=True, **streams
        )
    except OSError as error:
        message = f"Cannot start {command[0]}: {error.strerror}."
        raise Unavailable("launch-failed", message) from error
    try:
        yield process
    finally:
        _end(process, mark, earlier)


def _end(process: "subprocess.Popen[bytes]", mark: str, earlier: set[int]) -> None:
    """Ends the group, and whatever left it: known by descent, session or inherited mark."""
    family = []
    if process.poll() is None:
        with suppress(psutil.Error):
            family = psutil.Process(process.pid).children(recursive=True)
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
    process.wait()
    for _ in range(10):  # one may fork while another is being ended
        if not (family := family + _marked(mark, process.pid, earlier)):
            return
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        family = []
        time.sleep(0.005)


def in_session(session: int) -> list[psutil.Process]:
    """macOS shows the session of any process, and the environment of only some."""
    found = []
    for pid in psutil.pids() if hasattr(os, "getsid") else ():
        with suppress(psutil.Error, OSError):
            if os.getsid(pid) == session and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                found.append(psutil.Process(pid))
    return found


def _marked(mark: str, session: int, earlier: set[int]) -> list[psutil.Process]:
    found = in_session(session)
    for pid in set(psutil.pids()) - earlier:
        # On macOS, psutil can fail with a SystemError.
        with suppress(psutil.Error, OSError, SystemError):
            if (candidate := psutil.Process(pid)).environ().get(_MARK) == mark:
                found.append(candidate)
    return found


def _ending(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _KEPT_OUTPUT))
    return file.read().decode(errors="replace")
