"""Applies one of a harness's rules to records of its kind: the entries that they show."""

import re
from functools import reduce
from operator import or_
from typing import Any

from canary.core.reasons import Reason
from canary.registry.expressions import Getter, Typed
from canary.registry.partial_records import PartialRecords
from canary.transcripts.audit.entries import Delivery, Entry, FiringStart, LoggedRun, RecordInfo
from canary.transcripts.audit.failures import failure
from canary.transcripts.audit.outputs import OutputReader
from canary.transcripts.audit.rules import DeliveryRule, RecordRule, RunRule

_LONGEST = 10**12  # milliseconds that a hook may be believed to have taken
Records = list[tuple[RecordInfo, Any]]
# A record, the entry's number in it, and its event, firing, text, command and further fields.
_Row = tuple[RecordInfo, int, tuple[Any, ...]]


class RuleReader:
    """By itself, it reads the records that start a firing."""

    def __init__(
        self, rule: RecordRule, position: int, records: PartialRecords, *more: str | Typed | None
    ) -> None:
        self.rule = rule
        self._first_number = position << 20
        self._when = rule.when and records.compiled(rule.when)
        self._items = _items_getter([records.compiled(each) for each in rule.each])
        usual = map(Typed, (rule.event, rule.firing, rule.text))
        self._fields = records.compiled(*usual, *more or [None], with_item=bool(rule.each))
        self._pattern = re.compile(rule.pattern, re.DOTALL) if rule.pattern else None

    def entries(self, records: Records) -> list[Entry]:
        rows = self._rows(records)
        return [FiringStart(place, firing) for place, _, (_, firing, _, _) in rows if firing]

    def _rows(self, records: Records) -> list[_Row]:
        fields, first = self._fields, self._first_number
        if when := self._when:
            records = [each for each in records if when(each[1])]
        if items_of := self._items:
            rows = [
                (place, number, fields(record, item))
                for place, record in records
                if type(items := items_of(record)) is list
                for number, item in enumerate(items, first)
            ]
        else:
            rows = [(place, first, fields(record)) for place, record in records]
        return self._matched(self._pattern, rows) if self._pattern else rows

    def _matched(self, pattern: re.Pattern[str], rows: list[_Row]) -> list[_Row]:
        """One for each match, with the text, and the command and event if it names them."""
        found = []
        for place, number, (event, firing, text, command, *rest) in rows:
            matches = (
                pattern.finditer(text or "") if self.rule.repeats else [pattern.search(text or "")]
            )
            for count, match in enumerate(filter(None, matches) if event is not None else ()):
                named = match.groupdict().get
                fields = (
                    named("event") or event,
                    firing,
                    named("text"),
                    named("command") or command,
                )
                found.append((place, number + (count << 32), (*fields, *rest)))
        return found


class DeliveryReader(RuleReader):
    rule: DeliveryRule

    def entries(self, records: Records) -> list[Entry]:
        return [
            Delivery(place, number, self.rule, event, firing, sent)
            for place, number, (event, firing, text, _) in self._rows(records)
            if event is not None and text and (sent := text.strip())
        ]


class RunReader(RuleReader):
    rule: RunRule

    def __init__(
        self,
        rule: RunRule,
        position: int,
        records: PartialRecords,
        outputs: OutputReader,
        stand_in: str | None,
    ) -> None:
        output = (
            Typed(rule.stdout, str, ""),
            Typed(rule.stderr, str, ""),
            Typed(rule.status, int, 0),
        )
        times = (rule.milliseconds, Typed(rule.began, int), Typed(rule.ended, int))
        super().__init__(rule, position, records, Typed(rule.command), *output, rule.unsure, *times)
        self._outputs = outputs
        self._stand_in = re.compile(stand_in) if stand_in else None
        self._noise = re.compile(rule.stderr_noise) if rule.stderr_noise else None

    def entries(self, records: Records) -> list[Entry]:
        rule, read_output = self.rule, self._outputs.read
        runs: list[Entry] = []
        for place, number, fields in self._rows(records):
            event, firing, sent, command, stdout, stderr, status, unsure, taken, began, ended = (
                fields
            )
            if event is None:
                continue
            if stderr and self._noise:
                stated = (found := self._noise.search(stderr)) and found.groupdict().get("status")
                stderr, status = self._noise.sub("", stderr), int(stated or status)
            if began is not None and ended is not None:
                taken = ended - began
            form, messages = read_output(stdout, stderr, status)
            spoken, outcome = form.spoken, None
            if sent and rule.refusal:
                stands_in = self._stand_in and self._stand_in.fullmatch(sent.strip())
                outcome = Reason.NO_REASON if stands_in else failure(command, sent, 2)
            elif spoken.stream == "stderr" or (status and not stdout):
                outcome = failure(command, stderr.strip(), status)
            timed = (type(taken) is int or type(taken) is float) and 0 <= taken < _LONGEST
            run = LoggedRun(
                place,
                number,
                rule,
                event,
                firing,
                command,
                form,
                messages,
                sent or None,
                taken if timed else None,
                status != 0 and status != 2,
                Reason.NOT_RECORDED if unsure else None,
                outcome or rule.outcome,
                stdout if spoken.new_input or spoken.new_output else None,
            )
            runs.append(run)
        return runs


def _items_getter(lists: list[Getter]) -> Getter | None:
    if len(lists) > 1:
        return lambda record: _side_by_side([each(record) for each in lists])
    return lists[0] if lists else None


def _side_by_side(lists: list[Any]) -> list[dict[str, Any]]:
    # Lists of unequal length cannot be paired, and a guess could blame the wrong hook.
    if not all(type(each) is list and len(each) == len(lists[0]) for each in lists):
        return []
    rows = (row for row in zip(*lists, strict=True) if all(type(each) is dict for each in row))
    return [reduce(or_, row) for row in rows]
