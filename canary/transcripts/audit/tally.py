"""Counts each run once, however many files hold a copy of it.

The ids are kept in a temporary SQLite database, so memory does not grow with their number.
"""

import os
import sqlite3
from operator import attrgetter

from msgspec import Struct

from canary.transcripts.audit.worker import ROW, Batch, Example, FileCounts, RunGroup

_ROWS_AT_ONCE = 8192
_NEWNESS = attrgetter("time", "file", "line")
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -8000;
    CREATE TABLE runs (id INTEGER PRIMARY KEY, kind, rank, time, characters, taken);
"""
_ADD = """
    INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
    SET kind = excluded.kind, rank = excluded.rank, characters = excluded.characters
    WHERE excluded.rank > rank
"""
_TOTALS = """
    SELECT kind, count(*), min(nullif(time, 0)), max(nullif(time, 0)), sum(characters),
        sum(taken >= 0), total(max(taken, 0)), max(taken)
    FROM runs GROUP BY kind
"""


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


class Tally(FileCounts):
    def __init__(self) -> None:
        super().__init__()
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self._groups: dict[RunGroup, int] = {}
        self._examples: dict[int, Example] = {}
        self.rows = 0

    def close(self) -> None:
        self._database.close()

    def add(self, batch: Batch) -> None:
        numbers = [self._groups.setdefault(group, len(self._groups)) for group in batch.groups]
        for own, example in batch.examples.items():
            kept = self._examples.get(numbers[own], example)
            self._examples[numbers[own]] = max(kept, example, key=_NEWNESS)
        with open(batch.rows, "rb") as file:
            while block := file.read(ROW.size * _ROWS_AT_ONCE):
                rows = [
                    (key, numbers[own], rank, time, characters, taken)
                    for key, own, rank, time, characters, taken in ROW.iter_unpack(block)
                ]
                self._database.executemany(_ADD, rows)
                self.rows += len(rows)
        os.remove(batch.rows)
        self.files += batch.files
        self.size += batch.size
        self.skipped += batch.skipped
        self.unreadable += batch.unreadable
        self.damaged += batch.damaged

    def totals(self) -> list[GroupTotal]:
        groups = list(self._groups)
        return [
            GroupTotal(groups[number], self._examples[number], *figures)
            for number, *figures in self._database.execute(_TOTALS)
        ]
