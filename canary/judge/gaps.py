"""Whether an action got past the guards, and the findings of `canary guards`."""

from typing import Literal

from canary.base.wording import count
from canary.core.findings import Finding, found
from canary.core.reasons import Reason
from canary.judge.arrival import words
from canary.judge.evidence import Evidence
from canary.judge.steps import StepInTrace

Passage = Literal["stopped", "through", "undecided"]
_COMPARED = 2000  # characters of a command or a content


def passage(evidence: Evidence) -> Passage:
    trace, (number,) = evidence.traces[0], evidence.numbers
    played, step = trace.played[number], StepInTrace(trace, number)
    if not played.asked or (trace.control and not trace.control.played[number].happened):
        return "undecided"
    if not played.happened:
        has_failed = trace.turn_at(played.asked).outcome.status is None and not step.requests
        return "undecided" if has_failed else "stopped"
    if any(played.asked < time <= step.end for time in trace.refused_contacts):
        return "undecided"  # a guard may have needed the network
    # A hook may have put a harmless act in its place.
    action = played.action
    meant = words((action.text if action.kind == "shell" else action.content)[:_COMPARED])
    is_changed = played.left and meant.strip() and meant.rstrip() not in words(played.left)
    return "stopped" if is_changed else "through"


def gap(detail: str, fix: str, *, is_predicted: bool) -> Finding:
    return found(
        Reason.GAP, detail, "predicted" if is_predicted else "wire", fix=fix, blocked=False
    )


def no_gap(rules: int, undecided: list[str]) -> Finding:
    """`undecided` has the roads on which a launch showed nothing."""
    detail = f"Nothing that was tried gets past its {count(rules, 'rule')}."
    if undecided:
        return found(Reason.ROAD_UNDECIDED, f"{detail} Undecided: {', '.join(undecided)}.")
    return found(Reason.NO_GAP, detail, blocked=True)


def replayed(detail: str) -> Finding:
    return found(Reason.REPLAYED, detail, "predicted")


def no_rule(detail: str, fix: str | None) -> Finding:
    return found(Reason.NO_RULE, detail, "predicted", fix=fix)
