"""Says what kind of place in a record holds the text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Literal

from canary.core.jsondata import JsonPath, loads, strings
from canary.core.runs import Run
from canary.registry.transcript_format import TranscriptKey, evaluate
from canary.transcripts.check.outside import one_line
from canary.transcripts.check.queries import Needle
from canary.transcripts.escaping import arrived_raw, spellings
from canary.transcripts.transcript import Moment, Transcript

Kind = Literal["reaching", "logging", "other-road", "copy", "unknown", "unstructured"]
_SHOWN_RECORD = 1200


@dataclass(frozen=True)
class Hit:
    transcript: Transcript
    moment: Moment
    kind: Kind
    path: JsonPath = ()
    event: str | None = None
    road: str = ""
    raw: bool = False
    by_name: bool = False
    record: str = ""  # kept only where it is shown
    deferred: bool = False


def scan(transcript: Transcript, needle: Needle, runs: dict[str, Run]) -> Iterator[tuple[str, Hit]]:
    """Each text that `needle` finds, with its place. `runs` says how a sentinel was printed."""
    for line in transcript.containing(needle.hints):
        if not needle.may_be_in(line.content):
            continue
        moment = transcript.moment(line)
        placed = set()
        for path, value in strings(line.record):
            for text in needle.found_in(value):
                placed.add(text)
                place = _Place(transcript, line.record, path, value, runs.get(text))
                kind, road, by_name = place.classify(text)
                shown = line.content[:_SHOWN_RECORD] if kind == "unknown" else b""
                raw = text in runs and arrived_raw(value, text)
                record = shown.decode(errors="replace").strip()
                details = (place.event, road, raw, by_name, record, place.deferred)
                yield text, Hit(transcript, moment, kind, path, *details)
        if line.record is None or runs:
            # Plain text, a damaged line, or a sentinel used as a key.
            for text in needle.found_in(line.content.decode(errors="replace")) - placed:
                yield text, Hit(transcript, moment, "unstructured")


class _Place:
    def __init__(
        self, transcript: Transcript, record: Any, path: JsonPath, value: str, run: Run | None
    ) -> None:
        self._transcript = transcript
        self._record, self._path, self._value, self._run = record, path, value, run
        event = evaluate(transcript.form.event, record)
        self.event = one_line(event) if isinstance(event, str) else None
        self.deferred = False

    def classify(self, text: str) -> tuple[Kind, str, bool]:
        """The kind, the road for text that no hook sent, and whether a bare name decided it."""
        harness, run = self._transcript.harness, self._run
        if run and f'"sentinel":"{text}"' in self._value.replace("\\", ""):
            return "other-road", "a print-out of canary's state", False
        if key := self._matching(harness.reaching_keys, text):
            self.deferred = key.deferred
            if run and run.event and self.event not in (None, run.event):
                return "other-road", f"another hook's output, on {self.event}", False
            return "reaching", "", False
        if self._matching(harness.logging_keys, text):
            return "logging", "", False
        if key := self._matching(harness.other_road_keys, text):
            return "copy" if key.copy else "other-road", key.road, False
        if (kind := self._by_name(self._path)) == "unknown":
            kind = self._by_inner_name(text)
        return kind, "", True

    def _matching(self, keys: list[TranscriptKey], text: str) -> TranscriptKey | None:
        form, run = self._transcript.form, self._run
        version = evaluate(form.version, self._record)
        version = version if isinstance(version, str) else self._transcript.version
        event, shape = (run.event, run.shape) if run else (self.event, None)
        for key in keys:
            if key.covers(version or (run.version if run else None), event, shape):
                # By identity: an equal string elsewhere in the record is another place.
                selected = strings(evaluate(key.path, self._record))
                if any(value is self._value for _, value in selected) and self._inside(key, text):
                    return key
        return None

    def _inside(self, key: TranscriptKey, text: str) -> bool:
        """A hook's text can share one string with a prompt or a tool's output."""
        if key.within is None:
            return True
        parts = re.finditer(key.within, self._value, re.DOTALL)
        return any(spelling in part[0] for part in parts for spelling in spellings(text))

    def _by_inner_name(self, text: str) -> Kind:
        """The string may be JSON itself, with names of its own."""
        kinds: set[Kind] = set()
        with suppress(ValueError):
            for path, value in strings(loads(self._value.encode(errors="replace"))):
                # A hook's own envelope says what it asked for, and not what was done.
                if text in value:
                    kinds.add("unknown" if "context" in str(path).lower() else self._by_name(path))
        return kinds.pop() if len(kinds) == 1 else "unknown"

    def _by_name(self, path: JsonPath) -> Kind:
        form = self._transcript.form
        names = [step.lower() for step in path if isinstance(step, str)]
        if any(fnmatchcase(name, each) for name in names for each in form.logging_names):
            return "logging"
        if names and any(fnmatchcase(names[-1], each) for each in form.reaching_names):
            return "reaching"
        return "unknown"
