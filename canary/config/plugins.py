"""The folders of plugins: those under development, and those installed and enabled."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from canary.base.versions import version_key
from canary.config.manifests import manifest_of, named_hook_files, plugin_name
from canary.config.places import matching_files, user_path, user_place
from canary.config.reading import read_document
from canary.config.setup import Setup
from canary.registry.expressions import evaluate
from canary.registry.kinds import InstalledPlugins, load_kinds

__all__ = ["manifest_of", "named_hook_files", "plugin_folders"]


def plugin_folders(setup: Setup, under_development: Sequence[Path]) -> dict[Path, str | None]:
    """Each with its id, if it is installed. `setup` must already hold the settings files."""
    folders: dict[Path, str | None] = {folder.resolve(): None for folder in under_development}
    # A plugin under development takes the place of its installed copy.
    replaced = {plugin_name(setup, folder) for folder in folders}
    found = dict(_installed(setup)) | dict(_recorded(setup))
    for plugin_id, folder in found.items():
        if plugin_id.partition("@")[0] not in replaced:
            folders.setdefault(folder, plugin_id)
    return folders


def _recorded(setup: Setup) -> Iterator[tuple[str, Path]]:
    rule, stated = load_kinds(setup.harness.id).installed, dict[str, Any]()
    for source in reversed(setup.settings() if rule.enabled_key else []):
        table = source.document.get(tuple(rule.enabled_key))
        table = dict.fromkeys(map(str, table), True) if isinstance(table, list) else table
        stated |= table if isinstance(table, dict) else {}
    for records in rule.records:
        for path in matching_files(*user_place(setup.harness, records.files)):
            for record in evaluate(records.select, read_document(path).data) or ():
                name, folder = str(record.get("id")).removesuffix("@"), str(record.get("path"))
                if stated.get(name, record.get("enabled")) and os.path.isdir(folder):
                    yield name, Path(folder)
    for name in (name for name, enabled in stated.items() if enabled):
        if live := _in_marketplace(setup, rule, name):
            yield name, live


def _in_marketplace(setup: Setup, rule: InstalledPlugins, plugin_id: str) -> Path | None:
    name, _, marketplace = plugin_id.partition("@")
    for source in setup.settings() if rule.marketplaces_key else ():
        stated = source.document.get((str(rule.marketplaces_key), marketplace, "source", "path"))
        if not isinstance(stated, str) or not os.path.isdir(top := source.base / stated):
            continue
        for catalogue in rule.catalogues:
            listed = read_document(top / catalogue).get(("plugins",))
            for entry in listed if isinstance(listed, list) else ():
                named = isinstance(entry, dict) and entry.get("name") == name
                if named and os.path.isdir(folder := top / str(entry.get("source"))):
                    return folder.resolve()
    return None


def _installed(setup: Setup) -> Iterator[tuple[str, Path]]:
    rules = setup.rules.plugins
    place = user_path(setup.harness, rules.path)
    if rules.installed == "folders":
        yield from _enabled_folders(setup, place)
    elif rules.installed == "list":
        records = read_document(place).get(("plugins",))
        for record in records if isinstance(records, list) else ():
            if isinstance(record, dict) and record.get("enabled") and record.get("root"):
                yield str(record.get("id")), Path(str(record["root"]).replace("\0", ""))
    elif rules.installed and (enabled := _enabled_ids(setup)):
        index = read_document(place).get(("plugins",)) if rules.installed == "index" else None
        for plugin_id in enabled:
            if rules.installed == "cache":
                folder = _cached(place, plugin_id)
            else:
                folder = _indexed(setup, index.get(plugin_id) if isinstance(index, dict) else None)
            if folder and os.path.isdir(folder):
                yield plugin_id, folder


def _enabled_ids(setup: Setup) -> list[str]:
    stated: dict[str, Any] = {}
    for source in reversed(setup.settings()):
        table = source.document.get((setup.rules.plugins.enabled_key or "",))
        stated |= table if isinstance(table, dict) else {}
    return [
        name
        for name, value in stated.items()
        if (value.get("enabled", True) if isinstance(value, dict) else value)
    ]


def _indexed(setup: Setup, records: Any) -> Path | None:
    """The copy that was installed for this project, or else any."""
    listed = [
        r for r in (records if isinstance(records, list) else [records]) if isinstance(r, dict)
    ]
    here = (str(setup.root), str(setup.start))
    listed.sort(key=lambda r: (r.get("projectPath") not in here, "projectPath" in r))
    paths = (record.get("installPath") for record in listed)
    return next((Path(path) for path in paths if isinstance(path, str)), None)


def _cached(cache: Path, plugin_id: str) -> Path | None:
    name, _, marketplace = plugin_id.partition("@")
    versions = [path for path in matching_files(cache / marketplace / name, "*") if path.is_dir()]
    return max(
        versions, key=lambda path: (path.name == "local", version_key(path.name)), default=None
    )


def _enabled_folders(setup: Setup, parent: Path) -> Iterator[tuple[str, Path]]:
    rules = setup.rules.plugins
    enablement = read_document(parent / (rules.enablement_file or ""))
    for folder in matching_files(parent, "*"):
        link = read_document(folder / (rules.link_file or ""))
        if link.get(("type",)) == "link" and isinstance(link.get(("source",)), str):
            folder = Path(link.get(("source",)))
        if not manifest_of(setup, folder):
            continue
        name, enabled = plugin_name(setup, folder), True
        patterns = enablement.get((name, "overrides"))
        for pattern in map(str, patterns if isinstance(patterns, list) else ()):
            if fnmatchcase(f"{setup.start}/", pattern.removeprefix("!")):
                enabled = not pattern.startswith("!")
        if enabled:
            yield name, folder
