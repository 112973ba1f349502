"""One launch of the real harness on a copy of the project, with some of the hooks live."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from canary.base.templates import fill
from canary.config.setup import ConfiguredHook
from canary.model.exchange import Request
from canary.registry.lookup import Registry
from canary.session.launch import Launch, Turn, launching
from canary.session.programs import Program
from canary.session.script import Step
from canary.transcripts.find import stored_transcripts
from canary.transcripts.transcript import Transcript
from canary.verify.arrival import request_words
from canary.verify.exercise import Exercise, acts, can_resume, equipped
from canary.verify.replica import Original, Replica
from canary.verify.staging import plugins, stage
from canary.verify.taps import Call, Taps


@dataclass(frozen=True)
class Terms:
    """What is the same for every run of the hooks."""

    original: Original
    limit: float  # seconds that a hook may take
    as_if: str | None = None


@dataclass
class Rehearsal:
    live: Collection[ConfiguredHook]
    calls: dict[ConfiguredHook, list[Call]]
    turns: list[Turn] = field(default_factory=list)
    asked: dict[str, float] = field(default_factory=dict)  # when each call was asked for, by need
    ran: set[str] = field(default_factory=set)
    failure: tuple[str, str] | None = None
    scratch: str = ""  # the prefix that the copy adds to real paths

    @property
    def requests(self) -> list[Request]:
        return [request for turn in self.turns for request in turn.requests]

    @cached_property
    def sent(self) -> list[str]:
        return list(map(request_words, self.requests))

    def turn_of(self, call: Call) -> Turn:
        return next((t for t in reversed(self.turns) if t.started <= call.start), self.turns[0])

    def need_of(self, call: Call) -> str | None:
        """The tool call on which the hook fired."""
        before = [need for need, time in self.asked.items() if time <= call.start + 0.01]
        return before[-1] if before else None


def rehearse(
    program: Program, terms: Terms, exercise: Exercise, live: Collection[ConfiguredHook]
) -> Rehearsal:
    setup = terms.original.setup
    folders = plugins(setup, program)
    with launching(equipped(program, exercise, len(folders))) as launch:
        replica = Replica(terms.original, launch.box.root / "copy")
        launch.start_folder = replica.start
        launch.values["project"] = str(replica.main)
        for number, folder in enumerate(folders):
            launch.options.append(f"plugin{number}")
            launch.values[f"plugin{number}"] = str(replica.place(folder))
        script = acts(launch, exercise, terms.original.usual_ending)
        taps = Taps(setup, replica, launch.box.root / "taps")
        stage(setup, launch, replica, taps, exercise.needs if terms.as_if else ())
        pretend = (_as_called(launch, script[0].step), terms.as_if) if terms.as_if else None
        launch_env = launch.prepare("headless", "").env
        for hook in live:
            taps.connect(hook, launch_env, terms.limit, pretend)
        launch.patience = sum(min(terms.limit, hook.timeout) for hook in live)
        try:
            launch.turn([act.step for act in script])
            if can_resume(program, exercise):
                _resume(launch, [call for hook in setup.hooks for call in taps.calls(hook)])
        finally:
            taps.end_strays()
        return Rehearsal(
            live,
            {hook: taps.calls(hook) for hook in setup.hooks},
            launch.turns,
            {act.need: act.step.served.time for act in script if act.step.served},
            {act.need for act in script if act.ran()},
            launch.failed_control(),
            str(replica.top),
        )


def _as_called(launch: Launch, step: Step) -> str:
    """The shell command as the harness gets it. Its [tools] entry may add to it."""
    arguments = launch.harness.tools["shell"].arguments.values()
    return str(fill(next(each for each in arguments if "{command}" in str(each)), step.values))


def _resume(launch: Launch, calls: list[Call]) -> None:
    """The session's id comes from a hook's payload, or else from the transcript."""
    keys = launch.harness.payload["session"]
    launch.session = next((str(c.payload[k]) for c in calls for k in keys if k in c.payload), "")
    for path in () if launch.session else stored_transcripts(launch.harness, launch.box.home):
        with Transcript(path, Registry(), launch.harness) as transcript:
            launch.session = transcript.session or ""
    launch.turn([], "resume")
