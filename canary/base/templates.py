"""Layering one document over another."""

from typing import Any


def merge(base: Any, added: Any) -> Any:
    """Tables merge, lists join, and any other value is replaced."""
    if isinstance(base, dict) and isinstance(added, dict):
        return base | {key: merge(base.get(key), value) for key, value in added.items()}
    if isinstance(base, list) and isinstance(added, list):
        return base + added
    return added
