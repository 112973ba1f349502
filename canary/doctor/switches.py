"""Settings and variables that turn hooks off."""

import os
from collections.abc import Iterator
from dataclasses import replace

from canary.config.setup import ConfiguredHook, Setup, Source
from canary.core.jsondata import JsonPath
from canary.core.reasons import Verdict
from canary.doctor.diagnosis import Diagnosis, Rule, by_source, setting, spelled
from canary.registry.rulebook import Switch

SWITCHED_OFF = Rule(
    "switched-off", "switch", Verdict.NEVER_RAN, "A setting or a variable turns hooks off."
)
HOOK_DISABLED = Rule("hook-disabled", "switch", Verdict.NEVER_RAN, "This one hook is turned off.")
RULES = (SWITCHED_OFF, HOOK_DISABLED)


def check(setup: Setup) -> Iterator[Diagnosis]:
    hooks = [hook for hook in setup.hooks if not hook.source.ignored]
    for switch in setup.rules.switches:
        for diagnosis in _thrown(setup, switch, hooks):
            if diagnosis.hooks:
                yield replace(diagnosis, evidence="documented") if switch.documented else diagnosis


def _thrown(setup: Setup, switch: Switch, hooks: list[ConfiguredHook]) -> Iterator[Diagnosis]:
    key = tuple(switch.key)
    if switch.variable:
        yield from _by_variable(switch, [h for h in hooks if h.source.scope not in switch.spares])
    elif switch.stops in ("file", "set"):
        depth = 1 if switch.stops == "set" else 0
        for source, own in by_source(hooks).items():
            for root in dict.fromkeys(hook.path[:depth] for hook in own):
                thrown = source.document.get((*root, *key)) is switch.value
                if thrown and _can_hold(source, switch):
                    stopped = [hook for hook in own if hook.path[:depth] == root]
                    yield _by_setting(switch, source, (*root, *key), stopped)
    else:
        stating = [
            source
            for source in setup.settings()
            if _can_hold(source, switch)
            if source.document.get(key) is not None
            if source.scope not in switch.not_undone_in or source.document.get(key) is switch.value
        ]
        if switch.stops == "lists":
            for source in stating:
                yield from _by_name(source, key, hooks)
        elif stating and stating[0].document.get(key) is switch.value:
            spared = () if stating[0].scope in switch.spares else switch.spares
            stopped = [
                hook
                for hook in hooks
                if hook.source.scope not in (switch.spares if switch.always_spares else spared)
                and (
                    switch.stops == "all" or hook.source.file.imported_from == switch.imported_from
                )
            ]
            yield _by_setting(switch, stating[0], key, stopped)


def _can_hold(source: Source, switch: Switch) -> bool:
    return source.scope in switch.set_in and source.path.match(switch.only_in)


def _by_setting(
    switch: Switch, source: Source, key: JsonPath, hooks: list[ConfiguredHook]
) -> Diagnosis:
    name = ".".join(map(str, key))
    detail = f"{name} is {spelled(switch.value)}, which turns hooks off."
    who = "Ask the machine's administrator for" if source.scope == "managed" else "Write"
    fix = f"{who}:\n{setting(source, str(key[-1]), not switch.value)}"
    return Diagnosis(SWITCHED_OFF, source, source.document.line(key), detail, fix, tuple(hooks))


def _by_variable(switch: Switch, hooks: list[ConfiguredHook]) -> Iterator[Diagnosis]:
    value = os.environ.get(switch.variable or "", "")
    if hooks and value.lower() in ("1", "true", "yes", "on"):
        detail = f"{switch.variable}={value} is in the environment, which turns hooks off."
        fix = f"Start the harness without it:\n  unset {switch.variable}"
        yield Diagnosis(SWITCHED_OFF, hooks[0].source, hooks[0].line, detail, fix, tuple(hooks))


def _by_name(source: Source, key: JsonPath, hooks: list[ConfiguredHook]) -> Iterator[Diagnosis]:
    listed = source.document.get(key)
    for index, name in enumerate(listed if isinstance(listed, list) else ()):
        named = tuple(hook for hook in hooks if name == (hook.handler.get("name") or hook.command))
        where = ".".join(map(str, key))
        detail, fix = f"{where} lists {spelled(name)}.", f"Remove it from {where}."
        line = source.document.line((*key, index))
        yield Diagnosis(HOOK_DISABLED, source, line, detail, fix, named)
