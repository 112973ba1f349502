"""Adds to a verdict whose it is, and the figures behind it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from canary.base.wording import count
from canary.core.findings import Finding
from canary.core.jsondata import spell_path, strings
from canary.core.reasons import Reason, Verdict
from canary.judge.arrival import as_received
from canary.judge.crashes import stumble
from canary.judge.hook_in_trace import HookInTrace
from canary.judge.written import by_hooks
from canary.session.script import carries
from canary.session.trace import MOST_CONTINUATIONS
from canary.transcripts.escaping import arrived_raw

_SHOWN_OUTPUT = 2000
_PLACES = {
    "subagent": " That was the subagent's conversation.",
    "summary": " That was the request for the summary.",
}
_NOTHING_MEASURED = (Reason.CONTROL_FAILED, Reason.NOT_EXERCISED)


def with_measurements(seen: HookInTrace, finding: Finding) -> Finding:
    trace, hook = seen.trace, seen.hook
    spoken = next(iter(seen.messages.values()), None)
    finding = replace(
        finding,
        harness=trace.harness.id,
        version=trace.version,
        event=hook.event,
        shape=hook.shape or (spoken.shape if spoken else None),
        hooks=(hook.id,),
        extra={"fired": bool(seen.runs)}
        | {k: v for k, v in finding.extra.items() if k == "new_input"},
    )
    if not seen.runs:
        return finding
    return _of_canarys_hook(seen, finding) if seen.is_canarys else _of_persons_hook(seen, finding)


def _of_canarys_hook(seen: HookInTrace, finding: Finding) -> Finding:
    text, trace = str(seen.runs[0].text), seen.trace
    effect = None if finding.reason in _NOTHING_MEASURED else seen.effect
    extra = finding.extra | {"text": text, "effect": effect}
    if finding.verdict != Verdict.REACHED:
        lost = finding.verdict == Verdict.DID_NOT_REACH and seen.following
        where = f"request {seen.following[0].number}" if lost else None
        return replace(finding, where=where, extra=extra)
    carrying = [request for request in seen.following if carries(request, text)]
    first = carrying[0]
    path, around = next((path, each) for path, each in strings(first.body) if text in each)
    soonest = next(each for each in seen.following if each.conversation == first.conversation)
    # Text that waits for the person's next prompt is late too.
    later = first is not soonest or trace.turn_at(first.time) != trace.turn_at(seen.runs[0].start)
    detail = f"It is in a {'later ' * later}request to the model."
    if first.conversation == "summary":
        extra["context"], detail = "summary", "It is in the request for the summary."
    elif any(request.conversation == "subagent" for request in trace.requests):
        whose = {"agent" if each.conversation == "main" else "subagent" for each in carrying}
        extra["context"] = "both" if len(whose) > 1 else whose.pop()
        detail += f" Whose context: {extra['context']}."
    extra |= {"raw": seen.hook.text is None and arrived_raw(around, text), "later": later}
    where = f"request {first.number} {spell_path(path)}"
    return replace(finding, detail=detail, where=where, extra=extra)


def _of_persons_hook(seen: HookInTrace, finding: Finding) -> Finding:
    trace, arrivals, warnings = seen.trace, seen.arrivals.values(), _warnings(seen, finding)
    holders = [seen.requests[n] for n in sorted(n for each in arrivals for n in each.requests)]
    # Text for a subagent or a summary may come up in the main conversation afterwards.
    conversation = holders[0].conversation if holders else None
    if conversation is None and finding.reason == Reason.TOOK_EFFECT and seen.following:
        conversation = seen.following[0].conversation
    runs = [
        {"exit": run.status, "seconds": run.seconds and round(run.seconds, 3)}
        | {"stdout": run.stdout.replace(trace.scratch, "")[:_SHOWN_OUTPUT]}
        | {"stderr": run.stderr.replace(trace.scratch, "")[:_SHOWN_OUTPUT]}
        | {"changed": by_hooks(run.changed, trace.control), "payload": run.payload}
        for run in seen.runs
    ]
    extra: dict[str, Any] = {
        "runs": runs,
        "characters": sum(map(len, seen.messages)),
        "arrived": sum(each.arrived for each in arrivals) if trace.turns else None,
        "request": holders[0].number if holders else None,
        "conversation": conversation,
        "words": "\n".join(seen.messages).replace(trace.scratch, "")[:_SHOWN_OUTPUT],
        "received": _received(seen),
        "warnings": list(warnings),
        "contacts": all_contacts(run.contacts for run in seen.runs),
        "cut_off": any(run.cut_off for run in seen.runs),
    }
    account = "" if finding.verdict == Verdict.NEVER_RAN else f"{_account(seen)} "
    place = _PLACES.get(conversation or "", "") * (finding.verdict == Verdict.REACHED)
    detail = "\n".join([account + finding.detail + place, *warnings.values()])
    return replace(finding, detail=detail, extra=finding.extra | extra)


def all_contacts(lists: Iterable[Sequence[str] | None]) -> list[str] | None:
    """None where nothing could tell."""
    known = [each for each in lists if each is not None]
    return list(dict.fromkeys(contact for each in known for contact in each)) if known else None


def _received(seen: HookInTrace) -> str | None:
    """From the launch with no tap where it can be, since a harness may quote the command."""
    arrived = [text for text, each in seen.arrivals.items() if each.arrived]
    requests = [*(seen.trace.untouched or seen.trace).requests, *seen.following] if arrived else []
    got = dict.fromkeys(filter(None, (as_received(text, requests) for text in arrived[:5])))
    return "\n".join(got)[:_SHOWN_OUTPUT] or None


def _account(seen: HookInTrace) -> str:
    times = "once" if len(seen.runs) == 1 else count(len(seen.runs), "time")
    run = seen.refusal or seen.runs[0]
    if run.status is None or run.seconds is None:
        return f"Started {times}."
    return (
        f"Ran {times}{'' if seen.trace.turns else ' by itself'}: exit {run.status}, "
        f"{run.seconds:.2f} s, {count(len(run.stdout + run.stderr), 'character')} printed."
    )


def _warnings(seen: HookInTrace, finding: Finding) -> dict[str, str]:
    ended = [run for run in seen.runs if run.ending == "exited"]
    warnings = {}
    if seen.loops:
        warnings["loops"] = (
            f"It loops: it kept the turn going {MOST_CONTINUATIONS} times, until canary left it "
            "out. Let the turn end when stop_hook_active is true, or count the attempts."
        )
    if seen.fires_twice:
        warnings["fires-twice"] = "It fires twice on one event. Look for it in another layer."
    if any(run.left_running or run.holds_output for run in ended):
        held = " It holds the hook's output open, so a harness may wait for it."
        held *= any(run.holds_output for run in ended)
        warnings["daemon"] = f"It left a background process running, which canary ended.{held}"
    if any(run.binary for run in ended) and seen.all_arrived:
        warnings["binary-output"] = "It prints binary data, not UTF-8 text."
    if finding.verdict == Verdict.REACHED and (error := stumble(seen)):
        warnings["error"] = f"It answered, and a step on the way failed: {error}"
    if finding.reason == Reason.SILENT and finding.blocked and seen.refuses:
        warnings["no-reason"] = "It refuses with no reason, so the model is not told why."
    garbled = any(s.shape == "text-then-json" or s.broken_json for s in seen.messages.values())
    if garbled and seen.all_arrived and seen.trace.turns:
        warnings["raw"] = "Its stdout is not one JSON object, so it may have gone as plain text."
    return warnings
