"""Config rules about mods: what keeps one from loading, and hooks that can never have an effect."""

import os
import re
from collections.abc import Iterator

from canary.config.matchers import TOOL_ROLES, known_tools
from canary.config.mods import (
    EXPORTS_REGISTER,
    ModSource,
    Registration,
    definition_of,
    is_among,
    literal,
    name_of,
    named_modules,
    parameters_of,
    registration_of,
)
from canary.config.setup import ConfiguredHook, Setup, Source
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.core.trees import text_of, tree_of, walk
from canary.doctor.findings import about, about_all, as_advice, in_file
from canary.doctor.fixes import spelled
from canary.doctor.names import near_miss
from canary.registry.kinds import Mods, load_kinds
from canary.registry.mods import Purpose, mod_answers
from canary.scripts.answering import answer_keys

# The keys of a command hook's answer, by what people mean with them.
_BORROWED: dict[str, Purpose] = {
    "additionalContext": "inform", "hookSpecificOutput": "inform",
    "block": "refuse", "decision": "refuse", "deny": "refuse",
}  # fmt: skip


def check(setup: Setup) -> Iterator[Finding]:
    if not (rule := load_kinds(setup.harness.id).mods):
        return
    for source in (each for each in setup.sources if not each.ignored):
        if isinstance(source, ModSource) and source.path == source.entry:
            yield from _loading(setup, rule, source)
        elif not isinstance(source, ModSource):
            yield from _list_of_modules(setup, rule, source)
    for source in (each for each in setup.sources if each.ignored and isinstance(each, ModSource)):
        if hooks := setup.hooks_of(source):
            detail = f"No hook file that {setup.harness.name} reads names this module."
            path = os.path.relpath(source.entry, source.base / "hooks")
            listed = f'{spelled(rule.key)}: ["./{path}"]'
            fix = f"Put this at the top level of hooks/hooks.json:\n  {listed}"
            yield about_all(setup, hooks, Reason.WRONG_FILE, detail, fix)
    for hook in setup.read_hooks:
        if found := registration_of(hook):
            yield from _matcher(setup, rule, hook, found)
            yield from _fields(setup, rule, hook, found)
            yield from _answers(setup, hook, found)


def never_called(setup: Setup) -> Iterator[Finding]:
    """For a harness whose plugins are modules that return a table of hooks."""
    rule = load_kinds(setup.harness.id).modules
    for hook in (each for each in setup.hooks if rule and each.event in rule.never_called):
        tree = tree_of(hook.source.document.text, "javascript", hook.source.path.name)
        members = (each for each in walk(tree) if each.type in ("pair", "method_definition"))
        if rule and any(literal(each.named_children[0]) == hook.event for each in members):
            detail = f"{setup.harness.name} has {hook.event} in its types, and never calls it."
            yield about(setup, hook, Reason.UNKNOWN_EVENT, detail, rule.never_called[hook.event])


def _mod_hooks(setup: Setup, source: Source) -> list[ConfiguredHook]:
    return [
        h for h in setup.hooks if isinstance(h.source, ModSource) and h.source.base == source.base
    ]


def _list_of_modules(setup: Setup, rule: Mods, source: Source) -> Iterator[Finding]:
    paths, line = named_modules(setup, source, rule), source.document.line((rule.key,))
    key, name = spelled(rule.key), setup.harness.name
    if paths and (len(paths) > 1 or not isinstance(source.document.get((rule.key,)), list)):
        detail = f"{name} reads this file only if {key} is a list with one path."
        fix = f'Write {key}: ["./{paths[0].name}"], and import any other module from that one.'
        hooks = [*setup.hooks_of(source), *_mod_hooks(setup, source)]
        yield in_file(setup, source, line, Reason.INVALID_ENTRY, detail, fix, hooks)
    for path in (each for each in paths if not os.path.isfile(each)):
        detail = f"{key} names {os.path.relpath(path, source.path.parent)}, which is not there."
        fix = f"Give the path from the folder of {source.path.name}, with no variable."
        yield in_file(setup, source, line, Reason.MISSING_HOOK_FILE, detail, fix)


def _loading(setup: Setup, rule: Mods, source: ModSource) -> Iterator[Finding]:
    hooks, lost = _mod_hooks(setup, source), f"{setup.harness.name} then loads none of the mod."
    unmatched: set[str] = set()
    for hook, found in ((h, each) for h in hooks if (each := registration_of(h))):
        place = (setup, hook.source, hook.line)
        if not _is_an_event(hook, rule):
            known = list(setup.harness.mod_events)
            right = near_miss(f"classic.{hook.event}", known) or near_miss(hook.event, known)
            detail = f"{spelled(hook.event)} is no event of a mod. {lost}"
            fix = (
                f"Write {spelled(right)}." if right else f"The usual ones are: {', '.join(known)}."
            )
            finding = in_file(*place, Reason.UNKNOWN_EVENT, detail, fix, hooks)
            # Another plugin may add the event, or a later release.
            yield finding if right or "." not in hook.event else as_advice(finding)
        elif found.matcher and literal(found.matcher) is not None:
            detail = f"A mod's matcher is an object, and this is a string. {lost}"
            fix = f"Write {{ tool: {text_of(found.matcher)} }}."
            yield in_file(*place, Reason.INVALID_ENTRY, detail, fix, hooks)
        elif not found.matcher and hook.event in unmatched:
            detail = f"{spelled(hook.event)} has two hooks with no matcher. {lost}"
            yield in_file(*place, Reason.INVALID_ENTRY, detail, "Join them into one.", hooks)
        unmatched |= set() if found.matcher else {hook.event}
    tree = tree_of(text := source.document.text, "javascript", source.path.name)
    for statement in (each for each in tree.named_children if each.type == "import_statement"):
        name = text_of(statement.child_by_field_name("source"))[1:-1]
        if name.startswith("node:") and "type" not in text_of(statement).split():
            detail = f"A mod cannot import {name}, since it has no Node. {lost}"
            fix = "Use $.fs, $.process and $.http instead."
            yield in_file(
                setup,
                source,
                statement.start_point[0] + 1,
                Reason.INVALID_ENTRY,
                detail,
                fix,
                hooks,
            )
    if not (EXPORTS_REGISTER.search(text) or re.search(r"\bexport\s*\*", text)):
        detail = f"The module exports nothing named register. {lost}"
        fix = "Write: export function register(on) { ... }"
        yield in_file(setup, source, 1, Reason.INVALID_ENTRY, detail, fix, hooks)


def _is_an_event(hook: ConfiguredHook, rule: Mods) -> bool:
    name = hook.event.removeprefix("!")
    if name.startswith("classic.") and "*" not in name:
        return name.removeprefix("classic.") in hook.harness.events
    is_known = name in hook.harness.mod_events or is_among(name, rule.draws + rule.other_events)
    return is_known or "*" in name


def _matcher(
    setup: Setup, rule: Mods, hook: ConfiguredHook, found: Registration
) -> Iterator[Finding]:
    for key in found.conditions.keys() & rule.other_names.get(hook.event, {}).keys():
        detail = f"Its matcher tests {key}, and {hook.event} has no such field."
        fix = f"Use {rule.other_names[hook.event][key]}."
        yield about(setup, hook, Reason.DEAD_MATCHER, detail, fix)
    name = literal(found.conditions["tool"]) if "tool" in found.conditions else None
    if hook.role not in TOOL_ROLES or name is None or name in (known := known_tools(hook)):
        return
    if re.search(r"[|,]", name):
        right = spelled([each.strip() for each in re.split("[|,]", name)])
    elif re.search(r"[*^$]", name):
        right = f"/{re.sub(r'(?<![.])[*]', '.*', name)}/"
    elif same := next((each for each in known if each.lower() == name.lower()), None):
        right = spelled(same)
    else:
        return
    detail = (
        f"A string in a mod's matcher must be the tool's whole name, and none is {spelled(name)}."
    )
    yield about(setup, hook, Reason.DEAD_MATCHER, detail, f"Write {{ tool: {right} }}.")


def _fields(
    setup: Setup, rule: Mods, hook: ConfiguredHook, found: Registration
) -> Iterator[Finding]:
    assert isinstance(hook.source, ModSource)
    function = definition_of(hook.source, found.hook)
    for event in map(name_of, parameters_of(function)[1:2]):
        for field, right in rule.other_names.get(hook.event, {}).items():
            lines = re.findall(rf".*\b{re.escape(event)}\??\.{field}\b.*", text_of(function))
            # With another field of the event beside it, it may be only a fallback.
            if lines and all(
                len(set(re.findall(rf"\b{re.escape(event)}\??\.(\w+)", each))) < 2 for each in lines
            ):
                detail = f"It reads {event}.{field}, and {hook.event} has no such field."
                yield about(setup, hook, Reason.NEVER_SENT, detail, f"Use {right}.")


def _answers(setup: Setup, hook: ConfiguredHook, found: Registration) -> Iterator[Finding]:
    """A key counts as wrong only where it was tried on this event, and never worked."""
    assert isinstance(hook.source, ModSource)
    if not (measured := mod_answers(setup.harness, setup.registry.folders)):
        return
    inside = walk(definition_of(hook.source, found.hook))
    for key in sorted({key for node in inside for key in answer_keys(node)} & _BORROWED.keys()):
        tried = [a for a in measured.tried if a.event == hook.event and f" {key}:" in a.code]
        right = measured.working(hook.event, _BORROWED[key])
        if tried and right and not any(each.works for each in tried):
            detail = (
                f"It answers with {key}, which {setup.harness.name} does not read on {hook.event}."
            )
            fix = f"This is measured to work:\n  {right.snippet}"
            yield about(setup, hook, Reason.WRONG_KEY, detail, fix)
