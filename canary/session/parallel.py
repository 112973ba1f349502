"""Runs launches side by side, and lets each clean up after itself on Ctrl-C."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from typing import Protocol, TypeVar

from canary.base.cores import usable_cores
from canary.sandbox.process import interrupted

# One more than the cores, since a launch spends part of its time waiting.
AT_ONCE = min(usable_cores() + 1, 8)
_WORKER = "canary-launch"
Job = TypeVar("Job")
Result = TypeVar("Result")


class Progress(Protocol):
    def __call__(self, label: str, done: int, total: int) -> None: ...


def unreported(label: str, done: int, total: int) -> None:
    """The progress display of a caller that wants none."""


def in_parallel(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    label: str,
    progress: Progress,
    *,
    is_limited: bool = False,
) -> list[Result]:
    """The results, in the order of `jobs`. Work that `is_limited` waits for room by itself."""
    if not jobs:
        return []
    if threading.current_thread().name.startswith(_WORKER):
        # The outer call already fills the cores, and sees to Ctrl-C.
        with ThreadPoolExecutor(AT_ONCE if is_limited else 1, _WORKER) as inner:
            return list(inner.map(work, jobs))
    progress(label, 0, len(jobs))
    pool = ThreadPoolExecutor(AT_ONCE, _WORKER)
    try:
        futures = [pool.submit(work, job) for job in jobs]
        pending, done = set(futures), 0
        while pending:
            # A signal that lands on another thread does not wake this one, so it must wake itself.
            finished, pending = wait(pending, 0.1, FIRST_COMPLETED)
            for future in finished:
                future.result()
                progress(label, done := done + 1, len(jobs))
        return [future.result() for future in futures]
    except BaseException:
        interrupted.set()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        interrupted.clear()
