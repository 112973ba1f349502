"""What a plugin has beside its files: its id, its saved options and its data folder."""

import json
import re
from pathlib import Path
from typing import Any

from canary.config.manifests import manifest_of, plugin_name
from canary.config.places import user_path
from canary.config.reading import read_document
from canary.config.setup import ConfiguredHook, Setup, Source
from canary.registry.kinds import load_kinds


def plugin_id(setup: Setup, source: Source) -> str:
    rule = load_kinds(setup.harness.id).plugin_data
    return source.plugin_id or f"{plugin_name(setup, source.base)}{rule.own_suffix}"


def plugin_options(setup: Setup, source: Source) -> dict[str, Any]:
    """What a mod is given: the manifest's defaults, under what the person has saved."""
    rule, manifest = load_kinds(setup.harness.id).plugin_data, manifest_of(setup, source.base)
    declared = read_document(manifest).get((rule.declared_key,)) if manifest else None
    fields = declared.items() if rule.declared_key and isinstance(declared, dict) else ()
    defaults = {k: v["default"] for k, v in fields if isinstance(v, dict) and "default" in v}
    return defaults | _saved(setup, source)


def add_plugin_data(setup: Setup, source: Source) -> None:
    """A command gets only the options that are saved, and no default."""
    rule, folder = load_kinds(setup.harness.id).plugin_data, data_folder(setup, source)
    source.variables = dict.fromkeys(rule.variables, str(folder))
    source.arguments = dict(source.variables)
    for key, value in _saved(setup, source).items():
        parts = value if isinstance(value, list) else [value]
        text = ",".join(each if isinstance(each, str) else json.dumps(each) for each in parts)
        source.variables[rule.option_variable.format(key=re.sub(r"\W", "_", key).upper())] = text
        source.arguments[rule.option_placeholder.format(key=key)] = text


def missing_option(hook: ConfiguredHook) -> str | None:
    """One that the hook's arguments name. Without a value, the harness does not run the hook."""
    form = load_kinds(hook.harness.id).plugin_data.option_placeholder
    prefix = re.escape(form.partition("{")[0])
    words = " ".join([hook.command or "", *hook.arguments]) if form and hook.arguments else ""
    named = re.findall(rf"\$\{{({prefix}[^}}]+)\}}", words)
    return next((each for each in named if each not in hook.source.arguments), None)


def _saved(setup: Setup, source: Source) -> dict[str, Any]:
    rule, options = load_kinds(setup.harness.id).plugin_data, dict[str, Any]()
    place = tuple(each.format(id=plugin_id(setup, source)) for each in rule.saved_at)
    for each in (s for s in reversed(setup.settings()) if s.scope in ("user", "managed")):
        saved = each.document.get(place) if place else None
        options |= saved if isinstance(saved, dict) else {}
    return options


def data_folder(setup: Setup, source: Source, home: Path | None = None) -> Path | None:
    """In another `home`, no variable moves it."""
    if not (folder := load_kinds(setup.harness.id).plugin_data.folder):
        return None
    whole = plugin_id(setup, source)
    name, _, marketplace = whole.partition("@")
    plain = re.sub(r"[^\w-]", "-", whole)
    path = folder.format(id=plain, name=name, marketplace=marketplace)
    return home / path if home else user_path(setup.harness, path)
