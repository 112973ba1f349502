"""What stands in or beside a harness's hook config, and canary does not understand or run."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from canary.config.front_matter import FrontMatterSource
from canary.config.manifests import manifest_of, plugin_name
from canary.config.marketplaces import entries_in, folder_of
from canary.config.modules import ModuleSource
from canary.config.places import matching_files, system_root, user_place
from canary.config.plugins import known_marketplace
from canary.config.reading import read_document
from canary.config.setup import Setup, Source, event_names, hook_roots, hooks_in
from canary.core.jsondata import JsonPath, spell_path
from canary.registry.configuring import ConfigFile, Scope
from canary.registry.kinds import load_kinds

# Keys that people add to say something to a reader.
_REMARKS = re.compile(
    r"(?i)[_$/#].*|x-.*|description|comments?|notes?|name|id|version|author|title"
)


class Unexamined(NamedTuple):
    path: Path
    line: int
    scope: Scope
    what: str  # a sentence
    plugin: Path | None = None
    may_hold_hooks: bool = True  # otherwise it only bears on those that are there


def unexamined(setup: Setup) -> list[Unexamined]:
    """A file that was written for another harness is that one's affair."""
    own = [s for s in setup.sources if not (s.ignored or s.file.imported_from)]
    settings = [s for s in own if not isinstance(s, ModuleSource)]
    found = [each for source in settings for each in _keys(setup, source)]
    plugins = setup.plugins
    found += [each for plugin in plugins for each in _other_hook_files(setup, plugin)]
    return [*found, *_places(setup), *_unreadable_policy(setup), *_in_catalogues(setup)]


def _keys(setup: Setup, source: Source) -> Iterator[Unexamined]:
    def about(path: JsonPath, what: str) -> Unexamined:
        return Unexamined(
            source.path, source.document.line(path), source.scope, what, source.plugin
        )

    hooks, known = setup.hooks_of(source), setup.rules.keys.known
    for path in _unknown_keys(setup, source):
        yield about(path, f"canary does not know the key {spell_path(path)}, which may hold hooks.")
    for hook in (each for each in hooks if each.event in setup.harness.events):
        keys = [(*hook.path, key) for key in hook.handler]
        keys += [
            (*hook.entry_path, key)
            for key in hook.group or ()
            if hook is hooks[0] or not hook.path[-1]
        ]
        for path in (p for p in keys if p[-1] not in known and not _REMARKS.fullmatch(str(p[-1]))):
            yield about(path, f"canary does not know what the key {path[-1]} does to this hook.")


def _unknown_keys(setup: Setup, source: Source) -> Iterator[JsonPath]:
    """In the table of events, and at the top of a file that is for hooks alone."""
    harness, document = setup.harness, source.document
    roots, mods = hook_roots(harness, source), load_kinds(harness.id).mods
    is_for_hooks = "hooks" in Path(source.file.path).with_suffix("").parts or (
        source.scope == "plugin" and source.path != manifest_of(setup, source.base)
    )
    is_for_hooks &= not isinstance(source, FrontMatterSource)
    known = {*event_names(harness), *harness.config.header, *setup.rules.keys.beside_events}
    known |= {key for switch in setup.rules.switches for key in switch.key}
    taken = [*roots, *(hook.path for hook in hooks_in(harness, source))]
    taken += [(mods.key,)] if mods and source.scope == "plugin" else []
    for root in dict.fromkeys([*roots, *([()] if is_for_hooks else [])]):
        table = document.get(root)
        for key, value in table.items() if isinstance(table, dict) else ():
            is_taken = any(path[: len(root) + 1] == (*root, key) for path in taken)
            if value not in ([], {}, None) and not (
                is_taken or key in known or _REMARKS.fullmatch(str(key))
            ):
                yield (*root, key)


def _other_hook_files(setup: Setup, plugin: Path) -> Iterator[Unexamined]:
    """One that some manifest names is there for that manifest's harness."""
    manifests = [
        *matching_files(plugin, "*.json"),
        *matching_files(plugin, ".*/**/plugin.json", hidden=True),
    ]
    named = "\n".join(read_document(each).text for each in manifests)
    for path in matching_files(plugin, "hooks/*.json"):
        is_known = any(each.path == path for each in setup.sources) or path.name == "hooks.json"
        source = Source(path, ConfigFile("plugin", path.name), read_document(path), plugin)
        events = (hook.event for hook in hooks_in(setup.harness, source))
        if not (is_known or path.name in named) and any(map(setup.harness.role, events)):
            what = f"This file has hooks, and no manifest of {plugin_name(setup, plugin)} names it."
            yield Unexamined(path, 1, "plugin", what, plugin)


def _places(setup: Setup) -> Iterator[Unexamined]:
    for place in setup.rules.unexamined:
        holds = place.scope in ("user", "project") and not place.variable
        if place.variable and os.environ.get(place.variable):
            yield Unexamined(Path(f"${place.variable}"), 1, place.scope, place.what, None, holds)
        bases = {"managed": (system_root(), place.path), "project": (setup.root, place.path)}
        base = bases.get(place.scope) or user_place(setup.harness, place.path)
        base = user_place(setup.harness, place.path[2:]) if place.path.startswith("~/") else base
        for path in matching_files(*base) if place.path else ():
            if os.path.getsize(path) > len("{ }\n"):
                yield Unexamined(path, 1, place.scope, place.what, None, holds)


def _in_catalogues(setup: Setup) -> Iterator[Unexamined]:
    """A marketplace can give a plugin hooks that are not in the plugin's own files."""
    for plugin, plugin_id in setup.plugins.items():
        own, _, marketplace = (plugin_id or "").partition("@")
        known = known_marketplace(setup, marketplace).get("installLocation")
        tops = [Path(known)] if isinstance(known, str) else [plugin, *plugin.parents][:4]
        names = load_kinds(setup.harness.id).installed.catalogues
        for top, path in ((each, each / name) for each in tops for name in names):
            document = read_document(path)
            for number, entry in enumerate(entries_in(document)):
                is_its_own = entry.get("name") == own or folder_of(top, entry) == plugin
                is_read = isinstance(stated := entry.get("hooks"), str) and any(
                    each.path == plugin / stated for each in setup.sources
                )
                if stated and is_its_own and not is_read:
                    what = "canary does not run the hooks that stand in a marketplace's entry."
                    yield Unexamined(
                        path, document.line(("plugins", number, "hooks")), "plugin", what, plugin
                    )


def _unreadable_policy(setup: Setup) -> Iterator[Unexamined]:
    for source in setup.sources:
        if source.scope == "managed" and (error := source.document.error):
            what = f"This policy may hold hooks or turn them off, and {error}."
            yield Unexamined(source.path, error.line, "managed", what, None, may_hold_hooks=False)
