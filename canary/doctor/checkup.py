"""`canary doctor`: every diagnosis for one folder, as a report."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from canary.config.choosing import is_imported, setups_here
from canary.config.discovery import discover, mentions_hooks
from canary.config.setup import Setup, Source
from canary.core.findings import Finding, Report
from canary.core.reasons import Verdict
from canary.doctor.diagnosis import Diagnosis
from canary.doctor.examine import examine
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry

_PROOF = "Nothing was run. Only canary verify proves that a hook's output is delivered."


@dataclass
class Checkup(Report):
    """`findings` are the faults. Having none is no proof of delivery, so it is never REACHED."""

    advice: list[Finding] = field(default_factory=list)

    @property
    def exit_status(self) -> int:
        return self.verdict.exit_status if self.findings else 0


def checkup(
    start: Path, harness: str | None, plugins: Sequence[Path], *, assume_trusted: bool
) -> Checkup:
    registry, report = Registry(), Checkup([])
    if harness:
        setups = [discover(registry.find(harness), start, plugins)]
    else:
        setups = setups_here(registry, start, plugins)
    for setup in setups:
        setup.registry = registry
        knowledge = Knowledge(setup.harness, registry.folders)
        diagnoses = examine(setup, knowledge, assume_trusted=assume_trusted)
        for diagnosis in _weighed(diagnoses, named=bool(harness)):
            listed = report.findings if diagnosis.rule.verdict else report.advice
            listed.append(_finding(setup, diagnosis))
    report.extra = {
        "fault_found": bool(report.findings),
        "advice": [_advice(finding) for finding in report.advice],
        "files": [_file(setup, source) for setup in setups for source in _listed(setup)],
    }
    report.notes = [*_notes(setups, start, plugins), _PROOF]
    return report


def _weighed(diagnoses: list[Diagnosis], *, named: bool) -> list[Diagnosis]:
    """What a hook would print is moot while it cannot fire.

    A file that was written for another harness gives advice at most, unless this one was named.
    """
    stopped = {h for d in diagnoses if d.rule.verdict == Verdict.NEVER_RAN for h in d.hooks}
    weighed = []
    for each in diagnoses:
        moot = each.rule.verdict == Verdict.DID_NOT_REACH and stopped.issuperset(each.hooks)
        sources = [hook.source for hook in each.hooks] or [each.source]
        borrowed = not named and all(map(is_imported, sources))
        if not (borrowed and each.rule.verdict is None and each.rule.code != "duplicate"):
            weighed.append(replace(each, rule=each.rule.as_advice) if moot or borrowed else each)
    return weighed


def _finding(setup: Setup, diagnosis: Diagnosis) -> Finding:
    rule, source, hooks = diagnosis.rule, diagnosis.source, diagnosis.hooks
    events = {hook.event for hook in hooks}
    affected = [
        {"file": str(hook.source.path), "line": hook.line, "event": hook.event}
        | {"command": hook.command}
        for hook in hooks
    ]
    return Finding(
        rule.verdict or Verdict.CANNOT_TELL,
        rule.code,
        diagnosis.detail,
        diagnosis.evidence,
        setup.harness.id,
        event=events.pop() if len(events) == 1 else None,
        where=f"{setup.spell(source.path)}:{diagnosis.line}",
        fix=diagnosis.fix,
        extra={"file": str(source.path), "line": diagnosis.line, "family": rule.family}
        | {"hooks": affected},
    )


def _advice(finding: Finding) -> dict[str, Any]:
    left_out = ("verdict", "version", "shape", "blocked", "extra", "hooks", "advice")
    return {k: v for k, v in asdict(finding).items() if k not in left_out} | finding.extra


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
