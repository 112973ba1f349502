"""Turns a harness's launch tables into arguments, an environment and files."""

import json
from pathlib import Path
from typing import Any

import tomlkit

from canary.base.templates import fill, merge
from canary.registry.launching import Option
from canary.sandbox.view import View
from canary.session.script import renamed


def filled(part: Option, values: dict[str, Any], names: dict[str, str] | None = None) -> Option:
    """The part with `values` and `names` of its own. `recipe` fills in the rest."""
    return Option(*fill(renamed((part.args, part.env, part.files), names or {}), values))


def recipe(parts: list[Option], values: dict[str, str]) -> Option:
    """The parts as one, filled in."""
    made = Option()
    for part in parts:
        made.args += fill(part.args, values)
        made.env |= fill(part.env, values)
        made.files = merge(made.files, fill(part.files, values))
    return made


def write_files(files: dict[str, Any], view: View) -> None:
    """A name that ends in a slash is a folder."""
    for name, content in files.items():
        if name.endswith("/"):
            view.stored(Path(name)).mkdir(parents=True, exist_ok=True)
            continue
        if not isinstance(content, str):
            toml = name.endswith(".toml")
            content = tomlkit.dumps(content) if toml else json.dumps(content, indent=2)
        view.put(Path(name), content.encode())
