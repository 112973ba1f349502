"""One transcript file: whose it is, which session, and how far the conversation got."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from glob import escape, glob
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Self

from msgspec import Struct

from canary.core.jsondata import JsonPath, loads
from canary.registry.expressions import evaluate, evaluate_text
from canary.registry.harness import Harness
from canary.registry.lookup import Registry
from canary.transcripts import lines, stores
from canary.transcripts.layouts import ConvertedFile
from canary.transcripts.lines import Line, Unreadable
from canary.transcripts.opening import STDIN, open_lines
from canary.transcripts.recognition import harness_of, refuse_stream
from canary.transcripts.times import seconds
from canary.transcripts.unpacking import SUFFIXES

# How many records at each end may identify a file, and how far back its last turn may be.
SAMPLE = 200
LOOK_BACK = 5000
_VERSION = re.compile(r"[\w.+ -]{1,64}", re.ASCII)


class Moment(Struct, frozen=True):
    offset: int
    time: float | None

    def follows(self, offset: int | None, time: float | None) -> bool:
        """Tells whether this is later by every measure that both have, and by one at least."""
        if time is None or self.time is None:
            return offset is not None and self.offset > offset
        return self.time >= time and (offset is None or self.offset > offset)


class Transcript:
    """An open transcript. Opening one raises Unreadable if it is none.

    `harness` overrides recognition, and `fallback` is used if that fails.
    """

    def __init__(
        self,
        path: Path | str,
        registry: Registry,
        harness: Harness | None = None,
        fallback: Harness | None = None,
    ) -> None:
        self.path, self._registry = Path(path), registry
        self.file = open_lines(self.path, registry.harnesses)
        try:
            # A live session grows, so every question is asked of the same extent.
            self.size = self.file.seek(0, os.SEEK_END)
            recognised = harness_of((line.record for line in self._head()), registry.harnesses)
            if not recognised:
                refuse_stream(self._head(), self._tail())
        except BaseException:
            self.file.close()
            raise
        self.harness = harness or recognised or fallback or registry.generic
        self.form = self.harness.transcript
        self._last: dict[str | None, Moment | None] = {}
        self._search = lines.LineSearch(self.file, self.size)
        self._damaged: dict[int, list[int]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.file.close()

    @cached_property
    def version(self) -> str | None:
        """Returns the last version that is stated, since a session can outlive an upgrade."""
        stated = self._first_text(self.form.version, self._tail()) or self.first_version
        return stated if _VERSION.fullmatch(stated or "") else None

    @cached_property
    def first_version(self) -> str | None:
        return self._first_text(self.form.version, self._head())

    @cached_property
    def session(self) -> str | None:
        if self.form.session_in_path:
            found = re.search(self.form.session_in_path, self.path.absolute().as_posix())
            if found:
                return found[1]
        return self._first_text(self.form.session, chain(self._tail(), self._head()))

    @cached_property
    def cwd(self) -> str | None:
        if not self.form.cwd_file:
            return self._first_text(self.form.cwd, self._head())
        with suppress(OSError, ValueError):
            name = self.form.cwd_file.replace("{session}", self.session or "")
            stated = (self.path.parent / name).read_bytes()
            cwd = evaluate(self.form.cwd, loads(stated)) if self.form.cwd else stated.decode()
            return cwd.strip() if isinstance(cwd, str) else None
        return None

    @cached_property
    def started(self) -> float | None:
        return min((t for line in self._head() if (t := self.moment(line).time)), default=None)

    @cached_property
    def structured(self) -> bool:
        return any(line.record is not None for line in self._head())

    @cached_property
    def has_known_format(self) -> bool:
        return self._first(self.form.known_format, chain(self._head(), self._tail())) is not None

    @cached_property
    def last_model_turn(self) -> Moment | None:
        """Returns where the model's last response began. A later hook was too late for it."""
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

    def answered_after(self, offset: int | None, time: float | None = None) -> bool:
        turn = self.last_model_turn
        return turn is not None and turn.follows(offset, time)

    def had_chance(self, event: str | None, offset: int | None, time: float | None = None) -> bool:
        """Tells whether the output of a hook that ran at this offset and time is due by now."""
        if self.answered_after(offset, time) or (role := self.harness.role(event)) == "session-end":
            return True
        timed_turn, timed_end = self._timeline
        if role == "turn-end":
            # The record that closes the turn can itself be the one that logs the text.
            end = self.last(self.form.turn_over)
            if end and Moment(end.offset + 1, end.time).follows(offset, time):
                return True
            if timed_end and timed_end.follows(None, time):
                return True
        return timed_turn is not None and timed_turn.follows(None, time)

    @cached_property
    def _timeline(self) -> tuple[Moment | None, Moment | None]:
        """Returns the last model turn and end of a turn from the file beside this one."""
        for path in self.timeline_files():
            with suppress(Unreadable), Transcript(path, self._registry, self.harness) as timed:
                return timed.last_model_turn, timed.last(timed.form.turn_over)
        return None, None

    def last(self, expression: str | None) -> Moment | None:
        if expression not in self._last:
            line = self._first(expression, self._tail(LOOK_BACK))
            self._last[expression] = self.moment(line) if line else None
        return self._last[expression]

    def moment(self, line: Line) -> Moment:
        return Moment(line.offset, seconds(evaluate(self.form.time, line.record)))

    def containing(self, substrings: Sequence[bytes]) -> Iterator[Line]:
        return self._search.containing(substrings)

    def line_number(self, offset: int) -> int:
        """Returns the line's number in the person's own file, once that is unpacked."""
        if isinstance(self.file, ConvertedFile):
            return self.file.origin(offset)[0]
        return self._search.number_at(offset)

    def outer_path(self, offset: int) -> JsonPath:
        """Returns the way to a record through the array or the wrapper that holds it."""
        return self.file.origin(offset)[1] if isinstance(self.file, ConvertedFile) else ()

    def damage(self, start: int, end: int) -> int | None:
        """Returns the offset of the first line in this range that is not a JSON record."""
        start, end = max(start, 0), min(end, self.size)
        for index in range(start // lines.BLOCK, -(-end // lines.BLOCK)):
            if index not in self._damaged:
                block = self.between(index * lines.BLOCK, (index + 1) * lines.BLOCK)
                self._damaged[index] = [line.offset for line in block if line.record is None]
            if found := [offset for offset in self._damaged[index] if start <= offset < end]:
                return found[0]
        return None

    def line_at(self, offset: int) -> Line:
        return next(lines.forwards(self.file, offset))

    def next_model_turn(self, offset: int) -> Moment | None:
        line = self._first(self.form.model_turn, islice(self.between(offset, self.size), LOOK_BACK))
        return self.moment(line) if line else None

    def offset_at(self, time: float | None) -> int | None:
        """Returns roughly where the records of that time are, or None if they have no times."""
        low, high = 0, self.size
        while time is not None and high - low > lines.BLOCK:
            middle = (low + high) // 2
            times = (self.moment(each).time for each in islice(self.between(middle, high), SAMPLE))
            if (found := next(filter(None, times), None)) is None:
                return None
            low, high = (middle, high) if found < time else (low, middle)
        return None if time is None else low

    @cached_property
    def _stored(self) -> tuple[Path, str | None] | None:
        """Returns the store and the session that this was exported from, if it was."""
        return None if self.file.name == str(self.path) else stores.split(self.path)

    def row(self, offset: int) -> str | None:
        """Returns the table and key of the store's row that a record was made from."""
        if not self._stored:
            return None
        row = evaluate("row", self.line_at(offset).record)
        return str(row) if row else None

    def timeline_files(self) -> list[Path]:
        return self._beside(self.form.timeline) if self.form.timeline else []

    def subagent_files(self) -> list[Path]:
        if stored := self._stored:
            family = {stored[1] or self.session}
            listed = stores.sessions(stored[0], self._registry.harnesses)
            while born := {s.id for s in listed if s.parent and s.parent in family} - family:
                family |= born
            return [s.path for s in listed if s.parent and s.parent in family]
        pattern = self.form.subagents
        if pattern and "{session}" in pattern:
            # The id comes from the file, so it must not lead out of the folder.
            plain = re.fullmatch(r"[\w-]+", self.session or "")
            pattern = pattern.replace("{session}", plain[0]) if plain else None
        return self._beside(pattern) if pattern else []

    def _beside(self, pattern: str) -> list[Path]:
        if self.path == STDIN:
            return []
        name, folder = self.path.name, escape(str(self.path.parent))
        stem = name.rsplit(".", 2 if name.endswith(SUFFIXES) else 1)[0]
        pattern = pattern.replace("{stem}", escape(stem))
        found = glob(os.path.join(folder, pattern.rstrip("*") + "*"), recursive=True)
        endings = tuple(os.path.splitext(pattern)[1] + packing for packing in ("", *SUFFIXES))
        return sorted(Path(path) for path in found if path.endswith(endings) or "*" in endings[0])

    def between(self, start: int, end: int) -> Iterator[Line]:
        return takewhile(lambda line: line.offset < end, lines.after(self.file, start))

    def before(self, offset: int) -> Iterator[Line]:
        return lines.backwards(self.file, offset)

    def _head(self) -> Iterator[Line]:
        return islice(lines.forwards(self.file), SAMPLE)

    def _tail(self, count: int = SAMPLE) -> Iterator[Line]:
        return islice(lines.backwards(self.file, self.size), count)

    def _first(self, expression: str | None, among: Iterator[Line]) -> Line | None:
        if expression is None:
            return None
        return next((line for line in among if evaluate(expression, line.record)), None)

    def _first_text(self, expression: str | None, among: Iterator[Line]) -> str | None:
        line = self._first(expression, among)
        return evaluate_text(expression, line.record) if line else None
