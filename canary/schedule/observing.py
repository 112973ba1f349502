"""Schedules scenarios, then those that their evidence calls for, and observes each hook."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from canary.config.kinds import kind_of
from canary.judge.evidence import ContextOf, Evidence
from canary.judge.observation import Observation
from canary.scenarios.activating import was_activated
from canary.scenarios.scenario import Scenario, unbound
from canary.schedule.scheduler import schedule
from canary.session.parallel import Progress
from canary.session.plan import ASKING


@dataclass
class Observed:
    by_hook: dict[str, list[Observation]] = field(default_factory=lambda: defaultdict(list))
    stopped: dict[Scenario, bool] = field(default_factory=dict)  # its action, where that shows
    turned_down: set[Scenario] = field(default_factory=set)  # by the harness, before any hook
    left_out: tuple[str, ...] = ()  # of the project's copy

    def of(self, hook_id: str) -> list[Observation]:
        """The observation of the default scenario comes first."""
        return sorted(
            self.by_hook[hook_id], key=lambda seen: seen.origin not in ("default", "as-if")
        )


def observe(
    scenarios: Sequence[Scenario],
    context_of: ContextOf,
    by_itself: Callable[[str], Scenario | None],
    progress: Progress,
) -> Observed:
    """`by_itself` gives the scenario that runs a hook with no harness, if one can."""
    observed, tried_approvals = Observed(), set[str]()
    while scenarios:
        played, follow_ups = schedule(scenarios, lambda evidence: evidence, progress), []
        for evidence in played:
            follow_ups += _take_in(evidence, observed, context_of, by_itself)
        for name in observed.by_hook.keys() - tried_approvals:
            if approval := next(_approvals(observed.by_hook[name]), None):
                tried_approvals.add(name)
                follow_ups.append(approval)
        scenarios = follow_ups
    return observed


def _take_in(
    evidence: Evidence,
    observed: Observed,
    context_of: ContextOf,
    by_itself: Callable[[str], Scenario | None],
) -> list[Scenario]:
    """Gives the scenarios that must stand in for what this one could not show."""
    scenario, again, unseen = evidence.scenario, list[Scenario | None](), set[str]()
    observed.left_out = observed.left_out or evidence.traces[0].left_out
    if scenario.origin in ("everyday", "way-round"):
        if not (step := evidence.on_the_wire(len(scenario.plan.actions) - 1)).undecided:
            observed.stopped[scenario] = step.blocked
        return []
    at = 0 if scenario.is_whole_session else len(scenario.plan.actions) - 1
    if not scenario.is_whole_session and evidence.steps[at].refused_by_harness is not None:
        observed.turned_down.add(scenario)
    for seen in evidence.observations(context_of, at):
        if scenario.otherwise and not (seen.messages or seen.refusal):
            again.append(scenario.otherwise)
        if scenario.is_whole_session and _must_run_by_itself(seen, scenario):
            again.append(by_itself(seen.hook.id))
        elif scenario.is_whole_session and _lost_its_session(seen):
            unseen.add(seen.hook.id)
        else:
            observed.by_hook[seen.hook.id].append(seen)
    if hooks := tuple(hook for hook in scenario.plan.hooks if hook.id in unseen):
        again.append(replace(scenario, plan=replace(scenario.plan, hooks=hooks)))
    return list(filter(None, again))


def _lost_its_session(seen: Observation) -> bool:
    """A hook that stops the prompt leaves nothing to judge another by that never fired."""
    trace = seen.trace
    others_ran = any(trace.runs.values()) and not (trace.control or trace).failure
    return bool(trace.failure and others_ran) and not (seen.runs or seen.context.fault("config"))


def _must_run_by_itself(seen: Observation, scenario: Scenario) -> bool:
    """Whether canary's own launch may be what kept the hook away.

    A harness may want machine-wide files to be root's, and an address to be encrypted.
    """
    hook = seen.context.configured
    if scenario.plan.alone or not hook:
        return False
    if scenario.owner and not was_activated(seen.trace):
        return True
    is_encrypted = kind_of(hook) == "http" and hook.handler["url"].lower().startswith("https:")
    is_explained = (
        seen.failure or seen.fired_in_the_control or seen.context.fault("config", "command")
    )
    stayed_away = seen.was_due and not (seen.runs or is_explained)
    return stayed_away and (hook.source.scope == "managed" or is_encrypted)


def _approvals(observations: list[Observation]) -> Iterator[Scenario]:
    """An approval shows only where nobody else approves the call."""
    for seen in (each for each in observations if each.role == "before-tool"):
        scenario = seen.scenario
        if not scenario or scenario.origin == "as-if" or scenario.owner or scenario.plan.alone:
            continue
        numbers = (seen.call_number(run) for run, spoken in seen.outputs if spoken.approves)
        actions = [seen.trace.played[number].action for number in numbers if number is not None]
        action = next((each for each in actions if each.kind in ("shell", "write", "edit")), None)
        if action and scenario.plan.program and scenario.plan.program.option(ASKING):
            hooks = unbound((seen.hook,))
            plan = replace(scenario.plan, actions=(action,), hooks=hooks, mode=ASKING)
            yield Scenario("approval", plan, hook=hooks[0], written=scenario.written)
