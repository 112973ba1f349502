"""Measures many cells in as few launches as is safe."""

from collections.abc import Callable
from dataclasses import replace

import msgspec

from canary.core.findings import Finding
from canary.judge.sentinels import judge_sentinels
from canary.probe.scenarios import Scenario
from canary.registry.harness import Harness
from canary.registry.observations import Cell, this_platform, today
from canary.schedule.apart import traces_for
from canary.schedule.launcher import Launcher
from canary.session.parallel import Progress, unreported
from canary.session.plan import Plan
from canary.session.programs import Program
from canary.session.run import run
from canary.session.trace import Trace

_BLANK = {"raw": False, "later": False, "effect": None, "context": None, "pair": None, "size": None}


def plans(program: Program, scenario: Scenario, events: list[str], shapes: list[str]) -> list[Plan]:
    """Makes plans that each have one shape, on events that should not disturb each other."""
    groups: dict[tuple[str, str | None], list[str]] = {}
    for shape in shapes:
        for event in events:
            groups.setdefault((shape, _launch_key(program.harness, event, shape)), []).append(event)
    return [
        scenario.plan(program, [scenario.sentinel_hook(program, event, shape) for event in group])
        for (shape, _), group in groups.items()
    ]


def _launch_key(harness: Harness, event: str, shape: str) -> str | None:
    """Returns a key that is equal for the events that can share a launch."""
    role, form = harness.role(event), harness.shapes[shape]
    if role == "notification":
        return event  # its text can start a turn, which would look like the work of another hook
    if not form.refuses or role == "session-end":
        return None
    # A stopped prompt or turn keeps later events from firing, and a refusal after a tool can
    # replace the result that holds the text from before it.
    together = ("turn-end",) if form.halts else ("session-start", "before-tool", "turn-end")
    return None if role in together else event


def sweep(
    planned: list[Plan],
    progress: Progress = unreported,
    play: Callable[[Plan], Trace] = run,
) -> list[Finding]:
    broken: list[Trace] = []
    worked: list[Trace] = []

    def attempt(plan: Plan) -> Trace:
        if len(broken) >= 3 and not worked:
            # A harness that hangs would otherwise cost a deadline for every plan.
            unplayed = {"hooks": plan.hooks, "runs": {hook.id: () for hook in plan.hooks}}
            return msgspec.structs.replace(broken[0], **unplayed)
        trace = play(plan)
        dead = trace.failure and not any(trace.runs.values())
        hung = any(turn.outcome.status is None for turn in trace.turns)
        (broken if dead or hung else worked).append(trace)
        return trace

    with Launcher(planned[0].label if planned else "", len(planned), progress, attempt) as launcher:
        return [f for _, trace in traces_for(planned, launcher) for f in judge_sentinels(trace)]


def in_scenario(finding: Finding, scenario: Scenario) -> Finding:
    """Returns the finding with the fields that every finding of a probe has, and no others."""
    extra = {name: finding.extra.get(name, blank) for name, blank in _BLANK.items()}
    fired = {"fired": finding.extra.get("fired", False)}
    return replace(
        finding, extra={"scenario": scenario.name, "mode": scenario.mode} | extra | fired
    )


def cell_of(finding: Finding) -> Cell:
    names = ("event", "shape", "verdict", "reason", "evidence", "blocked")
    fields = msgspec.to_builtins({name: getattr(finding, name) for name in names})
    return msgspec.convert(
        fields | finding.extra | {"date": today(), "platform": this_platform()}, Cell
    )
