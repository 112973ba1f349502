"""Names the cause of a loss that the wire has shown."""

from dataclasses import replace

from canary.core.findings import Finding, found
from canary.core.jsondata import spell_path
from canary.core.reasons import Reason
from canary.hook.tap import MOST_OUTPUT
from canary.judge.hook_in_trace import HookInTrace
from canary.outputs.causes import advice, cause
from canary.outputs.reading import Spoken
from canary.registry.knowledge import Knowledge


def why_call_ran(seen: HookInTrace, table: Knowledge | None) -> Finding:
    if seen.hook.background:
        return replace(in_background(seen, "It refused, and the call ran."), blocked=False)
    refusal = next(spoken for _, spoken in seen.outputs if spoken.refuses)
    return replace(_mistake(seen, table, refusal, "It refused, and the call ran."), blocked=False)


def in_background(seen: HookInTrace, opening: str) -> Finding:
    why = f"It runs in the background, so {seen.trace.harness.name} does not wait for its answer."
    return found(
        Reason.IN_BACKGROUND, f"{opening} {why}", fix='Remove "async": true from the hook.'
    )


def why_lost(seen: HookInTrace, table: Knowledge | None, spoken: Spoken) -> Finding:
    some = any(each.whole for each in seen.arrivals.values())
    opening = f"{'A part of its' if some else 'Its'} text was in no request."
    finding = _mistake(seen, table, spoken, opening)
    if seen.is_canarys:
        return finding
    if seen.role == "prompt" and seen.stopped:
        why = "It stopped the prompt, so no request was made."
        return found(Reason.PROMPT_STOPPED, f"{opening} {why}")
    if spoken.refuses and spoken.paths and set(spoken.paths) <= set(spoken.asides):
        where = spell_path(spoken.paths[0])
        why = f"It refuses, and its reason is only in {where}, which is for the person."
        return found(Reason.REASON_LOST, f"{why} The model is not told why.", fix=finding.fix)
    if (spoken.answer or {}).get("continue") is False:
        why = "continue: false ends the turn, and does not send the agent back."
        return found(Reason.TURN_ENDED, f"{opening} {why}", fix=finding.fix)
    if table and _is_crowded_out(seen, table, spoken):
        why = f"{table.harness.name} keeps only one hook's text on this event."
        fix = "Join the hooks of this event into one command."
        return found(Reason.CROWDED_OUT, f"{opening} {why}", fix=fix)
    return finding


def naming_odd_output(seen: HookInTrace, finding: Finding) -> Finding:
    if any(run.ending == "flooded" for run in seen.runs):
        opening = f"It floods its output: canary ended it after {MOST_OUTPUT >> 20} MB."
        return replace(finding, reason=Reason.FLOODED, detail=f"{opening} {finding.detail}")
    if any(run.binary for run in seen.runs):
        detail = f"It prints binary data, not UTF-8 text. {finding.detail}"
        return replace(finding, reason=Reason.BINARY_OUTPUT, detail=detail)
    return finding


def _mistake(seen: HookInTrace, table: Knowledge | None, spoken: Spoken, opening: str) -> Finding:
    if table is None:
        return found(Reason.NOT_SENT, opening)
    about = (table, seen.trace.version, seen.hook.event, spoken)
    reason, why = cause(*about)
    return found(reason, f"{opening} {why}", fix=advice(*about))


def _is_crowded_out(seen: HookInTrace, table: Knowledge, spoken: Spoken) -> bool:
    version, event = seen.trace.version, seen.hook.event
    cells = table.cells(table.rests_on(version, event), None)
    return (
        sum(hook.event == event for hook in seen.trace.hooks) > 1
        and spoken.shape in table.working_shapes(version, event)
        and any(cell.event == event and cell.pair not in (None, "both") for cell in cells)
    )
