"""Runs the person's command for `say` and `gate`, within bounds of time and memory."""

from __future__ import annotations

import marshal
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque

from canary.hook.failopen import write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import IO

KEPT_BYTES = 4 << 20  # of the start, and again of the end
REPORT_VARIABLE = "CANARY_TAP_REPORT"
_REPORTED_BYTES = 20_000
_TIMED_OUT = 124  # as timeout(1) has it
_SHELL_SYNTAX = frozenset(" \t\n|&;<>()$`\\\"'*?[#~=")
_SHELL_FAILURES = {126: "could not be executed", 127: "names a program that was not found"}


class _KeptOutput:
    def __init__(self) -> None:
        self._head = bytearray()
        self._tail: deque[bytes] = deque()
        self._tail_size = self._dropped = 0
        self._lock = threading.Lock()

    def add(self, chunk: bytes) -> None:
        with self._lock:
            if len(self._head) < KEPT_BYTES:
                self._head += chunk
                return
            self._tail.append(chunk)
            self._tail_size += len(chunk)
            while self._tail_size > KEPT_BYTES:
                self._tail_size -= (size := len(self._tail.popleft()))
                self._dropped += size

    def content(self) -> bytes:
        with self._lock:
            gap = f"\n[canary left out {self._dropped:,} bytes]\n" if self._dropped else ""
            return b"".join((self._head, gap.encode(), *self._tail))

    def text(self) -> str:
        return self.content().decode("utf-8", "replace")


class _Keeper:
    """Ends the command's processes. A shell stands by to do so if canary is killed outright."""

    def __init__(self) -> None:
        self.mark = f"CANARY_COMMAND_{os.urandom(8).hex().upper()}"
        self._shell: subprocess.Popen[bytes] | None = None

    def stand_by(self) -> None:
        # The second read ends when canary does. Python is only started then.
        script = 'read leader; read rest; exec "$@" $leader'
        family = os.path.join(os.path.dirname(os.path.abspath(__file__)), "family.py")
        try:
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", script, "canary", sys.executable, "-I", "-S", family, self.mark],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # a harness may kill the hook's whole group
            )
        except OSError:
            pass

    def watch(self, child: subprocess.Popen[bytes]) -> None:
        if self._shell and self._shell.stdin:
            write(self._shell.stdin.fileno(), f"{child.pid}\n")

    def end(self, child: subprocess.Popen[bytes]) -> None:
        if os.name != "posix":
            return child.kill()
        from canary.hook.family import end_family

        return end_family(self.mark, child.pid)

    def dismiss(self) -> None:
        """Ends the watch, and leaves alone whatever the finished command left running."""
        shell, self._shell = self._shell, None
        if shell:
            with shell:
                shell.kill()


class CommandRun:
    """`failure` says why the command gave no answer, and is empty if it gave one."""

    def __init__(
        self, command: list[str], payload: bytes, seconds: float | None, name: str
    ) -> None:
        self.status, self.failure, self.stdout, self.stderr, self.output = 0, "", "", "", ""
        # Taken out of the environment, since the command may run canary in its turn.
        report = os.environ.pop(REPORT_VARIABLE, "")
        keeper = _Keeper()
        try:
            child = _start(command, keeper)
        except (OSError, ValueError) as error:
            keeper.dismiss()
            cause = getattr(error, "strerror", error)
            self.failure = f"{name} could not start: {cause}."
            status = 127 if isinstance(error, FileNotFoundError) else 126
            _report(report, status, b"", f"{command[0]}: {cause}\n".encode("utf-8", "replace"))
            return
        stdout, stderr, both = _KeptOutput(), _KeptOutput(), _KeptOutput()
        jobs = [(_drain, child.stdout, [stdout, both]), (_drain, child.stderr, [stderr, both])]
        threads = [threading.Thread(target=job, args=rest, daemon=True) for job, *rest in jobs]
        threads.append(threading.Thread(target=_feed, args=(child.stdin, payload), daemon=True))
        for thread in threads:
            thread.start()
        if timed_out := not _wait(child, seconds, keeper):
            self.failure = f"{name} timed out after {seconds:g} s. --timeout sets the limit."
        elif child.returncode in _SHELL_FAILURES:
            self.failure = (
                f"{name} {_SHELL_FAILURES[child.returncode]} (status {child.returncode})."
            )
        keeper.dismiss()
        # Something that it started may hold the pipes for good.
        deadline = time.monotonic() + 0.5
        for thread in threads[:2]:
            thread.join(max(0, deadline - time.monotonic()))
        self.status, self.stdout, self.output = child.returncode, stdout.text(), both.text()
        self.stderr = stderr.text()
        status = self.status if self.status >= 0 else 128 - self.status
        _report(report, _TIMED_OUT if timed_out else status, stdout.content(), stderr.content())


def spelled(command: list[str]) -> str:
    """Returns the command as a person would type it."""
    if _needs_shell(command) or (len(command) == 3 and command[:2] == ["sh", "-c"]):
        return command[-1]
    plain = (word and not (_SHELL_SYNTAX - {"="}) & set(word) for word in command)
    quoted = ("'" + word.replace("'", "'\\''") + "'" for word in command)
    return " ".join(w if p else q for w, p, q in zip(command, plain, quoted, strict=True))


def time_limit(flagged: float | None, hook_timeout: float | None) -> float | None:
    """Returns a limit a little under the harness's own, which would end canary without a word."""
    return flagged or (hook_timeout and hook_timeout - min(5, hook_timeout / 5))


def _report(file: str, status: int, stdout: bytes, stderr: bytes) -> None:
    """Tells `canary verify` the command's own result, which a wrapper that fails open hides."""
    if not file:
        return
    streams = {"stdout": stdout[-_REPORTED_BYTES:], "stderr": stderr[-_REPORTED_BYTES:]}
    try:
        with open(file, "wb") as opened:
            opened.write(marshal.dumps({"status": status, **streams}))
    except OSError:
        pass


def _needs_shell(command: list[str]) -> bool:
    lone = len(command) == 1 and not os.path.isfile(command[0])
    return lone and bool(_SHELL_SYNTAX & set(command[0]))


def _start(command: list[str], keeper: _Keeper) -> subprocess.Popen[bytes]:
    """Starts the command so that it never outlives a canary that is told to end."""
    child = None
    early: list[int] = []

    def leave(number: int, frame: object = None) -> None:
        if child:
            keeper.end(child)
        keeper.dismiss()
        os._exit(128 + number)

    # Until Popen returns there is no group to end. Blocking the signals would pass to the child.
    _on_ending_signals(lambda number, _: early.append(number))
    try:
        keeper.stand_by()
        child = subprocess.Popen(
            command[0] if _needs_shell(command) else command,
            shell=_needs_shell(command),
            env=os.environ | {keeper.mark: "1"},
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        keeper.watch(child)
        return child
    finally:
        _on_ending_signals(leave)
        if early:
            leave(early[0])


def _on_ending_signals(handler: Callable[[int, object], None]) -> None:
    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), handler)


def _wait(child: subprocess.Popen[bytes], seconds: float | None, keeper: _Keeper) -> bool:
    """Waits for the child. At the time limit, it ends the child and returns False."""
    try:
        child.wait(seconds)
    except subprocess.TimeoutExpired:
        keeper.end(child)
        child.wait()
        return False
    return True


def _drain(pipe: IO[bytes], outputs: list[_KeptOutput]) -> None:
    while chunk := pipe.read(1 << 16):
        for output in outputs:
            output.add(chunk)


def _feed(pipe: IO[bytes], payload: bytes) -> None:
    try:
        with pipe:
            while payload:
                payload = payload[pipe.write(payload) :]
    except OSError:
        pass
