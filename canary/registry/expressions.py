"""The one JMESPath evaluator. It makes Python functions, as the library's interpreter is slow.

Names and literals are passed to the generated code as variables, so no data becomes source.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter

Getter = Callable[[Any], Any]
_Node = Any  # of the tree that jmespath parses
_TRUE = "((v := {}) or (v == 0 and v is not False))"  # JMESPath's zero is true
_RUNTIME = {"interpret": TreeInterpreter().visit, "MISFITS": (JMESPathError, TypeError)}


def evaluate(expression: str | None, record: Any) -> Any:
    """None where the record has another form than the expression expects."""
    return compiled(expression)(record)


@cache
def compiled(*expressions: str | None) -> Getter:
    """`evaluate` as a function of the record. For several expressions it gives a tuple."""
    values: dict[str, Any] = dict(_RUNTIME)
    lines, results = ["def get(record):"], [f"result{n}" for n in range(len(expressions))]
    for result, expression in zip(results, expressions, strict=True):
        source = _source(jmespath.compile(expression).parsed, values) if expression else "None"
        lines += [f"  try: {result} = {source}", f"  except MISFITS: {result} = None"]
    exec("\n".join([*lines, f"  return {', '.join(results)}"]), values)
    getter: Getter = values["get"]
    return getter


def validate(expressions: Iterable[str | None], patterns: Iterable[str | None] = ()) -> None:
    """Raises a ValueError, which msgspec reports with its place in the file."""
    for expression in expressions:
        if expression is not None:
            jmespath.compile(expression)
    for pattern in patterns:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}") from error


def _source(node: _Node, values: dict[str, Any]) -> str:
    def variable(value: Any) -> str:
        values[name := f"value{len(values)}"] = value
        return name

    kind, children = node["type"], node["children"]
    steps = children if kind == "subexpression" else [node]
    if all(step["type"] == "field" for step in steps):
        source = "record"
        for step in steps:
            source = f"(v.get({variable(step['value'])}) if type(v := {source}) is dict else None)"
        return source
    if kind == "literal":
        return variable(node["value"])
    if kind == "not_expression":
        return f"(not {_TRUE.format(_source(children[0], values))})"
    if kind in ("and_expression", "or_expression"):
        left, right = (_source(child, values) for child in children)
        if_true, if_false = (right, "v") if kind == "and_expression" else ("v", right)
        return f"({if_true} if {_TRUE.format(left)} else {if_false})"
    if kind == "comparator" and node["value"] in ("eq", "ne") and _is_text(children[1]):
        left, right = (_source(child, values) for child in children)
        return f"({left} {'==' if node['value'] == 'eq' else '!='} {right})"
    return f"interpret({variable(node)}, record)"


def _is_text(node: _Node) -> bool:
    return node["type"] == "literal" and isinstance(node["value"], str)
