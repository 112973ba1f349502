"""A text was in no request, and was not meant to be."""

from canary.core.findings import Finding, found
from canary.core.reasons import Reason
from canary.hook.firing import TURN_END_ROLES
from canary.judge.observation import Observation
from canary.judge.rules.changes import change_outcome


def excused_by_the_settings(seen: Observation) -> Finding | None:
    """No excuse covers a refusal."""
    is_heard = seen.all_arrived if seen.trace.turns else seen.is_predicted_to_arrive
    if not (seen.hook.for_the_person and seen.messages) or is_heard:
        return None
    if seen.lost_a_refusal or seen.let_the_call_through:
        return None
    detail = "Its output is marked as meant for the person."
    return change_outcome(seen) or found(Reason.NOT_FOR_THE_MODEL, detail)


def stopped_a_prompt_on_purpose(seen: Observation) -> Finding | None:
    """One that stops the default prompt stops every prompt, which is seldom meant."""
    if not (seen.role == "prompt" and seen.lost and seen.stopped):
        return None
    if seen.origin == "case" and seen.is_meant_to_be_stopped:
        detail = "It stopped the prompt, as a case expects, and told the person why."
    elif seen.origin == "trigger" or seen.context.kind == "judged":
        detail = "It stopped the prompt, and told the person why."
    else:
        return None
    return found(Reason.NOT_FOR_THE_MODEL, detail)


def let_the_turn_end(seen: Observation) -> Finding | None:
    """A hook that can send the agent back tells the person when it does not."""
    if seen.role not in TURN_END_ROLES or seen.origin != "default" or not seen.lost:
        return None
    sends_back = any(
        other.messages and other.all_arrived and other.stopped for other in seen.others
    )
    if not (sends_back and seen.lost.is_plain and not seen.refusal):
        return None
    return found(Reason.NOT_FOR_THE_MODEL, "It lets the turn end, and tells the person so.")


def passed_its_check(seen: Observation) -> Finding | None:
    """A check that does tell the model when it fails tells the person when it passes."""
    if not (seen.role == "after-tool" and seen.lost and seen.lost.is_plain) or seen.refusal:
        return None
    heard = (each for each in seen.others if each.messages and each.all_arrived and each.refuses)
    if not any(seen.origin == "default" or _is_the_milder(seen, each) for each in heard):
        return None
    return found(Reason.NOT_FOR_THE_MODEL, "Its check passes, and it tells the person so.")


def _is_the_milder(seen: Observation, other: Observation) -> bool:
    """The same call, with one line of content and no check made to fail."""
    if not (seen.scenario and other.scenario) or seen.scenario.plan.scene.failing:
        return False
    one, two = seen.scenario.plan.actions[-1], other.scenario.plan.actions[-1]
    return (one.kind, one.text) == (two.kind, two.text) and "\n" not in one.content.strip()
