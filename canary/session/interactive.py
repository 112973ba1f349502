"""Uses a harness under a pty, as a person at a terminal would."""

import os
import re
import select
import struct
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

from canary.base.errors import Unavailable
from canary.registry.launching import Terminal
from canary.sandbox import process
from canary.session.launch import Launch
from canary.session.script import Step

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|.)")
# A full-screen program waits for the terminal to say where the cursor is, and what it can do.
_QUERIES = {"\x1b[6n": "\x1b[1;1R", "\x1b[c": "\x1b[?62c"}
_SETTLED_SECONDS = 2.5
_STALLED_SECONDS = 10
_NOTIFICATION_SECONDS = 12


def converse(launch: Launch, steps: list[Step]) -> None:
    if os.name != "posix" or launch.program.launch.terminal is None:
        raise Unavailable("not-exercised", f"{launch.program.label} cannot be driven under a pty.")
    import fcntl
    import termios

    prompt = launch.begin_turn(steps)
    start, began = launch.prepare("interactive", prompt), time.time()
    ours, theirs = os.openpty()
    try:
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 160, 0, 0))
        env = start.env | {"TERM": "xterm-256color"}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        with process.started(start.args, launch.start_folder, env, **streams) as child:
            person = _Person(launch, launch.program.launch.terminal, ours, child)
            person.see_turn_through()
            if not launch.script.answered and launch.runs:
                # A hook cut the turn short. The next shows whether its text was kept.
                launch.finish_turn(prompt, began, process.Outcome(0, "", ""))
                prompt, began = launch.begin_turn(steps), time.time()
                person.enter(prompt)
                person.see_turn_through()
            launch.finish_turn(prompt, began, person.leave())
    finally:
        os.close(ours)
        os.close(theirs)


class _Person:
    def __init__(
        self, launch: Launch, terminal: Terminal, pty: int, child: "subprocess.Popen[bytes]"
    ) -> None:
        self._launch, self._terminal, self._pty, self._child = launch, terminal, pty, child
        self._deadline = time.monotonic() + process.deadline()
        self._screen = ""

    def see_turn_through(self) -> None:
        launch = self._launch
        progress, since = None, time.monotonic()
        while self._watch(0.1):
            if re.search(self._terminal.asks, "".join(self._text().split())):
                self._approve()
                progress = None
            if progress != (progress := (len(launch.model.requests), len(launch.runs))):
                since = time.monotonic()
            done = launch.requests[-1:] == launch.script.answered[-1:] != []
            patience = _SETTLED_SECONDS if done else _STALLED_SECONDS
            # Until something has happened, the harness may only be slow to start.
            if any(progress) and time.monotonic() - since > patience:
                return

    def enter(self, line: str) -> None:
        self._press(line)
        self._watch(0.7)  # keys that come together are taken for a paste
        self._press("\r")

    def leave(self) -> process.Outcome:
        for _ in range(3):
            if self._child.poll() is None:
                self.enter(self._terminal.leave)
                self._watch(5)
        return process.Outcome(self._child.poll(), self._text()[-600:], "")

    def _approve(self) -> None:
        launch = self._launch
        roles = {launch.harness.role(event) for event in launch.hooked}
        if "notification" in roles and not launch.asked_permission:
            # A notification comes only when the question goes unanswered for a while.
            self._watch(_NOTIFICATION_SECONDS, until=self._was_notified)
        self._watch(1)
        launch.asked_permission = True
        self._screen = ""
        self._press(self._terminal.approve)
        self._watch(0.3)
        self._screen = ""

    def _was_notified(self) -> bool:
        return any(self._launch.harness.role(r.event) == "notification" for r in self._launch.runs)

    def _watch(self, seconds: float, until: Callable[[], bool] = lambda: False) -> bool:
        """Reads the screen for a while. False once the harness or the time is gone."""
        end = time.monotonic() + seconds
        while self._child.poll() is None and time.monotonic() < self._deadline:
            process.pause(0)
            if select.select([self._pty], [], [], 0.05)[0]:
                shown = os.read(self._pty, 1 << 16).decode(errors="replace")
                self._screen = (self._screen + shown)[-100_000:]
                self._press("".join(answer for ask, answer in _QUERIES.items() if ask in shown))
            if time.monotonic() > end or until():
                return True
        return False

    def _press(self, keys: str) -> None:
        with suppress(OSError):
            os.write(self._pty, keys.encode())

    def _text(self) -> str:
        return _ESCAPES.sub("", self._screen)
