"""The findings of a probe, in which canary's own hooks print sentinels."""

from dataclasses import replace

from canary.core.findings import Finding
from canary.core.jsondata import spell_path, strings
from canary.core.reasons import Reason, Verdict
from canary.judge.judge import ruling_on
from canary.judge.observation import Observation, observations_in
from canary.session.script import carries
from canary.session.trace import Trace
from canary.transcripts.escaping import arrived_raw

_NOTHING_MEASURED = (Reason.CONTROL_FAILED, Reason.NOT_EXERCISED)


def judge_sentinels(trace: Trace) -> list[Finding]:
    """One finding for each hook that no other disturbed."""
    undisturbed = (seen for seen in observations_in(trace) if seen.hook.id not in trace.disturbed)
    return [_with_its_place(seen, ruling_on(seen)) for seen in undisturbed]


def _with_its_place(seen: Observation, finding: Finding) -> Finding:
    if not seen.runs:
        return replace(finding, extra={"fired": False})
    text, trace = str(seen.runs[0].text), seen.trace
    effect = None if finding.reason in _NOTHING_MEASURED else seen.effect
    extra = {"fired": True, "text": text, "effect": effect}
    if finding.verdict != Verdict.REACHED:
        is_lost = finding.verdict == Verdict.DID_NOT_REACH and seen.following
        where = f"request {seen.following[0].number}" if is_lost else None
        return replace(finding, where=where, extra=extra)
    carrying = [request for request in seen.following if carries(request, text)]
    first = carrying[0]
    path, around = next((path, each) for path, each in strings(first.body) if text in each)
    soonest = next(each for each in seen.following if each.conversation == first.conversation)
    # Text that waits for the person's next prompt is late too.
    later = first is not soonest or trace.turn_at(first.time) != trace.turn_at(seen.runs[0].start)
    detail = f"It is in a {'later request' if later else 'request'} to the model."
    if first.conversation == "summary":
        extra["context"], detail = "summary", "It is in the request for the summary."
    elif any(request.conversation == "subagent" for request in trace.requests):
        whose = {"agent" if each.conversation == "main" else "subagent" for each in carrying}
        extra["context"] = "both" if len(whose) > 1 else whose.pop()
        detail += f" Whose context: {extra['context']}."
    extra |= {"raw": seen.hook.text is None and arrived_raw(around, text), "later": later}
    where = f"request {first.number} {spell_path(path)}"
    return replace(finding, detail=detail, where=where, extra=extra)
