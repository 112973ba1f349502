"""Which plugins a command takes: those that were named, or else the one that it is started in.

A marketplace stands for each of its plugins that is on disk.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from canary.base.errors import UsageError
from canary.config.document import Document
from canary.config.reading import read_document
from canary.core.git import locate
from canary.registry.kinds import load_kinds
from canary.registry.lookup import Registry
from canary.registry.rulebook import load_rulebook


@dataclass
class Plugins:
    own: list[Path] = field(default_factory=list)  # these are loaded together
    listed: dict[Path, str] = field(default_factory=dict)  # by a marketplace, each with its name
    elsewhere: list[str] = field(default_factory=list)  # listed, and not on disk

    @property
    def folders(self) -> list[Path]:
        return list(dict.fromkeys([*self.own, *self.listed]))


def plugins_for(registry: Registry, start: Path, named: Sequence[str | Path]) -> Plugins:
    plugins = Plugins()
    for folder in [Path(each) for each in named] or _around(registry, start.resolve()):
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder.")
        catalogues = catalogues_in(registry, top := folder.resolve())
        entries = [each for path in catalogues for each in entries_in(_read(path))]
        for name, place in ((str(e.get("name")), folder_of(top, e)) for e in entries):
            if place and place != top:
                plugins.listed.setdefault(place, name)
            elif not place and name not in plugins.elsewhere:
                plugins.elsewhere.append(name)
        if not catalogues or _is_a_plugin(registry, top):
            plugins.own.append(top)
    return plugins


def catalogues_in(registry: Registry, folder: Path) -> list[Path]:
    names = (n for each in registry.harnesses for n in load_kinds(each.id).installed.catalogues)
    return [folder / name for name in dict.fromkeys(names) if os.path.isfile(folder / name)]


def _read(catalogue: Path) -> Document:
    if error := (document := read_document(catalogue)).error:
        raise UsageError(f"{catalogue}:{error.line}: This marketplace cannot be read: {error}.")
    return document


def entries_in(document: Document) -> list[dict[str, Any]]:
    """Each with a path that starts from the top of the marketplace, if it has one."""
    listed, root = document.get(("plugins",)), document.get(("metadata", "pluginRoot"))
    entries = (
        [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    )
    return [each | {"path": _path(each.get("source"), root)} for each in entries]


def folder_of(top: Path, entry: dict[str, Any]) -> Path | None:
    is_there = entry["path"] and os.path.isdir(top / entry["path"])
    return (top / entry["path"]).resolve() if is_there else None


def _path(source: Any, root: Any) -> str | None:
    if isinstance(source, dict):
        source = source.get("path") if source.get("source") == "local" else None
    if not isinstance(source, str) or "\0" in source:
        return None
    return os.path.join(root, source) if isinstance(root, str) and source[:1] != "." else source


def _around(registry: Registry, start: Path) -> list[Path]:
    """The nearest plugin or marketplace, from the start folder up to the top of its checkout."""
    top = checkout.root if (checkout := locate(start)) else start
    folders = (each for each in (start, *start.parents) if each.is_relative_to(top))
    return [f for f in folders if _is_a_plugin(registry, f) or catalogues_in(registry, f)][:1]


def _is_a_plugin(registry: Registry, folder: Path) -> bool:
    manifests = (n for each in registry.harnesses for n in load_rulebook(each.id).plugins.manifests)
    return any(os.path.isfile(folder / name) for name in (*manifests, "hooks/hooks.json"))
