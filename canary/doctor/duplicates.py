"""The config rule about a hook that is there twice, in the same words or under two spellings."""

from collections.abc import Iterator
from itertools import combinations

from canary.config.front_matter import owner_of
from canary.config.matchers import TOOL_ROLES, filters, known_tools, matches
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.doctor.findings import in_file
from canary.doctor.fixes import spelled
from canary.scripts.files import script_and_arguments


def check(setup: Setup) -> Iterator[Finding]:
    merges, name = setup.rules.entries.merges_duplicates, setup.harness.name
    hooks = [hook for hook in setup.read_hooks if hook.command]
    seen: dict[object, ConfiguredHook] = {}
    by_script: dict[object, list[ConfiguredHook]] = {}
    for hook in hooks:
        others = {k: v for k, v in hook.handler.items() if k not in ("timeout", "statusMessage")}
        identity = (hook.event, str(hook.matcher or ""), spelled(others), hook.source.plugin)
        if (first := seen.setdefault(identity, hook)) is hook:
            by_script.setdefault(_script_of(setup, hook), []).append(hook)
        elif merges is not None:
            times = "once" if merges else "twice"
            yield _about(setup, first, hook, "The same hook is at {}.", f"{name} runs it {times}.")
    for first, hook in (p for key, same in by_script.items() if key for p in combinations(same, 2)):
        is_merged = (first.command, first.source.plugin) == (hook.command, hook.source.plugin)
        if _overlap(first, hook) and not (is_merged and merges is not False):
            yield _about(setup, first, hook, "The same script is at {}.", "It runs twice.")


def _about(
    setup: Setup, first: ConfiguredHook, hook: ConfiguredHook, opening: str, outcome: str
) -> Finding:
    detail = f"{opening.format(f'{setup.spell(first.source.path)}:{first.line}')} {outcome}"
    fix = "Remove one of the two."
    return in_file(setup, hook.source, hook.line, Reason.DUPLICATE, detail, fix, (first, hook))


def _script_of(setup: Setup, hook: ConfiguredHook) -> object:
    runs = None if owner_of(hook) else script_and_arguments(setup, hook)
    return runs and (hook.event, runs, str(filters(hook)))


def _overlap(one: ConfiguredHook, other: ConfiguredHook) -> bool:
    subjects = known_tools(one) if one.role in TOOL_ROLES else one.matching.subjects.get(one.event)
    shared = any(matches(one, each) and matches(other, each) for each in subjects or ())
    return shared or (one.matcher or "") == (other.matcher or "")
