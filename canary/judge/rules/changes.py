"""Answers that change something and say nothing: another input, another output, an approval."""

import json
from typing import Any

from canary.core.findings import WORST_FIRST, Finding, found
from canary.core.jsondata import spell_path, strings
from canary.core.reasons import Reason, Verdict
from canary.judge.arrival import words
from canary.judge.observation import Observation
from canary.judge.rules.losses import in_background
from canary.judge.rules.mods import is_a_mod
from canary.outputs.reading import Spoken
from canary.outputs.rewriting import how_to_approve, how_to_replace, how_to_rewrite, is_known_form
from canary.registry.knowledge import Knowledge
from canary.session.trace import HookRun, Played
from canary.tap.witness import as_table, tool_input

_SHOWN = 120  # characters of a value
_RESPONSES = ("tool_response", "toolResult", "tool_result", "tool_output")


def change_had_no_effect(seen: Observation) -> Finding | None:
    """A hook that changes something and says something too is as good as the worse."""
    if not (finding := change_outcome(seen)) or finding.verdict != Verdict.DID_NOT_REACH:
        return None
    return in_background(seen, finding.detail) if seen.hook.background else finding


def change_outcome(seen: Observation) -> Finding | None:
    """The worst of what became of its changes. None if the hook changed nothing."""
    table = seen.context.table
    findings: list[Finding | None] = []
    for run, spoken in seen.outputs:
        if spoken.new_output and (seen.role == "after-tool" or seen.context.kind == "function"):
            findings.append(_output(seen, table, run, spoken))
        elif seen.role in ("before-tool", "permission") and not spoken.refuses:
            findings += [_input(seen, table, run, spoken), _approval(seen, table, run, spoken)]
    return min(filter(None, findings), key=lambda f: WORST_FIRST.index(f.verdict), default=None)


def changed_input(run: HookRun, spoken: Spoken) -> dict[str, Any]:
    """The arguments to which the hook gives another value."""
    original = tool_input(run.payload)
    proposed = spoken.new_input[1] if spoken.new_input else {}
    if isinstance(proposed, str) and not as_table(proposed):
        return {"": proposed}
    return {key: value for key, value in as_table(proposed).items() if original.get(key) != value}


def _input(
    seen: Observation, table: Knowledge | None, run: HookRun, said: Spoken
) -> Finding | None:
    if not (changed := changed_input(run, said)):
        return None
    name = seen.name
    what = f"It changes the tool's input to {json.dumps(changed, ensure_ascii=False)[:_SHOWN]}"
    if not (played := _call(seen, run)):
        return _predicted(table, "rewrite", said, what)
    used = _input_was_used(seen, run, said, played)
    if not (used or played.happened) and seen.was_refused_by_another(run):
        return None  # no call was left to show it
    if used is None:
        detail = f"{what}, and nothing shows if {name} used that."
        return found(Reason.EFFECT_UNSEEN, detail)
    if used:
        return found(Reason.TOOK_EFFECT, f"{what}, and {name} used that.")
    outcome = "made the original call" if played.happened else "made no call at all"
    fix = table and how_to_rewrite(table, seen.hook.event, said, tool_input(run.payload))
    if is_a_mod(seen):
        fix = "Give next the whole event, as in next({ ...e, command })."
    elif seen.context.kind == "function":
        fix = "Change `output` in place, as in output.args.command = ..., and keep its objects."
    return found(Reason.NO_EFFECT, f"{what}, and {name} {outcome}.", fix=fix)


def _input_was_used(seen: Observation, run: HookRun, said: Spoken, played: Played) -> bool | None:
    assert said.new_input
    trace, original = seen.trace, tool_input(run.payload)
    changed, proposed = changed_input(run, said), as_table(said.new_input[1])
    usual = trace.control.played[trace.played.index(played)] if trace.control else played
    if run.witness and run.witness in trace.witnessed:
        return True
    if run.witness or "" in changed:
        return False if usual.happened else None
    texts = [value for value in changed.values() if isinstance(value, str) and value.strip()]
    written = [path for path in trace.written or () if path not in (run.changed or ())]
    for text in texts:
        left = words(played.left).count(words(text)) > words(usual.left).count(words(text))
        moved = any(path.endswith(f"/{text.removeprefix('/')}") for path in written)
        if left or moved or seen.arrival_of(text).whole:
            return True
    if played.action.kind not in ("write", "edit", "mcp") or not usual.happened:
        return None
    if not played.happened:  # with its whole input, the call may have gone elsewhere
        return False if original.keys() - proposed.keys() else None
    if played.left != usual.left:
        return True
    # What canary put in the call would show a change to it.
    own = filter(None, (played.action.text, played.action.content.strip()))
    shows = any(each in str(original.get(key, "")) for each in own for key in changed)
    return False if shows or played.action.kind == "mcp" else None


def _output(
    seen: Observation, table: Knowledge | None, run: HookRun, said: Spoken
) -> Finding | None:
    assert said.new_output
    (path, new), name = said.new_output, seen.trace.harness.name
    original = next((run.payload[key] for key in _RESPONSES if key in run.payload), None)
    if new == original:
        return None
    what = f"It replaces the tool's output through {spell_path(path)}"
    if not (played := _call(seen, run)):
        return _predicted(table, "replace", said, what)
    before = [text for _, text in strings([original])]
    texts = [text for _, text in strings([new]) if text.strip()]
    fresh = [text for text in texts if text not in before and " " in text.strip()] or [
        text for text in texts if text not in before
    ]
    arrived = any(seen.arrival_of(text).whole for text in fresh)
    removed = set(words(played.output).split()) - set(words(" ".join(texts)).split())
    leaked = sorted(word for word in removed if _is_news(seen, run, word))
    fix = table and how_to_replace(table, seen.hook.event, said, original)
    if is_a_mod(seen):
        fix = "Return a new `result` in the form of the one that next gives. `text` is not read."
    if leaked:
        beside = "sent the original beside it" if arrived else "ignored that"
        detail = f"{what}, and {name} {beside}. The model got what the hook took out: {leaked[0]}"
        return found(Reason.ORIGINAL_LEAKS, detail, fix=fix)
    if arrived or (removed and not fresh):
        gone = " What it took out is in no request." if removed else ""
        return found(Reason.TOOK_EFFECT, f"{what}, and the model got that.{gone}")
    if not fresh:
        return None
    return found(Reason.NO_EFFECT, f"{what}, and its text was in no request.", fix=fix)


def _is_news(seen: Observation, run: HookRun, word: str) -> bool:
    """Whether the request after the run has the word more often than the one before."""
    counts = [
        (request.time > run.start, sent.count(f" {word} "))
        for request, sent in zip(seen.requests, seen.sent_words, strict=True)
    ]
    earlier = [count for later, count in counts if not later]
    return next((count for later, count in counts if later), 0) > (earlier or [0])[-1]


def _approval(
    seen: Observation, table: Knowledge | None, run: HookRun, said: Spoken
) -> Finding | None:
    """It shows only where nobody else approves the call."""
    trace, played = seen.trace, _call(seen, run)
    is_asked = seen.role == "permission" or seen.origin == "approval"
    if not (is_asked and said.approves and played):
        return None
    if not trace.control or trace.control.played[trace.played.index(played)].happened:
        return None
    name = trace.harness.name
    if played.happened or run.witness in trace.witnessed:
        return found(Reason.TOOK_EFFECT, f"It approves the call, and {name} made it unasked.")
    fix = table and how_to_approve(table, seen.hook.event, said)
    return found(Reason.NO_EFFECT, f"It approves the call, and {name} did not make it.", fix=fix)


def _call(seen: Observation, run: HookRun) -> Played | None:
    number = seen.call_number(run) if seen.trace.turns else None
    return None if number is None else seen.trace.played[number]


def _predicted(table: Knowledge | None, kind: str, said: Spoken, what: str) -> Finding:
    if table and is_known_form(table, kind, said):
        return found(Reason.TOOK_EFFECT, f"{what}, in the form that {table.harness.name} takes.")
    return found(Reason.UNMEASURED, f"{what}, in a form that was not measured.")
