"""`canary probe`: sweeps each named harness, and turns the cells into a report."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from canary.base.errors import Unavailable, UsageError
from canary.base.versions import nearest
from canary.base.wording import count, unknown
from canary.core.findings import Finding, Report, decisive_per_event
from canary.core.reasons import Reason, Verdict
from canary.outputs.causes import how_to_refuse
from canary.probe.questions import Question, answer
from canary.probe.scenarios import SCENARIOS, Scenario
from canary.probe.sweep import cell_of
from canary.registry.changes import Change, differences
from canary.registry.harness import Harness
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.registry.observations import BASIC, FAILURES, Cell, Observations, save_observations
from canary.session.caveats import caveats
from canary.session.parallel import Progress, unreported
from canary.session.programs import Program, none_on_path, resolve, targets, unavailable

EVERY_SCENARIO = "all"


@dataclass
class ProbeReport(Report):
    measured: list[tuple[Harness, Observations]] = field(default_factory=list)
    changes: list[tuple[Harness, Change]] = field(default_factory=list)
    narrowed: bool = False
    complete: bool = True

    @property
    def exit_status(self) -> int:
        if self.narrowed:
            return self.verdict.exit_status
        return 0 if self.complete else Verdict.CANNOT_TELL.exit_status


def probe(
    harnesses: Sequence[str] = (),
    *,
    event: str | None = None,
    shape: str | None = None,
    scenario: str | None = None,
    save: str | Path | None = None,
    progress: Progress = unreported,
) -> ProbeReport:
    """Measures each `HARNESS[@VERSION]`, or else every harness on PATH."""
    registry = Registry()
    registry.require_known(event, shape)
    if scenario not in (None, EVERY_SCENARIO, *SCENARIOS):
        raise UsageError(unknown("scenario", str(scenario), [*SCENARIOS, EVERY_SCENARIO]))
    chosen = targets(harnesses, registry)
    if not harnesses and (fitting := [t for t in chosen if _has(t.harness, event, shape)]):
        chosen = fitting
    plans = [(target, _questions(target.harness, event, shape, scenario)) for target in chosen]

    report = ProbeReport([], extra={"changes": []}, narrowed=bool(event and shape))
    if not plans:
        report.findings, report.complete = [none_on_path(registry)], False
    for target, questions in plans:
        try:
            program = resolve(target, progress)
            fresh = _survey(program, questions, registry, report, progress)
        except Unavailable as error:
            report.findings.append(unavailable(target.harness, error, target.release))
            report.complete = False
            continue
        if save and any(cell.conclusive for cell in fresh.cells):
            report.notes.append(
                f"Saved in {save_observations(Path(save), fresh.without_failures())}"
            )
    report.counted = decisive_per_event(report.findings)
    return report


def _has(harness: Harness, event: str | None, shape: str | None) -> bool:
    return event in (None, *harness.events) and shape in (None, *harness.shapes)


def _questions(
    harness: Harness, event: str | None, shape: str | None, scenario: str | None
) -> list[Question]:
    if event:
        harness.require_event(event)
    if shape:
        harness.require_shape(shape)
    situations = [SCENARIOS.get(scenario or "") or _scenario_for(harness, event)]
    if scenario == EVERY_SCENARIO:
        situations = [each for each in SCENARIOS.values() if each.roles or each.events(harness)]
    return [Question(situation, event, shape) for situation in situations]


def _scenario_for(harness: Harness, event: str | None) -> Scenario:
    """Returns the first scenario that triggers the event.

    One that names it goes before its role's.
    """
    fitting = [each for each in SCENARIOS.values() if event in each.events(harness)]
    return min(fitting, key=lambda each: bool(each.roles), default=SCENARIOS[BASIC])


def _survey(
    program: Program,
    questions: list[Question],
    registry: Registry,
    report: ProbeReport,
    progress: Progress,
) -> Observations:
    harness = program.harness
    earlier, knowledge = (Knowledge(harness, registry.folders) for _ in range(2))
    fresh = Observations(harness=harness.id, version=program.version)
    findings: list[Finding] = []
    for question in questions:
        answers = answer(program, question, knowledge, progress)
        findings += answers
        fresh.cells += map(cell_of, answers)
        knowledge.add(fresh)
        if not answers and len(questions) > 1:
            report.notes.append(f"{program.label}: {question.scenario.name} was not exercised.")
    report.findings += [_advised(each, knowledge) for each in findings]
    if not findings:
        report.findings.append(_not_exercised(program, questions[0]))
    report.measured.append((harness, fresh))
    _compare(program, fresh.cells, earlier, report)
    report.notes += caveats(program)
    if any(c.reason in FAILURES for c in fresh.cells) or not any(c.conclusive for c in fresh.cells):
        report.complete = False
    return fresh


def _compare(program: Program, cells: list[Cell], earlier: Knowledge, report: ProbeReport) -> None:
    """Holds the new cells against the nearest release on which any of them was settled."""
    keys = {cell.key for cell in cells if cell.conclusive}
    shared = {
        version: old
        for version in earlier.measured
        if (old := [c for c in earlier.cells(version, None) if c.conclusive and c.key in keys])
    }
    if (basis := nearest(program.version, shared)) is None:
        return
    changes = differences(basis, shared[basis], program.version, cells)
    report.changes += [(program.harness, change) for change in changes]
    report.extra["changes"] += [
        {"harness": program.harness.id} | msgspec.to_builtins(c) for c in changes
    ]
    if changes or basis != program.version:
        compared = count(len(shared[basis]), "cell")
        differing = f"{len(changes)} changed" if changes else "nothing differs"
        report.notes.append(
            f"{program.label} against the table's {basis}, {compared}: {differing}."
        )


def _advised(finding: Finding, knowledge: Knowledge) -> Finding:
    if finding.verdict != Verdict.DID_NOT_REACH or finding.extra["pair"]:
        return finding
    about, refused = (finding.version, str(finding.event)), finding.blocked is False
    fix = how_to_refuse(knowledge, *about) if refused else None
    return replace(finding, fix=fix or knowledge.advice(*about))


def _not_exercised(program: Program, question: Question) -> Finding:
    what = question.event or "any event"
    detail = f"The {question.scenario.name} scenario cannot trigger {what} on {program.label}."
    fix = "Put canary emit on the event, use the harness, and run: canary check"
    about = (program.harness.id, program.version, question.event, question.shape)
    return Finding(Verdict.CANNOT_TELL, Reason.NOT_EXERCISED, detail, "wire", *about, fix=fix)
