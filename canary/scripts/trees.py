"""Syntax trees of shell, Python and JavaScript, in one form for all three."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from canary.scripts.words import decoded, encoded

if TYPE_CHECKING:
    from tree_sitter import Node

Grammar = Literal["bash", "python", "javascript"]
_ENDINGS: dict[Grammar, tuple[str, ...]] = {
    "bash": (".sh", ".bash", ".zsh"),
    "python": (".py",),
    "javascript": (".js", ".mjs", ".cjs", ".ts", ".mts"),
}
_RUNNERS: dict[Grammar, str] = {
    "bash": r"(ba|da|z|k)?sh",
    "python": r"python[\d.]*|uv",
    "javascript": r"node|bun|deno|tsx",
}


def grammar_of(path: Path, text: str) -> Grammar | None:
    named = (name for name, endings in _ENDINGS.items() if path.suffix in endings)
    first_line = text.partition("\n")[0] if text.startswith("#!") else ""
    words = re.split(r"[\s/]+", first_line)
    return next(named, None) or next(filter(None, map(grammar_for, words)), None)


def grammar_for(program: str) -> Grammar | None:
    return next((name for name, form in _RUNNERS.items() if re.fullmatch(form, program)), None)


@lru_cache(maxsize=256)
def tree_of(text: str, grammar: Grammar, has_types: bool = False) -> Node:
    """JavaScript that `has_types` is TypeScript."""
    # Imported here, so that a command that reads no script does not wait for them.
    from tree_sitter import Language, Parser

    if has_types:
        language = import_module("tree_sitter_typescript").language_typescript()
    else:
        language = import_module(f"tree_sitter_{grammar}").language()
    return Parser(Language(language)).parse(encoded(text)).root_node


def walk(root: Node | None) -> Iterator[Node]:
    """In the order of the text."""
    pending = [root] if root else []
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def text_of(node: Node | None) -> str:
    return decoded(node.text or b"") if node else ""


def called(node: Node) -> str | None:
    """The name of the function or the program, if the node is a call."""
    fields = {"call": "function", "call_expression": "function", "command": "name"}
    field = (fields | {"new_expression": "constructor"}).get(node.type)
    return text_of(node.child_by_field_name(field)) if field else None
