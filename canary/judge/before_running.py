"""Results that rest on the config, or on what a module turned out to hold, and on no run."""

import re
from collections.abc import Sequence
from dataclasses import replace

from canary.config.front_matter import owner_of
from canary.config.kinds import why_not_run
from canary.config.matchers import filters, matches, passes_filters
from canary.config.mods import ModSource
from canary.config.plugin_data import missing_option
from canary.config.setup import ConfiguredHook
from canary.core.findings import Finding, found
from canary.core.fixes import joined
from canary.core.reasons import Reason, Verdict
from canary.judge.context import Context
from canary.judge.observation import Observation
from canary.judge.result import Result, unrun
from canary.judge.rules.mods import about_its_loading, is_a_mod
from canary.registry.kinds import load_kinds

_NO_PACKAGE = re.compile(r"""Cannot find (?:module|package) ['"](?![./])([^'"]+)""")


def judge_without_running(
    context: Context,
    twins: Sequence[Context],
    as_if: str | None,
    *,
    in_harness: bool,
    offline: bool,
) -> Result | None:
    """None for a hook that is to be run. `twins` are those that a harness may take for it."""
    hook, fault = context.configured, context.fault("config")
    assert hook and context.setup
    held_back = [each for each in context.faults if each.reason.family in ("switch", "trust")]
    if gates := [each for each in held_back if each.verdict == Verdict.NEVER_RAN]:
        # Each gate must be opened, so all are named at once.
        causes = [fault, *gates] if fault else gates
        detail, fix = " ".join(f.detail for f in causes), joined(*(f.fix for f in causes))
        return _predicted(replace(causes[0], detail=detail, fix=fix))
    # Twins share a tap, so a dead one would be credited with the other's run.
    is_shadowed = any(not twin.fault("config") for twin in twins)
    is_watched = hook.command is not None or (
        isinstance(hook.source, ModSource) and not hook.source.ignored
    )
    is_apart = not is_watched or owner_of(hook) or not in_harness
    # The copy lacks some settings, and with them the mistake that voids the real file.
    if fault and (is_shadowed or is_apart or fault.reason == Reason.VOIDED_FILE):
        return _predicted(fault)
    if as_if and not fault and _is_passed_over(hook, as_if):
        detail = "Its matcher does not let this shell call through."
        return _predicted(found(Reason.NOT_EXERCISED, detail))
    if option := missing_option(hook):
        return unrun(f"It needs {option}, and no value is saved for that option.")
    if hook.command is None:
        why = why_not_run(context.setup, hook, offline=offline)
        return unrun(why) if why else None
    return _kept_out_by_its_filter(hook, as_if) if as_if and not (fault or in_harness) else None


def judge_despite_its_run(seen: Observation) -> Result | None:
    """For a run that says nothing of the hook, since its filter or its module was not applied."""
    hook, command = seen.context.configured, seen.scenario and seen.scenario.plan.as_if
    if not (hook and seen.trace.turns and seen.scenario and seen.scenario.is_whole_session):
        return None
    if is_a_mod(seen):
        return about_its_loading(seen)
    if seen.context.kind == "function":
        return _about_its_module(seen, hook)
    return _kept_out_by_its_filter(hook, command) if command and seen.pretends else None


def is_no_hook(context: Context, result: Result) -> bool:
    """Whether a name in a module's text turned out to be none of its hooks."""
    hook, loaded = context.configured, context.loaded
    if not (hook and context.setup and (rule := load_kinds(hook.harness.id).modules)):
        return False
    named = [each.event for each in context.setup.hooks_of(hook.source)]
    is_on_the_bus = re.compile(rule.on_the_bus).match
    if loaded is None or (loaded.get("error") and not _is_there(hook, loaded["names"])):
        return not hook.event and len(named) > 1
    if not hook.event:
        return not _unnamed_hooks(context, hook)
    if result.reason == Reason.UNKNOWN_EVENT:
        return False
    # The events that it names speak for the hook that hears them all.
    is_spoken_for = (
        hook.event == rule.bus and result.ruling.minor and any(map(is_on_the_bus, named))
    )
    return is_spoken_for or not _is_there(hook, loaded["names"])


def _about_its_module(seen: Observation, hook: ConfiguredHook) -> Result | None:
    rule, loaded = load_kinds(hook.harness.id).modules, seen.context.loaded
    if not rule or loaded is None:
        has_failed = seen.failure or (seen.trace.control or seen.trace).turns[-1].outcome.status
        return None if has_failed else unrun(f"{seen.name} did not load the plugin.")
    if (error := loaded.get("error")) and not _is_there(hook, loaded["names"]):
        return _not_loaded(seen.context, error)
    if not hook.event:
        hidden = ", ".join(_unnamed_hooks(seen.context, hook))
        return unrun(f"Its text does not spell out these hooks: {hidden}.")
    if re.match(rule.on_the_bus, hook.event) and hook.event in loaded["names"] and not seen.runs:
        detail = f"{hook.event} is an event, and {seen.name} calls no hook of that name."
        fix = f'Return a hook `{rule.bus}`, and test for event.type === "{hook.event}" in it.'
        return _predicted(found(Reason.UNKNOWN_EVENT, detail, fix=fix))
    return None


def _not_loaded(context: Context, error: str) -> Result:
    if package := _NO_PACKAGE.search(error):
        return unrun(f"It imports {package[1]}, which canary does not install.")
    if name := context.withheld_variable:
        lacked = f"It may have needed {name}, which canary keeps from the harness."
        return unrun(f"The plugin did not load. {lacked}")
    detail = f"The plugin does not load.\n  {error[:300]}"
    rule = context.setup and load_kinds(context.setup.harness.id).modules
    fix = "Mend the error. Each export must be a function that returns hooks."
    if rule and rule.subscribes_with:
        fix = "Mend the error. The default export must be a function."
    return Result(found(Reason.CANNOT_LAUNCH, detail, fix=fix))


def _is_there(hook: ConfiguredHook, names: list[str]) -> bool:
    rule = load_kinds(hook.harness.id).modules
    assert rule
    return (rule.bus if re.match(rule.on_the_bus, hook.event) else hook.event) in names


def _unnamed_hooks(context: Context, hook: ConfiguredHook) -> list[str]:
    rule = load_kinds(hook.harness.id).modules
    assert rule and context.setup and context.loaded
    known = {*hook.harness.events, *rule.other_hooks, rule.bus}
    unnamed = known - {each.event for each in context.setup.hooks_of(hook.source)}
    return [name for name in context.loaded["names"] if name in unnamed]


def _is_passed_over(hook: ConfiguredHook, command: str) -> bool:
    matching = hook.matching
    subjects = [command] if hook.event in matching.command_events else matching.tools.get("shell")
    return bool(subjects) and all(matches(hook, subject) is False for subject in subjects or ())


def _kept_out_by_its_filter(hook: ConfiguredHook, command: str) -> Result | None:
    """For a harness that was not given the real command, and so did not apply its filters."""
    stated = ", ".join(f"{key}: {value}" for key, value in filters(hook).items())
    if (passes := passes_filters(hook, command)) is None:
        detail = f"canary cannot tell whether this command gets past its filter ({stated})."
        return _predicted(found(Reason.UNKNOWN_FILTER, detail))
    detail = f"Its filter ({stated}) does not let this command through."
    return None if passes else _predicted(found(Reason.NOT_EXERCISED, detail))


def _predicted(finding: Finding) -> Result:
    return Result(replace(finding, evidence="predicted", extra={}))
