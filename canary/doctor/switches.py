"""Settings and variables that turn hooks off."""

import os
from collections.abc import Iterator
from dataclasses import replace

from canary.config.setup import ConfiguredHook, Setup, Source
from canary.core.findings import Finding
from canary.core.fixes import Fix
from canary.core.jsondata import JsonPath
from canary.core.reasons import Reason
from canary.doctor.findings import about_all, by_source, in_file
from canary.doctor.fixes import remove, spelled, write
from canary.registry.rulebook import Switch


def check(setup: Setup) -> Iterator[Finding]:
    hooks = setup.read_hooks
    for switch in setup.rules.switches:
        for finding in _thrown(setup, switch, hooks):
            if finding.hooks:
                yield replace(finding, evidence="documented") if switch.documented else finding


def _thrown(setup: Setup, switch: Switch, hooks: list[ConfiguredHook]) -> Iterator[Finding]:
    key = tuple(switch.key)
    if switch.variable:
        exposed = [hook for hook in hooks if hook.source.scope not in switch.spares]
        yield from _by_variable(setup, switch, exposed)
    elif switch.stops in ("file", "set"):
        depth = 1 if switch.stops == "set" else 0
        for source, own in by_source(hooks).items():
            for root in dict.fromkeys(hook.path[:depth] for hook in own):
                thrown = source.document.get((*root, *key)) is switch.value
                if thrown and _can_hold(source, switch):
                    stopped = [hook for hook in own if hook.path[:depth] == root]
                    yield _by_setting(setup, switch, source, (*root, *key), stopped)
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
                yield from _by_name(setup, source, key, hooks)
        elif stating and _is_thrown(switch, stating[0].document.get(key)):
            enabled = stating[0].document.get((setup.rules.plugins.enabled_key or "",))
            forced = enabled if switch.spares_enabled and isinstance(enabled, dict) else {}
            spares = switch.always_spares or stating[0].scope not in switch.spares
            stopped = [
                hook
                for hook in hooks
                if not (spares and hook.source.scope in switch.spares)
                if not forced.get(hook.source.plugin_id)
                if switch.stops == "all" or hook.source.file.imported_from == switch.imported_from
            ]
            yield _by_setting(setup, switch, stating[0], key, stopped)


def _is_thrown(switch: Switch, value: object) -> bool:
    return value is switch.value or (isinstance(value, list) and switch.or_lists in value)


def _can_hold(source: Source, switch: Switch) -> bool:
    return source.scope in switch.set_in and source.path.match(switch.only_in)


def _by_setting(
    setup: Setup, switch: Switch, source: Source, key: JsonPath, hooks: list[ConfiguredHook]
) -> Finding:
    name = ".".join(map(str, key))
    detail = f"{name} is {spelled(source.document.get(key))}, which turns hooks off."
    fix = write(source, key, not switch.value)
    if source.scope == "managed":  # not the person's to edit
        fix = Fix(write(source, key, not switch.value, "Ask the machine's administrator for"))
    line = source.document.line(key)
    return in_file(setup, source, line, Reason.SWITCHED_OFF, detail, fix, hooks)


def _by_variable(setup: Setup, switch: Switch, hooks: list[ConfiguredHook]) -> Iterator[Finding]:
    value = os.environ.get(switch.variable or "", "")
    if hooks and value.lower() in ("1", "true", "yes", "on"):
        detail = f"{switch.variable}={value} is in the environment, which turns hooks off."
        fix = f"Start the harness without it:\n  unset {switch.variable}"
        yield about_all(setup, hooks, Reason.SWITCHED_OFF, detail, fix)


def _by_name(
    setup: Setup, source: Source, key: JsonPath, hooks: list[ConfiguredHook]
) -> Iterator[Finding]:
    listed = source.document.get(key)
    for index, name in enumerate(listed if isinstance(listed, list) else ()):
        named = tuple(hook for hook in hooks if name == (hook.handler.get("name") or hook.command))
        where = ".".join(map(str, key))
        detail = f"{where} lists {spelled(name)}."
        fix = remove(source, (*key, index), f"Remove it from {where}.")
        line = source.document.line((*key, index))
        yield in_file(setup, source, line, Reason.HOOK_DISABLED, detail, fix, named)
