"""Reads bash's trace of a hook. The syntax tree has what the trace leaves out."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from canary.core.trees import ancestors, called, text_of, tree_of, walk
from canary.scripts.speaking import is_heard
from canary.scripts.state import sets_variable
from canary.watching.notes import Command, Error, Note, Place, Reached, Test, number_in
from canary.watching.programs import JQ_PATH, Call, by_pattern, keys_of, split_options, value_at

if TYPE_CHECKING:
    from tree_sitter import Node

_PART = r"""\$'(?:[^'\\]|\\.)*'|'[^']*'|\\.|[^\s'\\]"""
_TRACED = (
    "command", "test_command", "case_statement", "for_statement", "variable_assignment",
    "declaration_command", "unset_command",
)  # fmt: skip
_JQ_DOES_NOT_COMPILE = 3


@dataclass
class Traced:
    """One command of the trace."""

    place: Place
    status: int  # of the command before it
    process: str
    folder: str
    text: str
    source: str  # the whole code in which it stands
    words: list[str] = field(init=False)
    node: Node | None = field(init=False)

    def __post_init__(self) -> None:
        line = re.match(rf"(?s)(?:{_PART}| )*", self.text)
        self.words = [
            _unquoted(m[0]) for m in re.finditer(rf"(?s)(?:{_PART})+", line[0] if line else "")
        ]
        self.node = (
            _node_for(self.source, self.place.line, tuple(self.words[:8])) if self.words else None
        )
        if self.node:
            self.place = Place(self.place.file, self.node.start_point[0] + 1)


def in_written_order(trace: Sequence[Traced]) -> list[Traced]:
    """The parts of a pipeline start at once, so their order in the trace is a matter of chance."""
    runs: list[list[tuple[int, Traced]]] = []
    last: Node | None = None
    for each in trace:
        above = [each.node, *ancestors(each.node)] if each.node else []
        stage = next((n for n in above if n.parent and n.parent.type == "pipeline"), None)
        pipeline = next((n for n in reversed(above) if n.type == "pipeline"), None)
        if not (pipeline and pipeline == last) or any(t.node == each.node for _, t in runs[-1]):
            runs.append([])
        runs[-1].append((stage.start_byte if stage else 0, each))
        last = pipeline
    return [each for run in runs for _, each in sorted(run, key=lambda pair: pair[0])]


class ShellReader:
    def __init__(self, trace: Sequence[Traced], env: dict[str, str], payload: str) -> None:
        self._trace, self._env, self._payload = trace, env, payload
        self._assigned: dict[str, dict[str, str]] = {}  # by process
        self._origins: dict[str, str] = {}  # the file that each variable's value came from
        self._last_read: tuple[Node | None, str] = (None, "")  # a command, and its file
        self._functions = {name for code in {t.source for t in trace} for name in _functions(code)}

    def notes_on(self, number: int) -> Iterator[Note]:
        each = self._trace[number]
        if not each.words:
            return
        name, node, variables = (
            each.words[0],
            each.node,
            self._assigned.setdefault(each.process, {}),
        )
        call = Call(each.place, each.folder)
        if node:
            yield Reached(each.place, node.start_point[1])
            yield from self._variables_read(each, node)
            yield from (call.look(path, "read") for path in self._redirected_from(each, node))
        if assignment := re.fullmatch(r"(?s)(\w+)(?:\[.*?\])?\+?=(.*)", name):
            variables[assignment[1]] = assignment[2]
            reader, path = self._last_read
            is_from_it = node and reader and node in ancestors(reader)
            self._origins[assignment[1]] = path if is_from_it else ""
        elif name in ("local", "declare", "readonly", "export"):
            variables |= dict(word.split("=", 1) for word in each.words[1:] if "=" in word)
        elif name == "[[":
            yield from call.double_brackets(each.text[3:].rpartition(" ]]")[0])
        elif name == "((":
            yield from self._arithmetic(each, call)
        elif name == "case":
            yield from self._cases(each) if node else ()
        elif name == "for":
            yield from (call.look(word, "") for word in each.words[3:] if "*" in word)
            variables.pop("".join(each.words[1:2]), None)
        elif name in self._functions:
            variables |= {str(n): word for n, word in enumerate(each.words) if n}
        elif re.fullmatch(r"[\w./:\[+@~ -]+", name):  # a long array comes in pieces
            yield from self._command(number, call)

    def _command(self, number: int, call: Call) -> Iterator[Note]:
        each = self._trace[number]
        if each.words[0] == "read":
            for name in each.words[1:]:
                self._assigned[each.process].pop(name, None)
        yield Command(each.place, tuple(each.words), bool(each.node and is_heard(each.node)))
        call.given, call.source = self._input(number)
        yield from call.tests(each.words)
        self._last_read = (each.node, call.source) if call.source else self._last_read
        statuses = [later.status for later in self._trace[number + 1 : number + 4]]
        if (
            each.words[0] == "jq"
            and _JQ_DOES_NOT_COMPILE in statuses
            and each.status != _JQ_DOES_NOT_COMPILE
        ):
            yield Error(each.place, "SyntaxError", "jq cannot compile its filter", "")

    def _input(self, number: int) -> tuple[str | None, str]:
        """The text on a command's stdin where that is known, and the file that it came from."""
        each = self._trace[number]
        if not (node := each.node):
            return None, ""
        if here := next((c for c in node.children if c.type == "herestring_redirect"), None):
            return self._value(each, here.children[-1]), self._origin(here)
        if path := next(self._redirected_from(each, node), None):
            return None, os.path.normpath(os.path.join(each.folder, path))
        if not (feeder := _before_in_the_pipe(node)):
            return self._payload, ""
        nearby = sorted(
            range(max(0, number - 8), min(number + 8, len(self._trace))),
            key=lambda n: abs(n - number),
        )
        earlier = next((n for n in nearby if self._trace[n].node == feeder), None)
        return (None, "") if earlier is None else self._output(earlier)

    def _output(self, number: int) -> tuple[str | None, str]:
        each = self._trace[number]
        name, operands = each.words[0], split_options(each.words[1:], {})[1]
        if name in ("echo", "printf"):
            text = " ".join(operands[name == "printf" and len(operands) > 1 :])
            return text, self._origin(each.node)
        call = Call(each.place, each.folder, *self._input(number))
        files = [str(test.subject) for test in call.tests(each.words) if test.kind == "file"]
        if name == "jq" and call.given and operands and (path := re.match(JQ_PATH, operands[0])):
            return value_at(call.given, keys_of(path[0])), call.source
        passes_on = name in ("cat", "tr", "head", "tail") and not files
        return call.given if passes_on else None, next(iter(files), call.source)

    def _origin(self, node: Node | None) -> str:
        names = re.findall(r"\$\{?(\w+)", text_of(node))
        return next(filter(None, map(self._origins.get, names)), "")

    def _redirected_from(self, each: Traced, node: Node) -> Iterator[str]:
        statements = (above for above in ancestors(node) if above.type == "redirected_statement")
        for holder in (node, *statements):
            for part in holder.children:
                signs = [child.type for child in part.children]
                if signs[:1] == ["<"] and "process_substitution" not in signs:
                    yield from filter(None, [self._value(each, part.children[-1])])

    def _cases(self, each: Traced) -> Iterator[Test]:
        assert each.node
        subject = self._value(each, each.node.child_by_field_name("value"))
        for item in (child for child in each.node.children if child.type == "case_item"):
            values = [
                self._value(each, p, as_pattern=True) for p in item.children_by_field_name("value")
            ]
            if patterns := [value for value in values if value and value != "*"]:
                place = Place(each.place.file, item.start_point[0] + 1)
                yield (test := by_pattern(place, subject, patterns))
                if test.outcome:
                    return

    def _arithmetic(self, each: Traced, call: Call) -> Iterator[Test]:
        known = self._env | self._assigned[each.process]
        operators = {"<": "-lt", "<=": "-le", ">": "-gt", ">=": "-ge", "==": "-eq", "!=": "-ne"}
        for one, operator, other in re.findall(r"(\w+) *([<>]=?|[=!]=) *(\w+)", each.text):
            one, other = known.get(one, one), known.get(other, other)
            if number_in(one) is not None and number_in(other) is not None:
                yield from call.condition([one, operators[operator], other])

    def _variables_read(self, each: Traced, node: Node) -> Iterator[Test]:
        """From the environment. The trace shows only their values."""
        text = text_of(node.child_by_field_name("value") or node)
        if node.type == "for_statement" or "$" not in text:
            return
        for name in dict.fromkeys(re.findall(r"\$\{?([A-Z][A-Z0-9_]{2,})", text)):
            is_set_inside = sets_variable(each.source, name)
            if name not in self._assigned[each.process] and not (is_set_inside or "BASH" in name):
                yield Test(each.place, "variable", name, (), name in self._env)

    def _value(self, each: Traced, node: Node | None, *, as_pattern: bool = False) -> str | None:
        """Of a word. None if it has a part that the trace has not shown."""
        known, parts = self._env | self._assigned[each.process] | {"PWD": each.folder}, []
        spelled = r"""'[^']*'|"(?:[^"\\]|\\.)*"|(?:[^'"\\]|\\.)+"""
        for part in re.findall(spelled, text_of(node), re.DOTALL):
            is_quoted = part[0] in "'\""
            text = part[1:-1] if is_quoted else part
            if part[0] != "'":
                names = re.findall(r"\$\{?(\w*)", text)
                if "`" in text or re.search(r"\$\{\w+/", text) or not known.keys() >= {*names}:
                    return None
                text = re.sub(
                    r"\$(\w+)|\$\{(\w+)([^}]*)\}",
                    lambda m: _cut(known[m[1] or m[2]], m[3] or ""),
                    text,
                )
            parts.append(re.sub(r"(\W)", r"\\\1", text) if is_quoted and as_pattern else text)
        return "".join(parts)


def _cut(value: str, how: str) -> str:
    """For the ${name##*.} and the like with which a script takes a path apart."""
    if how == ",,":
        return value.lower()
    if found := re.fullmatch(r"##\*(.)", how):
        return value.rpartition(found[1])[2]
    if found := re.fullmatch(r"%%\\?(.)\*", how):
        return value.partition(found[1])[0]
    return value


def _unquoted(word: str) -> str:
    def plain(found: re.Match[str]) -> str:
        if (part := found[0]).startswith("$'"):
            raw = part[2:-1].encode().decode("unicode_escape", "replace")
            return raw.encode("latin-1", "replace").decode(errors="replace")
        return part[1:-1] if part[0] == "'" else part[1:] if part[0] == "\\" else part

    return re.sub(rf"(?s){_PART}", plain, word) if re.search(r"['\\]", word) else word


@lru_cache(maxsize=64)
def _functions(source: str) -> set[str]:
    nodes = (n for n in walk(tree_of(source, "bash")) if n.type == "function_definition")
    return {text_of(each.child_by_field_name("name")) for each in nodes}


@lru_cache(maxsize=64)
def _traceable(source: str) -> list[tuple[Node, str, int, int]]:
    """Each with its first word, and the lines that bash may give for it."""
    found = []
    for node in walk(tree_of(source, "bash")):
        text = text_of(node)
        if node.type not in _TRACED and not text.startswith("(("):
            continue
        name = called(node) or "".join(re.findall(r"\A(?:\w+=|\[\[?|\(\(|\w+)", text))
        holders = [a for a in ancestors(node) if a.type in ("command_substitution", "pipeline")]
        outer = holders[-1] if holders else node
        first, last = outer.start_point[0] + 1, outer.end_point[0] + 1
        if node.type in ("case_statement", "for_statement") and not holders:
            last = first
        # In a substitution, bash counts lines on from the end of the whole command.
        found.append((node, name.strip("\"'"), first, last + (last - first if holders else 0)))
    return found


@lru_cache(maxsize=20_000)
def _node_for(source: str, line: int, words: tuple[str, ...]) -> Node | None:
    name = re.sub(r"(?s)(?<==).*", "", words[0])

    def likeness(node: Node, own: str) -> tuple[bool, int, int]:
        text = text_of(node)
        stated = (text_of(each).strip("\"'") for each in node.children if each.is_named)
        pieces = {p for each in stated for p in re.split(r"\$\{?\w+\}?|\\", each) if len(p) > 1}
        alike = sum(1 if piece in " ".join(words) else -1 for piece in pieces if "$" not in piece)
        return own == name, alike if len(text) < 2000 else 0, -abs(node.start_point[0] + 1 - line)

    fitting = [
        (node, own)
        for node, own, first, last in _traceable(source)
        if first <= line <= last and (own == name or re.search(r"[$~`]", own))
    ]
    return max(fitting, key=lambda pair: likeness(*pair))[0] if fitting else None


def _before_in_the_pipe(command: Node) -> Node | None:
    """The grammar nests a pipeline in its redirections and negations."""
    node = command
    while node.parent and node.parent.type in (
        "redirected_statement",
        "negated_command",
        "pipeline",
    ):
        if node.parent.type == "pipeline" and (earlier := node.prev_named_sibling):
            while earlier.type != "command" and earlier.named_children:
                is_first = earlier.type == "redirected_statement"
                earlier = earlier.named_children[0 if is_first else -1]
            return earlier
        node = node.parent
    return None
