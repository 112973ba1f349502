"""Finds what is malformed in a hook file. What each mistake costs is the harness's affair."""

import re
from collections.abc import Iterator
from typing import Any

from canary.base.templates import merge
from canary.config import regexes
from canary.config.matchers import TOOL_ROLES, is_invalid, known_tools, meant_tools
from canary.config.setup import (
    ConfiguredHook,
    Setup,
    Source,
    event_names,
    hook_roots,
    is_grouped,
    stray_root,
)
from canary.core.fixes import Edit, Fix
from canary.core.jsondata import JsonPath, spell_path
from canary.doctor.fixes import remove, spelled, write
from canary.doctor.handlers import JSON_TYPES, Mistake, handler_mistakes
from canary.registry.rulebook import EntryFault

# What these cost was measured for each harness. Events that lie deeper are just not read.
_STRAYS: dict[JsonPath, EntryFault] = {(): "wrong-root", ("hooks",): "wrong-root"}


def mistakes_in(setup: Setup, source: Source) -> Iterator[Mistake]:
    if setup.harness.config.layout == "scripts" and source.path.is_symlink():
        fix = "Put a script in its place that runs the real one."
        yield Mistake("link", ("hooks", 0), "The script is a link", fix)
    yield from _top(setup, source)
    yield from _settings(setup, source)
    for root in hook_roots(setup.harness, source):
        yield from _lists(setup, source, root)
    for hook in setup.hooks_of(source):
        if hook.group is not None and isinstance(hook.handler.get("hooks"), list):
            fix = 'Put its hooks straight in the outer "hooks" list.'
            yield Mistake("nested-group", hook.path, "A group is inside another", fix)
        if layout := _layout(hook):
            yield layout
            continue
        yield from _matcher(setup, hook)
        yield from handler_mistakes(setup, hook)


def _top(setup: Setup, source: Source) -> Iterator[Mistake]:
    data, config, hooks = source.document.data, setup.harness.config, setup.hooks_of(source)
    if not hooks or not isinstance(data, dict):
        return
    if (stray := stray_root(setup.harness, source)) is not None:
        for event in dict.fromkeys(h.written_event for h in hooks if _is_under(h, stray)):
            root, kind = hook_roots(setup.harness, source)[0], _STRAYS.get(stray, "buried")
            if stray:
                place = f"straight under {spell_path(root)}" if root else "to the top level"
                what = f"is inside {spelled(spell_path(stray))}"
                fix = f"Move the events {place} of the file."
            else:
                what = "is at the top level"
                fix = f'Wrap the events:\n  {{"hooks": {{{spelled(event)}: [...]}}}}'
            moved = Fix(fix, *_move_events_to_root(setup, source, (*stray, event)))
            yield Mistake(kind, (*stray, event), f"{event} {what}", moved)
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


def _move_events_to_root(setup: Setup, source: Source, path: JsonPath) -> Iterator[Edit]:
    """Yields edits that move all events at once, so that the file is wrapped or unwrapped whole."""
    root, document, known = (
        hook_roots(setup.harness, source)[0],
        source.document,
        event_names(setup.harness),
    )
    table = document.get(stray := path[:-1])
    for event in (name for name in table if name in known):
        yield Edit(source.path, (*root, event), merge(document.get((*root, event)), table[event]))
        yield Edit(source.path, (*stray, event), None)
    if stray and table.keys() <= known:
        yield Edit(source.path, stray, None)


def _settings(setup: Setup, source: Source) -> Iterator[Mistake]:
    """Settings that have nothing to do with hooks, and that the harness checks along with them."""
    checked = setup.hooks_of(source) and source.scope not in ("plugin", "managed")
    for name, wanted in setup.rules.entries.setting_types.items() if checked else ():
        path = tuple(name.split("."))
        value = source.document.get(path)
        if path in source.document.spans and JSON_TYPES.get(type(value)) != wanted:
            fix = f"Make it a JSON {wanted}, or remove it."
            if wanted == "list":
                fix = write(source, path, [value])
            yield Mistake("setting-type", path, f"{name} is not a JSON {wanted}", fix)


def _is_under(hook: ConfiguredHook, root: JsonPath) -> bool:
    return hook.path[: len(root) + 1] == (*root, hook.written_event)


def _lists(setup: Setup, source: Source, root: JsonPath) -> Iterator[Mistake]:
    table, harness = source.document.get(root), setup.harness
    is_list = (source.file.layout or harness.config.layout) in ("list", "scripts")
    under = [hook for hook in setup.hooks_of(source) if hook.path[: len(root)] == root]
    if under and isinstance(table, list) != is_list:
        form = "[[hooks]] tables, each with an event" if is_list else '{"EVENT": [...]}'
        what = f"The hooks are a {'table' if is_list else 'list'}"
        yield Mistake("wrong-root", root, what, f"Write them as {form}.")
        return
    known = event_names(harness)
    for event, entries in table.items() if isinstance(table, dict) else ():
        if event not in known:
            continue
        if entries is None:
            kind: EntryFault = "event-null" if event in harness.events else "alias-null"
            yield Mistake(kind, (*root, event), f"{event} is null", remove(source, (*root, event)))
            continue
        if not isinstance(entries, list):
            fix = write(
                source, (*root, event), _entries(setup, source, event, entries), "Write it as"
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
                if not entry["hooks"] and not isinstance(entry.get("matcher"), str | None):
                    what, fix = (
                        "The matcher is not a string",
                        remove(source, path, "Remove the group."),
                    )
                    yield Mistake("matcher-type", path, what, fix, "matcher")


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


def _entries(setup: Setup, source: Source, event: str, value: Any) -> list[dict[str, Any]]:
    """People also write a table of commands by the name of the tool."""
    tools = {name for use in setup.harness.tools.values() for name in use.names}
    if isinstance(value, dict) and value and value.keys() <= tools:
        return [{"matcher": k} | _entry(setup, source, event, v) for k, v in value.items()]
    return [_entry(setup, source, event, value)]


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
        fix = _replace_entry(hook, "Write it as", group)
        return Mistake("wrong-layout", hook.path, 'The hook is not inside a "hooks" list', fix)
    fix = _replace_entry(hook, "Put it straight in the event's list", matcher | hook.handler)
    return Mistake("wrong-layout", hook.path, 'The hook is nested in a "hooks" list', fix)


def _replace_entry(hook: ConfiguredHook, lead: str, entry: dict[str, Any]) -> Fix:
    """Makes a fix that puts `entry` in the hook's place. Only an item of a list gets an edit."""
    alone = hook.group is None or hook.group["hooks"] == [hook.handler]
    if alone and isinstance(hook.entry_path[-1], int):
        return write(hook.source, hook.entry_path, entry, lead)
    edits = []
    if hook.group and isinstance(index := hook.entry_path[-1], int):
        listed = list(hook.source.document.get(hook.entry_path[:-1]))
        matcher = {key: value for key, value in hook.group.items() if key == "matcher"}
        handlers = hook.group["hooks"] if isinstance(hook.group["hooks"], list) else [hook.handler]
        listed[index : index + 1] = [matcher | h if isinstance(h, dict) else h for h in handlers]
        edits.append(Edit(hook.source.path, hook.entry_path[:-1], listed))
    return Fix(f"{lead}:\n  {spelled(entry)}", *edits)


def _matcher(setup: Setup, hook: ConfiguredHook) -> Iterator[Mistake]:
    source, holder, path = hook.source, hook.entry_path, hook.matcher_path
    matcher, matching, key = hook.matcher, hook.harness.config.matching, str(path[-1])
    is_tested = hook.role in TOOL_ROLES or hook.event in matching.subjects
    if matcher is None:
        if key in (hook.handler if hook.group is None else hook.group):
            yield Mistake("matcher-null", holder, "The matcher is null", remove(source, path), key)
    elif matcher == "" and hook.group is None and hook.role in TOOL_ROLES:
        yield Mistake("matcher-empty", holder, "The matcher is empty", remove(source, path), key)
    elif not isinstance(matcher, str):
        names = [str(each) for each in matcher] if isinstance(matcher, list) else []
        fix = write(source, path, matching.written("|".join(names)), "Write one string")
        yield Mistake("matcher-type", holder, "The matcher is not a string", fix, key)
    elif is_tested and matcher != "*" and is_invalid(hook):
        if setup.rules.entries.names_outlive_regex and {*matcher.split("|")} & {*known_tools(hook)}:
            return
        what = f"The matcher {spelled(matcher)} is not a valid regular expression"
        yield Mistake("bad-regex", holder, what, _mended_regex(hook), key)


def _mended_regex(hook: ConfiguredHook) -> str:
    engine = hook.matching.engine
    if hook.role in TOOL_ROLES and 0 < len(meant := meant_tools(hook)) < 8:
        return write(hook.source, hook.matcher_path, "|".join(meant))
    if (rule := re.fullmatch(r"(\w+)\(.*\)", hook.matcher)) and rule[1] in known_tools(hook):
        key = next((k for k, kind in hook.matching.filters.items() if kind == "rule"), None)
        rest = (
            f"give the hook {spelled(key)}: {spelled(rule[0])}" if key else "test stdin in the hook"
        )
        return f"A matcher sees only the tool's name. Match {rule[1]}, and {rest}."
    mended = re.sub(r"(?<![.\])])\*", ".*", hook.matcher)
    if regexes.is_invalid(mended, engine):
        mended = re.sub(r"\(\?[a-z]*[:)]|[()\[\]]", "", mended)
    # Without its brackets, a look-around or a named group would mean something else.
    if re.search(r"\(\?[P<=!]", hook.matcher) or regexes.is_invalid(mended, engine):
        return "List the names instead, joined by |."
    return write(hook.source, hook.matcher_path, mended)
