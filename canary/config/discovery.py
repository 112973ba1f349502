"""Finds the files that a harness reads from one folder, and those beside them that it ignores."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from canary.config.event_scripts import script_source
from canary.config.front_matter import front_matter_sources, renamed
from canary.config.manifests import hook_files
from canary.config.mods import mod_sources
from canary.config.modules import module_sources
from canary.config.places import matching_files, system_root, user_place
from canary.config.plugin_data import add_plugin_data
from canary.config.plugins import plugin_folders
from canary.config.port_lines import for_other_harnesses
from canary.config.reading import read_document
from canary.config.setup import ConfiguredHook, Setup, Source, hooks_in
from canary.core.git import locate
from canary.core.reasons import Reason
from canary.registry.configuring import ConfigFile
from canary.registry.harness import Harness


def discover(
    harness: Harness, start: Path, plugins: Sequence[Path] = (), *, with_modules: bool = False
) -> Setup:
    """`plugins` are folders under development, beside those that are installed.

    Hooks that are functions in modules are left out unless they are asked for.
    """
    setup = Setup(harness, start.resolve(), locate(start))
    found: dict[Path, Source] = {}
    for file in harness.config.files if harness.config.layout != "plugin" else ():
        for base, pattern, ignored in _places(setup, file):
            for path in matching_files(base, pattern):
                is_new = path not in found or (found[path].ignored and not ignored)
                if is_new and (opened := _source(setup, path, file, base, ignored)):
                    found[path] = opened
    setup.sources = list(found.values())
    folders = setup.plugins = plugin_folders(setup, plugins)

    def read_places(file: ConfigFile) -> list[tuple[Path, str]]:
        if file.scope == "plugin":
            return [(folder, file.path) for folder in folders]
        return [(base, rest) for base, rest, ignored in _places(setup, file) if not ignored]

    in_plugins = [each for f, name in folders.items() for each in hook_files(setup, f, name)]
    for source in [
        *in_plugins,
        *(mod_sources(setup, in_plugins) if with_modules else ()),
        *front_matter_sources(setup, read_places),
        *(module_sources(setup, read_places) if with_modules else ()),
        *_misplaced(setup, plugins),
    ]:
        # A manifest can hold several tables of events, and each is a source.
        first = found.setdefault(source.path, source)
        if first is source or (
            source.file.path == first.file.path and source.file.root != first.file.root
        ):
            setup.sources.append(source)
    for source in (each for each in setup.sources if each.scope == "plugin"):
        source.plugin_id = folders.get(source.base)
        add_plugin_data(setup, source)
    hooks = [renamed(hook) for source in setup.sources for hook in hooks_in(harness, source)]
    # A hook that is also in a file that is read has nothing wrong with it.
    read = {_identity(hook) for hook in hooks if not hook.source.ignored}
    setup.hooks = [hook for hook in hooks if not (hook.source.ignored and _identity(hook) in read)]
    setup.set_aside = for_other_harnesses(setup.hooks)
    setup.hooks = [hook for hook in setup.hooks if hook not in setup.set_aside]
    return setup


def mentions_hooks(source: Source) -> bool:
    """For a file that does not parse: whether it could have anything to do with hooks."""
    named = "hooks" in Path(source.file.path).with_suffix("").parts
    key = r"""(?i)["']hooks\\?["']|\bhooks["']?\s*[:=.\]]"""
    return named or bool(re.search(key, source.document.text))


def project_folders(setup: Setup, file: ConfigFile) -> list[Path]:
    """The folders in which the harness looks for a project's file."""
    if file.looks_in in ("root", "start"):
        return [setup.root if file.looks_in == "root" else setup.start]
    if file.looks_in == "main-root":
        return [setup.checkout.main if setup.checkout else setup.root]
    between = _between(setup)
    if file.looks_in == "ancestors" or not (setup.checkout and setup.checkout.linked):
        return between
    # The main checkout's copy is read only where the worktree has the folder too.
    having = [folder for folder in between if (folder / file.path).parent.is_dir()]
    return [setup.checkout.main / folder.relative_to(setup.root) for folder in having]


def _source(
    setup: Setup, path: Path, file: ConfigFile, base: Path, ignored: Reason | None
) -> Source | None:
    if setup.harness.config.layout == "scripts":
        return script_source(setup, path, file, base, ignored)
    return Source(path, file, read_document(path), base, ignored)


def _places(setup: Setup, file: ConfigFile) -> Iterator[tuple[Path, str, Reason | None]]:
    if file.scope == "managed":
        yield system_root(), file.path, None
    elif file.scope == "user":
        yield *user_place(setup.harness, file.path), None
    elif file.scope != "plugin":
        read = project_folders(setup, file)
        yield from ((folder, file.path, None) for folder in read)
        linked = setup.checkout is not None and setup.checkout.linked
        wrong = (
            Reason.WRONG_CHECKOUT
            if linked and file.looks_in == "main-checkout"
            else Reason.WRONG_FOLDER
        )
        yield from ((folder, file.path, wrong) for folder in _between(setup) if folder not in read)
        if setup.checkout and linked and not any(matching_files(f, file.path) for f in read):
            yield setup.checkout.main, file.path, Reason.WRONG_CHECKOUT


def _between(setup: Setup) -> list[Path]:
    """From the top of the checkout down to the start folder."""
    depth = len(setup.start.parts) - len(setup.root.parts)
    return [*reversed(setup.start.parents[:depth]), setup.start]


def _misplaced(setup: Setup, plugins: Sequence[Path]) -> Iterator[Source]:
    """Files with hooks in the places where people suppose that the harness looks."""
    for scope, patterns in setup.rules.wrong_files.items():
        for pattern in patterns:
            file = ConfigFile(scope, pattern)
            if scope == "user":
                places = [user_place(setup.harness, pattern)]
            else:
                folders = map(Path.resolve, plugins) if scope == "plugin" else _between(setup)
                places = [(folder, pattern) for folder in folders]
            for base, path in ((b, p) for b, rest in places for p in matching_files(b, rest)):
                source = Source(path, file, read_document(path), base, Reason.WRONG_FILE)
                if any(
                    hook.command or "type" in hook.handler
                    for hook in hooks_in(setup.harness, source)
                ):
                    yield source


def _identity(hook: ConfiguredHook) -> tuple[str, str, str]:
    return hook.event, str(hook.matcher or ""), hook.command or str(hook.handler)
