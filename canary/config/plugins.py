"""The hook files of plugins: those under development, and those installed and enabled."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from canary.base.versions import version_key
from canary.config.places import matching_files, user_path
from canary.config.reading import read_document
from canary.config.setup import Setup, Source
from canary.core.reasons import Reason
from canary.registry.configuring import ConfigFile


def plugin_sources(setup: Setup, under_development: Sequence[Path]) -> Iterator[Source]:
    """`setup` must already hold the settings files, which say what is enabled."""
    folders = [folder.resolve() for folder in under_development]
    for folder in folders:
        yield from _sources(setup, folder, None)
    # A plugin under development takes the place of its installed copy.
    replaced = {_name(setup, folder) for folder in folders}
    for plugin_id, folder in _installed(setup):
        if plugin_id.partition("@")[0] not in replaced:
            yield from _sources(setup, folder, plugin_id)


def manifest_of(setup: Setup, folder: Path) -> Path | None:
    rules = setup.rules.plugins
    paths = (folder / name for name in (*rules.manifests, *rules.borrowed_manifests))
    return next((path for path in paths if os.path.isfile(path)), None)


def named_hook_files(manifest_data: Any) -> list[str]:
    stated = manifest_data.get("hooks") if isinstance(manifest_data, dict) else None
    listed = stated if isinstance(stated, list) else [stated]
    return [name for name in listed if isinstance(name, str) and "\0" not in name]


def _name(setup: Setup, folder: Path) -> str:
    manifest = manifest_of(setup, folder)
    return str((manifest and read_document(manifest).get(("name",))) or folder.name)


def _sources(setup: Setup, folder: Path, plugin_id: str | None) -> Iterator[Source]:
    files = [file for file in setup.harness.config.files if file.scope == "plugin"]
    manifest = manifest_of(setup, folder)
    named = named_hook_files(read_document(manifest).data) if manifest else []
    hidden = Reason.OVERRIDDEN if named and setup.rules.plugins.named_file_replaces else None
    if setup.rules.plugins.needs_manifest and not manifest:
        hidden = Reason.NO_MANIFEST
    for name in named:
        if os.path.isfile(path := Path(os.path.normpath(folder / name))):
            file = ConfigFile("plugin", os.path.relpath(path, folder))
            yield Source(path, file, read_document(path), folder, None, plugin_id)
    for file in files:
        for path in matching_files(folder, file.path):
            ignored = None if path == manifest else hidden
            yield Source(path, file, read_document(path), folder, ignored, plugin_id)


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
        name, enabled = _name(setup, folder), True
        patterns = enablement.get((name, "overrides"))
        for pattern in map(str, patterns if isinstance(patterns, list) else ()):
            if fnmatchcase(f"{setup.start}/", pattern.removeprefix("!")):
                enabled = not pattern.startswith("!")
        if enabled:
            yield name, folder
