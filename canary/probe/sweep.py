"""Measures many cells in as few launches as is safe."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from canary.probe.scenarios import Scenario, touch
from canary.probe.wire import CLOSING_ROLES, Reading, read_wire
from canary.registry.harness import Harness
from canary.registry.observations import Cell, this_platform, today
from canary.session.launch import Launch, launching
from canary.session.parallel import Progress, in_parallel, unreported
from canary.session.programs import Program


@dataclass(frozen=True)
class Trial:
    """One launch: one shape, on events that cannot disturb each other."""

    scenario: Scenario
    shape: str
    events: tuple[str, ...]


@dataclass(frozen=True)
class Measurement:
    cell: Cell
    reading: Reading


Witness = Callable[[Launch, Trial, dict[str, Reading]], None]


def plan(harness: Harness, scenario: Scenario, events: list[str], shapes: list[str]) -> list[Trial]:
    trials = []
    for shape in shapes:
        groups: dict[str | None, list[str]] = {}
        for event in events:
            groups.setdefault(_company(harness, event, shape), []).append(event)
        trials += [Trial(scenario, shape, tuple(group)) for group in groups.values()]
    return trials


def _company(harness: Harness, event: str, shape: str) -> str | None:
    """Events with the same answer share a launch."""
    role, form = harness.role(event), harness.shapes[shape]
    if not form.refuses or role == "session-end":
        return None
    # A stopped prompt or turn keeps later events from firing, and a refusal after a tool can
    # replace the result that holds the text from before it.
    together = ("turn-end",) if form.halts else ("session-start", "before-tool", "turn-end")
    return None if role in together else event


def sweep(
    program: Program,
    trials: list[Trial],
    progress: Progress = unreported,
    witness: Witness | None = None,
) -> list[Measurement]:
    """`witness` sees each launch, with the readings that are kept, before its folder is removed."""
    given_up: list[Reading] = []
    worked: list[Trial] = []

    def attempt(trial: Trial) -> dict[str, Reading]:
        if len(given_up) >= 3 and not worked:
            # A harness that hangs would otherwise cost a deadline for every trial.
            return dict.fromkeys(trial.events, given_up[0])
        readings, failed = _measure(program, trial, witness)
        if failed:
            given_up.append(failed)
        else:
            worked.append(trial)
        return readings

    results = list(zip(trials, in_parallel(attempt, trials, program.label, progress), strict=True))
    alone = [
        Trial(trial.scenario, trial.shape, (event,))
        for trial, readings in results
        for event in trial.events
        if event not in readings
    ]
    if alone:
        again = in_parallel(attempt, alone, f"{program.label}, one event a launch", progress)
        results += zip(alone, again, strict=True)
    return [
        measurement(trial.scenario, event, trial.shape, reading)
        for trial, readings in results
        for event, reading in readings.items()
    ]


def _measure(
    program: Program, trial: Trial, witness: Witness | None
) -> tuple[dict[str, Reading], Reading | None]:
    """The readings that can be trusted, and the failure if the harness never got going."""
    with launching(program) as launch:
        launch.add_hooks([launch.emit_hook(event, trial.shape) for event in trial.events])
        trial.scenario.drive(launch)
        cut_short = _cut_short(launch)
        if cut_short and launch.offers("resume") and trial.scenario.mode == "headless":
            # The hook ended the turn. Only another turn shows whether its text was kept for later.
            launch.disarm()
            launch.turn([touch(launch)], "resume")
        readings = {event: read_wire(launch, event, trial.shape) for event in trial.events}
        if len(trial.events) > 1 and launch.runs:
            readings = {} if cut_short else _undisturbed(readings)
        if witness:
            witness(launch, trial, readings)
        dead = launch.failed_control() and not launch.runs
        hung = any(turn.outcome.status is None for turn in launch.turns)
        return readings, next(iter(readings.values()), None) if dead or hung else None


def _cut_short(launch: Launch) -> bool:
    """Whether a hook ran and its turn then ended without another request."""
    roles = launch.harness.role
    spoke = [
        run.time for run in launch.runs if run.sentinel and roles(run.event) not in CLOSING_ROLES
    ]
    ends = [*(turn.started for turn in launch.turns[1:]), math.inf]
    return any(
        turn.outcome.status is not None
        # A hook that runs in the background can start after the model's last answer.
        and not any(request in launch.script.answered for request in turn.requests)
        and max((request.time for request in turn.requests), default=turn.started) < time < end
        for turn, end in zip(launch.turns, ends, strict=True)
        for time in spoke
    )


def _undisturbed(readings: dict[str, Reading]) -> dict[str, Reading]:
    """Where one hook changed the run, another's silence may be its doing."""
    if not any(reading.effect for reading in readings.values()):
        return readings
    return {event: reading for event, reading in readings.items() if reading.run}


def measurement(scenario: Scenario, event: str, shape: str, reading: Reading) -> Measurement:
    cell = Cell(
        scenario=scenario.name,
        mode=scenario.mode,
        event=event,
        shape=shape,
        verdict=reading.verdict,
        reason=reading.reason,
        evidence="wire",
        date=today(),
        platform=this_platform(),
        raw=reading.raw,
        later=reading.later,
        effect=reading.effect,
        blocked=reading.blocked,
        context=reading.context,
        pair=reading.pair,
        size=reading.size,
    )
    return Measurement(cell, reading)
