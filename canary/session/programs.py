"""From `HARNESS[@VERSION]` to a program that can be run."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from canary.base.errors import Unavailable, UsageError
from canary.base.versions import VERSION_PATTERN, within
from canary.core.findings import Finding, found
from canary.core.reasons import Reason
from canary.registry.harness import Harness
from canary.registry.launching import LaunchTables, Option
from canary.registry.lookup import Registry, on_path
from canary.session import releases, shims
from canary.session.cache import cache_folder
from canary.session.parallel import Progress, unreported
from canary.session.version_flag import ask_version


@dataclass(frozen=True)
class Target:
    harness: Harness
    release: str | None = None  # None is the program on PATH


@dataclass(frozen=True)
class Program:
    harness: Harness
    launch: LaunchTables
    path: Path
    version: str
    interpreters: dict[str, str] = field(default_factory=dict)  # real folders, by folder of shims

    @property
    def label(self) -> str:
        return f"{self.harness.name} {self.version}"

    def search_path(self, usual: str) -> str:
        """A PATH on which it finds its interpreter in any home."""
        return shims.ahead_of_shims(usual, self.interpreters)

    def option(self, name: str) -> list[Option]:
        """The parts of a launch option that hold for this release. None, if it lacks the option."""
        stated = self.launch.options.get(name, [])
        parts = stated if isinstance(stated, list) else [stated]
        return [part for part in parts if within(self.version, part.since, part.before)]

    @property
    def start_up_cache(self) -> Path | None:
        """For a fetched release: where it may keep what it unpacks or compiles at every start."""
        releases_folder = (cache_folder() / self.harness.id).resolve()
        folder = next((f for f in self.path.resolve().parents if f.parent == releases_folder), None)
        return folder / "start-up" if folder and os.access(folder, os.W_OK) else None


def targets(names: Sequence[str], registry: Registry) -> list[Target]:
    """With no names, every harness on PATH."""
    if not names:
        return [Target(h) for h in registry.harnesses if h.launch and on_path(h)]
    named = []
    for name in dict.fromkeys(names):
        harness, at, release = name.partition("@")
        if (
            at
            and release not in ("latest", "pinned")
            and not re.fullmatch(VERSION_PATTERN, release)
        ):
            raise UsageError(f"{release!r} is not a version. Give one like 2.1.163, or latest.")
        named.append(Target(registry.find(harness), release or None))
    return named


def resolve(target: Target, progress: Progress = unreported) -> Program:
    """Raises Unavailable."""
    harness = target.harness
    if harness.launch is None:
        instead = "Put canary emit in a hook, use the harness once, and run: canary check"
        raise Unavailable("cannot-drive", f"canary has no way to launch {harness.name}.", instead)
    if target.release:
        version, path = releases.fetch(harness, target.release, progress)
        return Program(harness, harness.launch, path, version, shims.interpreter_folders(path))
    if (installed := on_path(harness)) is None:
        fix = (
            f"Fetch a release instead: canary probe {harness.id}@latest"
            if harness.package
            else None
        )
        raise Unavailable("not-installed", f"{harness.name} is not on PATH.", fix)
    path = shims.behind(installed)
    interpreters = shims.interpreter_folders(path)
    version = _version(harness.launch, path, interpreters)
    return Program(harness, harness.launch, path, version, interpreters)


def _version(launch: LaunchTables, path: Path, interpreters: dict[str, str]) -> str:
    outcome = ask_version(launch, path, interpreters)
    stated = re.search(VERSION_PATTERN, outcome.stdout + outcome.stderr)
    if outcome.status == 0 and stated:
        return stated[0].rstrip(".")
    message = f"{path} gave no version in a throwaway home. It {outcome.account}"
    fix = "If it is a wrapper that needs your home, put the program that it runs first on PATH."
    raise Unavailable("launch-failed", message, fix)


def unavailable(harness: Harness | None, error: Unavailable, version: str | None = None) -> Finding:
    name = harness.id if harness else None
    return found(Reason(error.reason), str(error), harness=name, version=version, fix=error.fix)


def none_on_path(registry: Registry) -> Finding:
    fetchable = [harness.id for harness in registry.harnesses if harness.package]
    fix = f"Name a release to fetch, such as {fetchable[0]}@latest."
    return unavailable(None, Unavailable("not-installed", "No harness is on PATH.", fix))
