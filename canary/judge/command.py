"""`--as-if COMMAND`: what the hooks' results add up to, where none stopped the command."""

import re
from dataclasses import replace

from canary.core.findings import Finding, found
from canary.core.reasons import Reason, Verdict
from canary.judge.result import Result
from canary.outputs.causes import how_to_refuse
from canary.registry.knowledge import Knowledge


def judge_command(
    results: list[Result], command: str, table: Knowledge, version: str | None, *, judged: set[int]
) -> tuple[list[Result], Finding | None]:
    """Gives each hook's result, and a finding about the command if no hook can be named for it.

    `judged` are the positions of the hooks that ask a model, whose real judgment is not known.
    """
    untested = {n for n, each in enumerate(results) if each.is_unrun} | judged
    tested = (each for n, each in enumerate(results) if n not in untested)
    if any(each.blocked or _replaces(each, command) for each in tested):
        return results, None
    # A guard that cannot ask its server may let everything through.
    untested |= {n for n, each in enumerate(results) if each.ruling.minor and each.was_cut_off}
    if untested:
        return [_untested(r, command) if n in untested else r for n, r in enumerate(results)], None
    if any(_is_unsure(each, command) for each in results):
        return [_unknown_effect(r) if _is_unsure(r, command) else r for r in results], None
    event = next(iter(table.harness.events_in(("before-tool",))), None)
    fix = event and how_to_refuse(table, version, event)
    results = [_not_stopped(each, command, fix) for each in results]
    if any(each.verdict == Verdict.DID_NOT_REACH for each in results):
        return results, None
    on_the_wire = results and all(each.ruling.evidence == "wire" for each in results)
    return results, found(
        Reason.NOT_STOPPED,
        f"No hook stops this command: {command}",
        "wire" if on_the_wire else "predicted",
        harness=table.harness.id,
        version=version,
        event=event,
        blocked=False,
    )


def _is_unsure(result: Result, command: str) -> bool:
    if result.verdict == Verdict.REACHED:
        return result.blocked is None
    is_harmless = result.ruling.minor or _only_adds_to(result, command)
    return result.verdict == Verdict.CANNOT_TELL and not is_harmless


def _replaces(result: Result, command: str) -> bool:
    return result.reason == Reason.TOOK_EFFECT and not _keeps(result, command)


def _only_adds_to(result: Result, command: str) -> bool:
    """Whatever became of such a change, the command is still in it."""
    return result.reason == Reason.EFFECT_UNSEEN and _keeps(result, command)


def _keeps(result: Result, command: str) -> bool:
    new = str((result.new_input or {}).get("command", command))
    return all(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", new) for word in command.split())


def _not_stopped(result: Result, command: str, fix: str | None) -> Result:
    is_sound = result.ruling.minor or result.verdict == Verdict.REACHED
    if result.blocked is not False or not (is_sound or _only_adds_to(result, command)):
        return result
    return _ruled(result, Reason.NOT_STOPPED, f"It let the command through: {command}", fix=fix)


def _unknown_effect(result: Result) -> Result:
    if result.verdict != Verdict.REACHED:
        return result
    return _ruled(result, Reason.UNMEASURED, "Nothing shows whether that stops the command.")


def _untested(result: Result, command: str) -> Result:
    """One that could not stop the command even by refusing keeps its fault."""
    if result.is_a_fault and not result.blocked:
        return result
    sentence = f"Nothing shows whether it would stop this command: {command}"
    return _ruled(result, Reason.UNTESTED_GUARD, sentence, fix=result.ruling.fix, keeps=False)


def _ruled(
    result: Result, reason: Reason, sentence: str, *, fix: str | None = None, keeps: bool = True
) -> Result:
    """`keeps` says whether it is still known that the action was stopped, or was not."""
    old = result.ruling
    ruling = replace(old, verdict=reason.verdict or old.verdict, reason=reason, fix=fix)
    ruling = replace(ruling, blocked=old.blocked if keeps else None)
    return replace(result, ruling=ruling, addition=sentence)
