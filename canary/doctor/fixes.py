"""Fixes to a config file, each as a line for pasting and as the edit that it stands for."""

import json
from typing import Any

from canary.config.reading import is_toml
from canary.config.setup import Source
from canary.core.fixes import Edit, Fix
from canary.core.jsondata import JsonPath


def spelled(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def write(source: Source, path: JsonPath, value: Any, lead: str = "Write") -> Fix:
    """Makes a fix that sets a value. It shows the value's key too, unless it is in a list."""
    key = path[-1]
    shown = spelled(value)
    if isinstance(key, str):
        shown = f"{key} = {shown}" if is_toml(source.path) else f"{spelled(key)}: {shown}"
    return Fix(f"{lead}:\n  {shown}", Edit(source.path, path, value))


def remove(source: Source, path: JsonPath, text: str = "Remove it.") -> Fix:
    return Fix(text, Edit(source.path, path, None))
