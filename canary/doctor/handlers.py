"""Finds what is malformed in one hook: its type, command, timeout and other keys."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from msgspec import Struct

from canary.config.setup import ConfiguredHook, Setup
from canary.config.statuses import in_background
from canary.core.fixes import Fix
from canary.core.jsondata import JsonPath
from canary.doctor.fixes import remove, spelled, write
from canary.doctor.names import is_foreign_type, near_miss
from canary.registry.rulebook import EntryFault, KeyType

_WORDS = {
    "string": "a string",
    "boolean": "true or false",
    "list": "a list",
    "count": "a whole number from 0 up",
    "strings": "an object of strings",
}
JSON_TYPES = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    list: "list",
    dict: "object",
}
_NO_COMMAND = ("type", "event", "matcher", "match", "name", "description")


class Mistake(Struct, frozen=True):
    kind: EntryFault
    entry: JsonPath  # the handler, group or event that has it
    what: str
    fix: str
    key: str | None = None  # the key in the entry, for the line
    unsure: bool = False  # a newer release may accept it


def handler_mistakes(setup: Setup, hook: ConfiguredHook) -> Iterator[Mistake]:
    yield from _handler(setup, hook)
    yield from _timeout(setup, hook)
    yield from _other_keys(setup, hook)
    yield from _failing_closed(setup, hook)
    yield from _name(setup, hook)


def _handler(setup: Setup, hook: ConfiguredHook) -> Iterator[Mistake]:
    entries, config = setup.rules.entries, hook.harness.config
    handler, source, path = hook.handler, hook.source, hook.path
    for key in handler if entries.handler_keys else ():
        if key not in entries.handler_keys:
            allowed = ", ".join(entries.handler_keys)
            fix = remove(source, (*path, key), f"Remove it. A hook may hold only: {allowed}.")
            yield Mistake("handler-key", path, f"{spelled(key)} is not a key of a hook", fix, key)
    for key in (key for key in entries.flags if not isinstance(handler.get(key, True), bool)):
        fix = write(source, (*path, key), str(handler[key]).lower() in ("true", "1", "yes"))
        yield Mistake("flag-type", path, f"{spelled(key)} is not true or false", fix, key)
    kind = handler.get("type", "command") if hook.has_a_type else "command"
    if hook.has_a_type and "type" not in handler:
        fix = write(source, (*path, "type"), "command", "Add")
        yield Mistake("no-type", path, 'The hook has no "type"', fix)
    elif kind in entries.unsupported_types:
        what = f"Hooks of type {spelled(kind)} are not supported"
        yield Mistake("unsupported-type", path, what, "Use a command hook.", "type")
    elif kind not in entries.types:
        right, what = near_miss(str(kind), entries.types), f"{spelled(kind)} is not a type of hook"
        if right or hook.command_key:
            fix = write(source, (*path, "type"), right or "command")
            yield Mistake("unknown-type", path, what, fix, "type")
        else:
            listed = f"Remove the hook, or give it one of: {', '.join(entries.types)}."
            yield Mistake(
                "unknown-type", path, what, listed, "type", not is_foreign_type(setup, kind)
            )
    if kind != "command" or any(key in handler for key in entries.other_command_keys):
        return
    key = config.command_key
    if hook.command is None and key in handler:
        words = handler[key] if isinstance(handler[key], list) else []
        fix = _command_fix(hook, "Write one string", _joined(words))
        yield Mistake("command-type", path, "The command is not a string", fix, key)
    elif hook.command is None:
        texts = (v for k, v in handler.items() if isinstance(v, str) and k not in _NO_COMMAND)
        fix = _command_fix(hook, "Add", next(texts, ""))
        yield Mistake("no-command", path, f"The hook has no {spelled(key)}", fix)
    elif not hook.command:
        fix = remove(source, path, "Remove the hook.")
        yield Mistake("empty-command", path, "The command is empty", fix, key)


def _command_fix(hook: ConfiguredHook, lead: str, command: str) -> Fix:
    path = (*hook.path, hook.harness.config.command_key)
    fix = write(hook.source, path, command or "./your-script", lead)
    return fix if command else Fix(fix)  # a stand-in is no edit


def _joined(words: list[Any]) -> str:
    return " ".join(spelled(w) if re.search(r"\s", str(w)) else str(w) for w in words)


def _timeout(setup: Setup, hook: ConfiguredHook) -> Iterator[Mistake]:
    rule, longest = hook.harness.config.timeout, setup.rules.entries.longest_timeout
    for key in (key for key in rule.keys if key in hook.handler):
        value, usual = hook.handler[key], round(30 / rule.unit)
        kind: EntryFault
        if value is None:
            kind, what, right = "timeout-null", "not a number", usual
        elif isinstance(value, bool) or not isinstance(value, int | float):
            digits = re.match(r"[1-9][0-9]{0,8}", str(value))
            kind, what, right = "timeout-type", "not a number", int(digits[0]) if digits else usual
        elif value <= 0:
            kind, what, right = "timeout-negative" if value else "timeout-zero", "not over 0", usual
        elif longest and value > longest:
            kind, what = "timeout-large", f"over {longest:g} seconds"
            right = int(min(longest, value // 1000 or longest))
        elif isinstance(value, float) and value < 1e9:
            kind, what, right = "timeout-fraction", "not a whole number", max(1, round(value))
        else:
            continue
        fix = write(hook.source, (*hook.path, key), right)
        yield Mistake(kind, hook.path, f"The timeout {spelled(value)} is {what}", fix, key)


def _other_keys(setup: Setup, hook: ConfiguredHook) -> Iterator[Mistake]:
    entries, handler = setup.rules.entries, hook.handler
    for key in entries.needed_keys.get(str(handler.get("type")), ()):
        if key not in handler:
            what = f"A hook of type {spelled(handler['type'])} needs {spelled(key)}"
            yield Mistake("missing-key", hook.path, what, "Add it, or remove the hook.")
    for key in (key for key in entries.refused_keys.get(hook.event, ()) if key in handler):
        what, fix = (
            f"{hook.event} does not take {spelled(key)}",
            remove(hook.source, (*hook.path, key)),
        )
        yield Mistake("handler-key", hook.path, what, fix, key)
    for key, value in handler.items():
        if hook.command is None and key not in hook.matching.filters:
            continue
        path, allowed = (*hook.path, key), entries.key_values.get(key)
        if value is None:
            if allowed or key in entries.key_types:
                fix = remove(hook.source, path)
                yield Mistake("key-null", hook.path, f"{spelled(key)} is null", fix, key)
        elif allowed and value not in allowed:
            what = f"{spelled(key)} is {spelled(value)}, and not {' or '.join(allowed)}"
            yield Mistake("key-value", hook.path, what, _value_fix(hook, key, allowed), key)
        elif (wanted := entries.key_types.get(key)) and not _is_a(wanted, value):
            what = f"{spelled(key)} is not {_WORDS[wanted]}"
            yield Mistake("key-type", hook.path, what, _type_fix(hook, key, wanted), key)


def _failing_closed(setup: Setup, hook: ConfiguredHook) -> Iterator[Mistake]:
    rule, background = setup.rules.keys.fail_closed, setup.rules.keys.background
    if not rule or hook.handler.get(rule.key) != rule.value:
        return
    if hook.event in rule.rejected_on:
        key, what = rule.key, f"{hook.event} does not take {spelled(rule.key)}"
    elif background and in_background(setup, hook):
        key, what = background.key, f"It has both {spelled(rule.key)} and {spelled(background.key)}"
    else:
        return
    fix = remove(hook.source, (*hook.path, key), f"Remove {spelled(key)}.")
    yield Mistake("cannot-fail-closed", hook.path, what, fix, key)


def _name(setup: Setup, hook: ConfiguredHook) -> Iterator[Mistake]:
    if not (key := hook.harness.config.name_key):
        return
    path, free = (*hook.path, key), f"{hook.event}-{hook.source.scope}-{hook.path[-1]}"
    earlier = takewhile(lambda each: each is not hook, setup.read_hooks)
    if key not in hook.handler:
        fix = write(hook.source, path, free, "Add")
        yield Mistake("missing-key", hook.path, f"The hook has no {spelled(key)}", fix)
    elif first := next((h for h in earlier if h.handler.get(key) == hook.handler[key]), None):
        what = f"The hook at {setup.spell(first.source.path)}:{first.line} has the same {key}"
        yield Mistake("name-taken", hook.path, what, write(hook.source, path, free), key)


def _is_a(wanted: KeyType, value: Any) -> bool:
    if wanted == "count":
        return type(value) is int and value >= 0
    if wanted == "strings":
        return isinstance(value, dict) and all(isinstance(v, str) for v in value.values())
    return JSON_TYPES.get(type(value)) == wanted


def _value_fix(hook: ConfiguredHook, key: str, allowed: list[str]) -> str:
    if right := near_miss(str(hook.handler[key]), allowed):
        return write(hook.source, (*hook.path, key), right)
    return f"Make it {' or '.join(map(spelled, allowed))}, or remove it."


def _type_fix(hook: ConfiguredHook, key: str, wanted: KeyType) -> str:
    value, path = hook.handler[key], (*hook.path, key)
    if wanted == "string" and isinstance(value, list):
        if len(value) == 1 and isinstance(value[0], str):
            return write(hook.source, path, value[0])
        if key in hook.matching.filters:
            return "It takes one rule. Repeat the hook, once for each."
    if wanted == "count" and re.fullmatch(r"[0-9]{1,9}", str(value)):
        return write(hook.source, path, int(value))
    return f"Make it {_WORDS[wanted]}."
