"""Mods: modules that a plugin's hook file names, whose hooks are calls of `on(EVENT, HOOK)`.

The harness demands that each call spells out its event, so the text shows every hook.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from canary.config.manifests import manifest_of
from canary.config.modules import FUNCTION, ModuleSource, as_list, made_up, module_files
from canary.config.places import matching_files
from canary.config.reading import read_document
from canary.config.setup import ConfiguredHook, Setup, Source
from canary.core.reasons import Reason
from canary.core.trees import ancestors, decoded, encoded, grammar_of, text_of, tree_of, walk
from canary.registry.configuring import ConfigFile
from canary.registry.harness import ModEvent
from canary.registry.kinds import Mods, load_kinds

if TYPE_CHECKING:
    from tree_sitter import Node

FUNCTIONS = ("arrow_function", "function_expression", "generator_function", "function_declaration")
EXPORTS_REGISTER = re.compile(r"\bexport\s*(\{[^}]*\bregister\b|(async\s+)?\w+\s+register\b)")
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression")


class Registration(NamedTuple):
    """One call of `on`."""

    call: Node
    event: str
    matcher: Node | None
    hook: Node
    fallback: Node | None  # what it gives to `.catch`

    @property
    def conditions(self) -> dict[str, Node]:
        """The fields of its matcher, as far as the text shows them."""
        pairs = self.matcher.named_children if self.matcher else []
        keyed = ((each.child_by_field_name("key") or each, each) for each in pairs)
        return {
            text_of(key).strip("'\""): bare(pair.child_by_field_name("value") or pair)
            for key, pair in keyed
            if pair.type != "comment"
        }


@dataclass(eq=False)
class ModSource(ModuleSource):
    """One file of a mod. Its first hooks are its `registrations`."""

    entry: Path = Path()
    registrations: list[Registration] = field(default_factory=list)


def mod_sources(setup: Setup, hook_files: list[Source]) -> Iterator[ModSource]:
    """A module that no hook file names is there too, as one that the harness does not read."""
    if not (rule := load_kinds(setup.harness.id).mods):
        return
    named = [(s, p) for s in hook_files for p in named_modules(setup, s, rule) if os.path.isfile(p)]
    for source, entry in named:
        yield from _files_of(rule, source, entry)
    for plugin in setup.plugins.keys() - {source.base for source, _ in named}:
        for path in (
            p for p in matching_files(plugin, "hooks/*") if grammar_of(p, "") == "javascript"
        ):
            if EXPORTS_REGISTER.search((document := read_document(path)).text):
                unread = Source(
                    path, ConfigFile("plugin", path.name), document, plugin, Reason.WRONG_FILE
                )
                yield from (each for each in _files_of(rule, unread, path) if each.registrations)


def named_modules(setup: Setup, source: Source, rule: Mods) -> list[Path]:
    if not source.plugin or source.path == manifest_of(setup, source.plugin):
        return []
    stated = source.document.get((rule.key,))
    names = (
        str(each).replace("\0", "") for each in (stated if isinstance(stated, list) else [stated])
    )
    return [Path(os.path.normpath(source.path.parent / name)) for name in names] if stated else []


def registration_of(hook: ConfiguredHook) -> Registration | None:
    calls = hook.source.registrations if isinstance(hook.source, ModSource) else []
    number = hook.path[-1]
    return calls[number] if isinstance(number, int) and number < len(calls) else None


def mod_event(hook: ConfiguredHook) -> ModEvent:
    return hook.harness.mod_events.get(hook.event, ModEvent())


def sees_the_result(hook: ConfiguredHook) -> bool:
    """Whether it is given what a tool gave back."""
    return hook.role == "after-tool" or mod_event(hook).sees_result


def is_narrowed(hook: ConfiguredHook) -> bool:
    """Whether its matcher asks for more than the name of a tool."""
    found = registration_of(hook)
    return bool(found and found.matcher and not (hook.matcher and [*found.conditions] == ["tool"]))


def streams(hook: ConfiguredHook) -> bool:
    if not ((found := registration_of(hook)) and isinstance(hook.source, ModSource)):
        return False
    return "generator" in definition_of(hook.source, found.hook).type


def is_among(event: str, globs: list[str]) -> bool:
    return any(fnmatchcase(event, each) for each in globs)


def definition_of(source: ModSource, node: Node) -> Node:
    """The function that a name stands for, in any file of the mod, or else the node itself."""
    return top_level_functions(source).get(text_of(node), node)


def top_level_functions(source: ModuleSource) -> dict[str, Node]:
    """Where two files have the name, that of the source itself."""
    found = {}
    for path, text in sorted(source.files.items(), key=lambda each: each[0] == source.path):
        for top in tree_of(text, "javascript", path.name).named_children:
            declared = top.child_by_field_name("declaration") or top
            for each in (declared, *declared.named_children):
                value = bare(each.child_by_field_name("value") or each)
                if "function" in value.type and (name := each.child_by_field_name("name")):
                    found[text_of(name)] = value
    return found


def bare(node: Node) -> Node:
    """Without brackets and types around it."""
    while node.type in _WRAPPERS and node.named_children:
        node = node.named_children[0]
    return node


def parameters_of(function: Node) -> list[Node]:
    if single := function.child_by_field_name("parameter"):
        return [single]
    listed = function.child_by_field_name("parameters")
    return [each for each in (listed.named_children if listed else ()) if each.type != "comment"]


def name_of(parameter: Node) -> str:
    return text_of(parameter.child_by_field_name("pattern") or parameter)


def literal(node: Node) -> str | None:
    is_plain = all(each.type == "string_fragment" for each in node.named_children)
    return text_of(node)[1:-1] if node.type in ("string", "template_string") and is_plain else None


def _files_of(rule: Mods, named_by: Source, entry: Path) -> Iterator[ModSource]:
    files = module_files(entry)
    trees = {path: tree_of(text, "javascript", path.name) for path, text in files.items()}
    calls = {path: list(_registrations(tree)) for path, tree in trees.items()}
    is_whole = any(calls.values()) and not any(tree.has_error for tree in trees.values())
    for path, text in files.items():
        hooks = [(_handler(rule, each), _offset(text, each.call)) for each in calls[path]]
        # This one speaks for whatever the text did not show.
        hooks += [({"type": FUNCTION}, 0)] if path == entry and not is_whole else []
        if hooks or path == entry:
            file = as_list(ConfigFile("plugin", os.path.relpath(path, named_by.base)))
            place = (named_by.base, named_by.ignored, named_by.plugin_id)
            yield ModSource(
                path,
                file,
                made_up(text, hooks),
                *place,
                files,
                entry=entry,
                registrations=calls[path],
            )


def _registrations(tree: Node) -> Iterator[Registration]:
    for call in (node for node in walk(tree) if node.type == "call_expression"):
        name, given = text_of(call.child_by_field_name("function")), _arguments(call)
        if len(given) not in (2, 3) or not (event := literal(given[0])):
            continue
        handed = {
            name_of(p) for up in ancestors(call) if up.type in FUNCTIONS for p in parameters_of(up)
        }
        looks_like_one = name == "on" or re.fullmatch(r"!?(\*|\w+\.[\w*]+)", event)
        if name in handed and looks_like_one:
            chained = call.parent if text_of(call.next_named_sibling) == "catch" else None
            caught = _arguments(chained.parent) if chained and chained.parent else []
            matcher = given[1] if len(given) == 3 else None
            yield Registration(call, event, matcher, given[-1], next(iter(caught), None))


def _arguments(call: Node) -> list[Node]:
    listed = call.child_by_field_name("arguments")
    return [bare(n) for n in (listed.named_children if listed else ()) if n.type != "comment"]


def _handler(rule: Mods, found: Registration) -> dict[str, Any]:
    handler = {"type": FUNCTION, "event": found.event, "timeout": rule.timeout}
    tool = (
        found.conditions.get("tool") if found.matcher and found.matcher.type == "object" else None
    )
    return handler | ({"matcher": pattern} if tool and (pattern := _as_pattern(tool)) else {})


def _as_pattern(value: Node) -> str | None:
    """The matcher of a command hook that lets the same tools through. None for a variable."""
    if (name := literal(value)) is not None:
        return name if re.fullmatch(r"\w+", name) else f"^{re.escape(name)}$"
    if value.type == "regex" and not value.child_by_field_name("flags"):
        return f"(?:{text_of(value.child_by_field_name('pattern'))})"
    parts = [_as_pattern(each) for each in value.named_children] if value.type == "array" else []
    return "|".join(map(str, parts)) if parts and all(parts) else None


def _offset(text: str, node: Node) -> int:
    return len(decoded(encoded(text)[: node.start_byte]))
