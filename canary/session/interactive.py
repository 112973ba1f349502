"""Uses a harness under a pty, as a person at a terminal would."""

import os
import re
import select
import struct
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msgspec import structs

from canary.base.cores import usable_cores
from canary.base.errors import Unavailable
from canary.registry.launching import Terminal
from canary.sandbox import process
from canary.session.launch import Launch
from canary.session.plan import Action
from canary.session.script import Step

BETWEEN_TURNS = ("type", "press", "compact", "wait")
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|.)")
# A full-screen program waits for the terminal to say where the cursor is, and what it can do.
_QUERIES = {"\x1b[6n": "\x1b[1;1R", "\x1b[c": "\x1b[?62c"}
_SETTLED_SECONDS = 2.5
_STALLED_SECONDS = 10
_NOTIFICATION_SECONDS = 12


@contextmanager
def at_a_terminal(launch: Launch) -> Iterator["Person"]:
    """The harness starts with the first turn, and is left at the end."""
    if os.name != "posix" or launch.program.launch.terminal is None:
        raise Unavailable("not-exercised", f"{launch.program.label} cannot be driven under a pty.")
    with ExitStack() as cleanup:
        person = Person(launch, launch.program.launch.terminal, cleanup)
        yield person
        launch.turns[-1] = structs.replace(launch.turns[-1], outcome=person.leave())


def converse(launch: Launch, steps: list[Step]) -> None:
    """A session of one turn."""
    with at_a_terminal(launch) as person:
        person.take_turn(steps)


def _slowness() -> float:
    """On a busy machine, a harness that seems to have settled may only be waiting for a core."""
    return min(max(1, os.getloadavg()[0] / usable_cores() / 2), 4)


class Person:
    _pty: int
    _child: "subprocess.Popen[bytes]"

    def __init__(self, launch: Launch, terminal: Terminal, cleanup: ExitStack) -> None:
        self._launch, self._terminal, self._cleanup = launch, terminal, cleanup
        self._deadline = 0.0
        self._screen = ""

    def take_turn(self, steps: list[Step], lead: str = "") -> None:
        launch = self._launch
        self._prompt(steps, lead)
        if not launch.script.answered and launch.runs and not any(s.interrupted for s in steps):
            # A hook cut the turn short. The next shows whether its text was kept.
            self._prompt(steps, "")

    def do(self, action: Action) -> None:
        """One of `BETWEEN_TURNS`."""
        self._deadline = time.monotonic() + process.deadline()
        if action.kind == "wait":
            self._deadline += float(action.text)
            self._watch(float(action.text), until=self._all_have_run)
        elif action.kind == "press":
            self._press(action.text)
        else:
            self._launch.script.compacting = action.kind == "compact"
            self.enter(action.text)
        self._watch(_SETTLED_SECONDS * _slowness())

    def _prompt(self, steps: list[Step], lead: str) -> None:
        launch, began = self._launch, time.time()
        self._deadline = time.monotonic() + process.deadline()
        prompt = launch.begin_turn(steps)
        if not launch.turns:
            self._start(lead + prompt)
        if launch.turns or self._terminal.ready:
            self.enter(lead + prompt)
        self.see_turn_through(began)
        launch.finish_turn(prompt, began, process.Outcome(0, "", ""))

    def _start(self, prompt: str) -> None:
        import fcntl
        import termios

        start = self._launch.prepare("interactive", prompt)
        self._pty, theirs = os.openpty()
        self._cleanup.callback(os.close, self._pty)
        self._cleanup.callback(os.close, theirs)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 160, 0, 0))
        env = start.env | {"TERM": "xterm-256color"}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        started = process.started(start.args, self._launch.start_folder, env, **streams)
        self._child = self._cleanup.enter_context(started)
        if question := self._terminal.asks_first:
            self._watch(process.deadline(), until=lambda: self._shows(question))
            self._watch(1)
            self._screen = ""
            self._press(self._terminal.approve)
        if ready := self._terminal.ready:
            self._watch(process.deadline(), until=lambda: self._shows(ready))
            self._watch(_SETTLED_SECONDS)

    def see_turn_through(self, began: float) -> None:
        launch = self._launch
        progress, since = None, time.monotonic()
        while self._watch(0.1):
            if self._shows(self._terminal.asks):
                self._approve()
                progress = None
            elif mark := next(filter(Path.exists, launch.keys_due), None):
                keys = launch.keys_due.pop(mark)
                self.enter(keys[:-1], keys[-1:])
            if progress != (progress := (len(launch.model.requests), len(launch.runs))):
                since = time.monotonic()
            done = launch.requests[-1:] == launch.script.answered[-1:] != []
            done = done and launch.requests[-1].time > began
            patience = (_SETTLED_SECONDS if done else _STALLED_SECONDS) * _slowness()
            # Until something has happened, the harness may only be slow to start.
            if any(progress) and time.monotonic() - since > patience:
                return

    def enter(self, line: str, key: str = "\r") -> None:
        self._press(line)
        self._watch(0.7 * _slowness())  # keys that come together are taken for a paste
        self._press(key)

    def leave(self) -> process.Outcome:
        for _ in range(3):
            if self._child.poll() is None:
                self.enter(self._terminal.leave)
                self._watch(5 * _slowness())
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

    def _all_have_run(self) -> bool:
        return self._launch.hooked <= {run.event for run in self._launch.runs}

    def _shows(self, pattern: str) -> bool:
        return bool(re.search(pattern, "".join(self._text().split())))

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
