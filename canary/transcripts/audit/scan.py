"""Makes one pass over one transcript, and says what became of each run in it."""

from collections.abc import Iterator

from canary.config.excuses import AnyExcuse
from canary.core.jsondata import strings
from canary.core.reasons import Reason
from canary.registry.expressions import evaluate, evaluate_text
from canary.transcripts import lines
from canary.transcripts.audit.entries import Entry, RecordInfo, UnclearLine
from canary.transcripts.audit.firings import Firings
from canary.transcripts.audit.outcomes import FiringOutcomes, Settled
from canary.transcripts.audit.predictions import Predictor
from canary.transcripts.audit.readers import RecordReader
from canary.transcripts.audit.rules import AuditRules
from canary.transcripts.layouts import ConvertedFile
from canary.transcripts.lines import Line
from canary.transcripts.transcript import Transcript

_RECORD_ENDINGS = (b"}\n", b"}\r\n")


def lines_to_parse(transcript: Transcript, marks: list[str]) -> Iterator[tuple[int, Line]]:
    """Yields the lines that have a mark or do not end as a record does, with their numbers."""
    # A search in text is much faster than one in bytes, and Latin-1 decodes any byte.
    wanted = [mark.encode().decode("latin-1") for mark in marks]
    for number, offset, content in lines.numbered(transcript.file, transcript.size):
        if content.endswith(_RECORD_ENDINGS):
            text = content.decode("latin-1")
            if any(mark in text for mark in wanted):
                yield number, Line(offset, content)
        elif not content.isspace():
            yield number, Line(offset, content)


class FileScan:
    def __init__(
        self, transcript: Transcript, rules: AuditRules, reader: RecordReader, predictor: Predictor
    ) -> None:
        self._transcript, self._rules = transcript, rules
        self._reader, self._predictor = reader, predictor
        self._version = transcript.first_version  # holds for the records that state none
        self.damaged_lines = 0
        self.first_damaged_line = 0

    def settled_runs(self, for_the_person: list[AnyExcuse]) -> Iterator[Settled]:
        """Yields every run with its reason. Raises Unreadable."""
        transcript = self._transcript
        firings = Firings(transcript, self._rules, self._predictor)
        outcomes = FiringOutcomes(transcript, self._rules, self._predictor, for_the_person)
        for number, line in lines_to_parse(transcript, self._rules.marks):
            if isinstance(transcript.file, ConvertedFile):
                number = transcript.line_number(line.offset)
            for firing in firings.add(self._entries(number, line)):
                yield from outcomes.settle(firing)
        for firing in firings.still_open:
            yield from outcomes.settle(firing)

    def _entries(self, number: int, line: Line) -> list[Entry]:
        record, form = line.record, self._transcript.form
        if record is None:
            self.damaged_lines += 1
            self.first_damaged_line = self.first_damaged_line or number
            unfinished = not line.content.endswith(b"\n")
            return [UnclearLine(Reason.UNREADABLE, unfinished=unfinished)]
        kind = evaluate_text(self._rules.kind, record)
        if kind is None or not isinstance(record, dict):
            return []
        self._version = evaluate_text(form.version, record) or self._version
        if rules := self._reader.rules_for(kind, self._version):
            time = self._transcript.moment(line).time
            place = RecordInfo(self._id_of(line, time), line.offset, number, time, self._version)
            return list(self._reader.entries(rules, record, place))
        if kind not in self._rules.ignored and evaluate(form.event, record):
            return [UnclearLine(Reason.UNKNOWN_KEY, [text for _, text in strings(record)])]
        return []

    def _id_of(self, line: Line, time: float | None) -> str:
        """Returns a name that the record shares with its copies and with no other record."""
        if (stated := evaluate_text(self._rules.id, line.record)) is not None:
            return stated
        if time:
            return line.content.strip().decode("latin-1")
        # With no time, a hook that repeats itself writes equal records.
        return f"{self._transcript.session or self._transcript.path} {line.offset}"
