"""Says what sort of place in a record holds the text."""

import re
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct

from canary.core.jsondata import JsonPath, loads, strings
from canary.core.runs import Run
from canary.registry.expressions import evaluate, evaluate_text
from canary.registry.transcript_format import TranscriptKey
from canary.transcripts.check.names import one_line
from canary.transcripts.escaping import spellings
from canary.transcripts.transcript import Transcript

Kind = Literal["reaching", "logging", "other-road", "copy", "unknown", "unstructured"]
Change = Literal["input", "output", None]


class Sort(Struct, frozen=True):
    """The fields of Occurrence that a verdict can turn on."""

    kind: Kind
    road: str = ""
    by_name: bool = False
    deferred: bool = False
    change: Change = None


_Keys = list[tuple[TranscriptKey, Sort]]  # in the order in which they are tried


class Classifier:
    """Classifies the strings of one transcript, a record at a time."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._keys = lru_cache(256)(self._keys_for)
        self._by_name = lru_cache(1024)(self._kind_by_name)
        self._spoken_on: set[str | None] = set()  # events on which the text was in no change

    def start_record(self, record: Any) -> str | None:
        """Makes this the record whose strings are classified, and returns its event."""
        form = self._transcript.form
        event = evaluate_text(form.event, record)
        self._record = record
        self._version = evaluate_text(form.version, record) or self._transcript.version
        self._event = event and one_line(event)
        return self._event

    def sort_of(self, path: JsonPath, value: str, text: str, run: Run | None) -> Sort:
        event = self._event
        if run is None:
            keys = self._keys(self._version, event, None)
        elif f'"sentinel":"{text}"' in value.replace("\\", ""):
            return Sort("other-road", "a print-out of canary's state")
        else:
            keys = self._keys(self._version or run.version, run.event, run.shape)
        sort = next((sort for key, sort in keys if self._selects(key, value, text)), None)
        if sort is None:
            kind = self._by_name(path)
            return Sort(
                self._by_inner_name(value, text) if kind == "unknown" else kind, by_name=True
            )
        if run:
            if sort.kind == "reaching" and run.event and event not in (None, run.event):
                return Sort("other-road", f"another hook's output, on {event}")
        # A change matters only where the text is in nothing else, so one exception settles it.
        elif sort.kind == "logging" and event not in self._spoken_on:
            if change := self._change(value, text):
                return Sort("logging", change=change)
            self._spoken_on.add(event)
        return sort

    def _keys_for(self, version: str | None, event: str | None, shape: str | None) -> _Keys:
        """Returns the keys that apply: those that hooks write, and then the other roads."""
        harness = self._transcript.harness
        keys = [(key, Sort("reaching", deferred=key.deferred)) for key in harness.reaching_keys]
        keys += [(key, Sort("logging")) for key in harness.logging_keys]
        keys += [
            (key, Sort("copy" if key.copy else "other-road", key.road))
            for key in harness.other_road_keys
        ]
        return [(key, sort) for key, sort in keys if key.covers(version, event, shape)]

    def _selects(self, key: TranscriptKey, value: str, text: str) -> bool:
        """Tells whether the key leads to this very string, and not just to an equal one."""
        selected = evaluate(key.path, self._record)
        if not selected or not any(each is value for _, each in strings(selected)):
            return False
        return key.within is None or _is_in_match(key.within, value, text)

    def _change(self, value: str, text: str) -> Change:
        """Tells whether a hook's answer has the text in a new input or output for the tool."""
        if "{" not in value:
            return None
        from canary.outputs.reading import read_output  # slow to import, and only for --text

        spoken = read_output(self._transcript.harness, value, "", 0)
        if any(text in message for message in spoken.messages):
            return None
        if spoken.new_output and any(strings(spoken.new_output[1], text)):
            return "output"
        return "input" if spoken.new_input and any(strings(spoken.new_input[1], text)) else None

    def _by_inner_name(self, string: str, text: str) -> Kind:
        """Classifies a string that is JSON itself by the names of its own keys."""
        kinds: set[Kind] = set()
        with suppress(ValueError):
            for path, value in strings(loads(string.encode(errors="replace"))):
                # A hook's own envelope says what it asked for, and not what was done.
                if text in value:
                    kinds.add("unknown" if "context" in str(path).lower() else self._by_name(path))
        return kinds.pop() if len(kinds) == 1 else "unknown"

    def _kind_by_name(self, path: JsonPath) -> Kind:
        form = self._transcript.form
        names = [step.lower() for step in path if isinstance(step, str)]
        if any(fnmatchcase(name, each) for name in names for each in form.logging_names):
            return "logging"
        if names and any(fnmatchcase(names[-1], each) for each in form.reaching_names):
            return "reaching"
        return "unknown"


def _is_in_match(pattern: str, value: str, text: str) -> bool:
    """Tells whether `text` is in a match. The rest of `value` may be a prompt or an output."""
    parts = re.finditer(pattern, value, re.DOTALL)
    return any(spelling in part[0] for part in parts for spelling in spellings(text))
