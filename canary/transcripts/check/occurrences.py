"""The places in a transcript that hold a text."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, structs

from canary.core.jsondata import JsonPath, spell_path, strings
from canary.core.runs import Run
from canary.transcripts.check.classifying import Change, Classifier, Kind, Sort
from canary.transcripts.check.queries import Query
from canary.transcripts.escaping import arrived_raw
from canary.transcripts.lines import Line
from canary.transcripts.transcript import Moment, Transcript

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
    change: Change = None  # it is a part of the tool's new one

    def locate(self) -> tuple[str, dict[str, Any]]:
        """Returns the place in words, and as fields of JSON."""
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
    """Yields each text that `query` finds, with its place. `runs` printed the sentinels.

    Without runs, only the first place of each sort on each event is given. No verdict rests on a
    later one: whatever model turn follows that, follows the first too.
    """
    finder = _Finder(transcript, query, runs)
    for line in transcript.containing(query.substrings):
        if query.may_be_in(line.content):
            yield from finder.found_in(line)


class _Finder:
    def __init__(self, transcript: Transcript, query: Query, runs: dict[str, Run]) -> None:
        self._transcript, self._query, self._runs = transcript, query, runs
        self._classifier = Classifier(transcript)
        self._seen: set[tuple[str | None, Sort]] = set()

    def found_in(self, line: Line) -> list[tuple[str, Occurrence]]:
        query, runs, record = self._query, self._runs, line.record
        found = []
        event = self._classifier.start_record(record)
        for path, value in strings(record, query.core):
            for text in query.found_in(value):
                sort = self._classifier.sort_of(path, value, text, runs.get(text))
                if runs or self._is_new(event, sort):
                    raw = text in runs and arrived_raw(value, text)
                    found.append((text, self._occurrence(line, sort, path, event, raw)))
        if record is None or runs:
            # Plain text, a damaged line, or a sentinel used as a key.
            placed, sort = {text for text, _ in found}, Sort("unstructured")
            for text in query.found_in(line.content.decode(errors="replace")) - placed:
                if runs or self._is_new(None, sort):
                    found.append((text, self._occurrence(line, sort, (), None, False)))
        return found

    def _is_new(self, event: str | None, sort: Sort) -> bool:
        if (event, sort) in self._seen:
            return False
        self._seen.add((event, sort))
        return True

    def _occurrence(
        self, line: Line, sort: Sort, path: JsonPath, event: str | None, raw: bool
    ) -> Occurrence:
        shown = line.content[:_SHOWN] if sort.kind == "unknown" else b""
        return Occurrence(
            self._transcript,
            self._transcript.moment(line),
            path=path,
            event=event,
            raw=raw,
            record=shown.decode(errors="replace").strip(),
            **structs.asdict(sort),
        )
