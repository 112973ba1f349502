"""`canary doctor`: every finding for one folder, as a report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from canary.config.choosing import is_imported, setups_here
from canary.config.discovery import discover, mentions_hooks
from canary.config.setup import Setup, Source
from canary.core.findings import JSON_FIELDS, Finding, Report
from canary.core.reasons import Reason, Verdict
from canary.doctor.examine import examine
from canary.doctor.findings import as_advice
from canary.registry.lookup import Registry

_PROOF = "Nothing was run. Only canary verify proves that a hook's output is delivered."


@dataclass
class DoctorReport(Report):
    """`findings` are the faults. Having none is no proof of delivery, so it is never REACHED."""

    advice: list[Finding] = field(default_factory=list)

    @property
    def exit_status(self) -> int:
        return self.verdict.exit_status if self.findings else 0


def run_doctor(
    start: Path, harness: str | None, plugins: Sequence[Path], *, assume_trusted: bool
) -> DoctorReport:
    registry, report = Registry(), DoctorReport([])
    if harness:
        setups = [discover(registry.find(harness), start, plugins)]
    else:
        setups = setups_here(registry, start, plugins)
    for setup in setups:
        setup.registry = registry
        findings = examine(setup, setup.knowledge, assume_trusted=assume_trusted)
        for finding in _weighed(setup, findings, named=bool(harness)):
            (report.advice if finding.advice else report.findings).append(finding)
    report.extra = {
        "fault_found": bool(report.findings),
        "advice": [_advice(finding) for finding in report.advice],
        "files": [_file(setup, source) for setup in setups for source in _listed(setup)],
    }
    report.notes = [*_notes(setups, start, plugins), _PROOF]
    return report


def _weighed(setup: Setup, findings: list[Finding], *, named: bool) -> Iterator[Finding]:
    """What a hook would print is moot while it cannot fire.

    A file that was written for another harness gives advice at most, unless this one was named.
    """
    stopped = {id for each in findings if each.verdict == Verdict.NEVER_RAN for id in each.hooks}
    for each in findings:
        moot = each.verdict == Verdict.DID_NOT_REACH and stopped.issuperset(each.hooks)
        sources = [hook.source for hook in setup.affected_by(each)] or [setup.source_of(each)]
        borrowed = not named and all(map(is_imported, sources))
        if not (borrowed and each.advice and each.reason != Reason.DUPLICATE):
            yield as_advice(each) if moot or borrowed else each


def _advice(finding: Finding) -> dict[str, Any]:
    left_out = ("verdict", "version", "shape", "blocked")
    return {k: getattr(finding, k) for k in JSON_FIELDS if k not in left_out} | finding.extra


def _listed(setup: Setup) -> list[Source]:
    return [s for s in setup.sources if not s.plugin_id or setup.hooks_of(s) or mentions_hooks(s)]


def _file(setup: Setup, source: Source) -> dict[str, Any]:
    return {
        "harness": setup.harness.id,
        "file": str(source.path),
        "where": setup.spell(source.path),
        "scope": source.scope,
        "read": not source.ignored,
        "ignored": source.ignored,
        "imported_from": source.file.imported_from,
        "hooks": len(setup.hooks_of(source)),
    }


def _notes(setups: list[Setup], start: Path, plugins: Sequence[Path]) -> list[str]:
    notes = [
        f"{setup.harness.name}'s hooks are code in plugins, which doctor does not read."
        for setup in setups
        if setup.harness.config.layout == "plugin"
    ]
    if not notes and not any(s.hooks or any(x.document.error for x in s.sources) for s in setups):
        notes.append(f"No hooks were found from {start.resolve()}.")
    notes += dict.fromkeys(
        f"No hook was read from {setup.spell(source.path)}: {source.document.error}."
        for setup in setups
        for source in _listed(setup)
        if source.document.error and not source.ignored and not mentions_hooks(source)
    )
    if not plugins and (start / "hooks" / "hooks.json").is_file():
        notes.append("This folder looks like a plugin. To examine it, add: --plugin .")
    return notes
