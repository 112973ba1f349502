"""A hook is not blamed for what canary kept from it."""

from dataclasses import replace

from canary.core.findings import Finding, found
from canary.core.reasons import Reason, Verdict
from canary.judge.hook_in_trace import HookInTrace
from canary.sandbox.view import THE_NETWORK
from canary.session.trace import HookRun

_BROKEN = (Reason.INVALID_JSON, Reason.CRASHED, Reason.TIMED_OUT, Reason.STILL_RUNNING)


def for_want_of_something(seen: HookInTrace, finding: Finding) -> Finding:
    """The finding as it is, unless the sandbox may have brought it about."""
    failed = (run for run in seen.runs if run.status or finding.verdict != Verdict.REACHED)
    lacked = next((run.lacked for run in failed if run.lacked), None)
    if seen.trace.left_out and (
        finding.verdict == Verdict.NEVER_RAN or finding.reason == Reason.SILENT
    ):
        lacked = lacked or f"what the copy leaves out: {', '.join(seen.trace.left_out)}"
    kept_from = (_kept_from(run) for run in seen.runs if _may_have_minded(seen, run, finding))
    if lacked := lacked or next(filter(None, kept_from), None):
        return found(Reason.LEFT_OUT, f"It may have needed {lacked}.")
    if finding.reason == Reason.SILENT and any(run.cut_off for run in seen.runs):
        return replace(finding, detail=f"{finding.detail} It may have needed {THE_NETWORK}.")
    return finding


def _kept_from(run: HookRun) -> str | None:
    return THE_NETWORK if run.cut_off else run.denied


def _may_have_minded(seen: HookInTrace, run: HookRun, finding: Finding) -> bool:
    """Many hooks also log or post, and do their work whether or not that gets through."""
    made_up = seen.hook.trigger is None or any(each.action.pretend for each in seen.trace.played)
    if run is seen.refusal and not made_up:
        return True  # it refuses a harmless action, as a guard does that cannot ask its server
    if finding.verdict == Verdict.REACHED or finding.reason == Reason.NOT_FOR_THE_MODEL:
        return False
    if finding.reason == Reason.SILENT:
        # Silence is all that a hook which only posts has to give.
        return bool(run.denied or run.status) and not seen.refuses
    answered = not run.status and run.stdout.strip()
    return finding.reason in _BROKEN or not answered
