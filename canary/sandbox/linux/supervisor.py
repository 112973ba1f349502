"""Runs a command through the launcher, and answers the system calls that are held.

The caller could change its arguments after they were read, so this stops accidents, not attacks.
"""

import errno
import marshal
import os
import platform
import re
import select
import socket
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import psutil

from canary.sandbox import process
from canary.sandbox.linux import launcher, syscalls
from canary.sandbox.linux.held_call import CallResult, HeldCall
from canary.sandbox.view import Services

Rules = dict[str, Callable[[HeldCall], CallResult]]  # by the name of the call
_OLDEST_KERNEL = (5, 9)  # that can give a held call a file


@dataclass
class Supervisor:
    """For one run."""

    rules: Rules
    wrapper: Sequence[str] = ()  # the words that start the launcher, if any
    writable: Sequence[str] = ()  # if any, Landlock denies every other write
    services: Services = field(default_factory=dict)  # for a launch with a network of its own
    otherwise: bytes | None = None  # a filter that will do where no call can be held
    readers: dict[int, Callable[[], None]] = field(default_factory=dict)  # by descriptor
    was_blind: bool = False  # it ran with that filter

    def run(
        self,
        command: list[str],
        cwd: Path,
        env: dict[str, str],
        seconds: float,
        until: Callable[[], bool],
        output_folder: Path,
    ) -> process.Outcome:
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with ours, ThreadPoolExecutor(1) as pool, theirs:
            ours.send(marshal.dumps(self._order()))
            serving: list[Future[None]] = []
            words = [*self.wrapper, sys.executable, "-I", "-S", launcher.__file__]
            words += [str(theirs.fileno()), *command]
            try:
                outcome = process.run(
                    words,
                    cwd,
                    env,
                    seconds,
                    until,
                    descriptors=[theirs.fileno()],
                    output_folder=output_folder,
                    on_start=lambda pid: serving.append(pool.submit(self._serve, ours, pid)),
                )
            finally:
                theirs.shutdown(socket.SHUT_RDWR)
        serving[0].result()
        return outcome

    def _order(self) -> dict[str, object]:
        kernel = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
        can_hold = kernel >= _OLDEST_KERNEL or self.otherwise is None
        return {
            "numbers": syscalls.NUMBERS,
            "flags": syscalls.UNWATCHED_FLAGS,
            "ports": list(self.services),
            "writable": list(self.writable),
            "holding": syscalls.filter_holding(self.rules) if can_hold else b"",
            "otherwise": self.otherwise,
        }

    def _serve(self, line: socket.socket, launch: int) -> None:
        """Until the line is shut. Once the listener is closed, every held call fails."""
        try:
            said, given, _, _ = socket.recv_fds(line, 1, len(self.services) + 1)
        except ConnectionError:
            return  # the launcher never started
        with ExitStack() as closing:
            for descriptor, serve in zip(given, self.services.values(), strict=False):
                server = closing.enter_context(socket.socket(fileno=descriptor))
                self.readers[descriptor] = partial(_accept, server, serve)
            for listener in given[len(self.services) :]:
                closing.callback(os.close, listener)
                self.readers[listener] = partial(self._answer, listener, launch)
            self.was_blind = bool(said) and len(given) == len(self.services)
            waiting = select.poll()
            for descriptor in (line.fileno(), *self.readers):
                waiting.register(descriptor, select.POLLIN)
            while line.fileno() not in (ready := dict(waiting.poll())):
                for descriptor, events in ready.items():
                    if events & select.POLLIN:
                        with suppress(OSError):  # the other side was ended meanwhile
                            self.readers[descriptor]()
                    else:
                        waiting.unregister(descriptor)

    def _answer(self, listener: int, launch: int) -> None:
        call = HeldCall.receive(listener, launch)
        try:
            result = self.rules[call.name](call)
        except (OSError, OverflowError, psutil.Error) as error:
            result = -(getattr(error, "errno", None) or errno.EPERM)
        call.answer(result)


def _accept(server: socket.socket, serve: Callable[[socket.socket, object], None]) -> None:
    serve(*server.accept())
