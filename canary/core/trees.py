"""Syntax trees of shell, Python and JavaScript, in one form for all three."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from tree_sitter import Node

Grammar = Literal["bash", "python", "javascript"]
Around = tuple["Node", str, str]  # what to put before a node, and after it
_ENDINGS: dict[Grammar, tuple[str, ...]] = {
    "bash": (".sh", ".bash", ".zsh"),
    "python": (".py",),
    "javascript": (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"),
}
_RUNNERS: dict[Grammar, str] = {
    "bash": r"(ba|da|z|k)?sh",
    "python": r"python[\d.]*|uv",
    "javascript": r"node|bun|deno|tsx",
}
_HALF_A_CHARACTER = re.compile("[\ud800-\udc7f\udd00-\udfff]")


def encoded(text: str) -> bytes:
    """The inverse of `decoded`. JSON can also hold half of a character, which no file can."""
    return _HALF_A_CHARACTER.sub("\ufffd", text).encode(errors="surrogateescape")


def decoded(source: bytes) -> str:
    """A byte that is not UTF-8 is kept, so that a repair can write it back."""
    return source.decode(errors="surrogateescape")


def grammar_of(path: Path, text: str) -> Grammar | None:
    named = (name for name, endings in _ENDINGS.items() if path.suffix in endings)
    first_line = text.partition("\n")[0] if text.startswith("#!") else ""
    words = re.split(r"[\s/]+", first_line)
    return next(named, None) or next(filter(None, map(grammar_for, words)), None)


def grammar_for(program: str) -> Grammar | None:
    return next((name for name, form in _RUNNERS.items() if re.fullmatch(form, program)), None)


@lru_cache(maxsize=256)
def tree_of(text: str, grammar: Grammar, name: str = "") -> Node:
    """The file's `name` tells TypeScript from JavaScript."""
    # Imported here, so that a command that reads no script does not wait for them.
    from tree_sitter import Language, Parser

    if grammar == "javascript" and name.endswith(("ts", "tsx")):
        typed = import_module("tree_sitter_typescript")
        language = typed.language_tsx() if name.endswith("x") else typed.language_typescript()
    else:
        language = import_module(f"tree_sitter_{grammar}").language()
    return Parser(Language(language)).parse(encoded(text)).root_node


def with_insertions(text: str, wraps: Iterable[Around]) -> str:
    """Of two pairs around one node, the earlier is the outer."""
    source, insertions = encoded(text), []
    for number, (node, opening, closing) in enumerate(wraps):
        # At one place, what ends comes first, the inner before the outer.
        insertions.append((node.start_byte, 1, -node.end_byte, number, opening))
        insertions.append((node.end_byte, 0, -node.start_byte, -number, closing))
    parts, done = [], 0
    for at, *_, inserted in sorted(insertions):
        parts += [source[done:at], encoded(inserted)]
        done = at
    return decoded(b"".join([*parts, source[done:]]))


def with_replacements(text: str, replacements: Iterable[tuple[Node, str]]) -> str:
    """Every line keeps its number. A node inside one that is replaced is passed over."""
    source, parts, done = encoded(text), [], 0
    for node, new in sorted(replacements, key=lambda each: (each[0].start_byte, -each[0].end_byte)):
        if node.start_byte >= done:
            lost = node.end_point[0] - node.start_point[0] - new.count("\n")
            parts += [source[done : node.start_byte], encoded(new + "\n" * lost)]
            done = node.end_byte
    return decoded(b"".join([*parts, source[done:]]))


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
