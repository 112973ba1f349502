"""Progress on stderr: a bar in a terminal, one line per stage elsewhere."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from canary.base.wording import count
from canary.report.terminal import printable, say

if TYPE_CHECKING:  # it would load all that launches a process
    from canary.session.parallel import Progress


@contextmanager
def showing_progress() -> Iterator["Progress"]:
    if not sys.stderr.isatty():
        yield _announce
        return

    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
    )
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True)
    task = bar.add_task("Starting", total=None)

    def update(label: str, done: int, total: int) -> None:
        bar.update(task, description=printable(label), completed=done, total=total or None)
        # Between stages the line is free, for a question.
        bar.start() if done < total else bar.stop()
        if not total:
            _announce(label, done, total)

    try:
        yield update
    finally:
        bar.stop()


def _announce(label: str, done: int, total: int) -> None:
    if done == 0:
        say(f"{label}: {count(total, 'launch', 'launches')}" if total else label, err=True)
