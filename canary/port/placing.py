"""Where a port goes: the adapter's folder, and the file from which each target reads its lines."""

import os
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from canary.config.discovery import discover
from canary.config.manifests import manifest_of, manifest_rule, plugin_name
from canary.config.port_lines import port_line
from canary.config.port_records import hooks_to_port
from canary.config.reading import read_document
from canary.config.setup import Setup
from canary.install.targets import place_for
from canary.registry.configuring import ConfigFile, Scope
from canary.scripts.files import is_code, own_scripts

FOLDER = "ported"
_ABOUT_A_PLUGIN = ("name", "version", "description")


@dataclass(frozen=True)
class Place:
    file: ConfigFile
    path: Path
    base: Path  # from which the lines spell the adapter's path


def earlier_folder(setups: list[Setup], plugin: Path | None) -> Path | None:
    """Returns the adapter's folder, if any harness has a line that starts it."""
    hooks = (hook for each in setups for hook in each.hooks if hook.source.plugin == plugin)
    lines = filter(None, map(port_line, hooks))
    top = plugin or setups[0].root
    return next((line.folder for line in lines if line.folder.is_relative_to(top)), None)


def adapter_folder(source: Setup, plugin: Path | None) -> Path:
    """It is beside the scripts, unless a harness would take its files for config there."""
    every = [
        discover(h, source.start, [plugin] if plugin else []) for h in source.registry.harnesses
    ]
    if earlier := earlier_folder(every, plugin):
        return earlier
    top, hooks = plugin or source.root, hooks_to_port(source, plugin)
    scripts = (path.parent for hook in hooks for path in own_scripts(source, hook) if is_code(path))
    beside = [each for each in (*scripts, hooks[0].source.path.parent) if top in each.parents]
    folder = max(beside, key=beside.count, default=top / "hooks")
    patterns = [f.path.replace("**/", "") for each in every for f in each.harness.config.files]
    while any(fnmatchcase(str(folder.relative_to(top) / FOLDER / "a.json"), p) for p in patterns):
        folder = folder.parent
    return folder / FOLDER


def scope_of(target: Setup, plugin: Path | None) -> Scope:
    own = {file.scope for file in target.harness.config.files if not file.imported_from}
    return "plugin" if plugin else "project" if "project" in own else "user"


def place_in_a_project(target: Setup, event: str) -> Place:
    found = place_for(target, scope_of(target, None), event, FOLDER)
    return Place(found.file, found.path, found.path.parents[found.file.path.count("/")])


def own_manifest(target: Setup, plugin: Path) -> Path:
    """Returns the one that the plugin has for this harness, or else the one that it would get."""
    names, read = target.rules.plugins.manifests, manifest_of(target, plugin)
    return read if read in [plugin / name for name in names] and read else plugin / names[-1]


def place_in_a_plugin(target: Setup, plugin: Path, folder: Path) -> Place:
    """A new manifest names a file for this harness alone, if the harness takes one."""
    manifest, rule = own_manifest(target, plugin), manifest_rule(target)
    name = str(manifest.relative_to(plugin))
    if target.harness.config.layout == "list":
        return Place(ConfigFile("plugin", name), manifest, plugin)
    if not manifest.exists() and "path" in rule.adds + rule.replaces:
        path = folder / f"{target.harness.id}.hooks.json"
        return Place(ConfigFile("plugin", str(path.relative_to(plugin))), path, plugin)
    read = [each for each in target.sources if each.plugin == plugin and not each.ignored]
    holding = (each for each in read if each.path != manifest or target.hooks_of(each))
    if source := next(holding, None):
        return Place(source.file, source.path, plugin)
    usual = next(each for each in target.harness.config.files if each.scope == "plugin")
    return Place(usual, plugin / usual.path, plugin)


def new_manifest(source: Setup, target: Setup, place: Place) -> dict[str, Any]:
    """A harness that has read the source's manifest so far keeps all that it found there."""
    plugin, original = place.base, manifest_of(source, place.base)
    data = read_document(original).data if original else None
    stated = {k: v for k, v in data.items() if k != "hooks"} if isinstance(data, dict) else {}
    if not original or manifest_of(target, plugin) != original:
        stated = {key: stated[key] for key in _ABOUT_A_PLUGIN if key in stated}
    manifest = {"name": plugin_name(source, plugin), "version": "1.0.0"} | stated
    is_its_own = place.path.name == f"{target.harness.id}.hooks.json"
    return manifest | ({"hooks": f"./{os.path.relpath(place.path, plugin)}"} if is_its_own else {})
