"""Filling a template, and laying one document over another."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def fill(template: Any, values: dict[str, Any]) -> Any:
    """Replaces each {name} that `values` has, in keys too, and leaves other braces alone.

    A value is never read as a template. One that is the whole string need not be a string.
    """
    if isinstance(template, dict):
        return {fill(key, values): fill(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill(item, values) for item in template]
    if not isinstance(template, str):
        return template
    if template[:1] + template[-1:] == "{}" and template[1:-1] in values:
        return values[template[1:-1]]
    filled, *pieces = template.split("{")
    for piece in pieces:
        name, closed, rest = piece.partition("}")
        filled += f"{values[name]}{rest}" if closed and name in values else "{" + piece
    return filled


def merge(base: Any, added: Any) -> Any:
    """Tables merge, lists join, and any other value is replaced."""
    if isinstance(base, dict) and isinstance(added, dict):
        return base | {key: merge(base.get(key), value) for key, value in added.items()}
    if isinstance(base, list) and isinstance(added, list):
        return base + added
    return added
