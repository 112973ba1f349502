"""The folders of plugins: those under development, and those installed and enabled."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from canary.base.versions import version_key
from canary.config.manifests import manifest_of, named_hook_files, plugin_name
from canary.config.marketplaces import entries_in, folder_of
from canary.config.places import matching_files, user_path, user_place
from canary.config.reading import read_document
from canary.config.setup import Setup
from canary.registry.expressions import evaluate
from canary.registry.kinds import InstalledPlugins, load_kinds

__all__ = ["known_marketplace", "manifest_of", "named_hook_files", "plugin_folders"]


def plugin_folders(setup: Setup, under_development: Sequence[Path]) -> dict[Path, str | None]:
    """Each with its id, if it is installed. `setup` must already hold the settings files."""
    folders: dict[Path, str | None] = {folder.resolve(): None for folder in under_development}
    rule = load_kinds(setup.harness.id).installed
    listed = filter(os.path.isdir, os.environ.get(rule.folders_variable, "").split(os.pathsep))
    folders |= {Path(each).resolve(): None for each in listed}
    # A plugin under development takes the place of its installed copy.
    replaced = {plugin_name(setup, folder) for folder in folders}
    found = dict(_installed(setup)) | dict(_recorded(setup)) | dict(_among_skills(setup, rule))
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


def known_marketplace(setup: Setup, name: str) -> dict[str, Any]:
    """The harness's own record of it."""
    file = load_kinds(setup.harness.id).installed.marketplaces_file
    record = read_document(user_path(setup.harness, file)).get((name,)) if file else None
    return record if isinstance(record, dict) and isinstance(record.get("source"), dict) else {}


def _in_marketplace(setup: Setup, rule: InstalledPlugins, plugin_id: str) -> Path | None:
    """The plugins of a marketplace that is a folder are loaded from there, and not from a copy."""
    name, _, marketplace = plugin_id.partition("@")
    place = (str(rule.marketplaces_key), marketplace, "source", "path")
    stated = [(s.base, s.document.get(place)) for s in setup.settings() if rule.marketplaces_key]
    if (known := known_marketplace(setup, marketplace).get("source", {})).get(
        "source"
    ) == "directory":
        stated.append((Path.home(), known.get("path")))
    for top in (base / path for base, path in stated if isinstance(path, str)):
        entries = (e for each in rule.catalogues for e in entries_in(read_document(top / each)))
        if folder := next((folder_of(top, e) for e in entries if e.get("name") == name), None):
            return folder
    return None


def _among_skills(setup: Setup, rule: InstalledPlugins) -> Iterator[tuple[str, Path]]:
    for file in rule.skills_folders:
        place = (
            user_place(setup.harness, file.path)
            if file.scope == "user"
            else (setup.start, file.path)
        )
        for folder in (each for each in matching_files(*place) if manifest_of(setup, each)):
            plugin_id = plugin_name(setup, folder) + rule.skills_suffix
            if _enablement(setup).get(plugin_id, True):
                yield plugin_id, folder.resolve()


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
                live = _in_marketplace(setup, load_kinds(setup.harness.id).installed, plugin_id)
                yield plugin_id, live or folder


def _enablement(setup: Setup) -> dict[str, Any]:
    stated: dict[str, Any] = {}
    for source in reversed(setup.settings()):
        table = source.document.get((setup.rules.plugins.enabled_key or "",))
        stated |= table if isinstance(table, dict) else {}
    return stated


def _enabled_ids(setup: Setup) -> list[str]:
    return [
        name
        for name, value in _enablement(setup).items()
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
