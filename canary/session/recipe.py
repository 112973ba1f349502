"""Turns a harness's launch tables into arguments, an environment and files."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from canary.base.templates import fill, merge
from canary.base.versions import within
from canary.registry.launching import LaunchTables, Option


@dataclass
class Recipe:
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, Any] = field(default_factory=dict)


def recipe(
    launch: LaunchTables, version: str, options: list[str], values: dict[str, str]
) -> Recipe:
    """An option that the harness lacks adds nothing."""
    made = Recipe()
    for part in [launch, *(each for name in options for each in _parts(launch, name, version))]:
        made.args += fill(part.args, values)
        made.env |= fill(part.env, values)
        made.files = merge(made.files, fill(part.files, values))
    return made


def offers(launch: LaunchTables, option: str, version: str) -> bool:
    return bool(_parts(launch, option, version))


def _parts(launch: LaunchTables, name: str, version: str) -> list[Option]:
    stated = launch.options.get(name, [])
    parts = stated if isinstance(stated, list) else [stated]
    return [part for part in parts if within(version, part.since, part.before)]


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
