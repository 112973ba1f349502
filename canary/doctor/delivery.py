"""Outputs that the table says are dropped, where the command itself shows the output."""

from collections.abc import Iterator
from dataclasses import replace

from canary.advice.outputs import for_every_reader
from canary.config.project_settings import how_to_excuse, project_settings
from canary.config.setup import ConfiguredHook, Setup
from canary.config.statuses import fails_closed, in_background, refusing_statuses
from canary.core.findings import Finding
from canary.core.fixes import joined
from canary.core.reasons import Reason, Verdict
from canary.core.trees import encoded
from canary.doctor.background import unheard
from canary.doctor.findings import about
from canary.doctor.fixes import spelled, write
from canary.outputs.prediction import predict
from canary.outputs.reading import Spoken, read_output
from canary.outputs.refusals import is_refusal, reads_as_refusal
from canary.registry.knowledge import Knowledge
from canary.scripts.printing import StaticOutput, static_output


def check(setup: Setup, knowledge: Knowledge) -> Iterator[Finding]:
    settings = project_settings(setup.root)
    for hook in setup.read_hooks:
        if not hook.command or hook.event not in setup.harness.events:
            continue
        excused = settings.speaks_to_the_person(hook) and not _may_refuse(setup, hook)
        if not excused and (found := _lost(setup, knowledge, hook)):
            measured = knowledge.rests_on(None, hook.event)
            yield found if measured else replace(found, evidence="documented")


def spoken_by(setup: Setup, hook: ConfiguredHook, output: StaticOutput) -> Spoken:
    status = 2 if output.status in refusing_statuses(setup, hook) else output.status
    return read_output(setup.harness, output.stdout, output.stderr, status)


def _may_refuse(setup: Setup, hook: ConfiguredHook) -> bool:
    """Where its output is not known, only a refusal in its code can be found at fault."""
    output = static_output(setup, hook)
    return not output or is_refusal(spoken_by(setup, hook, output), hook.role)


def _lost(setup: Setup, knowledge: Knowledge, hook: ConfiguredHook) -> Finding | None:
    output = static_output(setup, hook)
    spoken = spoken_by(setup, hook, output) if output else None
    predicted = None
    if output and spoken and spoken.messages and (output.exact or not spoken.broken_json):
        predicted = predict(knowledge, None, hook.event, spoken, hook.written_event)
    if in_background(setup, hook):
        return unheard(setup, hook, spoken, predicted)
    if output and _refuses_in_vain(setup, hook, output):
        detail = (
            f"{setup.harness.name} takes status {output.status} for a refusal only with a reason. "
            "The action is not stopped."
        )
        fix = "Print one before it exits:\n  echo 'The reason' >&2"
        return about(setup, hook, Reason.WRONG_EXIT_STATUS, detail, fix)
    if not (output and spoken and predicted):
        return None
    if spoken.shape == "exit-1" and fails_closed(setup, hook):
        detail = (
            f"{setup.harness.name} takes this failure for a refusal, and does not send its stderr."
        )
        fix = "To give the model the reason, end with exit 2."
        return about(setup, hook, Reason.WRONG_EXIT_STATUS, detail, fix)
    limit = _own_limit(setup, hook, spoken)
    if limit is not None and predicted.reason in (Reason.DELIVERED, Reason.TRUNCATED):
        return _over(setup, hook, spoken, limit)
    if predicted.verdict != Verdict.DID_NOT_REACH:
        return None
    reason = predicted.reason if predicted.reason.family == "delivery" else Reason.NOT_SENT
    detail, fixes = predicted.detail, [for_every_reader(setup, hook, predicted).fix]
    plain = spoken.answer is None and not (output.status or reads_as_refusal(spoken, hook.role))
    if predicted.blocked is False:
        detail += " The action is not stopped."
    elif plain and reason != Reason.TRUNCATED:
        fixes.append(how_to_excuse(setup, hook))
    if reason == Reason.TRUNCATED and setup.rules.keys.size_limit and not spoken.refuses:
        fixes.append(_room_for(setup, hook, spoken, "Or add"))
    return about(setup, hook, reason, detail, joined(*fixes))


def _refuses_in_vain(setup: Setup, hook: ConfiguredHook, output: StaticOutput) -> bool:
    if not setup.rules.keys.refusal_needs_text or fails_closed(setup, hook):
        return False
    silent = not (output.stdout + output.stderr).strip()
    return silent and hook.role == "before-tool" and output.status == 2


def _own_limit(setup: Setup, hook: ConfiguredHook, spoken: Spoken) -> int | None:
    """Returns the hook's own limit in bytes, where 0 means none. A refusal has no such limit."""
    if not (rule := setup.rules.keys.size_limit) or spoken.refuses:
        return None
    stated = hook.handler.get(rule.key)
    return stated * rule.unit if type(stated) is int and stated >= 0 else None


def _over(setup: Setup, hook: ConfiguredHook, spoken: Spoken, limit: int) -> Finding | None:
    rule = setup.rules.keys.size_limit
    if not (rule and 0 < limit < _size(spoken)):
        return None
    detail = f"It prints {_size(spoken):,} bytes, and its {spelled(rule.key)} allows {limit:,}."
    return about(setup, hook, Reason.TRUNCATED, detail, _room_for(setup, hook, spoken, "Write"))


def _room_for(setup: Setup, hook: ConfiguredHook, spoken: Spoken, lead: str) -> str:
    rule = setup.rules.keys.size_limit
    assert rule
    return write(hook.source, (*hook.path, rule.key), -(-_size(spoken) // rule.unit), lead)


def _size(spoken: Spoken) -> int:
    return max(len(encoded(message)) for message in spoken.messages)
