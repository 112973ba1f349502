"""Turns a harness's launch tables into arguments, an environment and files."""

import json
from pathlib import Path
from typing import Any

import tomlkit

from canary.base.templates import fill, merge
from canary.registry.launching import Option


def recipe(parts: list[Option], values: dict[str, str]) -> Option:
    """The parts as one, filled in."""
    made = Option()
    for part in parts:
        made.args += fill(part.args, values)
        made.env |= fill(part.env, values)
        made.files = merge(made.files, fill(part.files, values))
    return made


def write_files(files: dict[str, Any]) -> None:
    """A name that ends in a slash is a folder."""
    for name, content in files.items():
        path = Path(name)
        if name.endswith("/"):
            path.mkdir(parents=True, exist_ok=True)
            continue
        if not isinstance(content, str):
            toml = path.suffix == ".toml"
            content = tomlkit.dumps(content) if toml else json.dumps(content, indent=2)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
