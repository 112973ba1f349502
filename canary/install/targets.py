"""Which file a line goes in, and with which options it is written there."""

import os
from functools import cached_property
from itertools import chain
from pathlib import Path

from msgspec import Struct

from canary.base.errors import UsageError
from canary.config.document import decode
from canary.config.layouts import script_names
from canary.config.marker import read_marker
from canary.config.places import user_path
from canary.config.reading import is_toml
from canary.config.setup import Setup
from canary.core.git import git_output
from canary.install.lines import LineOptions, Purpose
from canary.registry.configuring import ConfigFile
from canary.registry.harness import CORE_ROLES, Harness
from canary.registry.knowledge import Knowledge

SCOPES = ("local", "project", "user")
MARK = "# hook-canary v"


class TargetFile(Struct, dict=True):
    file: ConfigFile
    path: Path

    @cached_property
    def may_be_shared(self) -> bool:
        real = self.path.resolve()
        folder = next(each for each in real.parents if each.is_dir())
        if git_output(folder, "ls-files", "--error-unmatch", "--", str(real)) is not None:
            return True
        in_project = self.file.scope == "project"
        return in_project and git_output(folder, "check-ignore", "--", str(real)) is None


def core_events(harness: Harness) -> list[str]:
    """Returns the core events, except those on which even a silent hook must answer."""
    return [name for name in harness.events_in(CORE_ROLES) if not harness.events[name].quiet]


def _default_scope(harness: Harness) -> str:
    if scope := next((each for each in ("local", "project") if _files(harness, each)), None):
        return scope
    raise UsageError(f"{harness.name} reads hooks only from your home. Add --scope user.")


def default_place(setup: Setup, scope: str | None, stem: str = "canary") -> TargetFile:
    scope = scope or _default_scope(setup.harness)
    if not (files := _files(setup.harness, scope)):
        having = [each for each in SCOPES if _files(setup.harness, each)]
        raise UsageError(f"{setup.harness.name} has no {scope} scope. It has: {', '.join(having)}.")
    file = files[0]
    name = file.path.replace("*", stem)
    if scope == "user":
        return TargetFile(file, user_path(setup.harness, name))
    folders = {"start": setup.start, "main-checkout": setup.checkout and setup.checkout.main}
    return TargetFile(file, (folders.get(file.looks_in) or setup.root) / name)


def place_for(setup: Setup, scope: str | None, event: str, stem: str = "canary") -> TargetFile:
    """Returns the file with the person's hooks for the event, since another may replace it."""
    usual = default_place(setup, scope, stem)
    if setup.harness.config.layout == "scripts":
        return _script_place(setup, usual, event)
    holding = [
        hook.source
        for hook in setup.hooks
        if hook.event == event and hook.source.file in _files(setup.harness, usual.file.scope)
        if not (hook.source.ignored or is_toml(hook.source.path))
    ]
    if not holding or "*" in usual.file.path or any(each.path == usual.path for each in holding):
        return usual
    return TargetFile(holding[0].file, holding[0].path)


def _script_place(setup: Setup, usual: TargetFile, event: str) -> TargetFile:
    """Returns canary's own script for the event, or else the first name that is free."""
    names = script_names(setup.harness.config, event)
    named = [TargetFile(usual.file, usual.path.with_name(name)) for name in names]
    free = (each for each in named if not os.path.lexists(each.path))
    return next(chain(filter(is_marked, named), free), named[0])


def places(setup: Setup, scope: str) -> list[TargetFile]:
    """Returns every existing file of the scope that may hold canary's lines."""
    files = _files(setup.harness, scope)
    found = {each.path: each.file for each in setup.sources if each.file in files}
    if files and (usual := default_place(setup, scope)).path.exists():
        found[usual.path] = usual.file
    return [TargetFile(file, path) for path, file in found.items()]


def is_marked(place: TargetFile) -> bool:
    """Tells whether the file holds a line of canary's, without parsing it."""
    readable = place.path.is_file() and os.access(place.path, os.R_OK)
    return readable and MARK in decode(place.path.read_bytes()).text


def line_options(
    setup: Setup, place: TargetFile, purpose: Purpose, *, asked: bool = False
) -> LineOptions:
    """Chooses a line's options. An event that was `asked` for is tried even with no channel."""
    harness = setup.harness
    imported = any(
        f.imported_from == harness.id for h in setup.registry.harnesses for f in h.config.files
    )
    pointless = not (asked or purpose.shape) and _has_no_channel(setup.knowledge, purpose.event)
    quiet = purpose.gate is None and (pointless or _would_crowd_out(setup, purpose.event))
    return LineOptions(place.may_be_shared, not imported, place.file.scope == "user", quiet)


def _files(harness: Harness, scope: str) -> list[ConfigFile]:
    return [file for file in harness.config.files if file.scope == scope and not file.imported_from]


def _has_no_channel(knowledge: Knowledge, event: str) -> bool:
    basis = knowledge.rests_on(None, event)
    harmless = knowledge.harness.events[event].harmless
    arriving = [c.shape for c in knowledge.choices(basis, event, "inform") if not c.terminal_only]
    return not harmless or (knowledge.swept(basis, event) and not set(arriving) & set(harmless))


def _would_crowd_out(setup: Setup, event: str) -> bool:
    """Tells whether canary's text could displace the person's, where only one is kept."""
    cells = setup.knowledge.cells(setup.knowledge.rests_on(None, event), None)
    if not any(cell.event == event and cell.pair not in (None, "both") for cell in cells):
        return False
    commands = [h.command for h in setup.hooks if h.event == event and not h.source.ignored]
    return any(not (mark := read_marker(each)) or " gate " in mark.body for each in commands)
