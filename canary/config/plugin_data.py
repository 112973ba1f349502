"""What a plugin has beside its files: its id, its saved options and its data folder."""

import re
from pathlib import Path
from typing import Any

from canary.config.manifests import manifest_of, plugin_name
from canary.config.places import user_path
from canary.config.reading import read_document
from canary.config.setup import Setup, Source
from canary.registry.kinds import load_kinds


def plugin_id(setup: Setup, source: Source) -> str:
    rule = load_kinds(setup.harness.id).plugin_data
    return source.plugin_id or f"{plugin_name(setup, source.base)}{rule.own_suffix}"


def plugin_options(setup: Setup, source: Source) -> dict[str, Any]:
    """The manifest's defaults, under what the person has saved."""
    rule, manifest = load_kinds(setup.harness.id).plugin_data, manifest_of(setup, source.base)
    declared = read_document(manifest).get((rule.declared_key,)) if manifest else None
    fields = declared.items() if rule.declared_key and isinstance(declared, dict) else ()
    options = {k: v["default"] for k, v in fields if isinstance(v, dict) and "default" in v}
    place = tuple(each.format(id=plugin_id(setup, source)) for each in rule.saved_at)
    for each in (s for s in reversed(setup.settings()) if s.scope in ("user", "managed")):
        saved = each.document.get(place) if place else None
        options |= saved if isinstance(saved, dict) else {}
    return options


def data_folder(setup: Setup, source: Source) -> Path | None:
    if not (folder := load_kinds(setup.harness.id).plugin_data.folder):
        return None
    whole = plugin_id(setup, source)
    name, _, marketplace = whole.partition("@")
    plain = re.sub(r"[^\w-]", "-", whole)
    return user_path(setup.harness, folder.format(id=plain, name=name, marketplace=marketplace))
