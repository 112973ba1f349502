"""The wire shows that a text did not arrive, or that a refusal stopped nothing."""

from canary.base.wording import count
from canary.core.findings import Finding, found
from canary.core.jsondata import spell_path
from canary.core.reasons import Reason
from canary.judge.observation import CLOSING_ROLES, Observation
from canary.outputs.causes import advice, cause
from canary.outputs.reading import Spoken
from canary.scripts.names import command_name
from canary.tap.recording import MOST_OUTPUT

_CALL_RAN = "It refused, and the call ran."


def no_request_followed(seen: Observation) -> Finding | None:
    """A text that had no chance to be sent is not lost."""
    if not seen.lost or seen.partly_arrived or seen.let_the_call_through:
        return None
    trace = seen.trace
    own, last = trace.turn_at(seen.runs[0].start).outcome, trace.turns[-1].outcome
    if seen.hook.background:
        detail = "It runs in the background, and no request that followed held its text."
        return found(Reason.NO_MODEL_TURN, detail)
    if not seen.is_canarys:
        has_failed = own.status != 0 and not seen.refusal
        return found(Reason.HARNESS_FAILED, f"{seen.name} {own.account}") if has_failed else None
    # A cell says whether a shape ever arrives, so a turn that it cut short is not enough.
    closes = seen.role in CLOSING_ROLES and own.status == 0
    if last.status == 0 and (seen.following or closes):
        return None
    return found(Reason.NO_MODEL_TURN, f"No request followed the hook. {seen.name} {last.account}")


def flooded(seen: Observation) -> Finding | None:
    if "flooded" not in seen.endings or not (seen.lost or seen.is_predicted_to_be_lost):
        return None
    detail = f"It floods its output: canary ended it after {MOST_OUTPUT >> 20} MB."
    return found(Reason.FLOODED, detail, fix="Print less.")


def binary_output(seen: Observation) -> Finding | None:
    if not any(run.binary for run in seen.runs) or not (seen.lost or seen.is_predicted_to_be_lost):
        return None
    spoken = seen.lost or next(iter(seen.messages.values()))
    usual = named_mistake(seen, spoken, "It prints binary data, not UTF-8 text.")
    return found(Reason.BINARY_OUTPUT, usual.detail, fix=usual.fix)


def refused_in_the_background(seen: Observation) -> Finding | None:
    is_ignored = seen.let_the_call_through and seen.hook.background
    return in_background(seen, _CALL_RAN) if is_ignored else None


def overruled_by_another_hook(seen: Observation) -> Finding | None:
    """By itself it stops the call. Beside the other hooks, as it is configured, it does not."""
    together = seen.together
    if not (together and together.let_the_call_through and seen.stopped):
        return None
    rivals = [command_name(each.hook.command) for each in together.answers_at_the_same_moment]
    named = " and ".join(rivals) or "another hook"
    detail = (
        f"{_CALL_RAN} By itself it stops the call, but {seen.name} takes the answer of {named}."
    )
    fix = "Have that hook print nothing where it has no objection, or put this one before it."
    return found(Reason.CROWDED_OUT, detail, fix=fix, blocked=False)


def refusal_ignored(seen: Observation) -> Finding | None:
    if not seen.let_the_call_through:
        return None
    return named_mistake(seen, next(s for _, s in seen.outputs if s.refuses), _CALL_RAN)


def truncated(seen: Observation) -> Finding | None:
    if not (part := seen.partly_arrived):
        return None
    table = seen.context.table
    size = table and table.size(seen.trace.version, seen.hook.event)
    most = f"Keep the text within {size.whole:,} characters." if size and size.cut else None
    detail = f"Only about {part.arrived:,} of {count(part.length, 'character')} reached the model."
    return found(Reason.TRUNCATED, detail, fix=most or "Print less.")


def prompt_stopped(seen: Observation) -> Finding | None:
    if not (seen.lost and seen.role == "prompt" and seen.stopped):
        return None
    why = "It stopped the prompt, so no request was made."
    return found(Reason.PROMPT_STOPPED, f"{_opening(seen)} {why}")


def reason_only_for_the_person(seen: Observation) -> Finding | None:
    spoken = seen.lost
    if not (spoken and spoken.refuses and spoken.paths and set(spoken.paths) <= set(spoken.asides)):
        return None
    where = spell_path(spoken.paths[0])
    why = f"It refuses, and its reason is only in {where}, which is for the person."
    fix = named_mistake(seen, spoken, "").fix or (
        f"No form is known to give the model a refusal's reason on {seen.name}'s "
        f"{seen.hook.event}. State the rule in the project's instructions."
    )
    return found(Reason.REASON_LOST, f"{why} The model is not told why.", fix=fix)


def turn_ended(seen: Observation) -> Finding | None:
    if not (seen.lost and (seen.lost.answer or {}).get("continue") is False):
        return None
    why = "continue: false ends the turn, and does not send the agent back."
    fix = named_mistake(seen, seen.lost, "").fix
    return found(Reason.TURN_ENDED, f"{_opening(seen)} {why}", fix=fix)


def text_crowded_out(seen: Observation) -> Finding | None:
    table, version, event = seen.context.table, seen.trace.version, seen.hook.event
    if not (table and seen.lost and seen.lost.shape in table.working_shapes(version, event)):
        return None
    cells = table.cells(table.rests_on(version, event), None)
    keeps_one = any(cell.event == event and cell.pair not in (None, "both") for cell in cells)
    if not keeps_one or sum(hook.event == event for hook in seen.trace.hooks) < 2:
        return None
    why = f"{seen.name} keeps only one hook's text on this event."
    fix = "Join the hooks of this event into one command."
    return found(Reason.CROWDED_OUT, f"{_opening(seen)} {why}", fix=fix)


def text_lost(seen: Observation) -> Finding | None:
    return named_mistake(seen, seen.lost, _opening(seen)) if seen.lost else None


def in_background(seen: Observation, opening: str) -> Finding:
    why = f"It runs in the background, so {seen.name} does not wait for its answer."
    fix = 'Remove "async": true from the hook.'
    return found(Reason.IN_BACKGROUND, f"{opening} {why}", fix=fix)


def named_mistake(seen: Observation, spoken: Spoken, opening: str) -> Finding:
    """The table names the cause of a loss that the wire has shown."""
    if (table := seen.context.table) is None:
        return found(Reason.NOT_SENT, opening)
    about = (table, seen.trace.version, seen.hook.event, spoken)
    reason, why = cause(*about)
    return found(reason, f"{opening} {why}", fix=advice(*about))


def _opening(seen: Observation) -> str:
    some = any(each.whole for each in seen.arrivals.values())
    return f"{'A part of its' if some else 'Its'} text was in no request."
