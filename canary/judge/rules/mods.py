"""What is particular to a mod: whether it loads, what only draws, and texts that it takes out."""

import re

from canary.base.versions import within
from canary.base.wording import count
from canary.config.manifests import plugin_name
from canary.config.mods import ModSource
from canary.core.findings import Finding, found
from canary.core.jsondata import spell_path
from canary.core.reasons import Reason
from canary.judge.observation import Observation
from canary.judge.result import Result, unrun
from canary.registry.kinds import load_kinds
from canary.registry.mods import Purpose, mod_answers
from canary.scripts.answering import only_draws
from canary.session.trace import Trace


def is_a_mod(seen: Observation) -> bool:
    return bool(seen.context.configured and isinstance(seen.context.configured.source, ModSource))


def about_its_loading(seen: Observation) -> Result | None:
    """Only the launch with the mod as it is can show that the fault is the mod's own."""
    rule, hook, trace = load_kinds(seen.trace.harness.id).mods, seen.context.configured, seen.trace
    assert rule and hook
    if seen.runs or seen.failure:
        return None
    if within(trace.version, None, rule.since):
        detail = f"{seen.name} loads mods from {rule.since} on, and this is {trace.version}."
        return Result(found(Reason.NOT_FIRED, detail, fix=f"Update {seen.name}."))
    if error := trace.untouched and _load_error(seen, trace.untouched):
        known = seen.context.fault("config")
        detail = f"{seen.name} does not load the mod, so none of its hooks runs:\n  {error}"
        fix = known.fix if known else "Mend the error."
        return Result(found(known.reason if known else Reason.CANNOT_LAUNCH, detail, fix=fix))
    if not hook.event:
        return unrun("canary cannot make out all the hooks in its text.")
    if error := _load_error(seen, trace):
        return unrun(f"{seen.name} does not load it with canary's recorder inside: {error}")
    return None


def only_drew(seen: Observation) -> Finding | None:
    hook = seen.context.configured
    if (
        not (hook and only_draws(hook))
        or seen.messages
        or seen.refusal
        or seen.was_due > bool(seen.runs)
    ):
        return None
    return found(Reason.NOT_FOR_THE_MODEL, "Its code only shows the person something.")


def changed_what_is_not_judged(seen: Observation) -> Finding | None:
    if not any(run.unjudged for run in seen.runs):
        return None
    detail = f"It changes the event or its result. canary does not judge that on {seen.hook.event}."
    return found(Reason.EFFECT_UNSEEN, detail)


def took_text_out(seen: Observation) -> Finding | None:
    """For a hook that adds no word of its own."""
    texts = {text for run in seen.runs for text in run.replaced}
    if not (texts and seen.trace.turns):
        return None
    launches = filter(None, (seen.trace, seen.trace.untouched))
    was_sent = [text for text in texts if seen.role == "prompt" or seen.is_sent_anyway(text)]
    requests = [request for each in launches for request in each.requests]
    gone = [
        text for text in was_sent if not any(text in t for r in requests for t in seen.texts_of(r))
    ]
    if gone and requests:
        size = count(sum(map(len, gone)), "character")
        return found(Reason.TOOK_EFFECT, f"It cuts or rewords {size}, which no request then holds.")
    detail = (
        f"It changes a text that {seen.name} did not send in this session, or sent all the same."
    )
    return found(Reason.EFFECT_UNSEEN, detail)


def answer_was_not_read(seen: Observation) -> Finding | None:
    if (
        not (is_a_mod(seen) and seen.trace.turns)
        or seen.partly_arrived
        or not (seen.lost or seen.let_the_call_through)
    ):
        return None
    if seen.role == "prompt" and seen.stopped:
        return None
    if seen.refuses and not seen.stopped:
        detail = f"It refuses in a form that {seen.name} does not read, and the action went ahead."
        return found(Reason.WRONG_KEY, detail, fix=how_to_answer(seen, "refuse"))
    assert seen.lost
    where = (
        f"under {spell_path(seen.lost.paths[0][:-1] or seen.lost.paths[0])} "
        if seen.lost.paths
        else ""
    )
    detail = f"Its text {where}was in no request."
    return found(
        Reason.WRONG_KEY, detail, fix=how_to_answer(seen, "refuse" if seen.refuses else "inform")
    )


def how_to_answer(seen: Observation, purpose: Purpose) -> str:
    """The measured form for its event, or else the events that have one."""
    table = seen.context.table
    measured = mod_answers(seen.trace.harness, table.folders) if table else None
    if not measured:
        return "See what arrives from a mod: canary table --mods"
    if answer := measured.working(seen.hook.event, purpose):
        return f"This is measured to work on {seen.name} {measured.version}:\n  {answer.snippet}"
    able = (each.event for each in measured.tried if each.works and each.purpose == purpose)
    return f"Move it to one of: {', '.join(dict.fromkeys(able))}."


def _load_error(seen: Observation, trace: Trace) -> str | None:
    rule, hook = load_kinds(trace.harness.id).mods, seen.context.configured
    assert rule and hook and seen.context.setup
    name = re.escape(plugin_name(seen.context.setup, hook.source.base))
    printed = "\n".join(turn.outcome.stderr for turn in trace.turns).replace(trace.scratch, "")
    error = re.search(rule.load_error.replace("{name}", name), printed)
    return (
        error[1].partition("; $ is")[0].replace(f"{hook.source.base}/", "")[:300] if error else None
    )
