"""Times commands side by side, and holds the ratio against a target."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import psutil

# A child's peak memory starts at its parent's, so a bare interpreter does the starting.
_STOPWATCH = """
import os, sys, time
start = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - start
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with open(sys.argv[1], "w") as file:
    print(seconds, used.ru_utime + used.ru_stime, peak / 1e6, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Sample:
    seconds: float
    cpu: float
    megabytes: float = 0


@dataclass(frozen=True)
class Command:
    """A run that ends otherwise than with `status` and `prints` stops the benchmark."""

    words: Sequence[str | Path]
    status: int = 0
    prints: str = ""
    stdin: str = ""
    cwd: Path | None = None
    env: dict[str, str] | None = None  # None is the benchmark's own, with its throwaway home
    lacks: str = "\0"  # what it must not print
    before: Callable[[], object] = field(default=lambda: None)

    def __call__(self, *, watched: bool = False) -> Sample:
        """`watched` adds up the memory of all its processes, which disturbs the time."""
        self.before()
        with tempfile.TemporaryDirectory() as scratch:
            figures, given, printed = (Path(scratch, name) for name in ("figures", "in", "out"))
            given.write_text(self.stdin)
            words = [sys.executable, "-I", "-S", "-c", _STOPWATCH, figures, *self.words]
            with given.open() as stdin, printed.open("w") as out:
                process = subprocess.Popen(
                    words, stdin=stdin, stdout=out, stderr=out, cwd=self.cwd, env=self.env
                )
            together = _watch(process) if watched else 0
            status, output = process.wait(), printed.read_text(errors="replace")
            if status != self.status or self.prints not in output or self.lacks in output:
                expected = f"status {self.status} and {self.prints!r}"
                sys.exit(f"{self.words} exited {status}; expected {expected}:\n{output[-2000:]}")
            seconds, cpu, largest = map(float, figures.read_text().split())
        return Sample(seconds, cpu, max(largest, together))


def _watch(process: "subprocess.Popen[bytes]") -> float:
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = psutil.Process(process.pid).children(recursive=True)
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.001)  # a forked helper may live for only a few milliseconds
    return peak / 1e6


def side_by_side(*sides: Callable[[], Sample], rounds: int, warm: bool = True) -> list[Sample]:
    """Median times and the highest memory. The sides take turns, so that load hits all alike."""
    first = [side(watched=True) if warm and isinstance(side, Command) else None for side in sides]
    taken = [[side() for side in sides] for _ in range(rounds)]
    return [
        Sample(
            median(each.seconds for each in samples),
            median(each.cpu for each in samples),
            max(each.megabytes for each in (*samples, warming) if each),
        )
        for samples, warming in zip(zip(*taken, strict=True), first, strict=True)
    ]


@dataclass(frozen=True)
class Result:
    """`must` and `aim` are the highest ratios of ours to theirs: 0.25 is four times faster."""

    work: str
    against: str
    ours: Sample
    theirs: Sample
    must: float
    aim: float | None = None
    megabytes: float | None = None  # the most memory allowed
    grace: float = 0  # seconds allowed on top of `must`

    @property
    def holds(self) -> bool:
        small = self.megabytes is None or self.ours.megabytes < self.megabytes
        return small and self.ours.seconds <= self.must * self.theirs.seconds + self.grace

    def cells(self) -> list[str]:
        ratio = self.ours.seconds / self.theirs.seconds
        must = f"{self.must:g}" + f" plus {self.grace:g} s" * bool(self.grace)
        must = must.removeprefix("0 plus ")
        must += f", under {self.megabytes:.0f} MB" if self.megabytes else ""
        aimed = self.aim is not None and ratio <= self.aim
        return [
            self.work,
            _spell(self.ours.seconds),
            self.against,
            _spell(self.theirs.seconds),
            f"{ratio:.2f}",
            f"{self.ours.cpu / self.theirs.cpu:.2f}",
            f"{self.ours.megabytes:.0f} MB" if self.megabytes else "",
            f"{must}: {'holds' if self.holds else 'MISSED'}",
            f"{self.aim:g}: {'holds' if aimed else 'not reached'}" if self.aim else "",
        ]


HEADINGS = ("Work", "Time", "Against", "Time", "Ratio", "CPU ratio", "Memory", "Must reach", "Aim")


def growth(
    work: str, large: Sample, small: Sample, sizes: tuple[str, str] = ("100 MB", "1 GB")
) -> Result:
    """Ten times the input may take ten times as long, and no more memory beyond noise."""
    allowed = small.megabytes * 1.1 + 2
    against = f"{sizes[0]}, in {small.megabytes:.0f} MB of memory"
    return Result(f"{work}, growth to {sizes[1]}", against, large, small, 10, megabytes=allowed)


def _spell(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 0.2 else f"{seconds:.2f} s"
