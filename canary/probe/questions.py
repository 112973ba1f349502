"""From a scenario, and perhaps one event or shape, to the launches that answer it."""

from dataclasses import dataclass, replace

from canary.core.findings import Finding
from canary.probe.capacity import measure_size, measure_two_hooks
from canary.probe.scenarios import Scenario
from canary.probe.sweep import in_scenario, plans, sweep
from canary.registry.knowledge import Knowledge
from canary.registry.observations import BASIC
from canary.session.parallel import Progress
from canary.session.programs import Program


@dataclass(frozen=True)
class Question:
    scenario: Scenario
    event: str | None = None
    shape: str | None = None


def answer(
    program: Program, question: Question, knowledge: Knowledge, progress: Progress
) -> list[Finding]:
    """Measures the question. It gives nothing if the scenario triggers none of the events."""
    harness, scenario = program.harness, question.scenario.on(program.harness)
    events = [name for name in scenario.events(harness) if question.event in (None, name)]
    if not events or not scenario.can_drive(program):
        return []
    if scenario.question == "arrives":
        shapes = [question.shape] if question.shape else _shapes(program, scenario, question)
        findings = sweep(plans(program, scenario, events, shapes), progress)
        return [in_scenario(finding, scenario) for finding in findings]
    chosen = {
        event: shape
        for event in events
        if (shape := question.shape or _working_shape(program, event, knowledge))
    }
    measure = measure_size if scenario.question == "size" else measure_two_hooks
    # A refusal before a tool and one after it would compete for the same result.
    refusing = [e for e in harness.events_in(("before-tool",)) if e in chosen]
    apart = [event for event in refusing if harness.shapes[chosen[event]].refuses]
    groups = [[event for event in chosen if event not in apart], apart]
    return [
        in_scenario(
            replace(
                finding,
                event=event,
                shape=chosen[event],
                harness=harness.id,
                version=program.version,
            ),
            scenario,
        )
        for group in filter(None, groups)
        for event, finding in measure(
            program, scenario, {event: chosen[event] for event in group}, progress
        ).items()
    ]


def _shapes(program: Program, scenario: Scenario, question: Question) -> list[str]:
    known, fewer = program.harness.shapes, program.launch.scenario_shapes
    if scenario.trigger:
        fewer = [] if question.event else program.launch.trigger_shapes or fewer
    names = (scenario.name != BASIC and fewer) or list(known)
    return [name for name in names if scenario.refusals or not known[name].refuses]


def _working_shape(program: Program, event: str, knowledge: Knowledge) -> str | None:
    """Picks a shape to try from the table. The result is still measured on this release."""
    channels = knowledge.channels(knowledge.rests_on(program.version, event), event)
    lasting = (c for c in channels if c.effect not in ("prompt-stopped", "turn-ended"))
    return next((cell.shape for cell in lasting), None)
