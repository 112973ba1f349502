"""Turns a harness's launch tables into arguments, an environment and files."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from canary.base.templates import merge
from canary.base.versions import within
from canary.registry.launching import Launch, Option


@dataclass
class Recipe:
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, Any] = field(default_factory=dict)


def recipe(launch: Launch, version: str, options: list[str], values: dict[str, str]) -> Recipe:
    """An option that the harness lacks adds nothing."""
    made = Recipe()
    for part in [launch, *(each for name in options for each in _parts(launch, name, version))]:
        made.args += fill(part.args, values)
        made.env |= fill(part.env, values)
        made.files = merge(made.files, fill(part.files, values))
    return made


def offers(launch: Launch, option: str, version: str) -> bool:
    return bool(_parts(launch, option, version))


def _parts(launch: Launch, name: str, version: str) -> list[Option]:
    stated = launch.options.get(name, [])
    parts = stated if isinstance(stated, list) else [stated]
    return [part for part in parts if within(version, part.since, part.before)]


def fill(template: Any, values: dict[str, str]) -> Any:
    """Replaces each {name} that `values` has, in keys too, and leaves other braces alone."""
    if isinstance(template, dict):
        return {fill(key, values): fill(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill(item, values) for item in template]
    if isinstance(template, str):
        return re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), template)
    return template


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
