"""Gathers runs and deliveries into firings, and hands each on once no more can join it."""

from collections import defaultdict

from canary.core.reasons import Reason, Verdict
from canary.registry.expressions import evaluate
from canary.transcripts.audit.entries import (
    Delivery,
    Entry,
    FiringStart,
    LoggedFiring,
    LoggedRun,
    RecordInfo,
    UnclearLine,
)
from canary.transcripts.audit.predictions import Predictor
from canary.transcripts.audit.rules import AuditRules
from canary.transcripts.transcript import Transcript

_OPEN_FIRINGS = 64  # tools run side by side, so the records of their firings can be mixed
_MOST_ENTRIES = 256


class Firings:
    def __init__(self, transcript: Transcript, rules: AuditRules, predictor: Predictor) -> None:
        self._transcript, self._rules, self._predictor = transcript, rules, predictor
        self._after_cancel: tuple[int, Reason | None] = (0, None)  # and the offset that shows it
        self._open: dict[object, LoggedFiring] = {}
        self._closed: list[LoggedFiring] = []
        self._latest: dict[str, LoggedFiring] = {}
        self._answered: dict[str, set[str | None]] = defaultdict(set)
        self._roll_call: tuple[RecordInfo | None, set[str | None]] = (None, set())
        self._began: dict[str, float] = {}

    @property
    def still_open(self) -> list[LoggedFiring]:
        return list(self._open.values())

    def add(self, entries: list[Entry]) -> list[LoggedFiring]:
        """Adds a record's entries, and returns the firings that no later entry can join."""
        for entry in entries:
            if type(entry) is LoggedRun:
                self._add_run(entry)
            elif type(entry) is Delivery:
                self._add_delivery(entry)
            elif type(entry) is FiringStart:
                self._note_start(entry)
            elif type(entry) is UnclearLine:
                self._mark_doubtful_runs(entry)
        closed, self._closed = self._closed, []
        return closed

    def _note_start(self, start: FiringStart) -> None:
        if time := start.place.time:
            self._began[start.firing] = time
            if len(self._began) > _OPEN_FIRINGS:
                del self._began[next(iter(self._began))]

    def _add_run(self, run: LoggedRun) -> None:
        event, name, rule = run.event, run.firing, run.rule
        if not rule.roll_call:
            answered = self._answered[event]
        elif run.command in (answered := self._commands_with_own_record(run.place, event)):
            return
        if len(answered) < _MOST_ENTRIES:
            answered.add(run.command)
        if rule.cancelled:
            run.doubt = self._doubt_of_cancelled(run.place.offset)
        key = (event, name or run.place.offset)
        firing = self._open.get(key)
        if firing is None or len(firing.runs) + len(firing.deliveries) > _MOST_ENTRIES:
            firing = self._begin(key, name)
        firing.runs.append(run)
        self._latest[event] = firing
        if name in self._began and (time := run.place.time):
            run.milliseconds = max(0, time - self._began.pop(name)) * 1000

    def _commands_with_own_record(self, roll_call: RecordInfo, event: str) -> set[str | None]:
        """Returns the commands that had a record of their own since the roll call before."""
        if self._roll_call[0] is not roll_call:
            self._roll_call = roll_call, self._answered.pop(event, set())
        return self._roll_call[1]

    def _add_delivery(self, delivery: Delivery) -> None:
        event, name, shared = delivery.event, delivery.firing, delivery.rule.shared
        key = (event, name or delivery.place.offset)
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

    def _mark_doubtful_runs(self, line: UnclearLine) -> None:
        for firing in self._open.values():
            recent = self._latest.get(firing.event) is firing
            for run in firing.runs:
                if line.unfinished and self._transcript.answered_after(run.place.offset):
                    continue  # a last line that is still being written came too late
                if line.texts is not None:
                    messages = run.spoken.messages
                    suspect = any(each in text for each in messages for text in line.texts)
                else:
                    table = self._predictor.predict(run)
                    suspect = recent or table.verdict != Verdict.DID_NOT_REACH
                if suspect and not run.rule.roll_call:
                    run.doubt = line.reason

    def _doubt_of_cancelled(self, offset: int) -> Reason | None:
        """Returns None if the agent went on by itself, which shows that the hook timed out."""
        transcript = self._transcript
        if offset >= self._after_cancel[0]:
            self._after_cancel = transcript.size, Reason.CANCELLED
            for line in transcript.between(offset + 1, transcript.size):
                if line.record is None:
                    doubt = Reason.UNREADABLE
                elif evaluate(transcript.form.model_turn, line.record):
                    doubt = None
                elif evaluate(self._rules.prompt, line.record):
                    doubt = Reason.CANCELLED
                else:
                    continue
                self._after_cancel = line.offset, doubt
                break
        return self._after_cancel[1]

    def _begin(self, key: tuple[str, str | int], name: str | None) -> LoggedFiring:
        if key in self._open:
            self._close(key)
        firing = self._open[key] = LoggedFiring(key[0], name, [], [])
        if len(self._open) > _OPEN_FIRINGS:
            self._close(next(iter(self._open)))
        return firing

    def _close(self, key: object) -> None:
        self._closed.append(firing := self._open.pop(key))
        if self._latest.get(firing.event) is firing:
            del self._latest[firing.event]
