"""A shell script as a list of commands, read from its syntax tree."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from canary.core.trees import decoded, encoded, tree_of, walk
from canary.scripts.words import Part, UnreadableShell, Word, WordReader

if TYPE_CHECKING:
    from tree_sitter import Node

SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
_LONGEST = 100_000
# Types of node.
_SEQUENCES = {"program", "list", "pipeline", "redirected_statement"}
_SIMPLE = {
    "command",
    "declaration_command",
    "unset_command",
    "variable_assignment",
    "variable_assignments",
}
_REDIRECTS = {"file_redirect", "herestring_redirect", "heredoc_redirect"}
_NESTED = {
    "command_substitution",
    "process_substitution",
    "arithmetic_expansion",
    "expansion",
    "ansi_c_string",
    "array",
}
_OPERATORS = {";": ";", "&": "&", "&&": "&&", "||": "||", "|": "|", "|&": "|"}
_NESTED_START = re.compile(rb"[$`<>(]")


class ShellCommand(Struct):
    """A simple command, or a compound one such as `if ... fi`, which has no words."""

    node: Node
    words: list[Word] = []
    assignments: list[Word] = []
    redirections: list[tuple[str, Word]] = []  # such as ("2>&", 1)
    heredoc: Word | None = None
    then: str = ";"  # the operator that follows

    @property
    def compound(self) -> bool:
        return self.node.type not in _SIMPLE | _REDIRECTS

    @property
    def name(self) -> str | None:
        """Empty where it only assigns or redirects, and None where it cannot be told."""
        return None if self.compound else self.words[0].literal if self.words else ""


class ShellScript(Struct):
    commands: list[ShellCommand] = []  # of the top level, in order
    whole: bool = False  # whether that is all of it
    root: Node | None = None
    source: bytes = b""

    @property
    def functions(self) -> set[str]:
        nodes = self.nodes("function_definition")
        return {self.text(name) for node in nodes if (name := node.child_by_field_name("name"))}

    def text(self, node: Node) -> str:
        return decoded(self.source[node.start_byte : node.end_byte])

    def nodes(self, *types: str) -> Iterator[Node]:
        return (node for node in walk(self.root) if node.type in types)

    def all_commands(self, within: Node | None = None) -> Iterator[ShellCommand]:
        """Every simple command in every branch, body and substitution, without its operator or
        the redirections that follow it. One that cannot be read has no words."""
        reader = _Reader(self.source, within or self.root)
        assignments: set[int] = set()  # those that are part of a command
        for node in walk(within or self.root):
            if node.type in _SIMPLE and node.id not in assignments:
                assignments |= {child.id for child in node.children}
                try:
                    yield reader.simple(node)
                except UnreadableShell:
                    yield ShellCommand(node)

    def writes_files(self, within: Node) -> bool:
        redirects = (self.text(node) for node in walk(within) if node.type == "file_redirect")
        return any(not re.match(r"\d*<|\S*>\s*(&|/dev/)", each) for each in redirects)


@lru_cache(maxsize=256)
def parse(text: str) -> ShellScript:
    if len(text) >= _LONGEST:
        return ShellScript()
    source, root = encoded(text), tree_of(text, "bash")
    reader, whole = _Reader(source, root), not root.has_error
    try:
        reader.read(root.children if whole else _lines_before_the_error(root, source))
    except UnreadableShell:
        del reader.commands[-1:]
        whole = False
    return ShellScript(reader.commands, whole, root, source)


def parse_word(text: str) -> Word | None:
    """`text` as if it stood between double quotes."""
    commands = parse(f'"{text}"').commands
    words = [word for command in commands for word in command.words]
    return Word(text, words[0].parts) if len(words) == 1 else None


def _lines_before_the_error(root: Node, source: bytes) -> list[Node]:
    """A shell runs a line only once it has read all of it."""
    broken = next((node for node in root.children if node.has_error), root)
    line = source.rfind(b"\n", 0, broken.start_byte) if root.type == "program" else -1
    return [node for node in root.children if node.end_byte <= line]


class _Reader:
    def __init__(self, source: bytes, top: Node | None) -> None:
        self.commands: list[ShellCommand] = []
        # The tree may count the space in front of one as a part of it.
        nested = {
            start.start(): node.end_byte
            for node in walk(top)
            if node.type in _NESTED and (start := _NESTED_START.search(source, node.start_byte))
        }
        self._source, self._words = source, WordReader(source, nested)

    def read(self, nodes: list[Node]) -> None:
        pending = nodes[::-1]
        while pending:
            node = pending.pop()
            if node.type in _SEQUENCES:
                if node.children and node.children[0].type in _REDIRECTS:
                    self.commands.append(ShellCommand(node.children[0]))
                pending += reversed(node.children)
            elif node.type in _OPERATORS:
                self.commands[-1].then = _OPERATORS[node.type]
            elif node.type in _REDIRECTS:
                pending += reversed(self._redirect(self.commands[-1], node))
            elif node.type in _SIMPLE:
                self.commands.append(self.simple(node))
            elif node.type != "comment":
                self.commands.append(ShellCommand(node))

    def simple(self, node: Node) -> ShellCommand:
        command, self._words.at = ShellCommand(node), node.start_byte
        for child in node.children:
            if child.type in _REDIRECTS:
                self._redirect(command, child)
                continue
            for word in self._words.words(child.end_byte):
                assigns = not command.words and re.match(r"[A-Za-z_]\w*\+?=", word.raw)
                (command.assignments if assigns else command.words).append(word)
        return command

    def _redirect(self, command: ShellCommand, node: Node) -> list[Node]:
        """Returns the rest of a here-document's first line, which the tree keeps inside it."""
        sign, *rest = node.children[node.children[0].type == "file_descriptor" :]
        operator = decoded(self._source[node.start_byte : sign.end_byte])
        self._words.at = sign.end_byte
        if node.type == "heredoc_redirect":
            return self._heredoc(command, operator, rest)
        # The tree takes the words that follow the target for more targets.
        target, *words = self._words.words(node.end_byte) or [Word("", ())]
        command.redirections.append((operator, target))
        command.words += words
        return []

    def _heredoc(self, command: ShellCommand, operator: str, nodes: list[Node]) -> list[Node]:
        marker, *rest, _, end = nodes
        start = self._source.find(b"\n", [marker, *rest][-1].end_byte) + 1
        stop = self._source.rfind(b"\n", 0, end.end_byte) + 1
        if re.search(rb"""['"\\]""", self._source[marker.start_byte : marker.end_byte]):
            text = decoded(self._source[start:stop])
            command.heredoc = Word(text, (Part("text", text, True),))
        else:
            self._words.at = start
            command.heredoc = self._words.in_quotes(stop)
        if operator.endswith("-"):
            command.heredoc = _without_tabs(command.heredoc)
        return rest


def _without_tabs(body: Word) -> Word:
    parts, starts_line = [], True
    for part in body.parts:
        if part.kind == "text":
            text = re.sub(r"\n\t+", "\n", part.text.lstrip("\t") if starts_line else part.text)
            part = Part("text", text, True)
        starts_line = part.text.endswith("\n") if part.text else starts_line
        parts.append(part)
    return Word(body.raw, tuple(parts))
