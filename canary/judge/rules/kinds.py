"""What goes wrong only for a hook that is no command: a function, a server or a model."""

from canary.core.findings import Finding, found
from canary.core.reasons import Reason
from canary.judge.observation import Observation
from canary.judge.rules.losses import named_mistake
from canary.judge.rules.mods import how_to_answer, is_a_mod
from canary.registry.kinds import load_kinds

_MISPLACED = (Reason.WRONG_KEY, Reason.NOT_SENT, Reason.NO_CHANNEL)
_ONLY_JSON = (
    "Answer with status 200 and one JSON object, such as a command hook prints. An error status "
    "or plain text neither refuses nor delivers."
)


def function_threw(seen: Observation) -> Finding | None:
    errors = [run.stderr for run in seen.runs if run.status == 1]
    if seen.context.kind != "function" or not errors:
        return None
    if is_a_mod(seen):
        return _mod_threw(seen, errors[0])
    if name := seen.context.withheld_variable:
        detail = f"It may have needed {name}, which canary keeps from the harness."
        return found(Reason.LEFT_OUT, detail)
    detail = "It crashed:\n  " + errors[0].partition("\n")[0][:300]
    if seen.stopped:
        detail += f"\n{seen.name} takes that for a refusal."
    return found(Reason.CRASHED, detail, fix="Mend the error. For its stack, add: --show")


def _mod_threw(seen: Observation, error: str) -> Finding:
    effect = f"{seen.name} skips the hook" + (
        ", and the action goes ahead." if seen.stopped is False else "."
    )
    if seen.stopped:
        effect = "The action was then stopped, as it is whenever that happens."
    known = seen.context.finding_for(Reason.NEVER_SENT)
    fix = f"{known.detail} {known.fix}" if known else "Mend the error. For its stack, add: --show"
    if error.startswith("Error:") and seen.role in ("before-tool", "prompt"):
        fix += f"\nAn error refuses nothing. {how_to_answer(seen, 'refuse')}"
    opening = error.partition("\n")[0][:300]
    return found(Reason.CRASHED, f"It crashed:\n  {opening}\n{effect}", fix=fix)


def function_answered_elsewhere(seen: Observation) -> Finding | None:
    if seen.context.kind != "function" or is_a_mod(seen) or not seen.lost or seen.partly_arrived:
        return None
    if (reason := named_mistake(seen, seen.lost, "").reason) not in _MISPLACED:
        return None
    harness = seen.trace.harness
    event = harness.events.get(seen.hook.event)
    ways = " or ".join(harness.shapes[each].about for each in (event.harmless if event else ()))
    fix = f"What arrives from this hook is {ways}." if ways else "Move the text to another hook."
    if (rule := load_kinds(harness.id).modules) and rule.subscribes_with:
        detail = f"Its text was in no request. {seen.name} does not read that on this event."
        return found(reason, detail, fix=fix)
    if any('"returned":' in run.stdout for run in seen.runs):
        return found(reason, f"{seen.name} throws away what a hook returns.", fix=fix)
    detail = (
        f"Its text was in no request. {seen.name} reads only the lists and objects that it gave, "
        "so a new one is lost, along with whatever later plugins add to it."
    )
    return found(reason, detail, fix=f"Change `output` in place. {fix}")


def server_answered_with_an_error(seen: Observation) -> Finding | None:
    error = next((run.stderr for run in seen.runs if run.status), None)
    if seen.context.kind != "http" or not (error and seen.lost):
        return None
    outcome = {True: " The action was stopped.", False: " The action went ahead.", None: ""}
    detail = f"Its server answered with {error}, so the answer was not read.{outcome[seen.stopped]}"
    return found(Reason.WRONG_EXIT_STATUS, detail, fix=_ONLY_JSON)


def server_answered_in_plain_text(seen: Observation) -> Finding | None:
    if seen.context.kind != "http" or not (seen.lost and seen.lost.is_plain):
        return None
    detail = "Its server answered with plain text, which was in no request."
    return found(Reason.LOGGED_ONLY, detail, fix=_ONLY_JSON)


def judgment_was_lost(seen: Observation) -> Finding | None:
    hook = seen.context.configured
    if seen.context.kind != "judged" or not (hook and (seen.lost or seen.let_the_call_through)):
        return None
    flag = load_kinds(hook.harness.id).judged.keeps_going
    lacks_the_flag = flag and hook.handler["type"] == "prompt" and not hook.handler.get(flag)
    if lacks_the_flag and seen.role in ("before-tool", "after-tool"):
        fix = f'A refusal ends the turn. To tell the agent why instead, add:\n  "{flag}": true'
        return found(Reason.TURN_ENDED, "Its refusal ended the turn.", fix=fix)
    fix = "Make it a command hook, or move it."
    return found(Reason.NOT_SENT, "Its refusal was lost.", fix=fix)
