"""Turns JMESPath into Python functions, since its interpreter is too slow for every record.

Names and literals are passed to the generated code as variables, so no data becomes source.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter

Getter = Callable[[Any], Any]
_Node = Any  # of the tree that jmespath parses
_TRUE = "((v := {}) or (v == 0 and v is not False))"  # JMESPath's zero is true


@cache
def compiled(*expressions: str | None) -> Getter:
    """Gives one value, or a tuple of several. Each is None where the record has another form."""
    values: dict[str, Any] = {}
    parts = [_source(jmespath.compile(e).parsed, values) if e else "None" for e in expressions]
    getter: Getter = eval(f"lambda record: ({', '.join(parts)})", values)
    return getter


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
    return f"{variable(_interpreted(node))}(record)"


def _is_text(node: _Node) -> bool:
    return node["type"] == "literal" and isinstance(node["value"], str)


def _interpreted(node: _Node) -> Getter:
    interpreter = TreeInterpreter()

    def search(record: Any) -> Any:
        try:
            return interpreter.visit(node, record)
        except (JMESPathError, TypeError):
            return None

    return search
