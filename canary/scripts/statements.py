"""The statements with which a script prints and exits."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from canary.core.trees import Grammar, ancestors, called, text_of, tree_of, walk
from canary.scripts.literals import UNKNOWN, in_code

if TYPE_CHECKING:
    from tree_sitter import Node

_STREAMS: dict[Grammar, dict[str | None, str]] = {
    "bash": {"echo": "stdout", "printf": "stdout", "cat": "stdout"},
    "python": {"print": "stdout", "sys.stdout.write": "stdout", "sys.stderr.write": "stderr"},
    "javascript": {
        **dict.fromkeys(("console.log", "console.info", "process.stdout.write"), "stdout"),
        **dict.fromkeys(("console.error", "console.warn", "process.stderr.write"), "stderr"),
    },
}
_EXITS = ("exit", "sys.exit", "SystemExit", "os._exit", "quit", "process.exit", "return")
_TO_STDERR = re.compile(r"1?>\s*(&\s*2|/dev/stderr)|file\s*=\s*(sys\.)?stderr")
_BLOCKS = re.compile(
    r"program|module|(statement_)?block|compound_statement|do_group|subshell|case_item|switch_case"
    r"|(if|else|elif)_(statement|clause)"
)
_LOOPS = re.compile(r"(\w+_)?(for|while)(_in)?_statement")
_VARIES = re.compile(rf"{UNKNOWN}|%\w|\\\w|\n|\{{\w*\}}|\$\{{.*?\}}|\$\(.*?\)|\$\w+")


@dataclass(frozen=True)
class Printing:
    call: Node
    stream: str
    to_stderr: Node | None = None  # the redirection or the argument that sends it there
    document: Node | None = None  # the body of a here-document

    @property
    def in_a_loop(self) -> bool:
        above = ancestors(self.call)
        return any(_LOOPS.fullmatch(a.type) or (called(a) or "").endswith("forEach") for a in above)

    def fragments(self, grammar: Grammar) -> list[str]:
        return fragments(self.call, grammar, text_of(self.document))


@dataclass(frozen=True)
class Ending:
    call: Node
    status: Node


def printings(text: str, grammar: Grammar) -> Iterator[Printing]:
    """Those whose text goes straight to the harness."""
    for node in walk(tree_of(text, grammar)):
        if not (stream := _STREAMS[grammar].get(name := called(node))):
            continue
        listed = node.child_by_field_name("arguments")
        options = listed.named_children if listed else _redirections(node)
        diverted = [
            n for n in options if n.type == "file_redirect" or re.match(r"file\s*=", text_of(n))
        ]
        to_stderr = next((each for each in diverted if _TO_STDERR.fullmatch(text_of(each))), None)
        document = next((each for each in options if each.type == "heredoc_body"), None)
        around = {each.type for each in (*ancestors(node), *options)}
        captured = around & {"pipeline", "command_substitution"}
        if not captured and diverted in ([], [to_stderr]) and (name != "cat" or document):
            yield Printing(node, "stderr" if to_stderr else stream, to_stderr, document)


def endings(text: str, grammar: Grammar) -> Iterator[Ending]:
    for node in walk(tree_of(text, grammar)):
        status = None
        if called(node) in _EXITS:
            status = next(iter(arguments_of(node)), None)
        elif node.type == "return_statement" and node.named_child_count:
            status = node.named_children[0]
        elif text_of(node.child_by_field_name("left")) == "process.exitCode":
            status = node.child_by_field_name("right")
        if status:
            yield Ending(node, status)


def arguments_of(call: Node) -> list[Node]:
    listed = call.child_by_field_name("arguments")
    own = listed.named_children if listed else call.children_by_field_name("argument")
    return [each for each in own if each.type not in ("keyword_argument", "comment")]


def fragments(call: Node, grammar: Grammar, *more: str) -> list[str]:
    """The words that a call is given, whatever its variables hold."""
    texts = [each.text for each in in_code(text_of(call), grammar) if each.use != "key"]
    parts = (part.strip() for text in (*texts, *more) for part in _VARIES.split(text))
    return [part for part in parts if len(part) > 2 and part != "/dev/stderr"]


def statement_of(node: Node) -> Node:
    """The node around it that stands directly in a block."""
    while node.parent and not _BLOCKS.fullmatch(node.parent.type):
        node = node.parent
    return node


def stands_alone(node: Node) -> bool:
    """For JavaScript: a part of `a ? b : c`, or the expression that is a whole arrow function."""
    if (
        not (above := node.parent)
        or not node.is_named
        or node.type in ("comment", "statement_block")
    ):
        return False
    is_a_body = above.type == "arrow_function" and above.child_by_field_name("body") == node
    return is_a_body or above.type == "ternary_expression"


def following(node: Node) -> Iterator[Node]:
    """The statements after its own, in its block."""
    later = statement_of(node).next_named_sibling
    while later and not later.type.endswith("_clause"):
        if later.type != "comment":
            yield later
        later = later.next_named_sibling


def _redirections(command: Node) -> list[Node]:
    """The grammar gives those of `a && echo x >&2` to the whole list."""
    node, own = command, list(command.children)
    while node.parent and node.parent.type == "list" and node.next_sibling is None:
        node = node.parent
    if node.parent and node.parent.type == "redirected_statement":
        own += node.parent.children
    documents = (each for each in own if each.type == "heredoc_redirect")
    return [*own, *(part for each in documents for part in each.children)]
