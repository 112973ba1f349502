"""Applies a harness's rules to one record: the runs and deliveries that it shows."""

import re
from collections.abc import Iterator
from functools import lru_cache, reduce
from operator import or_
from typing import Any

from msgspec import Struct

from canary.base.versions import within
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.registry.expressions import compiled
from canary.registry.knowledge import Knowledge
from canary.transcripts.audit.outputs import OutputForm, OutputReader
from canary.transcripts.audit.rules import AuditRules, DeliveryRule, RecordRule, RunRule


class RecordInfo(Struct):
    """A record, and what it says of all its entries."""

    id: bytes
    line: int
    offset: int
    time: float | None
    version: str | None


class LoggedRun(Struct):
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
    cut: bool = False
    prediction: Finding | None = None  # of the table, where it explains the outcome


class Delivery(Struct):
    place: RecordInfo
    number: int
    rule: DeliveryRule
    sent: str


class CompiledRule:
    """One rule, ready to run."""

    def __init__(self, rule: RecordRule, outputs: OutputReader) -> None:
        self.rule, self._outputs = rule, outputs
        self.when = rule.when and compiled(rule.when)
        self.event, self.firing = compiled(rule.event), compiled(rule.firing)
        self._lists = [compiled(each) for each in rule.each]
        self._text = compiled(rule.text)
        self._pattern = re.compile(rule.pattern, re.DOTALL) if rule.pattern else None
        if isinstance(rule, RunRule):
            fields = (rule.command, rule.stdout, rule.stderr, rule.status, rule.milliseconds)
            self._fields = compiled(*fields, rule.unsure)
            self._span = compiled(rule.began, rule.ended)
            self._noise = re.compile(rule.stderr_noise) if rule.stderr_noise else None

    def entries(
        self, record: dict[str, Any], place: RecordInfo
    ) -> Iterator[tuple[LoggedRun | Delivery, str | None]]:
        """Each with the id of its firing."""
        rule = self.rule
        for number, view in enumerate(self._items(record) if self._lists else (record,)):
            text, command = self._text(view), None
            if type(text) is not str:
                text = None
            if self._pattern:
                if not (found := self._pattern.search(text or "")):
                    continue
                groups = found.groupdict()
                text, command = groups.get("text"), groups.get("command")
            firing = name if type(name := self.firing(view)) is str else None
            if type(rule) is RunRule:
                yield self._run(rule, view, place, number, command, text), firing
            elif type(rule) is DeliveryRule and text and (text := text.strip()):
                yield Delivery(place, number, rule, text), firing

    def _items(self, record: dict[str, Any]) -> list[dict[str, Any]]:
        lists = [each(record) for each in self._lists]
        if len(lists) == 1:
            return [record | {"item": item} for item in lists[0]] if type(lists[0]) is list else []
        # Lists of unequal length cannot be paired, and a guess could blame the wrong hook.
        if not all(type(each) is list and len(each) == len(lists[0]) for each in lists):
            return []
        rows = [row for row in zip(*lists, strict=True) if all(type(each) is dict for each in row)]
        return [record | {"item": reduce(or_, row)} for row in rows]

    def _run(
        self, rule: RunRule, view: Any, place: RecordInfo, number: int, named: Any, sent: str | None
    ) -> LoggedRun:
        command, stdout, stderr, status, taken, unsure = self._fields(view)
        command = named or command
        stderr = stderr if type(stderr) is str else ""
        status = status if type(status) is int else 0
        if stderr and self._noise:
            stderr = self._noise.sub("", stderr)
        if rule.began:
            began, ended = self._span(view)
            taken = ended - began if type(began) is type(ended) is int else None
        form, messages = self._outputs.read(stdout if type(stdout) is str else "", stderr, status)
        return LoggedRun(
            place,
            number,
            rule,
            command if type(command) is str else None,
            form,
            messages,
            sent or None,
            taken if type(taken) in (int, float) and 0 <= taken < 1e12 else None,
            status not in (0, 2),
            Reason.NOT_RECORDED if unsure else None,
        )


class CompiledRules:
    """Everything that reading one harness's transcripts needs, made once."""

    def __init__(self, knowledge: Knowledge, rules: AuditRules) -> None:
        self.harness, self.stated = knowledge.harness, rules  # as audit.toml states them
        self.outputs = OutputReader(knowledge)
        self.marks = [mark.encode() for mark in rules.marks]
        self.cut = re.compile(rules.cut, re.DOTALL) if rules.cut else None
        every = (*rules.starts, *rules.runs, *rules.deliveries)
        self._readers = [CompiledRule(rule, self.outputs) for rule in every]
        self.readers = lru_cache(1024)(self._readers_of)
        self.shows_delivery = lru_cache(1024)(self.harness.transcript.shows_delivery)

    def _readers_of(self, kind: str, version: str | None) -> list[tuple[int, CompiledRule]]:
        return [
            (index, reader)
            for index, reader in enumerate(self._readers)
            if reader.rule.kind == kind and within(version, reader.rule.since, reader.rule.before)
        ]
