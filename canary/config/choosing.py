"""Which harnesses a command looks at."""

from collections.abc import Sequence
from pathlib import Path

from canary.config.discovery import discover, mentions_hooks
from canary.config.setup import Setup, Source
from canary.config.unexamined import unexamined
from canary.registry.kinds import load_kinds
from canary.registry.lookup import Registry, on_path
from canary.registry.rulebook import load_rulebook


def setups_here(
    registry: Registry, start: Path, plugins: Sequence[Path] = (), *, with_modules: bool = False
) -> list[Setup]:
    """Each harness with hooks of its own here, and each installed one that imports another's.

    A fault in an imported file (`is_imported`) must not fail the run: the file was not written
    for that harness, and the person did not name it.
    """
    owners = {folder: _owners(registry, folder) for folder in plugins}
    chosen = []
    for harness in registry.harnesses:
        setup = discover(
            harness,
            start,
            [f for f in plugins if harness.id in owners[f]],
            with_modules=with_modules,
        )
        sources = [source for source in setup.sources if _concerns_hooks(setup, source)]
        is_unclear = with_modules and any(each.may_hold_hooks for each in unexamined(setup))
        if (
            is_unclear
            or any(not is_imported(source) for source in sources)
            or (any(not source.ignored for source in sources) and on_path(harness))
        ):
            chosen.append(setup)
    return chosen


def is_imported(source: Source) -> bool:
    return source.file.imported_from is not None


def _concerns_hooks(setup: Setup, source: Source) -> bool:
    if source.document.error:
        return mentions_hooks(source)
    if setup.hooks_of(source):
        return True
    # Something is there that is too malformed to be listed as a hook.
    stated = source.document.get(("hooks",))
    keys = [*(stated if isinstance(stated, dict) else ()), *_keys(source)]
    has_events = any(key in setup.harness.events for key in keys)
    repeats = any("hooks" in path[:1] for path in source.document.repeated_keys)
    mods = load_kinds(setup.harness.id).mods
    has_more = source.plugin and (stated or (mods and source.document.get((mods.key,))))
    return not source.ignored and (has_events or repeats or bool(has_more))


def _keys(source: Source) -> list[str]:
    return list(source.document.data) if isinstance(source.document.data, dict) else []


def _owners(registry: Registry, folder: Path) -> list[str]:
    """The harnesses that a plugin was written for, going by its manifests."""
    rules = {harness.id: load_rulebook(harness.id).plugins for harness in registry.harnesses}
    stated = [
        name
        for name, plugins in rules.items()
        if any((folder / manifest).is_file() for manifest in plugins.manifests)
    ]
    return stated or [name for name, plugins in rules.items() if plugins.takes_unmarked]
