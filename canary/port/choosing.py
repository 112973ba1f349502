"""Chooses what `canary port` takes: the project or one plugin, the source, and the targets."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from canary.base.errors import Unavailable, UsageError
from canary.config.discovery import discover
from canary.config.marketplaces import Plugins
from canary.config.port_lines import port_line
from canary.config.port_records import hooks_to_port, read_record, record_path
from canary.config.setup import Setup
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.judge.ports import not_portable
from canary.port.placing import scope_of
from canary.scenarios.reading_cases import read_cases
from canary.session.parallel import Progress
from canary.session.programs import Program, Target, resolve, targets, unavailable
from canary.verify.inspection import Inspection
from canary.verify.preparing import Preparation


@dataclass
class Chosen:
    plugin: Path | None
    source: Inspection
    targets: list[Inspection] = field(default_factory=list)
    closed: list[tuple[Inspection, Finding]] = field(default_factory=list)  # and why


def choose(
    prepared: Preparation, source: str | None, progress: Progress, *, may_change_home: bool
) -> Chosen:
    if prepared.taken.own:  # a plugin may also be the marketplace that lists it and others
        prepared.taken = Plugins(prepared.taken.own)
    if not (prepared.plugins or _plugins_have_hooks(prepared)):
        prepared.taken = Plugins()
    if len(folders := prepared.taken.folders) > 1:
        raise UsageError("port takes one plugin at a time. Name it with --plugin DIR.")
    plugin, named = next(iter(folders), None), targets(prepared.names, prepared.registry)
    ids = [each.harness.id for each in named]
    if len(set(ids)) < len(ids):
        raise UsageError("A port is for one release of a harness, so name each harness once.")
    origin = targets([source], prepared.registry)[0] if source else _source(prepared, plugin, ids)
    if origin.harness.id in ids:
        raise UsageError(f"{origin.harness.name} is the source, so it cannot be a target.")
    if origin.harness.config.layout == "scripts":
        raise UsageError(f"canary cannot give a hook {origin.harness.name}'s payload elsewhere.")
    setup = discover(origin.harness, prepared.start, folders, with_modules=True)
    for broken in (each for each in setup.sources if each.document.error and not each.ignored):
        if broken.plugin == plugin and broken.scope in ("project", "plugin"):
            error = broken.document.error
            raise UsageError(f"{setup.spell(broken.path)}:{error and error.line}: {error}.")
    if not hooks_to_port(setup, plugin):
        raise UsageError(f"{origin.harness.name} has no hooks to port in {plugin or setup.start}.")
    options = replace(prepared.options, scopes=(scope_of(setup, plugin),))
    own = Inspection(
        setup, setup.knowledge, _program(origin, progress), options, only_plugin=plugin
    )
    chosen, cases = Chosen(plugin, own), read_cases(prepared.root, (), prepared.registry)
    for each in prepared.inspections(progress):
        # No line can have been approved before it is written.
        scopes = (scope_of(each.setup, plugin),)
        each = replace(
            each, only_plugin=plugin, options=replace(options, scopes=scopes, assume_trusted=True)
        )
        if why := _why_closed(each, plugin, may_change_home=may_change_home):
            chosen.closed.append((each, why))
        else:
            chosen.targets.append(each)
    for each in (own, *chosen.targets):
        meant = (
            c for c in cases if each.setup.harness.id in (c.harnesses or [each.setup.harness.id])
        )
        each.cases = [case for case in meant if case.folder in (None, setup.start)]
    return chosen


def _program(source: Target, progress: Progress) -> Program:
    try:
        return resolve(source, progress)
    except Unavailable as error:
        if error.reason != Reason.NOT_INSTALLED:
            raise
        fix = f"Install it, or have it fetched with --from {source.harness.id}@latest"
        raise Unavailable(error.reason, str(error), fix) from error


def _plugins_have_hooks(prepared: Preparation) -> bool:
    """A repository may be a plugin, and have all its hooks in the project's settings."""
    folders = prepared.taken.folders
    setups = (
        discover(h, prepared.start, folders, with_modules=True) for h in prepared.registry.harnesses
    )
    return any(hooks_to_port(each, f) or _is_broken(each, f) for each in setups for f in folders)


def _source(prepared: Preparation, plugin: Path | None, left_out: list[str]) -> Target:
    """It is that of an earlier port, or else the one harness that has hooks of its own here."""
    registry, folders = prepared.registry, prepared.taken.folders
    setups = [discover(h, prepared.start, folders, with_modules=True) for h in registry.harnesses]
    hooks = (hook for each in setups for hook in each.hooks if hook.source.plugin == plugin)
    for line in filter(None, map(port_line, hooks)):
        is_here = line.folder.is_relative_to(plugin or prepared.root.resolve())
        if is_here and (record := read_record(record_path(line.folder, line.harness))):
            return Target(registry.find(str(record.get("source"))))
    having = [each for each in setups if hooks_to_port(each, plugin) or _is_broken(each, plugin)]
    if plugin:
        marked = [
            s for s in having if any((plugin / n).is_file() for n in s.rules.plugins.manifests)
        ]
        having = marked or [each for each in having if each.rules.plugins.takes_unmarked]
    others = [each.harness for each in having if each.harness.id not in left_out]
    if len(others) > 1:
        names = ", ".join(each.id for each in others)
        raise UsageError(f"Several harnesses have hooks here: {names}. Choose one with --from.")
    if not having:
        raise UsageError(f"There are no hooks to port in {plugin or prepared.start.resolve()}.")
    return Target(others[0] if others else having[0].harness)


def _is_broken(setup: Setup, plugin: Path | None) -> bool:
    own = (each for each in setup.sources if not (each.ignored or each.file.imported_from))
    return any(e.document.error and e.scope == ("plugin" if plugin else "project") for e in own)


def _why_closed(
    target: Inspection, plugin: Path | None, *, may_change_home: bool
) -> Finding | None:
    """Returns why no hook at all can be ported to this harness."""
    harness, rules = target.setup.harness, target.setup.rules.plugins
    if harness.config.layout == "plugin":
        detail = f"{harness.name} has no command hooks. Its hooks are functions in a plugin."
        nearest = f"Start from the plugin that this prints: canary table {harness.id}"
    elif harness.config.layout == "scripts":
        detail = f"{harness.name} has no hook file to put a line in. Each hook is a script."
        nearest = f"Write the script by hand, from what this prints: canary table {harness.id}"
    elif target.missing and harness.launch is None:
        detail = f"canary cannot launch {harness.name}, so it could prove no port there."
        nearest = f"Write the config by hand, and have it predicted: canary verify {harness.id}"
    elif target.missing:
        return replace(
            unavailable(harness, target.missing), fix=target.how_to_get_the_harness("port")
        )
    elif plugin and not (rules.runs_hooks and rules.manifests):
        detail = f"{harness.name} runs no hook of a plugin."
        nearest = "Put the hooks in a project's own settings, and port them there."
    elif scope_of(target.setup, plugin) == "user" and not may_change_home:
        detail = f"{harness.name} reads no hooks from a project, but only from your home."
        nearest = "Add --scope user. The lines in your home then run in this project alone."
    else:
        return None
    return not_portable(Reason.NO_EQUIVALENT, detail, nearest)
