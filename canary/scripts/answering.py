"""The code with which a function in a module answers its harness, since it prints nothing."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from canary.config.mods import ModSource, is_among, registration_of, top_level_functions
from canary.config.setup import ConfiguredHook
from canary.core.trees import called, text_of, tree_of, walk, with_replacements
from canary.registry.kinds import load_kinds

if TYPE_CHECKING:
    from tree_sitter import Node

SENDS = re.compile(r"\w*\$?\.(prompt\.submit|session\.append)|.*\.session\.prompt(Async)?")
# A mod's calls of these are not wrapped, since any object may have such a method.
_MAY_SEND = re.compile(r"\w+\.send(User)?Message")
_OUTPUT = r"_?(o|out|output|res|result)\b"
_ON_THE_WAY_OUT = (
    "parenthesized_expression", "ternary_expression", "as_expression", "satisfies_expression",
    "sequence_expression",
)  # fmt: skip
_MAY_ANSWER = re.compile(
    r"(\b(deny|drop|block|decision|ask|context|additionalContext)\s*[:=,}]|\.result\s*=[^=])"
)


def answers(node: Node) -> bool:
    if node.type in ("assignment_expression", "augmented_assignment_expression"):
        return bool(re.match(rf"{_OUTPUT}[.\[]", text_of(node)))
    if name := called(node):
        return bool(
            SENDS.fullmatch(name)
            or _MAY_SEND.fullmatch(name)
            or re.fullmatch(rf"{_OUTPUT}.*\.(push|unshift|splice)", name)
        )
    return node.type == "throw_statement" or bool(answer_keys(node))


def answer_keys(node: Node) -> list[str]:
    """The keys of an object that is returned, or given to `next`."""
    above = node.parent if node.type == "object" else None
    while above and above.type in _ON_THE_WAY_OUT:
        above = above.parent
    is_passed_on = above and above.parent and called(above.parent) == "next"
    if not (is_passed_on or (above and above.type in ("return_statement", "arrow_function"))):
        return []
    own = (each for each in node.named_children if each.type not in ("spread_element", "comment"))
    return [text_of(each.child_by_field_name("key") or each).strip("'\"") for each in own]


def code_of(hook: ConfiguredHook) -> list[Node]:
    """A mod's hook, and every function of the mod that it names."""
    if not ((found := registration_of(hook)) and isinstance(hook.source, ModSource)):
        return []
    functions, nodes = top_level_functions(hook.source), [found.hook]
    for node in nodes:
        names = (text_of(each) for each in walk(node) if each.type == "identifier")
        nodes += filter(None, (functions.pop(name, None) for name in names))
    return nodes


def only_draws(hook: ConfiguredHook) -> bool:
    """Whether a mod's hook shows the person something, and has no way to reach the model."""
    rule, nodes = load_kinds(hook.harness.id).mods, code_of(hook)
    inside = [each for node in nodes for each in walk(node)]
    code, calls = "\n".join(map(text_of, nodes)), list(filter(None, map(called, inside)))
    if not (rule and nodes) or any(map(SENDS.fullmatch, calls)):
        return False
    if is_among(hook.event, rule.draws):
        return hook.event.startswith("ui.") or not re.search(r"\bcontext\b", code)
    draws = any(re.search(r"\.(ui\.\w+|command\.register)$", name) for name in calls)
    return draws and not (_MAY_ANSWER.search(code) or any(map(answers, inside)))


def without_other_hooks(hook: ConfiguredHook, name: str, text: str) -> str:
    """A module's text, with blanks for the hooks that are not this one. Nothing else moves."""
    tree = tree_of(text, "javascript", name)
    if isinstance(source := hook.source, ModSource):
        own = registration_of(hook)
        calls = source.registrations if name == str(source.path) else []
        others = [each.hook for each in calls if each != own and "function" in each.hook.type]
        others += filter(None, (each.fallback for each in calls))
    else:
        names = {each["event"] for each in source.document.data["hooks"][:-1]} - {
            hook.event,
            "event",
        }
        members = (each for each in walk(tree) if each.type in ("pair", "method_definition"))
        others = [each for each in members if text_of(each.named_children[0]).strip("'\"") in names]
    return with_replacements(text, ((each, _blank(each)) for each in others))


def _blank(node: Node) -> str:
    return "_" + re.sub(r"[^\n]", lambda found: " " * len(found[0].encode()), text_of(node))[1:]
