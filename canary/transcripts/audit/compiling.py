"""Everything that reading one harness's transcripts needs, made once."""

import re
from functools import lru_cache

from canary.base.versions import within
from canary.registry.expressions import Typed
from canary.registry.knowledge import Knowledge
from canary.registry.partial_records import PartialRecords
from canary.transcripts.audit.outputs import OutputReader
from canary.transcripts.audit.readers import DeliveryReader, RuleReader, RunReader
from canary.transcripts.audit.rules import AuditRules, DeliveryRule, RunRule


class CompiledRules:
    def __init__(self, knowledge: Knowledge, rules: AuditRules) -> None:
        self.harness, self.stated = knowledge.harness, rules  # as audit.toml states them
        self.outputs = OutputReader(knowledge)
        self.marks = [mark.encode() for mark in rules.marks]
        events = self.harness.events.items()
        self.usual_names = {alias: name for name, event in events for alias in event.aliases}
        self.cut = re.compile(rules.cut, re.DOTALL) if rules.cut else None
        form, every = self.harness.transcript, (*rules.starts, *rules.runs, *rules.deliveries)
        basics = (rules.kind, form.version, form.time, rules.id)
        self.records = PartialRecords(
            [*basics, form.event, *(e for r in every for e in r.expressions)]
        )
        self.basics = self.records.compiled(
            Typed(rules.kind), Typed(form.version), form.time, Typed(rules.id)
        )
        self.event = self.records.compiled(form.event)
        self._every = every
        self._reader = lru_cache(None)(self._reader_at)
        self.readers = lru_cache(1024)(self._readers_of)
        self.shows_delivery = lru_cache(1024)(form.shows_delivery)

    def _readers_of(self, kind: str, version: str | None) -> list[RuleReader]:
        return [
            self._reader(position)
            for position, rule in enumerate(self._every)
            if rule.kind == kind and within(version, rule.since, rule.before)
        ]

    def _reader_at(self, position: int) -> RuleReader:
        rule = self._every[position]
        if isinstance(rule, RunRule):
            return RunReader(rule, position, self.records, self.outputs, self.stated.stand_in)
        reader = DeliveryReader if isinstance(rule, DeliveryRule) else RuleReader
        return reader(rule, position, self.records)
