"""Puts calls to preload.cjs into JavaScript or TypeScript. Every line keeps its number."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from canary.core.trees import Around, text_of, tree_of, walk, with_insertions, with_replacements
from canary.scripts.statements import stands_alone

if TYPE_CHECKING:
    from tree_sitter import Node

_BLOCKS = ("program", "statement_block", "switch_case", "switch_default")
_STATEMENTS = {
    "expression_statement", "lexical_declaration", "variable_declaration", "if_statement",
    "for_statement", "for_in_statement", "while_statement", "do_statement", "switch_statement",
    "try_statement", "return_statement", "throw_statement", "continue_statement", "break_statement",
}  # fmt: skip
_COMPARISONS = ("===", "!==", "==", "!=", "<", "<=", ">", ">=")
_TESTS = {
    "includes", "startsWith", "endsWith", "indexOf", "match", "matchAll", "search", "replace",
    "replaceAll", "test", "exec", "has", "split",
}  # fmt: skip


def with_notes(text: str, name: str) -> str | None:
    """None for a text that does not parse. `name` is what the notes call the file."""
    root = tree_of(text, "javascript", name)
    if root.has_error:
        return None
    wraps = (each for node in walk(root) for each in _around(node, json.dumps(name)))
    return with_insertions(text, wraps)


def without_markup(text: str, name: str) -> str:
    """Node cannot load JSX, and no drawing matters to the search."""
    nodes = walk(tree_of(text, "javascript", name))
    elements = (n for n in nodes if n.type in ("jsx_element", "jsx_self_closing_element"))
    return with_replacements(text, ((each, "null") for each in elements))


def _around(node: Node, name: str) -> Iterator[Around]:
    place, field = f"{name},{node.start_point[0] + 1}", node.child_by_field_name
    if node.type in _STATEMENTS and node.parent and not _is_a_directive(node):
        mark = f"__canary.reach({place},{node.start_point[1]});"
        arms = map(node.parent.child_by_field_name, ("consequence", "body"))
        if node.parent.type in _BLOCKS:
            yield node, mark, ""
        elif node.parent.type == "else_clause" or (
            node in arms and node.parent.type != "labeled_statement"
        ):
            yield node, f"{{{mark}", "}"
    elif stands_alone(node):
        yield node, f"(__canary.reach({place},{node.start_point[1]}),", ")"
    if node.type == "binary_expression" and text_of(operator := field("operator")) in _COMPARISONS:
        if operator and not text_of(node).startswith("typeof"):
            yield node, f" __canary.compare({place},", ")"
            yield operator, ',"', '",'
    elif node.type == "call_expression":
        yield from _around_an_argument(node, place)
    elif (
        node.type == "switch_statement" and (subject := field("value")) and (body := field("body"))
    ):
        values = (each.child_by_field_name("value") for each in body.named_children)
        texts = ",".join(text_of(each) for each in values if each and each.type == "string")
        yield subject, f"(__canary.choosing({place},[{texts}],", "))"
    elif node.type == "subscript_expression" and (table := field("object")):
        if table.type == "identifier" and (key := field("index")) and key.type != "number":
            yield key, f"__canary.key({place},{text_of(table)},(", "))"
    elif node.type == "catch_clause" and (body := field("body")):
        if not (error := field("parameter")):
            yield node.children[0], "", "(__error)"
        if not error or error.type == "identifier":
            yield body.children[0], "", f"__canary.caught({text_of(error) or '__error'});"


def _around_an_argument(call: Node, place: str) -> Iterator[Around]:
    function, listed = map(call.child_by_field_name, ("function", "arguments"))
    name = text_of(function and function.child_by_field_name("property"))
    given = listed.named_children if listed and listed.type == "arguments" else []
    last = next((each for each in reversed(given) if each.type != "comment"), None)
    if last and last.type != "spread_element":
        if name in _TESTS:
            yield last, f"__canary.at({place},", ")"
        elif name == "catch":
            yield last, "__canary.handler(", ")"


def _is_a_directive(statement: Node) -> bool:
    """Such as "use strict", which must stay first."""
    return statement.type == "expression_statement" and statement.children[0].type == "string"
