"""Finds what is malformed in a hook file. What each mistake costs is the harness's affair."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from canary.config import regexes
from canary.config.matchers import TOOL_ROLES
from canary.config.setup import (
    ConfiguredHook,
    Setup,
    Source,
    event_names,
    hook_roots,
    is_grouped,
    stray_root,
)
from canary.core.fixes import Fix
from canary.core.jsondata import JsonPath
from canary.doctor.fixes import remove, spelled, write
from canary.doctor.names import near_miss
from canary.registry.rulebook import EntryFault

_TYPES = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    list: "list",
    dict: "object",
}
_NO_COMMAND = ("type", "event", "matcher", "name", "description")


class Mistake(Struct, frozen=True):
    kind: EntryFault
    entry: JsonPath  # the handler, group or event that has it
    what: str
    fix: str
    key: str | None = None  # the key in the entry, for the line


def mistakes_in(setup: Setup, source: Source) -> Iterator[Mistake]:
    yield from _top(setup, source)
    yield from _settings(setup, source)
    for root in hook_roots(setup.harness, source):
        yield from _lists(setup, source, root)
    for hook in setup.hooks_of(source):
        if layout := _layout(hook):
            yield layout
            continue
        yield from _matcher(hook)
        yield from _handler(setup, hook)
        yield from _timeout(setup, hook)


def _top(setup: Setup, source: Source) -> Iterator[Mistake]:
    data, config, hooks = source.document.data, setup.harness.config, setup.hooks_of(source)
    if not hooks or not isinstance(data, dict):
        return
    if (stray := stray_root(setup.harness, source)) is not None:
        for event in dict.fromkeys(h.written_event for h in hooks if _is_under(h, stray)):
            if stray:
                what, fix = 'is inside "hooks"', "Move the events to the top level of the file."
            else:
                what = "is at the top level"
                fix = f'Wrap the events:\n  {{"hooks": {{{spelled(event)}: [...]}}}}'
            yield Mistake("wrong-root", (*stray, event), f"{event} {what}", fix)
        return
    if source.path.suffix == ".toml" or source.file.imported_from:
        return
    for key, value in config.header.items() if "hooks" in source.file.path else ():
        if key not in data:
            added = write(source, (key,), value, "Add this at the top level")
            fix = Fix(f"{added},", *added.edits)
            yield Mistake("no-header", (), f"The file has no {spelled(key)}", fix)
        elif data[key] != value:
            what, fix = f"{key} is {spelled(data[key])}", write(source, (key,), value)
            yield Mistake("wrong-header", (key,), what, fix)
    allowed = setup.rules.entries.root_keys if source.path.name == "hooks.json" else []
    for key in (key for key in data if allowed and key not in allowed):
        fix = remove(
            source, (key,), f"Remove it. The top level may hold only: {', '.join(allowed)}."
        )
        yield Mistake("root-key", (key,), f"{spelled(key)} is not a key of this file", fix)


def _settings(setup: Setup, source: Source) -> Iterator[Mistake]:
    """Settings that have nothing to do with hooks, and that the harness checks along with them."""
    checked = setup.hooks_of(source) and source.scope not in ("plugin", "managed")
    for name, wanted in setup.rules.entries.setting_types.items() if checked else ():
        path = tuple(name.split("."))
        value = source.document.get(path)
        if path in source.document.spans and _TYPES.get(type(value)) != wanted:
            fix = f"Make it a JSON {wanted}, or remove it."
            if wanted == "list":
                fix = write(source, path, [value])
            yield Mistake("setting-type", path, f"{name} is not a JSON {wanted}", fix)


def _is_under(hook: ConfiguredHook, root: JsonPath) -> bool:
    return hook.path[: len(root) + 1] == (*root, hook.written_event)


def _lists(setup: Setup, source: Source, root: JsonPath) -> Iterator[Mistake]:
    table, harness = source.document.get(root), setup.harness
    is_list = (source.file.layout or harness.config.layout) == "list"
    under = [hook for hook in setup.hooks_of(source) if hook.path[: len(root)] == root]
    if under and isinstance(table, list) != is_list:
        form = "[[hooks]] tables, each with an event" if is_list else '{"EVENT": [...]}'
        what = f"The hooks are a {'table' if is_list else 'list'}"
        yield Mistake("wrong-root", root, what, f"Write them as {form}.")
        return
    known = event_names(harness)
    for event, entries in table.items() if isinstance(table, dict) else ():
        if event not in known or entries is None:
            continue
        if not isinstance(entries, list):
            fix = write(
                source, (*root, event), [_entry(setup, source, event, entries)], "Write it as"
            )
            yield Mistake("not-a-list", (*root, event), f"{event} is not a list", fix)
            continue
        for index, entry in enumerate(entries):
            path = (*root, event, index)
            if not isinstance(entry, dict):
                fix = write(source, path, _entry(setup, source, event, entry), "Write it as")
                yield Mistake("not-a-table", path, f"An entry of {event} is not an object", fix)
            elif "hooks" in entry:
                yield from _group(setup, source, path, entry["hooks"])


def _group(setup: Setup, source: Source, path: JsonPath, handlers: Any) -> Iterator[Mistake]:
    if not isinstance(handlers, list):
        fix = write(source, (*path, "hooks"), [_as_handler(setup, handlers)], "Write it as")
        yield Mistake("not-a-table", path, '"hooks" is not a list', fix, "hooks")
        return
    for index, handler in enumerate(handlers):
        if not isinstance(handler, dict):
            fix = write(source, (*path, "hooks", index), _as_handler(setup, handler), "Write it as")
            yield Mistake("not-a-table", (*path, "hooks", index), "A hook is not an object", fix)


def _as_handler(setup: Setup, value: Any) -> dict[str, Any]:
    config = setup.harness.config
    return value if isinstance(value, dict) else config.handler | {config.command_key: str(value)}


def _entry(setup: Setup, source: Source, event: str, value: Any) -> dict[str, Any]:
    handler, grouped = _as_handler(setup, value), is_grouped(setup.harness, source.file, event)
    return {"hooks": [handler]} if grouped and "hooks" not in handler else handler


def _layout(hook: ConfiguredHook) -> Mistake | None:
    config, grouped = hook.harness.config, is_grouped(hook.harness, hook.source.file, hook.event)
    if grouped == (hook.group is not None) or (hook.source.file.imported_from and not grouped):
        return None
    matcher = {} if hook.matcher is None else {"matcher": hook.matcher}
    if grouped:
        handler = config.handler | {k: v for k, v in hook.handler.items() if k != "matcher"}
        group = matcher | {"hooks": [handler]}
        fix = _in_place(hook, "Write it as", group)
        return Mistake("wrong-layout", hook.path, 'The hook is not inside a "hooks" list', fix)
    fix = _in_place(hook, "Put it straight in the event's list", matcher | hook.handler)
    return Mistake("wrong-layout", hook.path, 'The hook is nested in a "hooks" list', fix)


def _in_place(hook: ConfiguredHook, lead: str, entry: dict[str, Any]) -> Fix:
    """An edit only for an item of a list that holds no other hook."""
    alone = hook.group is None or hook.group["hooks"] == [hook.handler]
    if alone and isinstance(hook.entry_path[-1], int):
        return write(hook.source, hook.entry_path, entry, lead)
    return Fix(f"{lead}:\n  {spelled(entry)}")


def _matcher(hook: ConfiguredHook) -> Iterator[Mistake]:
    source, holder, path = hook.source, hook.entry_path, (*hook.entry_path, "matcher")
    matcher, matching = hook.matcher, hook.harness.config.matching
    is_tested = hook.role in TOOL_ROLES or hook.event in matching.subjects
    if matcher is None:
        if "matcher" in (hook.handler if hook.group is None else hook.group):
            yield Mistake(
                "matcher-null", holder, "The matcher is null", remove(source, path), "matcher"
            )
    elif matcher == "" and hook.group is None and hook.role in TOOL_ROLES:
        yield Mistake(
            "matcher-empty", holder, "The matcher is empty", remove(source, path), "matcher"
        )
    elif not isinstance(matcher, str):
        names = [str(each) for each in matcher] if isinstance(matcher, list) else []
        fix = write(source, path, "|".join(names), "Write one string")
        yield Mistake("matcher-type", holder, "The matcher is not a string", fix, "matcher")
    elif is_tested and matcher != "*" and regexes.is_invalid(matcher, matching.engine):
        what = f"The matcher {spelled(matcher)} is not a valid regular expression"
        yield Mistake("bad-regex", holder, what, _mended_regex(hook), "matcher")


def _mended_regex(hook: ConfiguredHook) -> str:
    engine = hook.matching.engine
    mended = re.sub(r"(?<![.\])])\*", ".*", hook.matcher)
    if regexes.is_invalid(mended, engine):
        mended = re.sub(r"\(\?[a-z]*[:)]|[()\[\]]", "", mended)
    # Without its brackets, a look-around or a named group would mean something else.
    if re.search(r"\(\?[P<=!]", hook.matcher) or regexes.is_invalid(mended, engine):
        return "List the names instead, joined by |."
    return write(hook.source, (*hook.entry_path, "matcher"), mended)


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
    kind = handler.get("type", "command")
    if "type" not in handler:
        fix = write(source, (*path, "type"), "command", "Add")
        yield Mistake("no-type", path, 'The hook has no "type"', fix)
    elif kind in entries.unsupported_types:
        what = f"Hooks of type {spelled(kind)} are not supported"
        yield Mistake("unsupported-type", path, what, "Use a command hook.", "type")
    elif kind not in entries.types and (hook.command_key or near_miss(str(kind), entries.types)):
        fix = write(source, (*path, "type"), near_miss(str(kind), entries.types) or "command")
        what = f"{spelled(kind)} is not a type of hook"
        yield Mistake("unknown-type", path, what, fix, "type")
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
