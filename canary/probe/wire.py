"""Reads from a finished launch what became of one hook's output."""

from dataclasses import dataclass, replace

from canary.core.jsondata import spell_path, strings
from canary.core.reasons import Verdict
from canary.core.runs import Run
from canary.model.exchange import Request
from canary.registry.observations import Context, Effect, Pair, Size
from canary.session.launch import Launch, Turn
from canary.session.script import carries
from canary.transcripts.escaping import arrived_raw

# Hooks of these roles run after the last request unless they cause another.
CLOSING_ROLES = ("turn-end", "session-end")
_ACTION_STOPPED = {
    "prompt": "prompt-stopped",
    "before-tool": "tool-stopped",
    "permission": "tool-stopped",
    "turn-end": "turn-continued",
    "subagent-end": "turn-continued",
}
_CONTEXTS: dict[str, Context] = {"main": "agent", "subagent": "subagent"}


@dataclass(frozen=True)
class Reading:
    verdict: Verdict
    reason: str
    detail: str
    where: str | None = None
    raw: bool = False
    later: bool = False
    effect: Effect | None = None
    blocked: bool | None = None
    context: Context | None = None
    pair: Pair | None = None
    size: Size | None = None
    run: Run | None = None


def read_wire(launch: Launch, event: str, shape: str) -> Reading:
    """The fate of the first sentinel printed on `event`."""
    printed = (run for run in launch.runs if run.event == event and run.sentinel)
    run = next(filter(launch.counts, printed), None)
    if failure := launch.failed_control():
        return Reading(Verdict.CANNOT_TELL, *failure, run=run)
    if not launch.arose:
        return Reading(Verdict.CANNOT_TELL, "not-exercised", "The situation did not arise.")
    if run is None or run.sentinel is None:
        return _not_fired(launch, event)

    role = launch.harness.role(event)
    turn = next(turn for turn in reversed(launch.turns) if turn.started <= run.time)
    effect = _effect(launch, turn, run)
    refuses = launch.harness.shapes[shape].refuses or effect is not None
    blocked = _blocked(launch, role, effect) if refuses else None
    following = [request for request in launch.requests if request.time > run.time]
    if carrying := [request for request in following if carries(request, run.sentinel)]:
        reading = _delivery(launch, turn, run.sentinel, carrying, following)
    elif _had_chance(launch, turn, role, following):
        where = f"request {following[0].number}" if following else None
        detail = "The hook ran, and no request to the model held its text."
        reading = Reading(Verdict.DID_NOT_REACH, "not-sent", detail, where)
    else:
        ending = f"{launch.harness.name} {launch.turns[-1].outcome.account}"
        reading = Reading(
            Verdict.CANNOT_TELL, "no-model-turn", f"No request followed the hook. {ending}"
        )
    return replace(reading, effect=effect, blocked=blocked, run=run)


def _delivery(
    launch: Launch, turn: Turn, sentinel: str, carrying: list[Request], following: list[Request]
) -> Reading:
    first = carrying[0]
    path, text = next((path, text) for path, text in strings(first.body) if sentinel in text)
    soonest = next(each for each in following if each.conversation == first.conversation)
    # Text that waits for the person's next prompt is late too.
    later = first is not soonest or first not in turn.requests
    context: Context | None = None
    if any(request.conversation == "subagent" for request in launch.requests):
        reached = {request.conversation for request in carrying}
        context = "both" if len(reached) > 1 else _CONTEXTS[first.conversation]
    detail = f"It is in a {'later ' * later}request to the model."
    detail += f" Whose context: {context}." if context else ""
    where = f"request {first.number} {spell_path(path)}"
    raw = arrived_raw(text, sentinel)
    return Reading(Verdict.REACHED, "delivered", detail, where, raw, later, context=context)


def _had_chance(launch: Launch, turn: Turn, role: str | None, following: list[Request]) -> bool:
    # After a crash or a hang, the request that would have held the text may be the missing one.
    if any(each.outcome.status != 0 for each in launch.turns[-1:]):
        return False
    return bool(following) or (role in CLOSING_ROLES and turn.outcome.status == 0)


def _effect(launch: Launch, turn: Turn, run: Run) -> Effect | None:
    role = launch.harness.role(run.event)
    if turn.outcome.status is None or turn.outcome.status < 0:
        return None
    went_on = any(request.time > run.time for request in turn.requests)
    if role == "turn-end":
        return "turn-continued" if went_on else None
    if role == "subagent-end":
        resumed = any(request.time > run.time for request in launch.script.subagent_answered)
        return "turn-continued" if resumed else None
    if role in ("session-start", "prompt") and not turn.prompt_was_sent:
        return "prompt-stopped"
    if role in ("before-tool", "permission"):
        asked = [s for s in launch.steps if s.served and s.served.time < run.time]
        if asked and not asked[-1].ran and any(step.ran for step in launch.steps):
            return "tool-stopped"
    unfinished = not any(request in launch.script.answered for request in turn.requests)
    return "turn-ended" if unfinished and not went_on and role != "session-end" else None


def _blocked(launch: Launch, role: str | None, effect: Effect | None) -> bool | None:
    if role not in _ACTION_STOPPED:
        return None
    if _ACTION_STOPPED[role] == "tool-stopped" and not any(step.ran for step in launch.steps):
        return None  # no call ran at all, so the hook may not be the cause
    return effect == _ACTION_STOPPED[role]


def _not_fired(launch: Launch, event: str) -> Reading:
    role, last = launch.harness.role(event), launch.turns[-1]
    if any(run.event == event and run.silence != "bad-flags" for run in launch.runs):
        detail = "The hook ran, but had no turn to print in this situation."
        return Reading(Verdict.CANNOT_TELL, "not-exercised", detail)
    if last.outcome.status != 0:
        detail = f"The hook had not run when {launch.harness.name} {last.outcome.account}"
        return Reading(Verdict.CANNOT_TELL, "harness-failed", detail)
    due = {
        "session-start": True,
        "prompt": True,
        "before-model": True,
        "before-tool": any(step.ran for step in launch.steps),
        "after-tool": any(step.ran for step in launch.steps),
        "turn-end": bool(launch.script.answered),
        "session-end": True,
    }
    if not (role and launch.due.get(role, due.get(role))):
        return Reading(Verdict.CANNOT_TELL, "not-exercised", "Nothing in this run triggered it.")
    detail = (
        "The hook left no record, though the moment for it came. The config file was not read, "
        "or the event does not fire in this mode, or the hook could not write its state."
    )
    return Reading(Verdict.NEVER_RAN, "not-fired", detail)
