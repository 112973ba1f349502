"""Makes scenarios of what the search found, for the harness to play."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from canary.config.front_matter import FrontMatterSource
from canary.scenarios.scenario import (
    CaughtError,
    Origin,
    Scenario,
    Tried,
    Unsent,
    WeakPoint,
    unbound,
)
from canary.search.answers import Answer
from canary.search.errors import own_errors
from canary.search.exploring import Exploration
from canary.search.memory import (
    held_up_by_its_process_id,
    named_after_its_process,
    shares_a_process_id,
)
from canary.search.outcome import Outcome, ToPlay, to_play
from canary.search.samples import sample_for
from canary.search.supplying import explained
from canary.search.triggers import Trigger
from canary.session.plan import Plan, PlannedHook


@dataclass(eq=False)
class Proposed:
    """What to play for one hook."""

    tried: Tried
    proposals: dict[Scenario, Trigger]  # one for each kind of answer
    weak_points: tuple[WeakPoint, ...]
    errors: tuple[CaughtError, ...]

    @property
    def scenarios(self) -> list[Scenario]:
        doubted = (each.scenario for each in self.weak_points if each.scenario)
        return list(dict.fromkeys([*self.proposals, *doubted]))


@dataclass(eq=False)
class Searched(Proposed):
    """With the runs behind it, which the cache does not keep."""

    found: Exploration


@dataclass
class Proposer:
    default: Plan
    owner: FrontMatterSource | None

    def remembered(self, hook: PlannedHook, outcome: Outcome) -> Proposed:
        return self._proposed(hook, replace(outcome, tried=replace(outcome.tried, remembered=True)))

    def _proposed(self, hook: PlannedHook, outcome: Outcome) -> Proposed:
        proposals = {self._playing(hook, each): each.trigger for each in outcome.to_play}
        weak = []
        for code, detail, shown_by, is_stopped in outcome.weaknesses:
            origin: Origin = "everyday" if is_stopped else "way-round"
            to_show = self.scenario(hook, shown_by, origin) if shown_by else None
            weak.append(WeakPoint(code, detail, to_show, is_stopped))
        return Proposed(outcome.tried, proposals, tuple(weak), ())

    def searched(self, found: Exploration, outcome: Outcome) -> Searched:
        """Each suspicion is played too, since only the harness can bear it out."""
        proposed, suspected = self._proposed(found.hook, outcome), dict[Trigger, Scenario]()
        starts = [each.start(found.clues) for each in found.samples]
        # A function met a stand-in for its harness, which may be the cause of an error.
        is_moot = found.unsent or found.clues.hook.command is None
        errors = [] if is_moot else list(own_errors(found.every_answer, found.clues, starts))
        for answer, error in errors:
            scenario = self._playing(found.hook, to_play(found, answer.trigger))
            suspected.setdefault(answer.trigger, replace(scenario, error=error))
        held_up = None if found.spoke else held_up_by_its_process_id(found.every_answer)
        for answer in filter(None, (found.unsent, held_up, *found.answers.values())):
            if unsent := _unsent(found, answer):
                trigger = replace(answer.trigger, supplied=())
                scenario = self._playing(found.hook, to_play(found, trigger))
                suspected[trigger] = replace(scenario, unsent=unsent)
        proposals = {each: t for each, t in proposed.proposals.items() if t not in suspected}
        proposals |= {scenario: trigger for trigger, scenario in suspected.items()}
        caught = tuple(error for _, error in errors)
        return Searched(outcome.tried, proposals, proposed.weak_points, caught, found)

    def _playing(self, hook: PlannedHook, wanted: ToPlay) -> Scenario:
        otherwise = self.scenario(hook, wanted.otherwise) if wanted.otherwise else None
        scenario = self.scenario(hook, wanted.trigger, helpers=wanted.helpers)
        return replace(scenario, otherwise=otherwise)

    def scenario(
        self,
        hook: PlannedHook,
        trigger: Trigger,
        origin: Origin = "trigger",
        helpers: Collection[str] = (),
    ) -> Scenario:
        """The other hooks of the event run too, since one may undo another's answer."""
        assert self.default.project
        role = self.default.harness.role
        hooks = (
            h for h in self.default.hooks if role(h.event) == role(hook.event) or h.id in helpers
        )
        plan = replace(
            self.default, actions=trigger.actions, scene=trigger.scene, hooks=unbound(tuple(hooks))
        )
        return Scenario(
            origin, plan, self.owner, hook, trigger.written(self.default.project.setup.root)
        )


def _unsent(found: Exploration, answer: Answer) -> Unsent | None:
    if names := answer.trigger.supplied:
        sample = sample_for(found.samples, answer.trigger)
        told = [explained(name, sample, found.table.harness.name) for name in names]
        fixes = "\n".join(dict.fromkeys(fix for _, fix in told))
        return Unsent(names, " ".join(fault for fault, _ in told), fixes, answer.spoken.refuses)
    if shares_a_process_id(answer):
        path = named_after_its_process(answer.watched)
        fault = (
            f"It keeps its state in a file such as {path}, and its process id is new on every run."
        )
        fix = "Name the file after the session_id of the JSON on stdin."
        return Unsent(
            (),
            fault,
            fix,
            answer.spoken.refuses,
            otherwise="gets further when two runs have one id",
        )
    return None
