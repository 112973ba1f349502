"""The one place where a hook's verdict is decided. docs/reference/verdicts.md states the rules.

The first rule that applies gives the finding, so each may take for granted that none above it did.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from canary.config.setup import ConfiguredHook
from canary.core.findings import WORST_FIRST, Finding
from canary.core.reasons import Reason, Verdict
from canary.judge.before_running import judge_despite_its_run
from canary.judge.measuring import measured
from canary.judge.observation import Observation
from canary.judge.result import HookResult, Proof, Result
from canary.judge.rules import (
    changes,
    crashes,
    deliveries,
    intent,
    kinds,
    losses,
    mods,
    not_run,
    stand_ins,
    unfinished,
)
from canary.judge.untouched import why_unconfirmed
from canary.scenarios.scenario import Tried

Rule = Callable[[Observation], Finding | None]

RULES: tuple[Rule, ...] = (
    not_run.kept_away_by_its_config,
    not_run.control_failed,
    not_run.situation_did_not_arise,
    not_run.excused_and_not_triggered,
    mods.only_drew,
    not_run.harness_failed_first,
    not_run.ended_before_it_began,
    not_run.not_triggered,
    not_run.skipped_for_a_variable,
    not_run.request_not_sent,
    not_run.not_run_from_the_plugin,
    not_run.not_fired,
    kinds.function_threw,
    crashes.crashed,
    crashes.caught_its_own_error,
    unfinished.session_ended_first,
    unfinished.went_on_in_the_background,
    unfinished.timed_out,
    unfinished.still_running,
    mods.changed_what_is_not_judged,
    changes.change_had_no_effect,
    losses.overruled_by_another_hook,
    intent.excused_by_the_settings,
    losses.no_request_followed,
    intent.stopped_a_prompt_on_purpose,
    intent.let_the_turn_end,
    intent.passed_its_check,
    kinds.judgment_was_lost,
    kinds.server_answered_with_an_error,
    kinds.server_answered_in_plain_text,
    mods.answer_was_not_read,
    kinds.function_answered_elsewhere,
    losses.flooded,
    losses.binary_output,
    losses.refused_in_the_background,
    losses.refusal_ignored,
    losses.truncated,
    losses.prompt_stopped,
    losses.reason_only_for_the_person,
    losses.turn_ended,
    losses.text_crowded_out,
    losses.text_lost,
    deliveries.predicted_loss,
    deliveries.flooded_and_arrived,
    changes.change_outcome,
    deliveries.delivered,
    mods.took_text_out,
    deliveries.spoke_to_the_person,
    deliveries.reads_what_is_never_sent,
    deliveries.failed_with_no_word,
    deliveries.refused_with_no_word,
    deliveries.silent,
)
# For a hook that ran, these come first. They say when the finding above may be canary's own doing.
STAND_IN_RULES: tuple[Callable[[Observation, Finding], Finding | None], ...] = (
    stand_ins.failed_for_what_was_withheld,
    stand_ins.needed_more_of_the_project,
    stand_ins.was_denied_something,
    stand_ins.acted_otherwise_with_no_tap,
)
# canary's own hook prints a sentinel, and only measures whether that arrives.
SENTINEL_RULES: tuple[Rule, ...] = (
    not_run.control_failed,
    not_run.situation_did_not_arise,
    not_run.had_no_turn_to_print,
    not_run.harness_failed_first,
    not_run.not_triggered,
    not_run.not_fired,
    unfinished.session_ended_first,
    unfinished.timed_out,
    losses.no_request_followed,
    losses.text_lost,
    deliveries.delivered,
)
BROKEN = (
    Reason.CRASHED, Reason.TIMED_OUT, Reason.STILL_RUNNING, Reason.FLOODED, Reason.NO_NETWORK,
    Reason.CONTROL_FAILED, Reason.HARNESS_FAILED, Reason.IN_BACKGROUND,
)  # fmt: skip
_QUIETEST_LAST = (Reason.NOT_FOR_THE_MODEL, Reason.SILENT, Reason.NOT_EXERCISED)
_NOTHING_SHOWN = (Reason.CONTROL_FAILED, Reason.HARNESS_FAILED, Reason.NOT_EXERCISED)


def ruling_on(seen: Observation) -> Finding:
    """The verdict, its reason and cause, and whether the action was stopped."""
    rules = SENTINEL_RULES if seen.is_canarys else RULES
    ruling = next(finding for rule in rules if (finding := rule(seen)))
    if seen.runs and not seen.failure:
        overruling = (rule(seen, ruling) for rule in STAND_IN_RULES)
        ruling = next(filter(None, overruling), ruling)
    spoken = next(iter(seen.messages.values()), None)
    return replace(
        ruling,
        harness=seen.trace.harness.id,
        version=seen.trace.version,
        event=seen.hook.event,
        shape=seen.hook.shape or (spoken.shape if spoken else None),
        hooks=(seen.hook.id,),
        blocked=_blocked(seen, ruling),
        evidence=ruling.evidence if seen.trace.turns else "predicted",
    )


def judge_one(seen: Observation) -> Result:
    if result := judge_despite_its_run(seen):
        return replace(result, trigger=seen.trigger)
    ruling = ruling_on(seen)
    doubt = why_unconfirmed(seen, ruling) if ruling.evidence == "wire" else None
    return measured(seen, replace(ruling, evidence="predicted") if doubt else ruling, doubt)


def judge_together(observations: Sequence[Observation]) -> list[Result]:
    """The results of one hook, whose default observation comes first. Each rule sees them all."""
    results = []
    for seen in observations:
        seen.others = [each for each in observations if each is not seen]
        result = judge_one(seen)
        if seen.origin == "approval":
            counts = result.reason == Reason.TOOK_EFFECT
        else:
            counts = seen.origin != "trigger" or result.reason not in _NOTHING_SHOWN
        if counts:
            results.append(result)
    return results


def hook_result(
    hook: ConfiguredHook, results: Sequence[Result], tried: Tried | None, *, is_excused: bool
) -> HookResult:
    """A hook with several kinds of answer is as good as its worst. Silence says least."""
    decisive = min(results, key=_weight)
    is_excused &= not any(each.has_refused for each in results)
    return HookResult(hook, tuple(results), decisive, _proof(decisive, is_excused), tried)


def _proof(result: Result, is_excused: bool) -> Proof:
    if result.is_a_fault:
        return "failed"
    if result.works:
        return "predicted" if result.arrived is None else "proved"
    if is_excused or result.reason == Reason.NOT_FOR_THE_MODEL:
        return "excused"
    return "silent" if result.ruling.minor else "unknown"


def fails_on_anything(usual: Result) -> bool:
    """Whether this result of the default scenario leaves nothing for a trigger to show."""
    return usual.verdict == Verdict.NEVER_RAN or usual.reason in BROKEN


def _weight(result: Result) -> tuple[object, ...]:
    ruling = result.ruling
    quiet = _QUIETEST_LAST.index(ruling.reason) if ruling.minor and not ruling.blocked else -1
    # Of two faults, the loss of an objection matters more than that of a banner.
    is_calm = not (result.is_a_fault and any(run.status for run in result.runs))
    worst = WORST_FIRST.index(ruling.verdict)
    return ruling.minor, quiet, worst, ruling.evidence != "wire", is_calm


def _blocked(seen: Observation, ruling: Finding) -> bool | None:
    """It is stated for a hook that tried to stop something, or that was given a command."""
    if ruling.blocked is not None or not seen.runs or seen.failure:
        return ruling.blocked
    if ruling.reason == Reason.LEFT_OUT:
        return None
    if seen.trace.turns and (seen.refusal or (seen.is_canarys and seen.effect)):
        return seen.stopped
    if not seen.is_given_a_command:
        return None
    if seen.trace.turns:
        # A hook that did not refuse can still stop the call by timing out.
        return seen.stopped and seen.endings != {"exited"}
    return None if seen.refusal else False
