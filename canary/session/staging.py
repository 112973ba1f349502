"""Gives a launch the person's config, changed no more than it must be."""

import copy
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import tomlkit

from canary.base.drafts import current, drafts_in_force
from canary.config import yaml_header
from canary.config.event_scripts import ScriptSource
from canary.config.front_matter import FrontMatterSource
from canary.config.jsonc import replace_spans
from canary.config.kinds import kind_of
from canary.config.layouts import script_for
from canary.config.manifests import manifest_of
from canary.config.matchers import filters
from canary.config.mods import ModSource
from canary.config.modules import ModuleSource
from canary.config.places import user_place
from canary.config.reading import is_toml, read_document
from canary.config.setup import ConfiguredHook, Setup, Source, hook_roots
from canary.core.git import git_path
from canary.core.jsondata import JsonPath
from canary.registry.configuring import ConfigFile
from canary.registry.kinds import load_kinds
from canary.sandbox.choosing import Sandbox
from canary.sandbox.scratch import SCRATCH_FOLDERS
from canary.session.launch import Launch
from canary.session.loading_plugins import load_plugins
from canary.session.module_taps import MOD_RECORDER
from canary.session.plan import Plan
from canary.session.programs import Program
from canary.session.project import Project
from canary.session.steps import STAND_IN_BODY
from canary.session.taps import Taps

_WITHHELD = object()
Edits = dict[JsonPath, Any]


def can_stage(program: Program, source: Source, sandbox: Sandbox) -> bool:
    """Only a mount can show a copy of a machine-wide file. Otherwise it is read with no tap."""
    if source.scope == "plugin":
        return bool(program.option("plugin") or program.harness.config.copying.plugin_home)
    if source.scope == "managed":
        return sandbox.mounts and source.file.path.startswith("/etc/")
    return True


def stage(plan: Plan, project: Project, launch: Launch, taps: Taps) -> dict[Path, Path]:
    """Gives the folders to show in a second place, once nothing more is put in them."""
    setup, view = project.setup, launch.view
    sources = [each for each in setup.sources if can_stage(launch.program, each, project.sandbox)]
    loaded = {s.base: s for s in sources if s.scope == "plugin" and not s.ignored}
    plugins, shown = list(loaded), load_plugins(setup, list(loaded.values()), launch)
    _prepare_home(project, launch)
    between = [setup.start, *(f for f in setup.start.parents if f.is_relative_to(setup.root))]
    withheld = (
        f / n for f in (*between, *plugins) for n in setup.harness.config.copying.withheld_files
    )
    files = dict(_without_steering(project, filter(Path.exists, withheld)))
    by_path: dict[Path, Edits] = {}  # a manifest can be several sources
    for source in [*sources, *_bare_manifests(setup, plugins)]:
        if isinstance(source, FrontMatterSource) and plan.own_words:
            continue
        if isinstance(source, ModSource):
            files |= _stage_mod(plan, source, launch, taps)
            continue
        if isinstance(source, ScriptSource):
            files |= _stage_script(plan, source, launch, taps)
            continue
        if isinstance(source, ModuleSource):
            files |= _stage_module(plan, source, launch, taps)
        # Nothing else in such a harness's settings is a hook, so the launch gets none of them.
        if setup.harness.config.layout == "plugin" or not isinstance(source.document.data, dict):
            continue
        edits = by_path.setdefault(source.path, {})
        edits |= dict.fromkeys(withheld_keys(project, source, plan.own_settings), _WITHHELD)
        for hook in setup.hooks_of(source):
            edits |= _for_hook(plan, hook, launch, taps)
        if source.scope == "managed":
            view.lay(Path("/", source.path.relative_to(source.base)), _edited(source, edits))
        elif source.scope == "user":
            _stage_in_home(setup, source, edits, launch)
        elif (
            edits
            or isinstance(source, FrontMatterSource)
            or (view.prefix and not view.read(view.inside(source.path)))
        ):
            files[source.path] = _edited(source, edits)
    for path, content in files.items():
        view.put(view.inside(path), content)
    changed = [*files, *drafts_in_force(), *project.hidden, *map(Path, view.left_out)]
    _keep_trees_clean(project, launch, changed)
    return shown


def _stage_mod(plan: Plan, source: ModSource, launch: Launch, taps: Taps) -> dict[Path, bytes]:
    if source.path != source.entry or source.ignored:
        return {}
    launch.own_files.append(MOD_RECORDER)
    untouched = [hook.id for hook in plan.hooks if plan.watching == "untouched"]
    widens = plan.watching == "muted" and plan.pretends
    return taps.modules.wrapped_mod(source, untouched, widens=widens)


def _stage_module(
    plan: Plan, source: ModuleSource, launch: Launch, taps: Taps
) -> dict[Path, bytes]:
    """Gives the files that belong in the project."""
    assert plan.project
    own = {hook.id for hook in plan.project.setup.hooks_of(source)}
    untouched = plan.watching == "untouched" and own <= {hook.id for hook in plan.hooks}
    files = taps.modules.stand_ins(source, untouched=untouched)
    if source.scope != "user" and not source.listed:
        launch.own_files += [path.name for path in files if path != source.path]
        return files
    for path, content in files.items():
        launch.view.put(launch.view.in_home(path), content)
    return {}


def _stage_script(
    plan: Plan, source: ScriptSource, launch: Launch, taps: Taps
) -> dict[Path, bytes]:
    """The tap takes the script's place. Gives the files that belong in the project."""
    assert plan.project
    setup, view, path = plan.project.setup, launch.view, source.path
    (hook,), content = setup.hooks_of(source), current(path).content or b""
    if source.ignored or path.is_symlink():
        return {}  # the harness passes over it
    is_untouched = plan.watching == "untouched" and hook.id in {each.id for each in plan.hooks}
    tap = script_for(f"exec {taps.command(hook)}").encode()
    if source.scope != "user":
        taps.moved_scripts[hook.id] = _moved_aside(path, content, view.inside, launch)
        return {} if is_untouched else {path: tap}
    view.put(_in_home(setup, source, launch), content if is_untouched else tap)
    if view.home != view.box.home:  # otherwise the real one is still there, beside what it needs
        taps.moved_scripts[hook.id] = _moved_aside(path, content, view.in_home, launch)
    return {}


def _moved_aside(path: Path, content: bytes, seen: Callable[[Path], Path], launch: Launch) -> Path:
    """Copies a script to a twin of its folder, since it may go by its own name and neighbours."""
    view, twin = launch.view, seen(path.parent).with_name(f"canary-{path.parent.name}")
    for each in path.parent.iterdir():
        if not os.path.lexists(view.stored(twin / each.name)):
            view.link(twin / each.name, seen(each))
    view.put(twin / path.name, content)
    view.stored(twin / path.name).chmod(path.stat().st_mode)
    launch.own_files.append(f"{twin.name}/")
    return twin / path.name


def _without_steering(
    project: Project, paths: Iterable[Path]
) -> Iterator[tuple[Path, bytes | None]]:
    """A file is hidden whole, but hooks read a .env too, so it loses only what steers a harness."""
    for path in paths:
        if path.name != ".env" or not (path.is_file() and os.access(path, os.R_OK)):
            yield path, None
            continue
        lines = path.read_bytes().splitlines(keepends=True)
        names = (re.match(rb"\W*(?:export\s+)?(\w*)", line) for line in lines)
        kept = [
            line
            for line, n in zip(lines, names, strict=True)
            if not (n and project.steers_harness(n[1].decode()))
        ]
        if kept != lines:
            yield path, b"".join(kept)


def withheld_keys(project: Project, source: Source, own_settings: bool) -> list[JsonPath]:
    """Without `own_settings`, also those that may keep the scripted calls from running."""
    config, data = project.setup.harness.config, source.document.data
    if isinstance(source, FrontMatterSource):
        return []
    variables = data.get(config.running.env_key)
    steering = filter(project.steers_harness, variables if isinstance(variables, dict) else ())
    paths: list[JsonPath] = [(str(config.running.env_key), name) for name in steering]
    roots = hook_roots(project.setup.harness, source)
    if source.scope != "user":
        names = config.copying.withheld_keys + (
            [] if own_settings else config.copying.set_aside_keys
        )
        if source.scope == "managed":  # a policy spares the plugins that it enables itself
            names = [name for name in names if name != project.setup.rules.plugins.enabled_key]
        if (http := load_kinds(project.setup.harness.id).http) and source.scope != "plugin":
            names += (
                http.url_lists
            )  # canary holds each address against them, and the relay is in none
        paths += [
            path
            for name in names
            if source.document.get(path := tuple(name.split("."))) is not None
        ]
    elif () not in roots and "hooks" not in (source.path.stem, source.path.parent.name):
        kept = {*(root[0] for root in roots), *config.header, *config.copying.user_keys}
        paths += [(key,) for key in data if key not in {*kept, config.running.env_key}]
    return [path for path in paths if len(path) == 1 or path[:1] not in paths]


def _keep_trees_clean(project: Project, launch: Launch, changed: list[Path]) -> None:
    """Tells git to overlook what canary changed and added, in dotfiles as in the project."""
    view, root = launch.view, project.setup.root
    files, added = dict(project.indexes_without(frozenset(changed))), list(launch.own_files)
    if launch.box.root.is_relative_to(root.resolve()):
        added.append(f"{SCRATCH_FOLDERS}/")
    if added and (excludes := git_path(root, "info/exclude")):
        lines = [excludes.read_bytes() if excludes.is_file() else b"", *map(str.encode, added)]
        files[excludes] = b"\n".join([*lines, b""])
    for path, content in files.items():
        if view.is_changeable(path):
            view.put(view.inside(path), content)


def _prepare_home(project: Project, launch: Launch) -> None:
    if (view := launch.view).home == launch.box.home:
        return
    for path in project.hidden:
        view.put(view.in_home(path), None)


def _bare_manifests(setup: Setup, plugins: list[Path]) -> Iterator[Source]:
    """A manifest that can hold no hooks may still name MCP servers."""
    for plugin in plugins:
        path = manifest_of(setup, plugin)
        if path and all(source.path != path for source in setup.sources):
            yield Source(path, ConfigFile("plugin", path.name), read_document(path), plugin)


def _in_home(setup: Setup, source: Source, launch: Launch) -> Path:
    # Where a variable moved the folder.
    moved_from = source.file.path.removesuffix(user_place(setup.harness, source.file.path)[1])
    return launch.view.home / moved_from / source.path.relative_to(source.base)


def _stage_in_home(setup: Setup, source: Source, edits: Edits, launch: Launch) -> None:
    path = _in_home(setup, source, launch)
    if str(path) not in launch.recipe("headless").files:
        launch.view.put(path, _edited(source, edits))
    # The launch needs this file too. Merging would mend a syntax that the harness rejects.
    elif is_toml(path) or not setup.rejected_extensions(source):
        launch.add_file(path, _edited_data(source, edits))


def _for_hook(plan: Plan, hook: ConfiguredHook, launch: Launch, taps: Taps) -> Edits:
    config, planned = hook.harness.config, next((h for h in plan.hooks if h.id == hook.id), None)
    if planned and (kind := kind_of(hook)) == "http":
        return {(*hook.path, "url"): taps.relay.address_for(hook)}
    if planned and kind == "judged":
        return {(*hook.path, "prompt"): taps.judgments.prompt_for(hook)}
    if hook.command is None:
        # It would call a model or a server. One of a kind that is not known stays, to be refused.
        known = hook.handler.get("type") in ("http", "prompt", "agent", "mcp_tool")
        stand_in = config.handler | {config.command_key: taps.command(hook)}
        return {hook.path: stand_in} if known else {}
    keys = [key for key in (config.command_key, *config.command_aliases) if hook.handler.get(key)]
    arguments = (*hook.path, str(config.running.arguments_key))
    if planned and plan.watching == "untouched":
        # Where the project is a copy elsewhere, a command must still not reach the real one.
        texts = {(*hook.path, key): str(hook.handler[key]) for key in keys}
        texts |= {(*arguments, n): word for n, word in enumerate(hook.arguments or ())}
        return {path: moved for path, t in texts.items() if (moved := launch.view.moved(t)) != t}
    edits: Edits = {(*hook.path, key): taps.command(hook) for key in keys}
    if hook.arguments is not None:
        edits[arguments] = []
    for key in filters(hook) if planned and plan.pretends else ():
        edits[(*(hook.path if key in hook.handler else hook.path[:-2]), key)] = _WITHHELD
    return edits


def _edited(source: Source, edits: Edits) -> bytes:
    document = source.document
    if is_toml(source.path) and edits:
        return document.encode(tomlkit.dumps(_edited_data(source, edits)))
    if isinstance(source, FrontMatterSource):
        return document.encode(_edited_front_matter(source, edits))
    spans = [(document.spans[path], value) for path, value in edits.items()]
    changes = [
        (span.key_start, span.end, f'"withheld{span.start}": ""')
        if value is _WITHHELD
        else (span.start, span.end, json.dumps(value))
        for span, value in spans
    ]
    return document.encode(replace_spans(document.text, changes))


def _edited_front_matter(source: FrontMatterSource, edits: Edits) -> str:
    """Key by key, since the whole need not be valid YAML."""
    spans = yaml_header.entries(text := source.document.text)
    changes = [(*spans[key], "") for key in source.rule.withheld_keys if key in spans]
    if edits:
        hooks = _edited_data(source, edits)["hooks"]
        changes.append((*spans["hooks"], yaml_header.entry("hooks", hooks)))
    end = max(end for _, end in spans.values())
    return f"{replace_spans(text[:end], changes)}---\n{STAND_IN_BODY}\n"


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
