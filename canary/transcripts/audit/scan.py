"""One pass over one transcript.

Each step is done for many lines before the next begins, which is much faster than line by line.
"""

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from canary.config.excuses import AnyExcuse
from canary.core.jsondata import strings
from canary.core.reasons import Reason
from canary.registry.partial_records import NOT_JSON
from canary.transcripts.audit.compiling import CompiledRules
from canary.transcripts.audit.entries import Entry, RecordInfo, UnclearLine
from canary.transcripts.audit.firings import Firings
from canary.transcripts.audit.outcomes import FiringOutcomes, Settled
from canary.transcripts.audit.readers import Records
from canary.transcripts.audit.sieve import Lines, LineSieve
from canary.transcripts.layouts import ConvertedFile
from canary.transcripts.times import seconds
from canary.transcripts.transcript import Transcript

_IN_ORDER = attrgetter("place.offset")


class FileScan:
    """Raises Unreadable."""

    def __init__(
        self, transcript: Transcript, rules: CompiledRules, for_the_person: list[AnyExcuse]
    ) -> None:
        self._transcript, self._rules = transcript, rules
        self._version = transcript.first_version  # holds for the records that state none
        self._sieve = LineSieve(transcript.file, transcript.size, rules.marks)
        self._firings = Firings(transcript, rules.stated, rules.outputs, rules.usual_names)
        self._outcomes = FiringOutcomes(transcript, rules, for_the_person)
        self.damaged = 0
        self.first_damaged = 0

    def settled(self) -> Iterator[list[Settled]]:
        for lines in self._sieve:
            if closed := self._firings.add(self._entries(lines)):
                yield self._outcomes.of(closed)
        yield self._outcomes.of(self._firings.still_open)

    def line_number(self, offset: int) -> int:
        converted = isinstance(self._transcript.file, ConvertedFile)
        return (self._transcript if converted else self._sieve).line_number(offset)

    def _entries(self, lines: Lines) -> list[Entry]:
        rules, version, basics = self._rules, self._version, self._rules.basics
        records = rules.records.parse(lines.values())
        alike: dict[tuple[str | None, str | None], Records] = defaultdict(list)
        for offset, record in zip(lines, records, strict=True):
            kind, stated, stamp, name = basics(record)
            if kind is not None:
                version = version if stated is None else stated
                name = self._name_for(lines[offset], offset, stamp) if name is None else name
            alike[kind, version].append((RecordInfo(name, offset, stamp, version), record))
        self._version = version
        entries: list[Entry] = []
        for (kind, version), group in alike.items():
            if kind is None:
                entries += self._damage_in(group, lines)
            elif readers := rules.readers(kind, version):
                for reader in readers:
                    entries += reader.entries(group)
            elif kind not in rules.stated.ignored:
                entries += [self._unknown(place) for place, record in group if rules.event(record)]
        entries.sort(key=_IN_ORDER)
        return entries

    def _name_for(self, content: bytes, offset: int, stamp: Any) -> str:
        """For a record with no id. With no time either, a hook that repeats writes equal ones."""
        if seconds(stamp):
            return content.strip().decode("latin-1")
        return f"{self._transcript.session or self._transcript.path} {offset}"

    def _damage_in(self, records: Records, lines: Lines) -> list[Entry]:
        places = [at for at, record in records if record is NOT_JSON]
        if places and not self.damaged:
            self.first_damaged = self.line_number(places[0].offset)
        self.damaged += len(places)
        return [
            UnclearLine(at, Reason.UNREADABLE, unfinished=not lines[at.offset].endswith(b"\n"))
            for at in places
        ]

    def _unknown(self, place: RecordInfo) -> UnclearLine:
        record = self._transcript.line_at(place.offset).record
        return UnclearLine(place, Reason.UNKNOWN_KEY, [text for _, text in strings(record)])
