"""Adds to a ruling the figures behind it, and the warnings that leave its verdict as it is."""

from msgspec import structs

from canary.core.findings import Finding
from canary.core.reasons import Reason, Verdict
from canary.judge.arrival import as_received
from canary.judge.observation import Observation
from canary.judge.result import Result
from canary.judge.rules.changes import changed_input
from canary.judge.rules.crashes import stumble
from canary.judge.written import by_hooks
from canary.outputs.refusals import GUARDING_ROLES, is_refusal
from canary.session.trace import MOST_CONTINUATIONS, HookRun


def measured(seen: Observation, ruling: Finding, doubt: str | None) -> Result:
    trace, arrivals, scenario = seen.trace, seen.arrivals.values(), seen.scenario
    if not seen.runs:
        return Result(ruling, seen.trigger, doubt)
    holders = [seen.requests[n] for n in sorted(n for each in arrivals for n in each.requests)]
    # Text for a subagent or a summary may come up in the main conversation afterwards.
    conversation = holders[0].conversation if holders else None
    if conversation is None and ruling.reason == Reason.TOOK_EFFECT and seen.following:
        conversation = seen.following[0].conversation
    runs = tuple(_as_reported(seen, run) for run in seen.runs)
    inputs = (changed_input(run, spoken) for run, spoken in seen.outputs if not spoken.refuses)
    unsent = scenario.unsent if scenario and ruling.reason == Reason.NEVER_SENT else None
    return Result(
        ruling,
        seen.trigger,
        doubt,
        is_unrun=seen.context.kind == "http" and ruling.reason == Reason.LEFT_OUT,
        runs=runs,
        shown_run=runs[seen.runs.index(seen.refusal)] if seen.refusal else runs[0],
        messages=tuple(text.replace(trace.scratch, "") for text in seen.messages),
        arrived=sum(each.arrived for each in arrivals) if trace.turns else None,
        request=holders[0].number if holders else None,
        conversation=conversation,
        received=_received(seen),
        warnings=_warnings(seen, ruling),
        new_input=next(filter(None, inputs), None) if trace.turns else None,
        supplied=unsent.names if unsent else (),
        has_refused=any(is_refusal(spoken, seen.role) for _, spoken in seen.outputs),
        has_approved=any(spoken.approves for _, spoken in seen.outputs)
        and seen.role in GUARDING_ROLES,
        should_have_stopped=seen.is_meant_to_be_stopped and not seen.stopped,
    )


def _as_reported(seen: Observation, run: HookRun) -> HookRun:
    scratch, changed = seen.trace.scratch, by_hooks(run.changed, seen.trace.control)
    return structs.replace(
        run,
        stdout=run.stdout.replace(scratch, ""),
        stderr=run.stderr.replace(scratch, ""),
        changed=None if changed is None else tuple(changed),
    )


def _received(seen: Observation) -> str | None:
    """From the launch with no tap where it can be, since a harness may quote the command."""
    arrived = [text for text, each in seen.arrivals.items() if each.arrived]
    requests = [*(seen.trace.untouched or seen.trace).requests, *seen.following] if arrived else []
    got = dict.fromkeys(filter(None, (as_received(text, requests) for text in arrived[:5])))
    return "\n".join(got) or None


def _both_ran(seen: Observation, twin: Finding) -> bool:
    """Only the later of the two is warned. Hooks that a harness merges share one tap."""
    trace = seen.trace.control or seen.trace
    ran = {hook.identity for hook in trace.hooks if hook.id in twin.hooks and trace.runs[hook.id]}
    return len(ran) > 1 and seen.hook.id == twin.hooks[-1]


def _warnings(seen: Observation, ruling: Finding) -> dict[str, str]:
    ended = [run for run in seen.runs if run.ending == "exited"]
    warnings = {}
    if seen.loops:
        warnings["loops"] = (
            f"It loops: it kept the turn going {MOST_CONTINUATIONS} times, until canary left it "
            "out. Let the turn end when stop_hook_active is true, or count the attempts."
        )
    if seen.fires_twice:
        warnings["fires-twice"] = "It fires twice on one event. Look for it in another layer."
    elif (twin := seen.context.finding_for(Reason.DUPLICATE)) and _both_ran(seen, twin):
        warnings["fires-twice"] = f"It fires twice on one event. {twin.detail} {twin.fix}"
    if any(run.left_running or run.holds_output for run in ended):
        warnings["daemon"] = "It left a background process running, which canary ended."
    if any(run.holds_output for run in ended):
        warnings["daemon"] += " It holds the hook's output open, so a harness may wait for it."
    if any(run.binary for run in ended) and seen.all_arrived:
        warnings["binary-output"] = "It prints binary data, not UTF-8 text."
    if ruling.verdict == Verdict.REACHED and (error := stumble(seen)):
        warnings["error"] = f"It answered, and a step on the way failed: {error}"
    if ruling.reason == Reason.SILENT and ruling.blocked and seen.refuses:
        warnings["no-reason"] = "It refuses with no reason, so the model is not told why."
    garbled = any(s.shape == "text-then-json" or s.broken_json for s in seen.messages.values())
    if garbled and seen.all_arrived and seen.trace.turns:
        warnings["raw"] = "Its stdout is not one JSON object, so it may have gone as plain text."
    return warnings
