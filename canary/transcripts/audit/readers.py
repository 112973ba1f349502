"""Applies a harness's audit rules to one record, and gives the entries that it shows."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from canary.base.versions import within
from canary.core.reasons import Reason
from canary.outputs.reading import Spoken, read_output
from canary.registry.expressions import evaluate, evaluate_integer, evaluate_text
from canary.registry.harness import Harness
from canary.transcripts.audit.entries import (
    Delivery,
    Entry,
    FiringStart,
    LoggedRun,
    Position,
    RecordInfo,
)
from canary.transcripts.audit.failures import failure_reason
from canary.transcripts.audit.rules import AuditRules, DeliveryRule, RecordRule, RunRule

_LONGEST = 10**12  # milliseconds that a hook may be believed to have taken
NumberedRules = list[tuple[int, RecordRule]]


class _Match(NamedTuple):
    """One place in a record to which a rule applies."""

    position: Position
    record: Any  # with its `item`, if the rule has `each`
    event: str | None
    text: str | None
    command: str | None = None  # if the rule's pattern names it


class RecordReader:
    def __init__(self, harness: Harness, rules: AuditRules) -> None:
        self._harness, self._rules = harness, rules
        events = harness.events.items()
        self._usual_names = {alias: name for name, event in events for alias in event.aliases}
        self.rules_for = lru_cache(1024)(self._rules_for)
        # Many hooks print nothing, or the same words each time.
        self._read_output = lru_cache(64)(self._read_own_output)

    def _rules_for(self, kind: str, version: str | None) -> NumberedRules:
        every = (*self._rules.starts, *self._rules.runs, *self._rules.deliveries)
        return [
            (number, rule)
            for number, rule in enumerate(every)
            if rule.kind == kind and within(version, rule.since, rule.before)
        ]

    def entries(self, rules: NumberedRules, record: Any, place: RecordInfo) -> Iterator[Entry]:
        for number, rule in rules:
            for match in _matches(rule, number, record):
                if entry := self._entry(rule, match, place):
                    yield entry

    def _entry(self, rule: RecordRule, match: _Match, place: RecordInfo) -> Entry | None:
        firing = evaluate_text(rule.firing, match.record)
        if not isinstance(rule, RunRule | DeliveryRule):
            return FiringStart(place, firing) if firing else None
        if match.event is None:
            return None
        event = self._usual_names.get(match.event, match.event)
        if isinstance(rule, RunRule):
            return self._run(rule, match, place, event, firing)
        sent = (match.text or "").strip()
        return Delivery(place, match.position, rule, event, firing, sent) if sent else None

    def _run(
        self, rule: RunRule, match: _Match, place: RecordInfo, event: str, firing: str | None
    ) -> LoggedRun:
        record, sent, stand_in = match.record, match.text, self._rules.stand_in
        command = match.command or evaluate_text(rule.command, record)
        stdout = evaluate_text(rule.stdout, record) or ""
        stderr, status = _stderr_and_status(rule, record)
        spoken, outcome = self._read_output(stdout, stderr, status), None
        if sent and rule.refusal:
            has_no_reason = stand_in and re.fullmatch(stand_in, sent.strip())
            outcome = Reason.NO_REASON if has_no_reason else failure_reason(command, sent, 2)
        elif spoken.stream == "stderr" or (status and not stdout):
            outcome = failure_reason(command, stderr.strip(), status)
        return LoggedRun(
            place=place,
            position=match.position,
            rule=rule,
            event=event,
            firing=firing,
            command=command,
            spoken=spoken,
            sent=sent or None,
            milliseconds=_duration(rule, record),
            failed=status not in (0, 2),
            doubt=Reason.NOT_RECORDED if evaluate(rule.unsure, record) else None,
            outcome=outcome or rule.outcome,
        )

    def _read_own_output(self, stdout: str, stderr: str, status: int) -> Spoken:
        """Reads an output as `verify` does. A hook that only passes its input on says nothing."""
        spoken = read_output(self._harness, stdout, stderr, status)
        if {"hook_event_name", "session_id"} <= set(spoken.answer or ()):
            return read_output(self._harness, "", stderr, status)
        return spoken


def _matches(rule: RecordRule, rule_number: int, record: Any) -> Iterator[_Match]:
    if rule.when and not evaluate(rule.when, record):
        return
    views = [record]
    if rule.each:
        views = [record | {"item": item} for item in _items(rule.each, record)]
    for item_number, view in enumerate(views):
        event, text = evaluate_text(rule.event, view), evaluate_text(rule.text, view)
        if not rule.pattern:
            yield _Match((rule_number, item_number, 0), view, event, text)
        elif event is not None:
            for match_number, found in enumerate(re.finditer(rule.pattern, text or "", re.DOTALL)):
                group = found.groupdict().get
                position = (rule_number, item_number, match_number)
                yield _Match(
                    position, view, group("event") or event, group("text"), group("command")
                )
                if not rule.repeats:
                    break


def _items(expressions: list[str], record: Any) -> list[Any]:
    """Returns the items of one list, or the merged objects of several lists side by side."""
    lists = [evaluate(each, record) for each in expressions]
    # Lists of unequal length cannot be paired, and a guess could blame the wrong hook.
    if not all(isinstance(each, list) and len(each) == len(lists[0]) for each in lists):
        return []
    if len(lists) == 1:
        return list(lists[0])
    rows = (row for row in zip(*lists, strict=True) if all(isinstance(each, dict) for each in row))
    return [{key: value for each in row for key, value in each.items()} for row in rows]


def _stderr_and_status(rule: RunRule, record: Any) -> tuple[str, int]:
    """Returns the hook's own stderr, without what the harness added, and its exit status."""
    stderr = evaluate_text(rule.stderr, record) or ""
    status = evaluate_integer(rule.status, record) or 0
    if rule.stderr_noise and (noise := re.search(rule.stderr_noise, stderr)):
        return re.sub(rule.stderr_noise, "", stderr), int(noise.groupdict().get("status") or status)
    return stderr, status


def _duration(rule: RunRule, record: Any) -> float | None:
    """Returns the milliseconds that the run took, if the record states a possible number."""
    began, ended = evaluate_integer(rule.began, record), evaluate_integer(rule.ended, record)
    taken = evaluate(rule.milliseconds, record) if began is None or ended is None else ended - began
    return taken if type(taken) in (int, float) and 0 <= taken < _LONGEST else None
