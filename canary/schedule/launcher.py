"""Starts every session, a few at a time, and counts them for the progress display."""

import threading
from collections.abc import Callable, Sequence
from typing import Self

from canary.session.parallel import AT_ONCE, Progress, in_parallel, unreported
from canary.session.plan import Plan
from canary.session.run import run
from canary.session.trace import Trace

_ROOM = threading.Semaphore(AT_ONCE)


class Launcher:
    """`expected` launches are announced. The total grows if more turn out to be needed."""

    def __init__(
        self, label: str, expected: int, progress: Progress, play: Callable[[Plan], Trace] = run
    ) -> None:
        self._label, self._total, self._progress, self._play = label, expected, progress, play
        self._asked = self._done = 0
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        if self._total:
            self._progress(self._label, 0, self._total)
        return self

    def __exit__(self, *error: object) -> None:
        if self._done < self._total:
            self._progress(self._label, self._total, self._total)

    def run_all(self, plans: Sequence[Plan]) -> list[Trace]:
        with self._lock:
            self._asked += len(plans)
            self._total = max(self._total, self._asked)
        return in_parallel(self._run, plans, self._label, unreported, is_limited=True)

    def _run(self, plan: Plan) -> Trace:
        with _ROOM:
            trace = self._play(plan)
        with self._lock:
            self._done += 1
            self._progress(self._label, self._done, self._total)
        return trace
