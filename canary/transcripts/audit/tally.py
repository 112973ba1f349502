"""Counts each run once, however many files hold a copy of it.

The ids are kept in a temporary SQLite database, so memory does not grow with their number.
"""

import os
import sqlite3
import struct
from operator import attrgetter

from msgspec import Struct

from canary.transcripts.audit.rows import ROW, Example, RunGroup
from canary.transcripts.audit.worker import Batch, FileCounts

_TOGETHER = 32  # rows in one statement, which is quicker than one by one
_MANY_ROWS = struct.Struct(ROW.format * _TOGETHER)
_NEWNESS = attrgetter("time")  # of two equals, the first that was read counts
_SCHEMA = """
    PRAGMA page_size = 16384;
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -8000;
    CREATE TABLE runs (id INTEGER PRIMARY KEY, kind, rank, time, characters, taken);
"""
_ADD = """
    INSERT INTO runs VALUES {} ON CONFLICT (id) DO UPDATE
    SET kind = excluded.kind, rank = excluded.rank, characters = excluded.characters
    WHERE excluded.rank > rank
"""
_ADD_ONE, _ADD_MANY = (_ADD.format(", ".join(["(?, ?, ?, ?, ?, ?)"] * n)) for n in (1, _TOGETHER))
_TOTALS = """
    SELECT kind, count(*), min(time), max(time), sum(characters),
        count(taken), total(taken), ifnull(max(taken), 0)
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
        self._groups |= batch.groups
        for number, example in batch.examples.items():
            kept = self._examples.get(number, example)
            self._examples[number] = max(kept, example, key=_NEWNESS)
        with open(batch.rows, "rb") as file:
            while block := file.read(_MANY_ROWS.size * 256):
                even = len(block) - len(block) % _MANY_ROWS.size
                self._database.executemany(_ADD_MANY, _MANY_ROWS.iter_unpack(block[:even]))
                self._database.executemany(_ADD_ONE, ROW.iter_unpack(block[even:]))
                self.rows += len(block) // ROW.size
        os.remove(batch.rows)
        self.files += batch.files
        self.size += batch.size
        self.skipped += batch.skipped
        self.unreadable += batch.unreadable
        self.damaged += batch.damaged

    def totals(self) -> list[GroupTotal]:
        figures = {number: rest for number, *rest in self._database.execute(_TOTALS)}
        return [
            GroupTotal(group, self._examples[number], *figures[number])
            for group, number in self._groups.items()
            if number in figures
        ]
