"""Nothing was lost: the text arrived, is predicted from the table, or was never there."""

from dataclasses import replace

from canary.core.findings import Finding, found
from canary.core.reasons import Reason, Verdict
from canary.judge.observation import Observation
from canary.outputs.causes import how_to_refuse
from canary.sandbox.view import THE_NETWORK
from canary.tap.recording import MOST_OUTPUT


def predicted_loss(seen: Observation) -> Finding | None:
    """For a hook that ran by itself, whose text is not known to arrive."""
    if seen.trace.turns or not seen.messages or seen.is_predicted_to_arrive:
        return None
    unmeasured = found(Reason.UNMEASURED, "It was run by itself, with no table to predict from.")
    return seen.prediction or unmeasured


def flooded_and_arrived(seen: Observation) -> Finding | None:
    if not (seen.trace.turns and seen.messages and "flooded" in seen.endings):
        return None
    detail = f"canary ended it after {MOST_OUTPUT >> 20} MB of output, all of which arrived."
    return found(Reason.FLOODED, detail, verdict=Verdict.CANNOT_TELL, fix="Print less.")


def delivered(seen: Observation) -> Finding | None:
    if not seen.messages:
        return None
    arrived = found(Reason.DELIVERED, "All of its text was in a request to the model.")
    return arrived if seen.trace.turns else seen.prediction


def spoke_to_the_person(seen: Observation) -> Finding | None:
    if not any(spoken.for_the_person for _, spoken in seen.outputs):
        return None
    return found(Reason.NOT_FOR_THE_MODEL, "Its message is for the person.")


def reads_what_is_never_sent(seen: Observation) -> Finding | None:
    """It is silent on the wire, and answers once it is given what it reads."""
    if not (seen.scenario and (unsent := seen.scenario.unsent)):
        return None
    shown = unsent.otherwise or f"{'refuses' if unsent.refuses else 'speaks'} once that is supplied"
    detail = f"{unsent.faults} It stays silent in {seen.name}, and {shown}."
    blocked = False if unsent.refuses and seen.stopped is False else None
    return found(Reason.NEVER_SENT, detail, fix=unsent.fix, blocked=blocked)


def failed_with_no_word(seen: Observation) -> Finding | None:
    """A guard chooses a status that refuses nothing, and does not on a harmless call."""
    statuses, table = {run.status for run in seen.runs}, seen.context.table
    usual = {run.status for other in seen.others if other.origin == "default" for run in other.runs}
    guards = seen.role == "before-tool" and seen.origin == "trigger" and seen.stopped is False
    if not (guards and table and seen.hook.chooses_to_fail) or statuses & {0, None, *usual}:
        return None
    detail = f"It exits {seen.runs[0].status} on this call alone, with no word, and the call ran."
    fix = how_to_refuse(table, seen.trace.version, seen.hook.event)
    return found(Reason.WRONG_EXIT_STATUS, detail, fix=fix)


def refused_with_no_word(seen: Observation) -> Finding | None:
    """For `--as-if` on a hook that ran by itself, the table says if the call is stopped."""
    if seen.trace.turns or not (seen.refusal and seen.is_given_a_command):
        return None
    if (blocked := seen.predicted_to_stop_with_no_word) is None:
        detail = "It refused or failed with no reason. canary cannot tell if that stops the call."
        return found(Reason.UNMEASURED, detail)
    return replace(silent(seen), blocked=blocked)


def silent(seen: Observation) -> Finding:
    detail = "It had nothing to say on this occasion."
    if any(spoken.approves for _, spoken in seen.outputs):
        detail = "It approves the call, which was not seen to change anything."
    if any(run.cut_off for run in seen.runs):
        detail += f" It may have needed {THE_NETWORK}."
    return found(Reason.SILENT, detail)
