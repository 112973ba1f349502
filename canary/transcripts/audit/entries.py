"""Applies a harness's rules to one record: the runs and deliveries that it shows."""

import re
from functools import lru_cache, reduce
from operator import or_
from typing import Any

from msgspec import Struct

from canary.base.versions import within
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.registry.expressions import compiled
from canary.registry.knowledge import Knowledge
from canary.transcripts.audit.failures import failure
from canary.transcripts.audit.outputs import OutputForm, OutputReader
from canary.transcripts.audit.rules import AuditRules, DeliveryRule, RecordRule, RunRule


class RecordInfo(Struct, gc=False):
    """A record, and what it says of all its entries."""

    id: bytes  # the same in every copy of the record
    rule: int  # the number of the rule that reads it
    line: int
    offset: int
    time: float | None
    version: str | None


class LoggedRun(Struct, gc=False):
    place: RecordInfo
    number: int  # among the record's entries
    rule: RunRule
    command: str | None
    form: OutputForm
    messages: list[str]
    sent: str | None
    milliseconds: float | None
    failed: bool
    doubt: Reason | None  # the reason why its loss may not be concluded
    outcome: Reason | None  # where the record itself settles it
    change: str | None  # the answer, if it changes a tool's input or output
    cut: bool = False
    prediction: Finding | None = None  # of the table, where it explains the outcome


class Delivery(Struct, gc=False):
    place: RecordInfo
    number: int
    rule: DeliveryRule
    sent: str


# A run or a delivery, the id of its firing, and its event where the text names that.
FoundEntry = tuple[LoggedRun | Delivery, str | None, str | None]


class CompiledRule:
    """One rule, ready to run."""

    def __init__(self, rule: RecordRule, outputs: OutputReader, stand_in: str | None) -> None:
        self.rule, self._outputs = rule, outputs
        self.roll_call = isinstance(rule, RunRule) and rule.roll_call
        self._stand_in = re.compile(stand_in) if stand_in else None
        self.when = rule.when and compiled(rule.when)
        self.event, self.firing = compiled(rule.event), compiled(rule.firing)
        self._lists = [compiled(each) for each in rule.each]
        self._pattern = re.compile(rule.pattern, re.DOTALL) if rule.pattern else None
        fields = [rule.firing, rule.text]
        if isinstance(rule, RunRule):
            fields += [rule.command, rule.stdout, rule.stderr, rule.status]
            fields += [rule.milliseconds, rule.unsure]
            self._span = compiled(rule.began, rule.ended)
            self._noise = re.compile(rule.stderr_noise) if rule.stderr_noise else None
        self._fields = compiled(*fields)

    def entries(self, record: dict[str, Any], place: RecordInfo) -> list[FoundEntry]:
        rule, number = self.rule, 0
        found: list[FoundEntry] = []
        for view in self._items(record) if self._lists else (record,):
            fields = self._fields(view)
            firing = fields[0] if type(fields[0]) is str else None
            whole = fields[1] if type(fields[1]) is str else None
            parts = self._parts(self._pattern, whole) if self._pattern else ((whole, None, None),)
            for text, command, event in parts:
                number += 1
                if type(rule) is RunRule:
                    run = self._run(rule, view, fields, place, number, command, text)
                    found.append((run, firing, event))
                elif type(rule) is DeliveryRule and text and (text := text.strip()):
                    found.append((Delivery(place, number, rule, text), firing, None))
        return found

    def _parts(self, pattern: re.Pattern[str], text: str | None) -> list[tuple[str | None, ...]]:
        """The text, the command and the event of each match."""
        matches = (
            pattern.finditer(text or "") if self.rule.repeats else [pattern.search(text or "")]
        )
        groups = (match.groupdict() for match in matches if match)
        return [(each.get("text"), each.get("command"), each.get("event")) for each in groups]

    def _items(self, record: dict[str, Any]) -> list[dict[str, Any]]:
        if len(self._lists) == 1:
            items = self._lists[0](record)
            return [record | {"item": item} for item in items] if type(items) is list else []
        lists = [each(record) for each in self._lists]
        # Lists of unequal length cannot be paired, and a guess could blame the wrong hook.
        if not all(type(each) is list and len(each) == len(lists[0]) for each in lists):
            return []
        rows = [row for row in zip(*lists, strict=True) if all(type(each) is dict for each in row)]
        return [record | {"item": reduce(or_, row)} for row in rows]

    def _run(
        self,
        rule: RunRule,
        view: Any,
        fields: tuple[Any, ...],
        place: RecordInfo,
        number: int,
        named: Any,
        sent: str | None,
    ) -> LoggedRun:
        _, _, command, stdout, stderr, status, taken, unsure = fields
        command = named or (command if type(command) is str else None)
        stdout = stdout if type(stdout) is str else ""
        stderr = stderr if type(stderr) is str else ""
        status = status if type(status) is int else 0
        if stderr and self._noise:
            stated = (found := self._noise.search(stderr)) and found.groupdict().get("status")
            stderr, status = self._noise.sub("", stderr), int(stated or status)
        if rule.began:
            began, ended = self._span(view)
            taken = ended - began if type(began) is type(ended) is int else None
        form, messages = self._outputs.read(stdout, stderr, status)
        spoken, outcome = form.spoken, None
        if rule.refusal and sent:
            stands_in = self._stand_in and self._stand_in.fullmatch(sent.strip())
            outcome = Reason.NO_REASON if stands_in else failure(command, sent, 2)
        elif spoken.stream == "stderr" or (status and not stdout):
            outcome = failure(command, stderr.strip(), status)
        return LoggedRun(
            place,
            number,
            rule,
            command,
            form,
            messages,
            sent or None,
            taken if type(taken) in (int, float) and 0 <= taken < 1e12 else None,
            status not in (0, 2),
            Reason.NOT_RECORDED if unsure else None,
            outcome or rule.outcome,
            stdout if spoken.new_input or spoken.new_output else None,
        )


class CompiledRules:
    """Everything that reading one harness's transcripts needs, made once."""

    def __init__(self, knowledge: Knowledge, rules: AuditRules) -> None:
        self.harness, self.stated = knowledge.harness, rules  # as audit.toml states them
        self.outputs = OutputReader(knowledge)
        self.marks = [mark.encode() for mark in rules.marks]
        self.events = {
            alias: name for name, e in self.harness.events.items() for alias in e.aliases
        }
        self.cut = re.compile(rules.cut, re.DOTALL) if rules.cut else None
        every = (*rules.starts, *rules.runs, *rules.deliveries)
        self._readers = [CompiledRule(rule, self.outputs, rules.stand_in) for rule in every]
        self.readers = lru_cache(1024)(self._readers_of)
        self.shows_delivery = lru_cache(1024)(self.harness.transcript.shows_delivery)

    def _readers_of(self, kind: str, version: str | None) -> list[tuple[int, CompiledRule]]:
        return [
            (index, reader)
            for index, reader in enumerate(self._readers)
            if reader.rule.kind == kind and within(version, reader.rule.since, reader.rule.before)
        ]
