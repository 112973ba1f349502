"""Says what kind of place in a record holds the text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, Literal

from msgspec import Struct

from canary.core.jsondata import JsonPath, loads, spell_path, strings
from canary.core.runs import Run
from canary.outputs.reading import read_output
from canary.registry.expressions import evaluate
from canary.registry.transcript_format import TranscriptKey
from canary.transcripts.check.names import one_line
from canary.transcripts.check.queries import Query
from canary.transcripts.escaping import arrived_raw, spellings
from canary.transcripts.transcript import Moment, Transcript

Kind = Literal["reaching", "logging", "other-road", "copy", "unknown", "unstructured"]
_SHOWN = 1200  # bytes of a record


class Occurrence(Struct, frozen=True):
    transcript: Transcript
    moment: Moment
    kind: Kind
    path: JsonPath = ()
    event: str | None = None
    raw: bool = False  # it is still inside the hook's JSON
    road: str = ""  # how text that no hook sent got there
    by_name: bool = False  # a bare key name decided the kind
    record: str = ""  # kept only where it is shown
    deferred: bool = False  # it waits for the person's next prompt
    change: Literal["input", "output", None] = None  # it is a part of the tool's new one

    def locate(self) -> tuple[str, dict[str, Any]]:
        """The place in words, and as fields of JSON."""
        transcript, offset = self.transcript, self.moment.offset
        steps = transcript.outer_path(offset) + self.path
        file, path = str(transcript.path), spell_path(steps)
        inside = f" {path}" if steps else ""
        if row := transcript.row(offset):
            return f"{file} {row}{inside}", {"file": file, "line": None, "path": path, "row": row}
        line = transcript.line_number(offset)
        return f"{file}:{line}{inside}", {"file": file, "line": line, "path": path}


def occurrences_in(
    transcript: Transcript, query: Query, runs: dict[str, Run]
) -> Iterator[tuple[str, Occurrence]]:
    """Each text that `query` finds, with its place. `runs` says how a sentinel was printed."""
    for line in transcript.containing(query.substrings):
        if not query.may_be_in(line.content):
            continue
        moment = transcript.moment(line)
        placed = set()
        for path, value in strings(line.record):
            for text in query.found_in(value):
                placed.add(text)
                string = _RecordString(transcript, line.record, path, value, runs.get(text))
                kind, details = string.classify(text)
                if kind == "unknown":
                    details["record"] = line.content[:_SHOWN].decode(errors="replace").strip()
                raw = text in runs and arrived_raw(value, text)
                yield text, Occurrence(transcript, moment, kind, path, string.event, raw, **details)
        if line.record is None or runs:
            # Plain text, a damaged line, or a sentinel used as a key.
            for text in query.found_in(line.content.decode(errors="replace")) - placed:
                yield text, Occurrence(transcript, moment, "unstructured")


class _RecordString:
    def __init__(
        self, transcript: Transcript, record: Any, path: JsonPath, value: str, run: Run | None
    ) -> None:
        self._transcript = transcript
        self._record, self._path, self._value, self._run = record, path, value, run
        event = evaluate(transcript.form.event, record)
        self.event = one_line(event) if isinstance(event, str) else None

    def classify(self, text: str) -> tuple[Kind, dict[str, Any]]:
        """The kind, and the fields of Occurrence that go with it."""
        harness, run = self._transcript.harness, self._run
        if run and f'"sentinel":"{text}"' in self._value.replace("\\", ""):
            return "other-road", {"road": "a print-out of canary's state"}
        if key := self._matching(harness.reaching_keys, text):
            if run and run.event and self.event not in (None, run.event):
                return "other-road", {"road": f"another hook's output, on {self.event}"}
            return "reaching", {"deferred": key.deferred}
        if self._matching(harness.logging_keys, text):
            return "logging", {} if run else {"change": self._change(text)}
        if key := self._matching(harness.other_road_keys, text):
            return "copy" if key.copy else "other-road", {"road": key.road}
        if (kind := self._by_name(self._path)) == "unknown":
            kind = self._by_inner_name(text)
        return kind, {"by_name": True}

    def _change(self, text: str) -> str | None:
        """For a hook's answer: whether the text is in a new input or output for the tool."""
        if "{" not in self._value:
            return None
        spoken = read_output(self._transcript.harness, self._value, "", 0)
        if any(text in message for message in spoken.messages):
            return None
        for name, change in (("output", spoken.new_output), ("input", spoken.new_input)):
            if change and any(text in value for _, value in strings([change[1]])):
                return name
        return None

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
