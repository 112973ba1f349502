"""Writes the person's config files into a launch, tapped and otherwise as they are."""

import copy
import json
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import tomlkit

from canary.config.jsonc import replace_spans
from canary.config.matchers import filters
from canary.config.plugins import manifest_of
from canary.config.reading import is_toml, read_document
from canary.config.setup import ConfiguredHook, Setup, Source, hook_roots
from canary.core.jsondata import JsonPath
from canary.registry.configuring import ConfigFile
from canary.sandbox.listing import own_file
from canary.session.launch import Launch
from canary.session.programs import Program
from canary.session.replica import Replica
from canary.session.taps import Taps

_WITHHELD = object()
Edits = dict[JsonPath, Any]


def can_stage(program: Program, source: Source) -> bool:
    """Machine-wide files cannot be copied to where a harness would read them."""
    if source.scope == "plugin":
        return (
            bool(program.option("plugin")) or program.harness.config.copying.plugin_home is not None
        )
    return source.scope != "managed"


def stage(launch: Launch, replica: Replica, taps: Taps, unfiltered: Collection[str]) -> None:
    """The hooks whose ids are in `unfiltered` lose their conditions on the command."""
    setup = replica.project.setup
    copying = setup.harness.config.copying
    for folder in {
        replica.start,
        *(each for each in replica.start.parents if each.is_relative_to(replica.root)),
        *map(replica.place, plugins(setup, launch.program)),
    }:
        for name in copying.withheld_files:
            if (folder / name).exists():
                own_file(replica.top, folder / name)
    for number, plugin in enumerate(plugins(setup, launch.program)):
        launch.use("plugin", {"plugin": str(replica.place(plugin)), "name": f"plugin-{number}"})
    for source in [*setup.sources, *_bare_manifests(setup, launch.program)]:
        if not can_stage(launch.program, source) or not isinstance(source.document.data, dict):
            continue
        edits = _withheld(setup, source)
        for hook in setup.hooks:
            edits |= _tapped(hook, taps, hook.id in unfiltered) if hook.source is source else {}
        if source.scope == "user":
            _stage_in_home(setup, source, edits, launch)
        else:
            own_file(replica.top, replica.place(source.path)).write_bytes(_edited(source, edits))
    for number, plugin in enumerate(plugins(setup, launch.program) if copying.plugin_home else ()):
        # A real folder, because a harness may pass over a link.
        installed = launch.box.home / str(copying.plugin_home).format(name=f"plugin-{number}")
        no_git = shutil.ignore_patterns(".git")
        shutil.copytree(replica.place(plugin), installed, symlinks=True, ignore=no_git)


def plugins(setup: Setup, program: Program) -> list[Path]:
    staged = (s for s in setup.sources if not s.ignored and can_stage(program, s))
    return list(dict.fromkeys(source.plugin for source in staged if source.plugin))


def _bare_manifests(setup: Setup, program: Program) -> Iterator[Source]:
    """A manifest that can hold no hooks may still name MCP servers."""
    for plugin in plugins(setup, program):
        path = manifest_of(setup, plugin)
        if path and all(source.path != path for source in setup.sources):
            yield Source(path, ConfigFile("plugin", path.name), read_document(path), plugin)


def _stage_in_home(setup: Setup, source: Source, edits: Edits, launch: Launch) -> None:
    depth = len(source.path.relative_to(source.base).parts)
    moved_from = Path(*Path(source.file.path).parts[:-depth])  # where a variable moved the folder
    path = launch.box.home / moved_from / source.path.relative_to(source.base)
    launch.prepare("headless", "")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_edited(source, edits))
        return
    # The launch needs this file too. Merging would mend a syntax that the harness rejects.
    accepted = setup.harness.config.accepts if source.file.accepts is None else source.file.accepts
    if is_toml(path) or set(source.document.extensions) <= set(accepted):
        launch.add_file(path, _edited_data(source, edits))


def _withheld(setup: Setup, source: Source) -> Edits:
    config, keys = setup.harness.config, list(source.document.data)
    roots = hook_roots(setup.harness, source)
    if source.scope != "user":
        return {(key,): _WITHHELD for key in keys if key in config.copying.withheld_keys}
    if () in roots or "hooks" in (source.path.stem, source.path.parent.name):
        return {}
    kept = {*(root[0] for root in roots), *config.header, *config.copying.user_keys}
    return {(key,): _WITHHELD for key in keys if key not in kept}


def _tapped(hook: ConfiguredHook, taps: Taps, unfiltered: bool) -> Edits:
    config = hook.harness.config
    if hook.command is None:
        # It would call a model or a server. One of a kind that is not known stays, to be refused.
        known = hook.handler.get("type") in ("http", "prompt", "agent", "mcp_tool")
        stand_in = config.handler | {config.command_key: taps.command(hook)}
        return {hook.path: stand_in} if known else {}
    keys = [key for key in (config.command_key, *config.command_aliases) if hook.handler.get(key)]
    edits: Edits = {(*hook.path, key): taps.command(hook) for key in keys}
    if hook.arguments is not None:
        edits[(*hook.path, str(config.running.arguments_key))] = []
    for key in filters(hook) if unfiltered else ():
        edits[(*(hook.path if key in hook.handler else hook.path[:-2]), key)] = _WITHHELD
    return edits


def _edited(source: Source, edits: Edits) -> bytes:
    document = source.document
    if is_toml(source.path):
        return document.encode(tomlkit.dumps(_edited_data(source, edits)))
    spans = [(document.spans[path], value) for path, value in edits.items()]
    changes = [
        (span.key_start, span.end, f'"withheld{span.start}": null')
        if value is _WITHHELD
        else (span.start, span.end, json.dumps(value))
        for span, value in spans
    ]
    return document.encode(replace_spans(document.text, changes))


def _edited_data(source: Source, edits: Edits) -> Any:
    data = copy.deepcopy(source.document.data)
    for path, value in edits.items():
        holder = data
        for step in path[:-1]:
            holder = holder[step]
        if value is _WITHHELD:
            del holder[path[-1]]
        else:
            holder[path[-1]] = value
    return data
