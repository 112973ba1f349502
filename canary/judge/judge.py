"""The one place where a hook's verdict is decided. docs/reference/verdicts.md states the rules."""

from collections.abc import Sequence
from dataclasses import replace

from canary.base.wording import count
from canary.core.findings import WORST_FIRST, Finding, found
from canary.core.reasons import Reason, Verdict
from canary.hook.tap import MOST_OUTPUT
from canary.judge.answers import asks_for_background
from canary.judge.causes import in_background, naming_odd_output, why_call_ran, why_lost
from canary.judge.crashes import crashed
from canary.judge.hook_in_trace import CLOSING_ROLES, HookInTrace, hooks_in_trace
from canary.judge.measurements import with_measurements
from canary.judge.rewrites import on_changes
from canary.judge.untouched import difference, other_words, sent_more
from canary.judge.wants import for_want_of_something
from canary.outputs.prediction import predict
from canary.outputs.reading import Spoken
from canary.registry.harness import CORE_ROLES
from canary.registry.knowledge import Knowledge
from canary.session.trace import Trace

# A harness can end a hook this quickly before even its tap has left a mark.
_TOO_SHORT_SECONDS = 0.25


def judge(
    trace: Trace, table: Knowledge | None = None, faults: Sequence[Finding] = ()
) -> list[Finding]:
    """One finding for each hook that no other disturbed.

    The `table` names the cause of a loss, and predicts for a hook that was run by itself. `faults`
    are doctor's, and count only where the trace shows that the hook did not start.
    """
    findings = []
    for seen in hooks_in_trace(trace):
        if seen.hook.id not in trace.disturbed:
            finding = _verdict(seen, table, [each for each in faults if seen.hook.id in each.hooks])
            findings.append(with_measurements(seen, _held_against_untouched(seen, finding)))
    return findings


def fatal_fault(faults: Sequence[Finding], *families: str) -> Finding | None:
    """The first of doctor's findings that keeps the hook from running, by order of family."""
    fatal = [each for each in faults if each.verdict == Verdict.NEVER_RAN]
    return next((f for family in families for f in fatal if f.reason.family == family), None)


def _verdict(seen: HookInTrace, table: Knowledge | None, faults: list[Finding]) -> Finding:
    trace = seen.trace
    # A hook that stops the prompt fails its own launch's control, but not the muted one's.
    failure = (trace.control or trace).failure or (None if seen.runs else trace.failure)
    if (failure or not seen.runs) and (fault := fatal_fault(faults, "config", "command")):
        proved = not failure and seen.role in CORE_ROLES
        return replace(fault, evidence="wire" if proved else "predicted")
    if failure:
        return found(Reason.CONTROL_FAILED, failure)
    for each in (each for each in trace.played if each.action.required):
        if not (
            each.happened if each.action.kind in ("start", "prompt", "compact") else each.asked
        ):
            return found(Reason.NOT_EXERCISED, "The situation did not arise.")
    if not seen.runs:
        return _not_run(seen)
    crash = None if seen.is_canarys else crashed(seen, fatal_fault(faults, "command"))
    finding = crash or _unfinished(seen) or _on_answers(seen, table)
    if finding.verdict == Verdict.DID_NOT_REACH and not crash:
        finding = naming_odd_output(seen, finding)
    finding = _with_blocked(seen, finding, table)
    if not fatal_fault(faults, "command"):
        finding = for_want_of_something(seen, finding)
    return finding if trace.turns else replace(finding, evidence="predicted")


def _held_against_untouched(seen: HookInTrace, finding: Finding) -> Finding:
    """A tap hides the command from the harness, so the launch with no tap has the last word."""
    trace = seen.trace
    why = trace.unconfirmed
    if trace.control and not (trace.untouched and seen.hook in trace.untouched.hooks):
        why = why or (
            None if finding.verdict == Verdict.CANNOT_TELL else "Only a tap could end it."
        )
    if why and finding.evidence == "wire":
        return replace(finding, evidence="predicted", detail=f"{finding.detail} {why}")
    if finding.reason in (Reason.LEFT_OUT, Reason.NO_NETWORK, Reason.CRASHED, Reason.SYNTAX_ERROR):
        return finding
    again = trace.second_looks.get(seen.hook.id)
    if not (again and again.untouched and (kind := difference(seen, again.untouched))):
        return finding
    (bare,) = (each for each in hooks_in_trace(again) if each.hook.id == seen.hook.id)
    if difference(bare, again.untouched) != kind:
        why = (
            "It acted otherwise when run again without the credentials and the network that the "
            "harness is denied. It needs those, or its result varies."
        )
        return replace(finding, evidence="predicted", detail=f"{finding.detail} {why}")
    varies = bare.messages.keys() != seen.messages.keys() and bare.messages and bare.all_arrived
    if kind == "text lost" and varies and sent_more(seen, again.untouched):
        return finding
    opening = f"That was behind canary's recorder. With the config as it is, {trace.harness.name}"
    fix = (
        "Move the command into a script, so that the harness has nothing in it to expand or ignore."
    )
    if kind in ("not stopped", "text lost"):
        outcome = "did not stop the action" if kind == "not stopped" else "did not send that text"
        blocked = False if kind == "not stopped" else finding.blocked
        detail = f"{finding.detail} {opening} {outcome}."
        return found(Reason.ALTERED_BY_HARNESS, detail, fix=fix, blocked=blocked)
    if kind == "text arrived":
        return found(
            Reason.DELIVERED, f"{finding.detail} {opening} sent it.", blocked=finding.blocked
        )
    other = " ".join(other_words(seen, again.untouched)[:12])
    outcome = "stopped the action" if kind == "stopped" else f"sent other words: {other}"
    detail, blocked = f"{finding.detail} {opening} {outcome}.", kind == "stopped" or finding.blocked
    return found(
        Reason.ALTERED_BY_HARNESS, detail, verdict=Verdict.CANNOT_TELL, fix=fix, blocked=blocked
    )


def _not_run(seen: HookInTrace) -> Finding:
    hook, trace, name = seen.hook, seen.trace.control or seen.trace, seen.trace.harness.name
    if hook.for_the_person:
        detail = "It speaks to the person, and nothing in this run triggered it."
        return found(Reason.NOT_FOR_THE_MODEL, detail)
    if trace.runs[hook.id] and seen.is_canarys:
        detail = "The hook ran, but had no turn to print in this situation."
        return found(Reason.NOT_EXERCISED, detail)
    if hook.expected and (outcome := trace.turns[-1].outcome).status != 0:
        return found(Reason.HARNESS_FAILED, f"The hook had not run when {name} {outcome.account}")
    if hook.timeout < _TOO_SHORT_SECONDS and (seen.was_due or trace.runs[hook.id]):
        return _timed_out(seen)
    if trace.runs[hook.id] or not seen.was_due:
        return found(Reason.NOT_EXERCISED, "Nothing in this run triggered it.")
    third = "it could not write its state" if seen.is_canarys else "a setting holds hooks back"
    return found(
        Reason.NOT_FIRED,
        f"Its moment came, and {name} did not run it. It did not read or accept the file, or the "
        f"event does not fire in this mode, or {third}.",
    )


def _unfinished(seen: HookInTrace) -> Finding | None:
    hook, limit, endings = seen.hook, seen.trace.hook_limit, {run.ending for run in seen.runs}
    if "killed" in endings and hook.background:
        detail = "It runs in the background, and the session ended first."
        return None if seen.outputs else found(Reason.NOT_EXERCISED, detail)
    if "killed" in endings and seen.was_left_behind:
        detail = f"{seen.trace.harness.name} did not wait for it, and the session ended first."
        return None if seen.outputs else found(Reason.NO_MODEL_TURN, detail)
    if not seen.outputs and all(map(asks_for_background, seen.runs)):
        return found(Reason.NOT_EXERCISED, "It went on in the background, until canary ended it.")
    if "killed" in endings or ("still-running" in endings and hook.timeout <= limit):
        return _timed_out(seen)
    if "still-running" in endings:
        detail = (
            f"It hangs or is slow: canary ended it after {limit:g} s. {seen.trace.harness.name} "
            f"would hold the agent up for {hook.timeout:g} s before its timeout."
        )
        fix = "Make it quicker and give it a timeout, or wait longer with --hook-timeout SECONDS."
        return found(Reason.STILL_RUNNING, detail, fix=fix)
    return None


def _timed_out(seen: HookInTrace) -> Finding:
    detail = f"{seen.trace.harness.name} ends it at its timeout of {seen.hook.timeout:g} s."
    return found(Reason.TIMED_OUT, detail, fix="Raise its timeout, or make it quicker.")


def _on_answers(seen: HookInTrace, table: Knowledge | None) -> Finding:
    """A hook that changes something and says something too is as good as the worse."""
    said, changed = _on_output(seen, table), None if seen.is_canarys else on_changes(seen, table)
    if changed is None:
        return said
    if changed.verdict == Verdict.DID_NOT_REACH and seen.hook.background:
        return in_background(seen, changed.detail)
    return changed if said.minor else min(changed, said, key=lambda f: WORST_FIRST.index(f.verdict))


def _on_output(seen: HookInTrace, table: Knowledge | None) -> Finding:
    # canary's own refusal only measures a shape. The person's is a guard, and must stop the call.
    guards = seen.refuses and seen.role in ("before-tool", "permission") and not seen.is_canarys
    if guards and seen.stopped is False:
        return why_call_ran(seen, table)
    if not seen.messages:
        if any(spoken.for_the_person for _, spoken in seen.outputs):
            return found(Reason.NOT_FOR_THE_MODEL, "Its message is for the person.")
        return found(Reason.SILENT, "It had nothing to say on this occasion.")
    if seen.trace.turns:
        finding = _from_wire(seen, table)
    else:
        finding = _from_table(seen, table, next(iter(seen.messages.values())))
    if finding.verdict != Verdict.REACHED and seen.hook.for_the_person and not seen.lost_a_refusal:
        return found(Reason.NOT_FOR_THE_MODEL, "Its output is marked as meant for the person.")
    return finding


def _from_table(seen: HookInTrace, table: Knowledge | None, spoken: Spoken) -> Finding:
    if table is None:
        return found(Reason.UNMEASURED, "It was run by itself, with no table to predict from.")
    return predict(table, seen.trace.version, seen.hook.event, spoken, seen.hook.written_event)


def _from_wire(seen: HookInTrace, table: Knowledge | None) -> Finding:
    if seen.all_arrived and any(run.ending == "flooded" for run in seen.runs):
        detail = f"canary ended it after {MOST_OUTPUT >> 20} MB of output, all of which arrived."
        return found(Reason.FLOODED, detail, verdict=Verdict.CANNOT_TELL, fix="Print less.")
    if seen.all_arrived:
        return found(Reason.DELIVERED, "All of its text was in a request to the model.")
    text, lost = next((text, each) for text, each in seen.arrivals.items() if not each.whole)
    if lost.arrived:
        size = table and table.size(seen.trace.version, seen.hook.event)
        most = f"Keep the text within {size.whole:,} characters." if size and size.cut else None
        share = f"{lost.arrived:,} of {count(lost.length, 'character')}"
        detail = f"Only about {share} reached the model."
        return found(Reason.TRUNCATED, detail, fix=most or "Print less.")
    return _no_chance(seen) or why_lost(seen, table, seen.messages[text])


def _no_chance(seen: HookInTrace) -> Finding | None:
    """Why a text that is in no request may still not be called lost."""
    trace, name = seen.trace, seen.trace.harness.name
    own, last = trace.turn_at(seen.runs[0].start).outcome, trace.turns[-1].outcome
    if seen.hook.background:
        detail = "It runs in the background, and no request that followed held its text."
        return found(Reason.NO_MODEL_TURN, detail)
    if seen.is_canarys:
        # A cell says whether a shape ever arrives, so a turn that it cut short is not enough.
        closes = seen.role in CLOSING_ROLES and own.status == 0
        if last.status != 0 or not (seen.following or closes):
            detail = f"No request followed the hook. {name} {last.account}"
            return found(Reason.NO_MODEL_TURN, detail)
    elif own.status != 0 and not seen.refusal:
        return found(Reason.HARNESS_FAILED, f"{name} {own.account}")
    return None


def _with_blocked(seen: HookInTrace, finding: Finding, table: Knowledge | None) -> Finding:
    """It is stated for a hook that tried to stop something, and for any under `--as-if`."""
    if finding.blocked is not None:
        return finding
    if seen.trace.turns and (seen.refusal or (seen.is_canarys and seen.effect)):
        return replace(finding, blocked=seen.stopped)
    if not any(each.action.pretend for each in seen.trace.played):
        return finding
    if seen.trace.turns:
        # A hook that did not refuse can still stop the call by timing out.
        finished = all(run.ending == "exited" for run in seen.runs)
        return replace(finding, blocked=seen.stopped and not finished)
    if not seen.refusal:
        return replace(finding, blocked=False)
    if finding.reason != Reason.SILENT:
        return finding
    shape = {None: None, 0: None, 2: "exit-2"}.get(seen.refusal.status, "exit-1")
    wordless = Spoken(shape=shape, refuses=shape != "exit-1", stream="stderr")
    if (blocked := _from_table(seen, table, wordless).blocked) is None:
        detail = "It refused or failed with no reason. canary cannot tell if that stops the call."
        return found(Reason.UNMEASURED, detail)
    return replace(finding, blocked=blocked)
