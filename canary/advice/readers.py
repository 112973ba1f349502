"""Finds the other harnesses that a change to a hook would touch."""

from collections.abc import Iterable
from typing import NamedTuple

from canary.config.choosing import setups_here
from canary.config.setup import ConfiguredHook, Setup, Source
from canary.scripts.files import is_code, own_scripts


class HookReader(NamedTuple):
    """A hook as one harness sees it."""

    setup: Setup
    hook: ConfiguredHook


def other_setups(setup: Setup) -> list[Setup]:
    """Those that have hooks or a plugin's manifest here, and those installed that import hooks."""
    plugins = {each.plugin: None for each in setup.sources if each.plugin and not each.plugin_id}
    found = setups_here(setup.registry, setup.start, list(plugins))
    for each in found:
        each.registry = setup.registry
    return [each for each in found if each.harness.id != setup.harness.id]


def reads(setup: Setup, source: Source) -> bool:
    runs = not source.plugin or setup.rules.plugins.runs_hooks
    return runs and any(is_same_file(each, source) and not each.ignored for each in setup.sources)


def is_same_file(one: Source, other: Source) -> bool:
    return one.path.resolve() == other.path.resolve()


def other_readers(own: HookReader, others: Iterable[Setup]) -> list[HookReader]:
    """One for each harness that runs the same entry, or the same script at the same moment."""
    scripts, readers = _scripts(own), list[HookReader]()
    for setup in others:
        alike = (
            HookReader(setup, hook)
            for hook in setup.read_hooks
            if hook.event in setup.harness.events and hook.role == own.hook.role
            if reads(setup, hook.source)
        )
        same = (e for e in alike if is_same_entry(e.hook, own.hook) or scripts & _scripts(e))
        if reader := next(same, None):
            readers.append(reader)
    return readers


def named(setups: Iterable[Setup]) -> str:
    *rest, last = dict.fromkeys(each.harness.name for each in setups)
    return f"{', '.join(rest)} and {last}" if rest else last


def is_same_entry(one: ConfiguredHook, other: ConfiguredHook) -> bool:
    return one.path == other.path and is_same_file(one.source, other.source)


def _scripts(reader: HookReader) -> set[object]:
    return {path.resolve() for path in own_scripts(*reader) if is_code(path)}
