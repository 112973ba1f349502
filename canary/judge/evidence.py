"""What the launches show of one scenario, cut into observations of each hook."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from msgspec import structs

from canary.judge.context import Context
from canary.judge.observation import Observation
from canary.judge.steps import StepInTrace
from canary.scenarios.scenario import Scenario
from canary.session.trace import Trace

ContextOf = Callable[[str], Context]  # by the id of a hook


@dataclass(frozen=True)
class Evidence:
    scenario: Scenario
    # The first has all hooks together, and the others have some apart. Each holds its control.
    traces: tuple[Trace, ...]
    numbers: tuple[int, ...]  # of the scenario's actions in the session
    pretends: bool = False  # the harness held a harmless command in the place of the real one
    is_recorded: bool = True  # taps stood in front of the hooks

    @cached_property
    def steps(self) -> list[StepInTrace]:
        """One for each action, with all hooks together."""
        found = (self._step(self.traces[0], at) for at in range(len(self.numbers)))
        return [step or StepInTrace(self.traces[0], 0) for step in found]

    def on_the_wire(self, at: int) -> StepInTrace:
        """That step in the launch with no tap, if there was one."""
        step = self.steps[at]
        if not (untouched := step.trace.untouched):
            return step
        return StepInTrace(structs.replace(untouched, control=step.trace.control), step.number)

    def observations(self, context_of: ContextOf, at: int = 0) -> list[Observation]:
        """Of each hook that the scenario is about, from the trace in which none disturbed it."""
        scenario, found = self.scenario, dict[str, Observation]()
        wanted = {hook.id for hook in ([scenario.hook] if scenario.hook else scenario.plan.hooks)}
        first, *_ = cuts = list(self._cuts(at)) or [self.traces[0]]
        for trace in cuts:
            for hook in (h for h in trace.hooks if h.id in wanted - trace.disturbed):
                is_apart = trace is not first and any(h.id == hook.id for h in first.hooks)
                found[hook.id] = Observation(
                    trace,
                    hook,
                    context_of(hook.id),
                    scenario,
                    step=at,
                    pretends=self.pretends,
                    together=Observation(first, hook) if is_apart else None,
                )
        return list(found.values())

    def _cuts(self, at: int) -> Iterator[Trace]:
        hook = self.scenario.hook
        for trace in self.traces:
            if self.scenario.is_whole_session:
                yield _before(trace, len(self.numbers)) if self._is_followed(trace) else trace
            elif hook and hook.background:
                yield trace  # its text comes with some later action
            elif step := self._step(trace, at):
                yield step.alone()

    def _is_followed(self, trace: Trace) -> bool:
        """Whether other scenarios came after this one in its session."""
        return not self.scenario.owner and len(trace.played) > len(self.numbers)

    def _step(self, trace: Trace, at: int) -> StepInTrace | None:
        """Starting a skill, or asking for permission, moves an action to another place."""
        action, actions = self.scenario.plan.actions[at], [each.action for each in trace.played]
        if actions[self.numbers[at] :][:1] == [action]:
            return StepInTrace(trace, self.numbers[at])
        return StepInTrace(trace, actions.index(action)) if action in actions else None


def _before(trace: Trace, number: int) -> Trace:
    """The trace without the runs and the actions from that action on."""
    end = trace.played[number].asked or float("inf")
    return structs.replace(
        trace,
        runs={name: tuple(r for r in runs if r.start <= end) for name, runs in trace.runs.items()},
        played=trace.played[:number],
        control=trace.control and _before(trace.control, number),
        untouched=trace.untouched and _before(trace.untouched, number),
        second_looks={name: _before(look, number) for name, look in trace.second_looks.items()},
    )
