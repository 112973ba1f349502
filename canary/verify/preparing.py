"""What `verify` and `test` do before anything runs: choose the harnesses and the sandbox."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, get_args

from canary.base.errors import Unavailable, UsageError
from canary.base.wording import unknown
from canary.config.choosing import is_imported, setups_here
from canary.config.discovery import discover
from canary.config.marketplaces import plugins_for
from canary.config.setup import Setup
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.hook.folders import project_root
from canary.registry.configuring import Scope
from canary.registry.harness import Harness
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry, on_path
from canary.sandbox.choosing import Sandbox, SandboxKind, proved_kind
from canary.sandbox.clone import Clones
from canary.scenarios.case import Case
from canary.session.caveats import managed_files
from canary.session.parallel import Progress
from canary.session.programs import Program, Target, resolve, targets, unavailable
from canary.session.project import folders_of
from canary.verify.inspection import Inspection
from canary.verify.options import VerifyOptions

SCOPES: tuple[str, ...] = get_args(Scope)
Confirm = Callable[[list[Inspection]], None]


@dataclass
class Preparation:
    names: Sequence[str]  # of the harnesses, or none for each that has hooks here
    project: str | Path | None
    plugins: Sequence[str | Path]
    options: VerifyOptions
    registry: Registry = field(default_factory=Registry)
    failures: list[Finding] = field(default_factory=list)  # harnesses that could not be had
    clones: Clones = field(default_factory=Clones)

    def __post_init__(self) -> None:
        self.start = Path(self.project or os.getcwd())
        self.root = Path(project_root(str(self.start)))
        check_scopes(self.options.scopes)
        if not self.start.is_dir():
            raise UsageError(f"{self.start} is not a folder.")
        self._programs: dict[tuple[str, str | None], Program] = {}
        self.taken = plugins_for(self.registry, self.start, self.plugins)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.clones.clear()

    def inspections(self, progress: Progress, *, apart: bool = False) -> list[Inspection]:
        """One for each harness. One that is not installed has no program.

        With `apart`, each plugin of a marketplace that has hooks gets further ones of its own.
        """
        self.failures = []
        found = self._inspections(self.taken.own if apart else self.taken.folders, progress)
        for folder in self.taken.listed if apart else ():
            own = self._inspections([folder], progress, only=folder)
            found += [each for each in own if each.has_a_subject]
        self.failures = list(
            {(each.harness, each.version): each for each in self.failures}.values()
        )
        return found

    def _inspections(
        self, plugins: list[Path], progress: Progress, only: Path | None = None
    ) -> list[Inspection]:
        found = []
        for target, setup in self._subjects(plugins):
            table = Knowledge(target.harness, self.registry.folders)
            try:
                if (key := (target.harness.id, target.release)) not in self._programs:
                    self._programs[key] = resolve(target, progress)
                found.append(
                    Inspection(setup, table, self._programs[key], self.options, only_plugin=only)
                )
            except Unavailable as error:
                if error.reason not in (Reason.NOT_INSTALLED, Reason.CANNOT_DRIVE):
                    self.failures.append(unavailable(target.harness, error, target.release))
                    continue
                if not self.names:
                    # Nothing shows that this harness is used with another's file.
                    setup.hooks = [hook for hook in setup.hooks if not is_imported(hook.source)]
                found.append(Inspection(setup, table, None, self.options, error, only_plugin=only))
        return found

    def with_cases(self, inspection: Inspection, cases: list[Case]) -> list[Inspection]:
        """Gives it its cases. Those that start in another folder get inspections of their own."""
        setup, by_folder = inspection.setup, dict[Path, list[Case]]()
        if self.names or not only_imports(setup):
            for case in (
                c for c in cases if setup.harness.id in (c.harnesses or [setup.harness.id])
            ):
                by_folder.setdefault(case.folder or setup.start, []).append(case)
        inspection.cases = by_folder.pop(setup.start, [])
        return [self.started_in(inspection, folder, listed) for folder, listed in by_folder.items()]

    def started_in(
        self, inspection: Inspection, folder: Path, cases: Sequence[Case] = ()
    ) -> Inspection:
        setup = self._discover(inspection.setup.harness, folder)
        return replace(inspection, setup=setup, cases=list(cases))

    def confine(self, running: list[Inspection], confirm: Confirm) -> dict[str, object]:
        """Proves a sandbox and asks leave to run. Gives the report's fields about that."""
        if not running:
            return {}
        folders = {folder: None for each in running for folder in folders_of(each.setup)}
        kind: SandboxKind = proved_kind(list(folders)) if self.options.sandbox else "none"
        for each in running:
            each.sandbox = Sandbox(kind, each.options.offline, self.clones)
        confirm(running)
        return {"sandbox": kind, "offline": all(each.options.offline for each in running)}

    def caveats(self, inspections: list[Inspection]) -> list[str]:
        notes = [note for each in inspections for note in each.notes]
        for harness in (each.setup.harness for each in inspections if each.program and each.to_run):
            if managed := managed_files(harness):
                notes.append(
                    f"{harness.name} also obeyed machine-wide settings: {', '.join(managed)}"
                )
        if self.options.assume_trusted and inspections:
            notes.append("Trust was assumed. Your own harness may still want hooks approved.")
        return list(dict.fromkeys(notes))

    def _discover(self, harness: Harness, start: Path) -> Setup:
        return discover(harness, start, self.taken.folders, with_modules=True)

    def _subjects(self, plugins: list[Path]) -> list[tuple[Target, Setup]]:
        if self.names:
            named = targets(self.names, self.registry)
            return [
                (each, discover(each.harness, self.start, plugins, with_modules=True))
                for each in named
            ]
        setups = setups_here(self.registry, self.start, plugins, with_modules=True)
        return [(Target(setup.harness), setup) for setup in setups]


def check_scopes(scopes: Sequence[str]) -> None:
    for scope in (each for each in scopes if each not in SCOPES):
        raise UsageError(unknown("scope", scope, list(SCOPES)))


def only_imports(setup: Setup) -> bool:
    """Whether all of its hooks here were written for another harness."""
    return bool(setup.hooks) and all(is_imported(hook.source) for hook in setup.hooks)


def in_use(inspections: list[Inspection]) -> list[Inspection]:
    """Those that are installed, if any is. One that cannot be launched is never on PATH."""
    installed = any(on_path(each.setup.harness) for each in inspections)
    return [e for e in inspections if not installed or e.program or e.setup.harness.launch is None]
