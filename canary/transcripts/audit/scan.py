"""One pass over one transcript. Only the lines that can matter are parsed."""

from collections import defaultdict
from collections.abc import Callable
from itertools import chain
from typing import Any

from canary.core.jsondata import loads, strings
from canary.core.reasons import Reason, Verdict
from canary.registry.expressions import compiled, evaluate
from canary.transcripts.audit.entries import CompiledRules, Delivery, LoggedRun, RecordInfo
from canary.transcripts.audit.outcomes import FiringOutcomes, LoggedFiring
from canary.transcripts.layouts import ConvertedFile
from canary.transcripts.lines import in_blocks
from canary.transcripts.substrings import find
from canary.transcripts.transcript import Transcript, seconds

Sink = Callable[[str, LoggedRun | Delivery, Reason], None]  # the first is the event
_OPEN_FIRINGS = 64  # tools run side by side, so the records of their firings can be mixed
_MOST_ENTRIES = 256
_WHOLE = (b"}\n", b"}\r\n")


class FileScan:
    """Raises Unreadable."""

    def __init__(
        self, transcript: Transcript, rules: CompiledRules, for_the_person: list[str], sink: Sink
    ) -> None:
        self._transcript, self._rules, self._sink = transcript, rules, sink
        self._converted = isinstance(transcript.file, ConvertedFile)
        self._version = transcript.first_version  # holds for the records that state none
        form = transcript.form
        self._basics = compiled(rules.stated.kind, form.version, form.time, rules.stated.id)
        self._event, self._model_turn = compiled(form.event), compiled(form.model_turn)
        self._outcomes = FiringOutcomes(transcript, rules, for_the_person)
        self._open: dict[object, LoggedFiring] = {}
        self._latest: dict[str, LoggedFiring] = {}
        self._answered: dict[str, set[str | None]] = defaultdict(set)
        self._called = {rule.event for rule in rules.stated.runs if rule.roll_call}
        self._began: dict[str, float] = {}
        self._cancelled: list[LoggedRun] = []
        self.damaged = 0
        self.first_damaged = 0

    def run(self) -> None:
        mark, *others = self._rules.marks
        lines = chain.from_iterable(in_blocks(self._transcript.file, self._transcript.size))
        offset = 0
        for number, line in enumerate(lines, 1):
            if (
                find(line, mark) >= 0
                or not line.endswith(_WHOLE)
                or self._cancelled
                or (others and any(find(line, each) >= 0 for each in others))
            ):
                self._read(line, number, offset)
            offset += len(line)
        for firing in self._open.values():
            self._settle(firing)

    def _read(self, line: bytes, number: int, offset: int) -> None:
        if self._converted:
            number = self._transcript.line_number(offset)
        try:
            record = loads(line)
        except ValueError:
            if line.strip():
                self.damaged += 1
                self.first_damaged = self.first_damaged or number
                self._doubt(Reason.UNREADABLE, unfinished=not line.endswith(b"\n"))
            return
        if self._cancelled:
            self._follow_cancelled(record)
        kind, version, stamp, own = self._basics(record)
        if type(kind) is not str:
            return
        if type(version) is str:
            self._version = version
        if not (readers := self._rules.readers(kind, self._version)):
            if kind not in self._rules.stated.ignored and self._event(record):
                self._doubt(Reason.UNKNOWN_KEY, [text for _, text in strings(record)])
            return
        time = seconds(stamp)
        name = own.encode(errors="replace") if type(own) is str else line.strip()
        if type(own) is not str and not time:  # a hook that repeats itself writes equal records
            name = f"{self._transcript.session or self._transcript.path} {offset}".encode(
                errors="replace"
            )
        for index, reader in readers:
            if reader.when and not reader.when(record):
                continue
            if type(event := reader.event(record)) is not str:
                self._note_start(reader.firing(record), time)
                continue
            place = RecordInfo(name, index, number, offset, time, self._version)
            usual = self._rules.events.get(event, event)
            for entry, firing, named in reader.entries(record, place):
                if isinstance(entry, LoggedRun):
                    self._add_run(entry, named or usual, firing)
                else:
                    self._add_delivery(entry, usual, firing)
            if reader.roll_call:
                self._answered.pop(event, None)

    def _note_start(self, firing: Any, time: float | None) -> None:
        if type(firing) is str and time:
            self._began[firing] = time
            if len(self._began) > _OPEN_FIRINGS:
                del self._began[next(iter(self._began))]

    def _add_run(self, run: LoggedRun, event: str, name: str | None) -> None:
        if self._called:
            answered = self._answered[event]
            if run.rule.roll_call and run.command in answered:
                return
            if len(answered) < _MOST_ENTRIES:
                answered.add(run.command)
        key = (event, name or run.place.offset)
        firing = self._open.get(key)
        if firing is None or len(firing.runs) + len(firing.deliveries) > _MOST_ENTRIES:
            firing = self._begin(key, name)
        firing.runs.append(run)
        self._latest[event] = firing
        if self._began and run.place.time and (began := self._began.pop(name or "", None)):
            run.milliseconds = max(0, run.place.time - began) * 1000
        if run.rule.cancelled:
            run.doubt = Reason.CANCELLED
            self._cancelled.append(run)

    def _add_delivery(self, delivery: Delivery, event: str, name: str | None) -> None:
        key, shared = (event, name or delivery.place.offset), delivery.rule.shared
        if name:
            firing = self._open.get(key)
        else:
            # It belongs to the event's last firing. If shared, only the next such record can be it.
            firing = self._latest.pop(event, None) if shared else self._latest.get(event)
        if firing is None and shared:
            return
        if firing is None or len(firing.runs) + len(firing.deliveries) > _MOST_ENTRIES:
            firing = self._begin(key, name)
        firing.deliveries.append(delivery)

    def _begin(self, key: tuple[str, str | int], name: str | None) -> LoggedFiring:
        if key in self._open:
            self._settle(self._open.pop(key))
        firing = self._open[key] = LoggedFiring(key[0], name, [], [])
        if len(self._open) > _OPEN_FIRINGS:
            self._settle(self._open.pop(next(iter(self._open))))
        return firing

    def _follow_cancelled(self, record: Any) -> None:
        """If the agent went on by itself, the hook was killed and not interrupted."""
        if self._model_turn(record):
            for run in self._cancelled:
                run.doubt = None if run.doubt == Reason.CANCELLED else run.doubt
        elif not evaluate(self._rules.stated.prompt, record):
            return
        self._cancelled.clear()

    def _doubt(
        self, reason: Reason, texts: list[str] | None = None, unfinished: bool = False
    ) -> None:
        """This line may be a delivery: of any recent run, or of one whose words are in `texts`."""
        for firing in self._open.values():
            recent = self._latest.get(firing.event) is firing
            for run in firing.runs:
                if unfinished and self._transcript.answered_after(run.place.offset):
                    continue  # a last line that is still being written came too late
                if texts is not None:
                    suspect = any(each in text for each in run.messages for text in texts)
                else:
                    table = self._rules.outputs.predict(run.form, run.place.version, firing.event)
                    suspect = recent or table.verdict != Verdict.DID_NOT_REACH
                if suspect and not run.rule.roll_call:
                    run.doubt = reason

    def _settle(self, firing: LoggedFiring) -> None:
        if self._latest.get(firing.event) is firing:
            del self._latest[firing.event]
        for entry, reason in self._outcomes.reasons(firing):
            self._sink(firing.event, entry, reason)
