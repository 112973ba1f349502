"""Fixes to a config file, each as a line for pasting and as the edit that it stands for."""

import json
from typing import Any

from canary.config.reading import is_toml
from canary.config.setup import Source
from canary.core.fixes import Edit, Fix
from canary.core.jsondata import JsonPath


def spelled(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def setting(source: Source, key: str, value: Any) -> str:
    """One key and its value in the file's format."""
    if is_toml(source.path):
        return f"  {key} = {spelled(value)}"
    return f"  {spelled(key)}: {spelled(value)}"


def write(source: Source, path: JsonPath, value: Any, lead: str = "Write") -> Fix:
    """An item of a list is shown by itself, and any other value with its key."""
    key = path[-1]
    shown = setting(source, key, value) if isinstance(key, str) else f"  {spelled(value)}"
    return Fix(f"{lead}:\n{shown}", Edit(source.path, path, value))


def remove(source: Source, path: JsonPath, text: str = "Remove it.") -> Fix:
    return Fix(text, Edit(source.path, path, None))
