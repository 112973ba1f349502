"""The hook did not come to its end."""

from canary.core.findings import Finding, found
from canary.core.reasons import Reason
from canary.judge.answers import asks_for_background
from canary.judge.observation import Observation


def session_ended_first(seen: Observation) -> Finding | None:
    if "killed" not in seen.endings or seen.outputs:
        return None
    if seen.hook.background:
        detail = "It runs in the background, and the session ended first."
        return found(Reason.NOT_EXERCISED, detail)
    detail = f"{seen.name} did not wait for it, and the session ended first."
    return found(Reason.NO_MODEL_TURN, detail) if seen.was_left_behind else None


def went_on_in_the_background(seen: Observation) -> Finding | None:
    if seen.outputs or not all(map(asks_for_background, seen.runs)):
        return None
    return found(Reason.NOT_EXERCISED, "It went on in the background, until canary ended it.")


def timed_out(seen: Observation) -> Finding | None:
    if "killed" in seen.endings:
        is_late = not (seen.hook.background or seen.was_left_behind)
    else:
        is_late = "still-running" in seen.endings and seen.hook.timeout <= seen.trace.hook_limit
    return ended_at_its_timeout(seen) if is_late else None


def still_running(seen: Observation) -> Finding | None:
    if "still-running" not in seen.endings or "killed" in seen.endings:
        return None
    detail = (
        f"It hangs or is slow: canary ended it after {seen.trace.hook_limit:g} s. {seen.name} "
        f"would hold the agent up for {seen.hook.timeout:g} s before its timeout."
    )
    fix = "Make it quicker and give it a timeout, or wait longer with --hook-timeout SECONDS."
    return found(Reason.STILL_RUNNING, detail, fix=fix)


def ended_at_its_timeout(seen: Observation) -> Finding:
    detail = f"{seen.name} ends it at its timeout of {seen.hook.timeout:g} s."
    if unit := seen.context.finding_for(Reason.TIMEOUT_UNIT):
        return found(Reason.TIMED_OUT, f"{detail} {unit.detail}", fix=unit.fix)
    return found(Reason.TIMED_OUT, detail, fix="Raise its timeout, or make it quicker.")
