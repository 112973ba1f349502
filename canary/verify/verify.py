"""Chooses the harnesses, asks leave to run the hooks, and gathers the findings."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import get_args

from canary.base.errors import Unavailable, UsageError
from canary.base.wording import unknown
from canary.config.choosing import is_imported, setups_here
from canary.config.discovery import discover
from canary.config.setup import Setup
from canary.core.findings import Finding, Report, found
from canary.core.reasons import Reason
from canary.registry.configuring import Scope
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry, on_path
from canary.sandbox.choosing import Sandbox, choose_sandbox
from canary.session.caveats import managed_files
from canary.session.parallel import Progress, unreported
from canary.session.plan import HOOK_LIMIT_SECONDS
from canary.session.programs import Target, resolve, targets, unavailable
from canary.session.project import folders_of
from canary.verify.inspection import Inspection, VerifyOptions

SCOPES: tuple[str, ...] = get_args(Scope)
_NO_SANDBOX = Sandbox("none", why_none="--no-sandbox turned it off.")


def verify(
    harnesses: Sequence[str] = (),
    *,
    project: str | Path | None = None,
    scopes: Sequence[str] = (),
    plugins: Sequence[str | Path] = (),
    assume_trusted: bool = False,
    as_if: str | None = None,
    hook_timeout: float = HOOK_LIMIT_SECONDS,
    sandbox: bool = True,
    offline: bool = False,
    confirm: Callable[[list[Inspection]], None] = lambda inspections: None,
    progress: Progress = unreported,
) -> Report:
    """Really runs the hooks that apply in `project` (default: here). `confirm` may raise first."""
    registry, start = Registry(), Path(project or os.getcwd())
    folders = [Path(each) for each in plugins]
    _validate(scopes, [start, *folders], as_if)
    if offline and not sandbox:
        raise UsageError("--offline needs the sandbox, so it cannot go with --no-sandbox.")
    options = VerifyOptions(tuple(scopes) or SCOPES, assume_trusted, as_if, hook_timeout)
    report, inspections = Report([]), []
    for target, setup in _subjects(harnesses, registry, start, folders):
        knowledge = Knowledge(target.harness, registry.folders)
        try:
            inspections.append(Inspection(setup, knowledge, resolve(target, progress), options))
        except Unavailable as error:
            if error.reason not in ("not-installed", "cannot-drive"):
                report.findings.append(unavailable(target.harness, error, target.release))
                continue
            if not harnesses:
                # Nothing shows that this harness is used with another's file.
                setup.hooks = [hook for hook in setup.hooks if not is_imported(hook.source)]
            note = f"{error} Each hook is run by itself, and its verdict is predicted."
            inspections.append(Inspection(setup, knowledge, None, options, [note]))
    if running := [each for each in inspections if each.to_run]:
        everywhere = list({folder: None for each in running for folder in folders_of(each.setup)})
        chosen = choose_sandbox(everywhere, offline=offline) if sandbox else _NO_SANDBOX
        if offline and chosen.kind == "none":
            detail = "No hook was run: --offline needs a sandbox, and there is none."
            return Report([found(Reason.NO_SANDBOX, detail, "predicted", fix=chosen.why_none)])
        for each in running:
            each.sandbox = chosen
        report.extra = {"sandbox": chosen.kind, "offline": offline}
        confirm(inspections)
    for each in inspections:
        try:
            report.findings += each.carry_out(progress)
        except Unavailable as error:
            report.findings.append(unavailable(each.setup.harness, error))
        report.notes += each.notes + _caveats(each)
    report.findings = report.findings or [_no_hooks(start, harnesses)]
    if not harnesses:
        _set_imports_aside(report, inspections)
    return report


def _validate(scopes: Sequence[str], folders: list[Path], as_if: str | None) -> None:
    for scope in scopes:
        if scope not in SCOPES:
            raise UsageError(unknown("scope", scope, list(SCOPES)))
    for folder in folders:
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder.")
    if as_if is not None and not as_if.strip():
        raise UsageError("--as-if needs a command.")


def _subjects(
    names: Sequence[str], registry: Registry, start: Path, plugins: list[Path]
) -> list[tuple[Target, Setup]]:
    if names:
        return [(each, discover(each.harness, start, plugins)) for each in targets(names, registry)]
    setups = setups_here(registry, start, plugins)
    installed = [setup for setup in setups if on_path(setup.harness)]
    # One that cannot be launched is never on PATH, and its hooks are predicted in any case.
    chosen = [s for s in setups if not installed or s in installed or s.harness.launch is None]
    return [(Target(setup.harness), setup) for setup in chosen]


def _set_imports_aside(report: Report, inspections: list[Inspection]) -> None:
    """A file was not written for a harness that merely imports it, and that nobody named."""
    setups = [each.setup for each in inspections]
    imported = {(s.harness.id, str(e.path)) for s in setups for e in s.sources if is_imported(e)}
    own = [f for f in report.findings if (f.harness, f.extra.get("file")) not in imported]
    if own and len(own) < len(report.findings):
        report.counted = own
        report.notes.append("Hooks imported from another harness's file count only if you name it.")


def _caveats(inspection: Inspection) -> list[str]:
    harness, notes = inspection.setup.harness, []
    if inspection.options.assume_trusted:
        notes.append(f"{harness.name}: trust was assumed. Your own may still want hooks approved.")
    if inspection.program and inspection.to_run and (managed := managed_files(harness)):
        notes.append(f"{harness.name} also obeyed machine-wide settings: {', '.join(managed)}")
    return notes


def _no_hooks(start: Path, harnesses: Sequence[str]) -> Finding:
    detail = f"No command hook of {', '.join(harnesses) or 'any harness'} applies in {start}."
    fix = "See which files are read from here: canary doctor"
    return found(Reason.NO_HOOKS, detail, "predicted", fix=fix)
