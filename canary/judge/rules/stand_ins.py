"""The sandbox or the tap may have made the hook act as it did.

Each of these also gets the `usual` finding, which holds if nothing of canary's got in the way.
"""

from canary.core.findings import Finding, found
from canary.core.reasons import Reason, Verdict
from canary.judge.observation import Observation
from canary.judge.untouched import Difference, confirmed_difference, other_words
from canary.sandbox.view import THE_NETWORK
from canary.session.trace import HookRun

_BROKEN = (Reason.INVALID_JSON, Reason.CRASHED, Reason.TIMED_OUT, Reason.STILL_RUNNING)
_INTO_A_SCRIPT = (
    "Move the command into a script, so that the harness has nothing in it to expand or ignore."
)


def failed_for_what_was_withheld(seen: Observation, usual: Finding) -> Finding | None:
    failed = (run for run in seen.runs if run.status or usual.verdict != Verdict.REACHED)
    return _left_out(seen, next((run.lacked for run in failed if run.lacked), None))


def needed_more_of_the_project(seen: Observation, usual: Finding) -> Finding | None:
    left_out = ", ".join(seen.trace.left_out)
    if left_out and (usual.verdict == Verdict.NEVER_RAN or usual.reason == Reason.SILENT):
        return _left_out(seen, f"what the copy leaves out: {left_out}")
    return None


def was_denied_something(seen: Observation, usual: Finding) -> Finding | None:
    minded = (run for run in seen.runs if _may_have_minded(seen, run, usual))
    denied = (THE_NETWORK if run.cut_off else run.denied for run in minded)
    return _left_out(seen, next(filter(None, denied), None))


def acted_otherwise_with_no_tap(seen: Observation, usual: Finding) -> Finding | None:
    """A tap hides the command from the harness, so the launch with no tap has the last word."""
    if usual.reason in (Reason.NO_NETWORK, Reason.CRASHED, Reason.SYNTAX_ERROR):
        return None
    if not (kind := confirmed_difference(seen)):
        return None
    opening = f"{usual.detail} That was behind canary's recorder. With the config as it is,"
    if kind == "text arrived":
        return found(Reason.DELIVERED, f"{opening} {seen.name} sent it.")
    detail, fix = f"{opening} {seen.name} {_outcome(seen, kind)}.", _INTO_A_SCRIPT
    if names := [n for n in seen.hook.streams_by_name if any(n in r.sockets for r in seen.runs)]:
        detail += f" It opens /dev/{names[0]}, which fails where {seen.name} gives it a socket."
        fix = f"Use {names[0]} as it is, by its number, and do not open it by its name."
    if kind in ("not stopped", "text lost"):
        blocked = False if kind == "not stopped" else None
        return found(Reason.ALTERED_BY_HARNESS, detail, fix=fix, blocked=blocked)
    unsure, blocked = Verdict.CANNOT_TELL, kind == "stopped" or None
    return found(Reason.ALTERED_BY_HARNESS, detail, verdict=unsure, fix=fix, blocked=blocked)


def _outcome(seen: Observation, kind: Difference) -> str:
    outcomes = {"not stopped": "did not stop the action", "text lost": "did not send that text"}
    if kind != "other text":
        return outcomes.get(kind, "stopped the action")
    untouched = seen.trace.second_looks[seen.hook.id].untouched
    assert untouched
    return f"sent other words: {' '.join(other_words(seen, untouched)[:12])}"


def _left_out(seen: Observation, lacked: str | None) -> Finding | None:
    """A command that doctor knows to be broken would fail anywhere."""
    if not lacked or seen.context.fault("command"):
        return None
    return found(Reason.LEFT_OUT, f"It may have needed {lacked}.")


def _may_have_minded(seen: Observation, run: HookRun, usual: Finding) -> bool:
    """Many hooks also log or post, and do their work whether or not that gets through."""
    is_harmless = seen.origin == "default" and seen.hook.trigger is not None
    if run is seen.refusal and is_harmless and not seen.is_given_a_command:
        return True  # it refuses a harmless action, as a guard does that cannot ask its server
    if usual.verdict == Verdict.REACHED or usual.reason == Reason.NOT_FOR_THE_MODEL:
        return False
    if usual.reason == Reason.SILENT:
        # Silence is all that a hook which only posts has to give.
        return bool(run.denied or run.status) and not seen.refuses
    has_answered = not run.status and run.stdout.strip()
    return usual.reason in _BROKEN or not has_answered
