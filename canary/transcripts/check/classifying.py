"""Says what sort of place in a record holds the text."""

import re
from collections.abc import Collection
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import compress
from typing import Any, Literal

from msgspec import Struct

from canary.core.jsondata import JsonPath, loads, strings
from canary.core.runs import Run
from canary.registry.expressions import Getter, compiled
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


class _KeyList:
    """Keys in the order in which they are tried, and what they select in one record."""

    def __init__(self, keys: list[tuple[TranscriptKey, Sort]]) -> None:
        self._keys = keys
        self._select: Getter = compiled(*(key.path for key, _ in keys), None, None)
        self._record: Any = None
        # By identity: an equal string elsewhere in the record is another place.
        self._strings: dict[int, str] = {}
        self._selecting: dict[int, list[tuple[TranscriptKey, Sort]]] = {}

    def strings(self, record: Any) -> Collection[str]:
        """Those that a key selects, each once."""
        if record is not self._record:
            self._record, self._strings, self._selecting = record, {}, {}
            parts = self._select(record)
            for key, part in zip(compress(self._keys, parts), filter(None, parts), strict=True):
                values = [part]
                for value in values:
                    if type(value) is str:
                        self._strings[id(value)] = value
                        self._selecting.setdefault(id(value), []).append(key)
                    elif type(value) is list:
                        values += value
                    elif type(value) is dict:
                        values += value.values()
        return self._strings.values()

    def sort_of(self, record: Any, value: str, text: str) -> Sort | None:
        if record is not self._record:
            self.strings(record)
        for key, sort in self._selecting.get(id(value), ()):
            if key.within is None or _inside(key.within, value, text):
                return sort
        return None


class Classifier:
    """For the strings of one transcript, a record at a time."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._usual_version = transcript.version  # read now: a forked process must not read it
        self._basics = compiled(transcript.form.event, transcript.form.version)
        self._keys = lru_cache(256)(self._keys_for)
        self._by_name = lru_cache(1024)(self._kind_by_name)
        self._spoken_on: set[str | None] = set()  # events on which the text was in no change

    def turn_to(self, record: Any) -> str | None:
        """Gives the record's event."""
        event, version = self._basics(record)
        self._record = record
        self._version = version if type(version) is str else self._usual_version
        self._event = one_line(event) if type(event) is str else None
        return self._event

    def strings_of_hooks(self) -> Collection[str]:
        """Those of the record that stand where hooks' outputs are written."""
        hooks, _ = self._keys(self._version or None, self._event, None)
        return hooks.strings(self._record)

    def sort_of(self, path: JsonPath, value: str, text: str, run: Run | None) -> Sort:
        event = self._event
        if run is None:
            hooks, others = self._keys(self._version or None, event, None)
        elif f'"sentinel":"{text}"' in value.replace("\\", ""):
            return Sort("other-road", "a print-out of canary's state")
        else:
            hooks, others = self._keys(self._version or run.version, run.event, run.shape)
        sort = hooks.sort_of(self._record, value, text) or others.sort_of(self._record, value, text)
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

    def _keys_for(
        self, version: str | None, event: str | None, shape: str | None
    ) -> tuple[_KeyList, _KeyList]:
        """Those for what hooks write, and those for the other roads."""
        harness = self._transcript.harness
        hooks = [(key, Sort("reaching", deferred=key.deferred)) for key in harness.reaching_keys]
        hooks += [(key, Sort("logging")) for key in harness.logging_keys]
        others = [
            (key, Sort("copy" if key.copy else "other-road", key.road))
            for key in harness.other_road_keys
        ]

        def covering(keys: list[tuple[TranscriptKey, Sort]]) -> _KeyList:
            return _KeyList(
                [(key, sort) for key, sort in keys if key.covers(version, event, shape)]
            )

        return covering(hooks), covering(others)

    def _change(self, value: str, text: str) -> Change:
        """For a hook's answer: whether the text is in a new input or output for the tool."""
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
        """The string may be JSON itself, with names of its own."""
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


def _inside(pattern: str, value: str, text: str) -> bool:
    """A hook's text can share one string with a prompt or a tool's output."""
    parts = re.finditer(pattern, value, re.DOTALL)
    return any(spelling in part[0] for part in parts for spelling in spellings(text))
