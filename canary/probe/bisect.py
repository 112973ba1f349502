"""`canary bisect`: the release at which one cell's answer changed."""

import re
from dataclasses import dataclass, field
from typing import Literal

from canary.base.errors import Unavailable, UsageError
from canary.base.versions import VERSION_PATTERN, version_key
from canary.base.wording import unknown
from canary.core.findings import Finding, Report
from canary.core.reasons import Reason, Verdict
from canary.probe.scenarios import SCENARIOS
from canary.probe.survey import probe
from canary.registry.cell_words import cell_words
from canary.registry.harness import Harness
from canary.registry.lookup import Registry
from canary.registry.observations import Cell
from canary.session import releases
from canary.session.parallel import Progress, unreported
from canary.session.programs import unavailable

BisectOutcome = Literal["found", "ends-agree", "unstable", "not-measured"]


@dataclass(frozen=True)
class ProbedRelease:
    """One release, measured once. Without a cell it gave no answer, and the finding says why."""

    version: str
    finding: Finding
    cell: Cell | None
    words: str

    @property
    def answer(self) -> tuple[object, ...] | None:
        return self.cell.answer if self.cell else None


@dataclass
class BisectReport(Report):
    outcome: BisectOutcome = "not-measured"
    steps: dict[str, ProbedRelease] = field(default_factory=dict)
    last_old: str | None = None
    first_new: str | None = None

    @property
    def verdict(self) -> Verdict:
        """Returns what became of the cell."""
        return self.steps[self.first_new].finding.verdict if self.first_new else Verdict.CANNOT_TELL

    @property
    def exit_status(self) -> int:
        return 0 if self.outcome == "found" else Verdict.CANNOT_TELL.exit_status


def bisect(
    harness: str,
    *,
    event: str,
    shape: str,
    start: str,
    end: str,
    scenario: str | None = None,
    progress: Progress = unreported,
) -> BisectReport:
    """Searches the published releases from `start` to `end`, by running them."""
    known = Registry().find(harness)
    known.require_event(event)
    known.require_shape(shape)
    if scenario is not None and scenario not in SCENARIOS:
        raise UsageError(unknown("scenario", scenario, list(SCENARIOS)))
    for given in (start, end):
        if given not in ("latest", "pinned") and not re.fullmatch(VERSION_PATTERN, given):
            raise UsageError(f"{given!r} is not a version. Give one like 2.1.163, or latest.")
    report = BisectReport([])
    search = _Bisection(known, event, shape, scenario, progress, report)
    try:
        search.run(_span(known, start, end, report.notes))
    except Unavailable as error:
        report.findings.append(unavailable(known, error))
    report.steps = {v: report.steps[v] for v in sorted(report.steps, key=version_key)}
    report.findings[:0] = [step.finding for step in report.steps.values()]
    report.extra = {
        "outcome": report.outcome,
        "last_old": report.last_old,
        "first_new": report.first_new,
        "skipped": [version for version, step in report.steps.items() if not step.cell],
        "skipped_between": search.skipped_between,
    }
    return report


def _span(harness: Harness, start: str, end: str, notes: list[str]) -> list[str]:
    """Returns the published releases between the ends, oldest first."""
    first, last = releases.exact(harness, start), releases.exact(harness, end)
    if first == last:
        raise UsageError(f"--from and --to are both {first}. Give two releases.")
    if version_key(first) > version_key(last):
        first, last = last, first
        notes.append(f"--from is the newer release, so the search ran from {first} to {last}.")
    published = releases.published(harness)
    span = [v for v in published if version_key(first) <= version_key(v) <= version_key(last)]
    if len(span) < 2:
        listed = f"only {span[0]}" if span else "no release"
        message = f"The registry lists {listed} from {first} to {last}."
        fix = f"Its releases run from {published[0]} to {published[-1]}." if published else None
        raise Unavailable(Reason.NO_SUCH_VERSION, message, fix)
    for given, taken in ((first, span[0]), (last, span[-1])):
        if given != taken:
            notes.append(f"{given} is not a published stable release, so {taken} stands in.")
    return span


@dataclass
class _Bisection:
    harness: Harness
    event: str
    shape: str
    scenario: str | None
    progress: Progress
    report: BisectReport
    skipped_between: list[str] = field(default_factory=list)

    def run(self, span: list[str]) -> None:
        report = self.report
        old = self._first_answer(span)
        newest = self._first_answer(span[::-1])
        if old is None or newest is None or old is newest:
            report.notes.append("Fewer than two releases gave an answer, so none can be compared.")
            return
        if old.answer == newest.answer:
            report.outcome = "ends-agree"
            report.notes.append(
                f"{old.version} and {newest.version} give the same answer, so there is no change "
                "to search for. One that was undone between them would not show."
            )
            return
        new = newest
        while middle := self._first_answer(_middle_first(_between(span, old, new))):
            old, new = (middle, new) if middle.answer == old.answer else (old, middle)
        if not (self._is_repeatable(old) and self._is_repeatable(new)):
            report.outcome = "unstable"
            return
        report.outcome, report.last_old, report.first_new = "found", old.version, new.version
        self.skipped_between = _between(span, old, new)
        if self.skipped_between:
            report.notes.append(
                f"The change may lie among the releases between them, which gave no answer: "
                f"{', '.join(self.skipped_between)}."
            )
        if new.answer != newest.answer:
            report.notes.append(
                f"The answer changes again later. To find where, bisect with "
                f"--from {new.version} --to {newest.version}"
            )

    def _first_answer(self, versions: list[str]) -> ProbedRelease | None:
        steps = self.report.steps
        for version in versions:
            if version not in steps:
                steps[version] = self._measure(version)
            if steps[version].cell:
                return steps[version]
        return None

    def _is_repeatable(self, step: ProbedRelease) -> bool:
        """Measures the step again, since one stray reading would mislead the whole search."""
        again = self._measure(step.version)
        if again.answer != step.answer:
            self.report.notes.append(
                f"{step.version} answered '{step.words}' and then '{again.words}', so the search "
                "cannot be trusted. Run it again when the machine is less busy."
            )
        return again.answer == step.answer

    def _measure(self, version: str) -> ProbedRelease:
        probed = probe(
            [f"{self.harness.id}@{version}"],
            event=self.event,
            shape=self.shape,
            scenario=self.scenario,
            progress=self.progress,
        )
        finding = probed.findings[0]
        cell = next((cell for _, fresh in probed.measured for cell in fresh.cells), None)
        if cell is None and (self.harness.launch is None or self.harness.role(self.event) is None):
            # No other release would fare better.
            raise Unavailable(finding.reason, finding.detail, finding.fix)
        if cell is None or not cell.conclusive:
            return ProbedRelease(version, finding, None, "no answer")
        return ProbedRelease(version, finding, cell, ", ".join(cell_words(self.harness, cell)))


def _between(span: list[str], old: ProbedRelease, new: ProbedRelease) -> list[str]:
    return span[span.index(old.version) + 1 : span.index(new.version)]


def _middle_first(versions: list[str]) -> list[str]:
    middle = (len(versions) - 1) / 2
    return [versions[at] for at in sorted(range(len(versions)), key=lambda at: abs(at - middle))]
