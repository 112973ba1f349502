"""The one JMESPath evaluator. It makes Python functions, as the library's interpreter is slow.

Names and literals are passed to the generated code as variables, so no data becomes source.
"""

import re
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import cache
from typing import Any, NamedTuple

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter

Getter = Callable[..., Any]
KeyPath = tuple[str, ...]
_Node = Any  # of the tree that jmespath parses
_TRUE = "((v := {}) or (v == 0 and v is not False))"  # JMESPath's zero is true
_CHAINS = ("subexpression", "index_expression", "pipe")
_GIVE_NO_ZERO = ("comparator", "not_expression")  # so Python's truth is the same
_INTERPRETER = TreeInterpreter()
# Off for canary's own files, which its tests validate: a command uses few of their expressions.
validating = ContextVar("validating", default=True)


class Typed(NamedTuple):
    """An expression whose value counts only if it has this type."""

    expression: str | None
    type: type = str
    otherwise: Any = None


def evaluate(expression: str | None, record: Any) -> Any:
    """None where the record has another form than the expression expects."""
    return compiled(expression)(record)


@cache
def compiled(*expressions: str | None) -> Getter:
    """`evaluate` as a function of the record. For several expressions it gives a tuple."""
    return GetterSource().getter(expressions)


def paths_read(expression: str) -> set[KeyPath]:
    """The keys that lead to all that it reads of a record. The empty path is the whole record."""
    code = GetterSource()
    source = code.of(jmespath.compile(expression).parsed)
    return code.paths | ({()} if "record" in source else set())


@cache
def telltale(expression: str | None) -> bytes:
    """Bytes that a line of JSON must hold for the expression to be true of it. Perhaps none."""
    node: _Node = jmespath.compile(expression or "@").parsed
    while node["type"] == "and_expression":
        node = node["children"][0]
    match node:
        case {"value": "eq", "children": [read, {"type": "literal", "value": str(word)}]}:
            plain = re.fullmatch(r"[\w.-]+", word, re.ASCII)  # so that no writer escapes it
            return f'"{word}"'.encode() if plain and _path_of(read) else b""
    return b""


def validate(expressions: Iterable[str | None], patterns: Iterable[str | None] = ()) -> None:
    """Raises a ValueError, which msgspec reports with its place in the file."""
    if not validating.get():
        return
    for expression in expressions:
        if expression is not None:
            jmespath.compile(expression)
    for pattern in patterns:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}") from error


class GetterSource:
    """The source of one function of `record`. What is seldom used is left to the interpreter."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {"MISFITS": (JMESPathError, TypeError)}
        self._tables: dict[KeyPath, str] = {}
        self._opening: list[str] = []
        self._calls = 0  # only a call can fail
        self.paths: set[KeyPath] = set()

    def getter(self, wanted: Iterable[str | Typed | None]) -> Getter:
        lines, results = [], []
        for number, each in enumerate(wanted):
            expression = each.expression if isinstance(each, Typed) else each
            calls = self._calls
            source = self.of(jmespath.compile(expression).parsed) if expression else "None"
            if self._calls > calls:
                result = f"result{number}"
                lines += [f"try: {result} = {source}", f"except MISFITS: {result} = None"]
                source = result
            if isinstance(each, Typed):
                fits, otherwise = self._name(each.type), self._name(each.otherwise)
                checked = f"(v if type(v := {source}) is {fits} else {otherwise})"
                source = checked if expression else otherwise
            results.append(source)
        return self._function([*lines, f"return {', '.join(results)}"])

    def _function(self, lines: list[str]) -> Getter:
        exec("\n  ".join(["def get(record, item=None):", *self._opening, *lines]), self._values)
        getter: Getter = self._values["get"]
        return getter

    def of(self, node: _Node, subject: str = "record") -> str:
        """An expression for `node`, applied to the variable `subject`."""
        kind, children = node["type"], node["children"]
        if subject == "record" and (path := _path_of(node)):
            self.paths.add(path)
            return self._value(path)
        if kind in _CHAINS:
            source = self.of(children[0], subject)
            for step in children[1:]:
                held = self._name(None)  # a name that nothing else assigns to
                source = f"({held} := {source}, {self.of(step, held)})[1]"
            return source
        if kind in ("projection", "filter_projection"):
            parts = [self.of(children[0], subject), *map(self._inner, children[1:])]
            return self._call(_projected, *parts)
        if kind in ("current", "identity"):
            return subject
        if kind == "literal":
            return self._name(node["value"])
        if kind == "field":
            return (
                f"({subject}.get({self._name(node['value'])}) if type({subject}) is dict else None)"
            )
        return self._operation(node, subject) or self._call(
            _INTERPRETER.visit, self._name(node), subject
        )

    def _operation(self, node: _Node, subject: str) -> str | None:
        def operands() -> list[str]:
            return [self.of(child, subject) for child in node["children"]]

        match node:
            case {"type": "not_expression"}:
                return f"(not {_TRUE.format(*operands())})"
            case {"type": "and_expression" | "or_expression" as kind}:
                left, right = operands()
                if node["children"][0]["type"] in _GIVE_NO_ZERO:
                    return f"({left} {kind.partition('_')[0]} {right})"
                if_true, if_false = (right, "v") if kind == "and_expression" else ("v", right)
                return f"({if_true} if {_TRUE.format(left)} else {if_false})"
            case {
                "type": "comparator",
                "value": "eq" | "ne" as test,
                "children": [_, {"type": "literal", "value": str() | None}],
            }:
                return f"({(' == ' if test == 'eq' else ' != ').join(operands())})"
            case {"type": "multi_select_list"}:
                return f"(None if {subject} is None else [{', '.join(operands())}])"
            case {"type": "flatten"}:
                return self._call(_flattened, *operands())
            case {"type": "function_expression", "value": name, "children": arguments}:
                function = _FUNCTIONS.get((name, len(arguments)))
                return function and self._call(function, *operands())
        return None

    def _value(self, path: KeyPath) -> str:
        return f"{self._table(path[:-1], {})}.get({self._name(path[-1])})"

    def _table(self, path: KeyPath, empty: object) -> str:
        """A variable for the object at `path`, which is looked up once for all its fields."""
        if path not in self._tables:
            value = self._value(path) if path else "record"
            name = self._tables[path] = f"table{len(self._tables)}"
            misfit = f"type({name} := {value}) is not {self._name(type(empty))}"
            self._opening.append(f"if {misfit}: {name} = {self._name(empty)}")
        return self._tables[path]

    def _inner(self, node: _Node) -> str:
        code = GetterSource()
        return self._name(code._function([f"return {code.of(node)}"]))

    def _call(self, function: Callable[..., Any], *arguments: str) -> str:
        self._calls += 1
        return f"{self._name(function)}({', '.join(arguments)})"

    def _name(self, value: Any) -> str:
        self._values[name := f"value{len(self._values)}"] = value
        return name


def _path_of(node: _Node) -> KeyPath | None:
    """The keys, where the node only goes from one to the next."""
    steps = node["children"] if node["type"] in _CHAINS else [node]
    only_keys = all(step["type"] == "field" for step in steps)
    return tuple(step["value"] for step in steps) if only_keys else None


def _projected(items: Any, pick: Getter, test: Getter | None = None) -> list[Any] | None:
    if type(items) is not list:
        return None
    if test:
        items = [item for item in items if (v := test(item)) or (v == 0 and v is not False)]
    return [picked for item in items if (picked := pick(item)) is not None]


def _flattened(items: Any) -> list[Any] | None:
    if type(items) is not list:
        return None
    return [inner for item in items for inner in (item if type(item) is list else (item,))]


def _contains(subject: Any, part: Any) -> bool:
    if type(subject) not in (str, list):
        raise TypeError("contains() needs a string or an array")
    return part in subject


def _starts_with(text: Any, start: Any) -> bool:
    if type(start) is not str:
        raise TypeError("starts_with() needs strings")
    return str.startswith(text, start)


def _type(value: Any) -> str:
    return _TYPES.get(type(value), "number")


_TYPES = {str: "string", bool: "boolean", list: "array", dict: "object", type(None): "null"}
_FUNCTIONS: dict[tuple[str, int], Callable[..., Any]] = {
    ("contains", 2): _contains,
    ("starts_with", 2): _starts_with,
    ("type", 1): _type,
}
