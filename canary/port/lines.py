"""The entry in a target's config that starts the adapter for one hook."""

import math
import os
import shlex
from typing import Any

from canary.config.layouts import Hook, handler_for
from canary.config.port_lines import ADAPTER, adapter_call, marked, only_with, only_without
from canary.config.setup import ConfiguredHook, event_names, is_grouped
from canary.config.statuses import in_background
from canary.hook.shapes import render
from canary.port.adapter import ON_PURPOSE
from canary.port.placing import Place
from canary.port.records import Translation

_MARGIN = 2  # seconds for the adapter to answer, once a hook has used up its own
_FAILED = "The adapter of the guard {name} failed, so this is refused. Run canary port again."


def entry_for(
    translation: Translation, name: str, hook: ConfiguredHook, place: Place, *, is_a_guard: bool
) -> dict[str, Any]:
    target, event = translation.target, str(translation.event_for(hook))
    config, rules = target.harness.config, target.rules
    by_event = rules.approval.longest_timeouts if rules.approval else {}
    limits = (rules.entries.longest_timeout, by_event.get(event))
    seconds = min([math.ceil(hook.timeout) + _MARGIN, *filter(None, limits)])
    if config.timeout.milliseconds_from:
        seconds = min(seconds, config.timeout.milliseconds_from - 1)
    body = _in_front(translation, event, place) + _call(translation, name, place)
    command = marked(body + _ending(translation, name, hook, is_a_guard))
    handler = handler_for(config, Hook(event, command))
    handler[config.timeout.keys[0]] = round(seconds / config.timeout.unit)
    if in_background(translation.source, hook) and rules.keys.background:
        handler[rules.keys.background.key] = True
    stated = translation.matcher_for(hook)
    matcher = {config.matcher_key: config.matching.written(stated)} if stated else {}
    if is_grouped(target.harness, place.file, event):
        return matcher | {"hooks": [handler]}
    return {key: event for key in handler if key == config.event_key} | matcher | handler


def _in_front(translation: Translation, event: str, place: Place) -> str:
    """Keeps the line from other harnesses that read its file, and from other projects."""
    harness, file = translation.target.harness, place.file
    if file.scope == "user":
        return (
            f'case "$PWD/" in {shlex.quote(f"{translation.source.root}/")}*) ;; *) exit 0;; esac; '
        )
    readers = [
        other
        for other in translation.target.registry.harnesses
        if other.id != harness.id and event in event_names(other)
        if any((each.scope, each.path) == (file.scope, file.path) for each in other.config.files)
    ]
    if file.scope == "plugin":
        own = harness.config.running.own_variable
        return only_with(own) if readers and own else ""
    variables = (other.config.running.own_variable for other in readers)
    return "".join(only_without(each) for each in variables if each)


def _call(translation: Translation, name: str, place: Place) -> str:
    adapter, harness = translation.folder / ADAPTER, translation.target.harness
    if place.file.scope == "user":
        return adapter_call("", str(adapter), harness.id, name)
    running, file = harness.config.running, place.file
    if file.scope == "plugin":
        names = running.plugin_variables | (file.placeholders or running.plugin_placeholders)
        wanted = "{plugin}"
    else:
        names, wanted = running.variables, "{start}" if file.looks_in == "start" else "{root}"
    anchor = next((f"${{{each}}}" for each, value in names.items() if value == wanted), None)
    start = next((f"${{{each}}}" for each, value in names.items() if value == "{start}"), None)
    if not anchor and not translation.source.checkout:
        anchor = start or "${PWD}"
    git = f'git -C "{start}"' if start else "git"
    anchor = anchor or f"$({git} rev-parse --show-toplevel)"
    base = place.base if file.scope == "plugin" or wanted == "{start}" else translation.source.root
    return adapter_call(anchor, os.path.relpath(adapter, base), harness.id, name)


def _ending(translation: Translation, name: str, hook: ConfiguredHook, is_a_guard: bool) -> str:
    """Says what follows if the adapter fails, even by being missing."""
    writes, otherwise = translation.event_forms(hook)["writes"], "exit 0"
    if is_a_guard:
        stdout, stderr, status = render(writes["refuse"], _FAILED.format(name=name), "")
        otherwise = f"echo {shlex.quote((stdout or stderr).strip())}"
        otherwise += f" >&2; exit {status}" if status else ""
    if statuses := sorted({shape["exit"] for shape in writes.values() if "exit" in shape}):
        meant = "".join(f"{ON_PURPOSE + each}) exit {each};; " for each in statuses)
        return f"; case $? in 0) ;; {meant}*) {otherwise};; esac"
    return f" || {otherwise}"
