"""One transcript file: whose it is, which session, and how far the conversation got."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from glob import escape
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, Self

from canary.core.jsondata import JsonPath
from canary.registry.harness import Harness
from canary.registry.lookup import Registry
from canary.registry.transcript_format import evaluate
from canary.transcripts import lines, stores
from canary.transcripts.layouts import Relaid
from canary.transcripts.lines import Line
from canary.transcripts.opening import STDIN, open_lines
from canary.transcripts.streams import refuse_stream
from canary.transcripts.unpacking import SUFFIXES

# How many records at each end may identify a file, and how far back its last turn may be.
SAMPLE = 200
LOOK_BACK = 5000
_VERSION = re.compile(r"[\w.+ -]{1,64}", re.ASCII)


@dataclass(frozen=True)
class Moment:
    offset: int
    time: float | None


class Transcript:
    """Raises Unreadable. `harness` overrides recognition."""

    def __init__(self, path: Path, registry: Registry, harness: Harness | None = None) -> None:
        self.path = path
        self._harnesses = registry.harnesses
        self._file = open_lines(path, self._harnesses)
        try:
            # A live session grows, so every question is asked of the same extent.
            self.size = self._file.seek(0, os.SEEK_END)
            if not (recognised := self._recognise(registry)):
                refuse_stream(self._head(), self._tail())
            self.harness = harness or recognised or registry.generic
        except BaseException:
            self._file.close()
            raise
        self.form = self.harness.transcript
        self._last: dict[str | None, Moment | None] = {}
        self._newlines: list[int] = []
        self._damaged: dict[int, list[int]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._file.close()

    @cached_property
    def version(self) -> str | None:
        """The newest stated, since a session can be resumed after an upgrade."""
        stated = self._first_text(self.form.version, self._tail()) or self._first_text(
            self.form.version, self._head()
        )
        return stated if _VERSION.fullmatch(stated or "") else None

    @cached_property
    def session(self) -> str | None:
        if self.form.session_in_path:
            found = re.search(self.form.session_in_path, self.path.absolute().as_posix())
            if found:
                return found[1]
        return self._first_text(self.form.session, self._tail()) or self._first_text(
            self.form.session, self._head()
        )

    @cached_property
    def cwd(self) -> str | None:
        return self._first_text(self.form.cwd, self._head())

    @cached_property
    def started(self) -> float | None:
        return min((t for line in self._head() if (t := self.moment(line).time)), default=None)

    @cached_property
    def structured(self) -> bool:
        return any(line.record is not None for line in self._head())

    @cached_property
    def has_known_format(self) -> bool:
        return self._first(self.form.known_format, self._head()) is not None or (
            self._first(self.form.known_format, self._tail()) is not None
        )

    @cached_property
    def last_model_turn(self) -> Moment | None:
        """Where the model's last response began. A hook that ran during it was too late for it."""
        start, response = None, None
        for line in self._tail(LOOK_BACK):
            if evaluate(self.form.model_turn, line.record):
                this = evaluate(self.form.model_turn_id, line.record)
                if start and this != response:
                    break
                start, response = line, this
                if this is None:
                    break
        return self.moment(start) if start else None

    def last(self, expression: str | None) -> Moment | None:
        if expression not in self._last:
            line = self._first(expression, self._tail(LOOK_BACK))
            self._last[expression] = self.moment(line) if line else None
        return self._last[expression]

    def moment(self, line: Line) -> Moment:
        return Moment(line.offset, _seconds(evaluate(self.form.time, line.record)))

    def containing(self, needles: Sequence[bytes]) -> Iterator[Line]:
        return lines.containing(self._file, needles, self.size, self._newlines)

    def line_numbers(self, offsets: Sequence[int]) -> dict[int, int]:
        """In the file as the person has it, once unpacked."""
        if isinstance(self._file, Relaid):
            return {offset: self._file.origin(offset)[0] for offset in offsets}
        return lines.line_numbers(self._file, offsets, self._newlines)

    def outer_path(self, offset: int) -> JsonPath:
        """The way to a record through the array or the wrapper that holds it."""
        return self._file.origin(offset)[1] if isinstance(self._file, Relaid) else ()

    def damage(self, start: int, end: int) -> int | None:
        """The offset of the first line that starts in this range and is not a JSON record."""
        start, end = max(start, 0), min(end, self.size)
        for index in range(start // lines.BLOCK, -(-end // lines.BLOCK)):
            if index not in self._damaged:
                block = self._between(index * lines.BLOCK, (index + 1) * lines.BLOCK)
                self._damaged[index] = [line.offset for line in block if line.record is None]
            if found := [offset for offset in self._damaged[index] if start <= offset < end]:
                return found[0]
        return None

    def line_at(self, offset: int) -> Line:
        return next(lines.forwards(self._file, offset))

    def next_model_turn(self, offset: int) -> Moment | None:
        line = self._first(
            self.form.model_turn, islice(self._between(offset, self.size), LOOK_BACK)
        )
        return self.moment(line) if line else None

    def offset_at(self, time: float | None) -> int | None:
        """Roughly where the records of that time are. None where records have no times."""
        low, high = 0, self.size
        while time is not None and high - low > lines.BLOCK:
            middle = (low + high) // 2
            times = (self.moment(each).time for each in islice(self._between(middle, high), SAMPLE))
            if (found := next(filter(None, times), None)) is None:
                return None
            low, high = (middle, high) if found < time else (low, middle)
        return None if time is None else low

    def row(self, offset: int) -> str | None:
        """For a store, the table and key of the row that a record was made from."""
        if not stores.split(self.path):
            return None
        row = evaluate("row", self.line_at(offset).record)
        return str(row) if row else None

    def timeline_files(self) -> list[Path]:
        return self._beside(self.form.timeline) if self.form.timeline else []

    def subagent_files(self) -> list[Path]:
        if stored := stores.split(self.path):
            family, listed = (
                {stored[1] or self.session},
                stores.sessions(stored[0], self._harnesses),
            )
            while born := {s.id for s in listed if s.parent and s.parent in family} - family:
                family |= born
            return [s.path for s in listed if s.parent and s.parent in family]
        pattern = self.form.subagents
        if pattern and "{session}" in pattern:
            # The id comes from the file, so it must not lead out of the folder.
            plain = re.fullmatch(r"[\w-]+", self.session or "")
            pattern = pattern.replace("{session}", plain[0]) if plain else None
        if not pattern:
            return []
        unpacked = self.path.with_suffix("") if self.path.suffix in SUFFIXES else self.path
        return self._beside(pattern.replace("{stem}", escape(unpacked.stem)))

    def _beside(self, pattern: str) -> list[Path]:
        if self.path == STDIN:
            return []
        found = self.path.parent.glob(pattern.rstrip("*") + "*")
        endings = tuple(Path(pattern).suffix + packing for packing in ("", *SUFFIXES))
        return sorted(path for path in found if path.name.endswith(endings) or "*" in endings[0])

    def _between(self, start: int, end: int) -> Iterator[Line]:
        return takewhile(lambda line: line.offset < end, lines.after(self._file, start))

    def _recognise(self, registry: Registry) -> Harness | None:
        for line in self._head():
            for harness in registry.harnesses:
                if evaluate(harness.transcript.recognise, line.record):
                    return harness
        return None

    def _head(self) -> Iterator[Line]:
        return islice(lines.forwards(self._file), SAMPLE)

    def _tail(self, count: int = SAMPLE) -> Iterator[Line]:
        return islice(lines.backwards(self._file, self.size), count)

    def _first(self, expression: str | None, among: Iterator[Line]) -> Line | None:
        if expression is None:
            return None
        return next((line for line in among if evaluate(expression, line.record)), None)

    def _first_text(self, expression: str | None, among: Iterator[Line]) -> str | None:
        line = self._first(expression, among)
        value = evaluate(expression, line.record) if line else None
        return value if isinstance(value, str) else None


def _seconds(stamp: Any) -> float | None:
    if isinstance(stamp, int | float):
        return stamp / 1000 if stamp > 1e11 else stamp
    with suppress(TypeError, ValueError, OverflowError):
        moment = datetime.fromisoformat(stamp)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return None
