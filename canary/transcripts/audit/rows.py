"""Writes one row of numbers for each run, and keeps the newest run of each group to show."""

import math
import re
import struct
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple

from msgspec import Struct

from canary.config.marker import read_marker
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.hook.emit import SENTINEL_PATTERN, SENTINEL_PREFIX
from canary.transcripts.audit.outcomes import OUTCOMES, Outcome, Settled, outcome_of
from canary.transcripts.substrings import digest
from canary.transcripts.times import all_seconds

# The run's id, its group, the rank of its outcome, its time, characters and milliseconds.
ROW = struct.Struct("qqqdqd")
_pack = struct.Struct("Qqqdqd").pack  # the id is a digest, which has no sign
_UNKNOWN = math.nan  # SQLite keeps it as NULL
_IN_CONTEXT = (Reason.DELIVERED, Reason.TRUNCATED)
CANARYS = "canary's own line"


class RunGroup(NamedTuple):
    """What runs must share to be counted together."""

    harness: str
    event: str
    command: str | None
    label: str
    version: str | None
    shape: str | None
    reason: Reason
    failed: bool

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.reason)


class Example(Struct, gc=False):
    time: float
    file: str
    line: int
    prediction: Finding | None


class RowWriter:
    def __init__(self, file: BinaryIO, since: float) -> None:
        self._file, self._since = file, since
        self.groups: dict[RunGroup, int] = {}  # a group's number is the same in every process
        self.examples: dict[int, Example] = {}
        self._known: dict[object, tuple[int, int, bool]] = {}

    def write(
        self, settled: list[Settled], harness: str, path: str, line_number: Callable[[int], int]
    ) -> None:
        known, examples, since = self._known, self.examples, self._since
        times = all_seconds([run.place.stamp for run in settled])
        rows, offsets = [], {}
        for run, stated in zip(settled, times, strict=True):
            if since and stated and stated < since:
                continue
            place, time, taken = run.place, stated or 0.0, run.milliseconds
            text = run.sent or (run.messages[0] if run.messages else "")
            label = CANARYS if SENTINEL_PREFIX in text and _is_sentinel(text) else run.rule.label
            key = (
                harness,
                run.event,
                run.command,
                label,
                place.version,
                run.form,
                run.reason,
                run.failed,
            )
            number, rank, in_context = known.get(key) or self._add_group(key)
            if (newest := examples.get(number)) is None or time > newest.time:
                examples[number] = Example(time, path, 0, run.prediction)
                offsets[number] = place.offset
            rows.append(
                _pack(
                    digest(place.id.encode("utf-8", "replace"), run.number),
                    number,
                    rank,
                    stated or _UNKNOWN,
                    len(run.sent or "") if in_context else 0,
                    _UNKNOWN if taken is None else taken,
                )
            )
        self._file.write(b"".join(rows))
        for number, offset in offsets.items():
            examples[number].line = line_number(offset)

    def _add_group(self, key: tuple[Any, ...]) -> tuple[int, int, bool]:
        """Its number, the rank of its outcome, and whether its texts take up context."""
        harness, event, command, label, version, form, reason, failed = key
        if label == CANARYS or read_marker(command) is not None:
            label = CANARYS
        elif command:
            label = ""
        shape = form.spoken.shape if form else None
        group = RunGroup(harness, event, command, label, version, shape, reason, failed)
        number = self.groups[group] = digest(ascii(group).encode()) >> 1
        self._known[key] = number, OUTCOMES.index(group.outcome), reason in _IN_CONTEXT
        return self._known[key]


def _is_sentinel(text: str) -> bool:
    return bool(re.fullmatch(SENTINEL_PATTERN, text.strip()))
