"""`canary verify`: a finding for each hook, and for each of the project's cases that fails."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from canary.base.errors import Unavailable, UsageError
from canary.config.choosing import is_imported
from canary.core.findings import Finding, found
from canary.core.reasons import Reason
from canary.scenarios.reading_cases import read_cases
from canary.session.parallel import Progress, unreported
from canary.session.plan import HOOK_LIMIT_SECONDS
from canary.session.programs import unavailable
from canary.verify import marketplaces
from canary.verify.inspection import Inspection
from canary.verify.options import VerifyOptions, is_offline
from canary.verify.preparing import SCOPES, Confirm, Preparation, in_use, only_imports
from canary.verify.reports import VerifyReport


def verify(
    harnesses: Sequence[str] = (),
    *,
    project: str | Path | None = None,
    scopes: Sequence[str] = (),
    select: str = "",
    plugins: Sequence[str | Path] = (),
    assume_trusted: bool = False,
    as_if: str | Sequence[str] | None = None,
    hook_timeout: float = HOOK_LIMIT_SECONDS,
    sandbox: bool = True,
    offline: bool | None = None,
    strict: bool = False,
    show: bool = False,
    search: bool = True,
    confirm: Confirm = lambda inspections: None,
    progress: Progress = unreported,
) -> VerifyReport:
    """Really runs the hooks that apply in `project` (default: here). `confirm` may raise first."""
    commands = list(dict.fromkeys([as_if] if isinstance(as_if, str) else as_if or ()))
    if not all(map(str.strip, commands)):
        raise UsageError("--as-if needs a command.")
    offline = is_offline(offline, sandbox=sandbox)
    options = VerifyOptions(
        tuple(scopes) or SCOPES,
        assume_trusted,
        hook_timeout,
        sandbox,
        offline,
        show,
        search,
        remembers=True,
        select=select,
    )
    prepared = Preparation(harnesses, project, plugins, options)
    # A case is about all the hooks together, and these leave some out.
    cases = [] if commands or scopes or select else read_cases(prepared.root, (), prepared.registry)
    inspections = prepared.inspections(progress, apart=True)
    inspections = inspections if harnesses else in_use(inspections)
    importers = [] if harnesses else _mere_importers(inspections)
    inspections = [each for each in inspections if each not in importers]
    if commands:
        inspections = [replace(each, as_if=command) for each in inspections for command in commands]
    # A marketplace's cases are about all of its plugins together.
    together = in_use(prepared.inspections(progress)) if cases and prepared.taken.listed else []
    elsewhere = [
        other for each in together or inspections for other in prepared.with_cases(each, cases)
    ]
    elsewhere += together
    report = VerifyReport(prepared.failures, strict=strict)
    try:
        running = [each for each in inspections + elsewhere if each.to_run or each.plays_cases]
        report.extra = prepared.confine(running, confirm)
    except Unavailable as error:
        return VerifyReport([unavailable(None, error)])
    with prepared:
        for each in inspections + elsewhere:
            try:
                if each in inspections:
                    inspected = each.carry_out(progress)
                    report.findings += inspected.findings
                    report.add_cases(inspected.cases)
                    if each.only_plugin:
                        name = prepared.taken.listed[each.only_plugin]
                        report.plugins.append(marketplaces.summary(name, each, inspected))
                else:
                    report.add_cases(each.play_cases(progress))
            except Unavailable as error:
                report.findings.append(unavailable(each.setup.harness, error))
    finish(report, prepared, inspections)
    report.notes += marketplaces.notes(
        prepared.taken, filter(None, (e.only_plugin for e in inspections))
    )
    report.extra |= {"plugins": report.plugins} if prepared.taken.listed else {}
    for harness in (each.setup.harness for each in importers):
        report.notes.append(
            f"{harness.name} also reads these files. To try them there: canary verify {harness.id}"
        )
    return report


def _mere_importers(inspections: list[Inspection]) -> list[Inspection]:
    """Their results would not count beside those of the harness that the files are for."""
    importers = [each for each in inspections if only_imports(each.setup)]
    return importers if any(e.setup.hooks for e in inspections if e not in importers) else []


def finish(report: VerifyReport, prepared: Preparation, inspections: list[Inspection]) -> None:
    """Adds what is said of the run as a whole."""
    harnesses, reported = prepared.names, {finding.harness for finding in report.findings}
    report.findings += {
        each.setup.harness.id: _no_hooks(prepared, each)
        for each in inspections
        if harnesses and each.setup.harness.id not in reported
    }.values()
    report.findings = report.findings or [_no_hooks(prepared, None)]
    report.notes = prepared.caveats(inspections)
    if not harnesses:
        _set_imports_aside(report, inspections)
    report.extra |= report.proof


def _set_imports_aside(report: VerifyReport, inspections: list[Inspection]) -> None:
    """A file was not written for a harness that merely imports it, and that nobody named."""
    setups = [each.setup for each in inspections]
    imported = {(s.harness.id, str(e.path)) for s in setups for e in s.sources if is_imported(e)}
    importers = {setup.harness.id for setup in setups if only_imports(setup)}
    own = [
        finding
        for finding in report.findings
        if (finding.harness, finding.extra.get("file")) not in imported
        if finding.harness not in importers
    ]
    if own and len(own) < len(report.findings):
        report.counted = own
        report.notes.append("Hooks imported from another harness's file count only if you name it.")


def _no_hooks(prepared: Preparation, named: Inspection | None) -> Finding:
    harness = named.setup.harness if named else None
    detail = f"No hook of {harness.name if harness else 'any harness'} applies in {prepared.start}."
    if select := prepared.options.select:
        detail = f"No hook has {select!r} in its event, name or command."
    version = named.program.version if named and named.program else None
    fix = "See which files are read from here: canary doctor"
    return found(
        Reason.NO_HOOKS,
        detail,
        "predicted",
        fix=fix,
        harness=harness and harness.id,
        version=version,
    )
