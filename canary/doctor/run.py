"""`canary doctor`: every finding for one folder, as a report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from canary.base.wording import count
from canary.config.choosing import is_imported, setups_here
from canary.config.discovery import discover, mentions_hooks
from canary.config.marketplaces import Plugins, plugins_for
from canary.config.modules import FUNCTION
from canary.config.setup import Setup, Source
from canary.core.findings import JSON_FIELDS, Finding, Report
from canary.core.reasons import Reason, Verdict
from canary.doctor import unexamined
from canary.doctor.examine import examine
from canary.doctor.findings import as_advice
from canary.doctor.subfolders import setups_below
from canary.registry.lookup import Registry
from canary.registry.rulebook import load_rulebook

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
    taken = plugins_for(registry, start, plugins)
    plugins = taken.folders
    if harness:
        setups = [discover(registry.find(harness), start, plugins, with_modules=True)]
    else:
        setups = setups_here(registry, start, plugins, with_modules=True)
    for setup in setups:
        setup.registry = registry
    examined = [(s, examine(s, s.knowledge, assume_trusted=assume_trusted)) for s in setups]
    sound = {id for setup, findings in examined for id in _sound_in_plugins(setup, findings)}
    for setup, findings in examined:
        for finding in _relevant_findings(setup, findings, sound, named=bool(harness)):
            (report.advice if finding.advice else report.findings).append(finding)
    for finding in (each for setup in setups for each in unexamined.findings(setup)):
        extra: dict[str, Any] = finding.extra | {"family": finding.reason.family, "hooks": []}
        report.advice.append(as_advice(replace(finding, extra=extra)))
    below = list(
        setups_below([s.harness for s in setups] if harness else registry.harnesses, start)
    )
    for setup in below:
        setup.registry = registry
        for finding in _subfolder_findings(setup, start.resolve()):
            (report.advice if finding.advice else report.findings).append(finding)
    report.extra = {
        "fault_found": bool(report.findings),
        "advice": [_advice(finding) for finding in report.advice],
        "files": [_file(setup, source) for setup in setups for source in _listed(setup)],
    }
    report.notes = [*_notes([*setups, *below], start, taken), _PROOF]
    if folders := dict.fromkeys(str(setup.start.relative_to(start.resolve())) for setup in below):
        report.notes.insert(-1, f"Also examined, as if started there: {', '.join(folders)}.")
    return report


def _sound_in_plugins(setup: Setup, findings: list[Finding]) -> set[str]:
    faulty = {id for each in findings if not each.advice for id in each.hooks}
    return {hook.id for hook in setup.read_hooks if hook.source.plugin} - faulty


def _is_for_another_harness(setup: Setup, finding: Finding, sound: set[str]) -> bool:
    """Tells whether a plugin's hooks are there for another of the plugin's harnesses."""
    if finding.reason in (Reason.UNSET_VARIABLE, Reason.UNKNOWN_EVENT):
        return not finding.advice and sound.issuperset(finding.hooks)
    if finding.reason != Reason.OVERRIDDEN or not (plugin := setup.source_of(finding).plugin):
        return False
    others = (load_rulebook(h.id) for h in setup.registry.harnesses if h.id != setup.harness.id)
    return any((plugin / name).is_file() for rules in others for name in rules.plugins.manifests)


def _relevant_findings(
    setup: Setup, findings: list[Finding], sound: set[str], *, named: bool
) -> Iterator[Finding]:
    """Yields the findings that matter. What a hook prints does not, while it cannot fire.

    A file that was written for another harness gives advice at most, unless this one was named.
    """
    stopped = {id for each in findings if each.verdict == Verdict.NEVER_RAN for id in each.hooks}
    foreign = {
        id for each in findings if _is_for_another_harness(setup, each, sound) for id in each.hooks
    }
    for each in findings:
        moot = each.verdict == Verdict.DID_NOT_REACH and stopped.issuperset(each.hooks)
        sources = [hook.source for hook in setup.affected_by(each)] or [setup.source_of(each)]
        borrowed = not named and all(map(is_imported, sources))
        if each.hooks and foreign.issuperset(each.hooks):
            if not each.advice and each.reason != Reason.OVERRIDDEN:
                # The usual fix would break the hook where it works.
                fix = f"If the hook is meant for {setup.harness.name} too, give it one of its own."
                yield as_advice(replace(each, fix=fix))
        elif not (borrowed and each.advice and each.reason != Reason.DUPLICATE):
            yield as_advice(each) if moot or borrowed else each


def _subfolder_findings(setup: Setup, start: Path) -> Iterator[Finding]:
    """Yields a subfolder's findings. Its file may be a template, so most are only advice."""
    folder = setup.start.relative_to(start)
    for each in examine(setup, setup.knowledge, assume_trusted=True):
        source = setup.source_of(each)
        if each.advice or source.ignored or source.base != setup.start or is_imported(source):
            continue
        where = f"{source.path.relative_to(start)}:{each.extra['line']}"
        each = replace(each, where=where, detail=f"Started in {folder}: {each.detail}")
        yield each if each.reason.family == "config" else as_advice(each)


def _advice(finding: Finding) -> dict[str, Any]:
    left_out = ("verdict", "version", "shape", "blocked")
    return {k: getattr(finding, k) for k in JSON_FIELDS if k not in left_out} | finding.extra


def _listed(setup: Setup) -> list[Source]:
    """Of several plugins, or of an installed one, only the files that have to do with hooks."""
    return [
        each
        for each in setup.sources
        if not (each.plugin_id or (each.plugin and len(setup.plugins) > 1))
        or setup.hooks_of(each)
        or mentions_hooks(each)
    ]


def _file(setup: Setup, source: Source) -> dict[str, Any]:
    return {
        "harness": setup.harness.id,
        "file": str(source.path),
        "where": setup.spell(source.path),
        "scope": source.scope,
        "read": not source.ignored,
        "ignored": source.ignored,
        "imported_from": source.file.imported_from,
        # A module has one more, with no event, that stands for the module itself.
        "hooks": sum(hook.handler != {"type": FUNCTION} for hook in setup.hooks_of(source)),
    }


def _notes(setups: list[Setup], start: Path, plugins: Plugins) -> list[str]:
    notes = [
        f"{setup.harness.name}'s hooks are code in plugins, of which doctor reads only the names."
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
    if plugins.elsewhere:
        notes.append(
            f"Listed by a marketplace, and not on disk: {count(len(plugins.elsewhere), 'plugin')}."
        )
    return notes
