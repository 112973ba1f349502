"""Evaluates and validates the JMESPath expressions of harness files."""

import re
from collections.abc import Iterable
from contextvars import ContextVar
from functools import cache
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter

# jmespath.search builds an interpreter on every call, which takes longer than most expressions.
_INTERPRETER = TreeInterpreter()
_parse = cache(jmespath.compile)
# This is off for canary's own files. Its tests validate them, and a command uses few of them.
validating = ContextVar("validating", default=True)


def evaluate(expression: str | None, record: Any) -> Any:
    """Returns the expression's value, or None if the record has another form than it expects."""
    if not expression:
        return None
    try:
        return _INTERPRETER.visit(_parse(expression).parsed, record)
    except (JMESPathError, TypeError):
        return None


def evaluate_text(expression: str | None, record: Any) -> str | None:
    """Returns the expression's value if that is a string."""
    value = evaluate(expression, record)
    return value if isinstance(value, str) else None


def evaluate_integer(expression: str | None, record: Any) -> int | None:
    """Returns the expression's value if that is an integer."""
    value = evaluate(expression, record)
    return value if type(value) is int else None


def validate(expressions: Iterable[str | None], patterns: Iterable[str | None] = ()) -> None:
    """Raises a ValueError for a malformed one, which msgspec reports with its place in the file."""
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
