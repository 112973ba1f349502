"""Counts each run once, however many files hold a copy of it.

The runs are kept in a temporary SQLite database, so memory does not grow with their number.
"""

import os
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import blake2b

from msgspec import Struct

from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.transcripts.audit.entries import LoggedRun
from canary.transcripts.audit.groups import RunGroup, group_of
from canary.transcripts.audit.outcomes import OUTCOMES, Settled

_IN_CONTEXT = (Reason.DELIVERED, Reason.TRUNCATED)
_TABLE = "CREATE TABLE runs (id INTEGER PRIMARY KEY, group_id, rank, time, characters, taken)"
# Of two copies of a run, the one whose outcome has the higher rank knows more.
_KEEP_BEST = """
    ON CONFLICT (id) DO UPDATE
    SET group_id = excluded.group_id, rank = excluded.rank, characters = excluded.characters
    WHERE excluded.rank > rank
"""
_TOTALS = """
    SELECT group_id, count(*), min(time), max(time), sum(characters),
        count(taken), total(taken), ifnull(max(taken), 0)
    FROM runs GROUP BY group_id
"""


class Example(Struct):
    """The run that a finding points to."""

    time: float
    file: str
    line: int
    prediction: Finding | None


class GroupTotal(Struct, frozen=True):
    group: RunGroup
    example: Example
    runs: int
    first: float | None
    last: float | None
    characters: int
    timed: int
    milliseconds: float
    slowest: float


class Tally:
    """What was read of some files. It holds no connection, so it can go to another process."""

    def __init__(self, scratch: str) -> None:
        self.files: Counter[str] = Counter()  # by harness
        self.size = 0
        self.skipped = 0  # files of no harness, in a folder
        self.unreadable: list[tuple[str, str]] = []  # file, cause
        self.damaged: list[tuple[str, int, int]] = []  # file, first line, lines
        self.runs_with_copies = 0
        self._examples: dict[RunGroup, Example] = {}  # the newest run of each group
        descriptor, self._path = tempfile.mkstemp(dir=scratch)
        os.close(descriptor)
        with self._connect() as database:
            database.execute(_TABLE)

    def add_runs(self, runs: Iterable[Settled], harness: str, file: str) -> None:
        rows = (self._row(run, group_of(run, harness), file) for run in runs)
        with self._connect() as database:
            database.executemany(f"INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?) {_KEEP_BEST}", rows)

    def merge(self, other: "Tally") -> None:
        """Adds the other tally to this one, and removes the other's database."""
        with self._connect() as database:
            database.execute("ATTACH ? AS other", [other._path])
            database.execute(f"INSERT INTO runs SELECT * FROM other.runs WHERE true {_KEEP_BEST}")
        os.remove(other._path)
        for group, example in other._examples.items():
            self._keep_if_newest(group, example)
        self.files += other.files
        self.size += other.size
        self.skipped += other.skipped
        self.unreadable += other.unreadable
        self.damaged += other.damaged
        self.runs_with_copies += other.runs_with_copies

    def totals(self) -> list[GroupTotal]:
        with self._connect() as database:
            figures = {group_id: rest for group_id, *rest in database.execute(_TOTALS)}
        return [
            GroupTotal(group, example, *figures[digest(group)])
            for group, example in self._examples.items()
            if digest(group) in figures
        ]

    def _row(self, run: Settled, group: RunGroup, file: str) -> tuple[float | None, ...]:
        place, logged = run.place, run if isinstance(run, LoggedRun) else None
        prediction = logged.prediction if logged else None
        self._keep_if_newest(group, Example(place.time or 0, file, place.line, prediction))
        self.runs_with_copies += 1
        return (
            digest((place.id, run.position)),
            digest(group),
            OUTCOMES.index(group.outcome),
            place.time,
            len(run.sent or "") if run.reason in _IN_CONTEXT else 0,
            logged.milliseconds if logged else None,
        )

    def _keep_if_newest(self, group: RunGroup, example: Example) -> None:
        if group not in self._examples or example.time > self._examples[group].time:
            self._examples[group] = example

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path)) as database:
            database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            try:
                yield database
            finally:
                database.commit()  # the runs before an unreadable line still count


def digest(value: object) -> int:
    """Returns a 64-bit number for the value that is the same in every process."""
    return int.from_bytes(blake2b(ascii(value).encode(), digest_size=8).digest(), signed=True)
