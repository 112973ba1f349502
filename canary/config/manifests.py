"""A plugin's manifest for one harness decides which of the plugin's hooks that harness reads."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from canary.base.drafts import is_file
from canary.config.places import matching_files
from canary.config.reading import read_document
from canary.config.setup import Setup, Source
from canary.core.reasons import Reason
from canary.registry.configuring import ConfigFile
from canary.registry.kinds import Manifest, ManifestForm, load_kinds
from canary.registry.rulebook import load_rulebook

_PATHS: list[ManifestForm] = ["path", "bare-path", "missing-path", "paths"]
_EMPTY: dict[type, ManifestForm] = {dict: "empty-table", list: "empty-list", str: "empty-text"}


def manifest_of(setup: Setup, folder: Path) -> Path | None:
    paths = (folder / name for name in _manifest_names(setup))
    return next((path for path in paths if is_file(path)), None)


def plugin_name(setup: Setup, folder: Path) -> str:
    manifest = manifest_of(setup, folder)
    return str((manifest and read_document(manifest).get(("name",))) or folder.name)


def named_hook_files(manifest_data: Any) -> list[str]:
    stated = manifest_data.get("hooks") if isinstance(manifest_data, dict) else None
    listed = stated if isinstance(stated, list) else [stated]
    return [name for name in listed if isinstance(name, str) and name and "\0" not in name]


def hook_files(setup: Setup, folder: Path, plugin_id: str | None) -> Iterator[Source]:
    """What the plugin holds for other harnesses alone is left out."""
    rule, manifest = manifest_rule(setup), manifest_of(setup, folder)
    data = read_document(manifest).data if manifest else None
    form = _form(data, folder)
    is_read, hides = form in rule.adds + rule.replaces, form in rule.replaces + rule.silences

    def source(path: Path, file: ConfigFile, ignored: Reason | None) -> Source:
        return Source(path, file, read_document(path), folder, ignored, plugin_id)

    for name in named_hook_files(data):
        if is_file(path := Path(os.path.normpath(folder / name))):
            file = ConfigFile("plugin", os.path.relpath(path, folder))
            if is_read or not any(each.path == file.path for each in setup.harness.config.files):
                yield source(path, file, None if is_read else Reason.WRONG_FILE)
    hidden = Reason.OVERRIDDEN if hides else None
    if setup.rules.plugins.needs_manifest and not manifest:
        hidden = Reason.NO_MANIFEST
    on_purpose = form in rule.replaces and (form == "empty-table" or _is_shared(setup, folder))
    for file in (file for file in setup.harness.config.files if file.scope == "plugin"):
        for path in matching_files(folder, file.path):
            if path == manifest:
                unread = None if is_read or form in (None, *_PATHS) else Reason.WRONG_FILE
                for root in _inline_roots(setup, data, form):
                    inline = ConfigFile("plugin", file.path, root=root, accepts=file.accepts)
                    inline.placeholders = file.placeholders
                    yield source(path, inline, unread)
            elif file.path not in _manifest_names(setup) and not on_purpose:
                yield source(path, file, hidden)


def manifest_rule(setup: Setup) -> Manifest:
    """Where no run has shown more, every form is read."""
    if stated := load_kinds(setup.harness.id).manifest:
        return stated
    replaces = _PATHS if setup.rules.plugins.named_file_replaces else []
    return Manifest(adds=list(get_args(ManifestForm)), replaces=replaces)


def _manifest_names(setup: Setup) -> list[str]:
    rules = setup.rules.plugins
    return manifest_rule(setup).order or [*rules.manifests, *rules.borrowed_manifests]


def _form(data: Any, folder: Path) -> ManifestForm | None:
    if not isinstance(data, dict) or "hooks" not in data:
        return None
    if not (stated := data["hooks"]):
        return _EMPTY.get(type(stated), "null")
    if isinstance(stated, str):
        if not is_file(folder / stated.replace("\0", "")):
            return "missing-path"
        return "path" if stated.startswith("./") else "bare-path"
    if isinstance(stated, dict):
        return "file" if "hooks" in stated else "table"
    tables = [each for each in stated if isinstance(each, dict)] if isinstance(stated, list) else []
    return ("files" if "hooks" in tables[0] else "tables") if tables else "paths"


def _inline_roots(setup: Setup, data: Any, form: ManifestForm | None) -> list[Any]:
    """Where the manifest's own tables of events stand. None is the usual place."""
    if form == "file":
        return [["hooks", "hooks"]]
    if form not in ("tables", "files") or setup.harness.config.layout == "list":
        return [None]
    places = (n for n, each in enumerate(data["hooks"]) if isinstance(each, dict))
    return [["hooks", n, *(["hooks"] if form == "files" else [])] for n in places]


def _is_shared(setup: Setup, folder: Path) -> bool:
    """Whether the plugin has a manifest for another harness, whose the usual file then is."""
    others = (each.id for each in setup.registry.harnesses if each.id != setup.harness.id)
    names = (name for each in others for name in load_rulebook(each).plugins.manifests)
    own = manifest_of(setup, folder)
    return any(is_file(folder / name) and folder / name != own for name in names)
