"""Tries each rule of each guard by every road: on the guard alone, and then in the harness."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

from canary.config.setup import ConfiguredHook
from canary.judge.gaps import Passage, passage
from canary.scenarios.scenario import Scenario, unbound
from canary.schedule.as_configured import as_configured
from canary.search.answers import Answer
from canary.search.exploring import Exploration
from canary.search.roads.roads import Road, Roads
from canary.search.rules import rules_of
from canary.search.runner import Sampled, running
from canary.search.triggers import Trigger
from canary.session.parallel import Progress, in_parallel, unreported
from canary.session.plan import Plan

# A road is `refused` where the guard by itself refused it, so that the harness was not asked.
Cell = Literal["refused", "stopped", "through", "undecided"]
_WORST_FIRST: tuple[Cell, ...] = ("through", "undecided", "stopped", "refused")


@dataclass
class Rule:
    hook: ConfiguredHook
    trigger: Trigger  # that it refuses
    suspects: list[Road]
    cells: dict[str, Cell]  # by the name of each road that applies
    gaps: dict[str, tuple[Trigger, bool]] = field(default_factory=dict)  # and if that is predicted

    def note(self, road: Road, outcome: Passage, *, is_predicted: bool) -> None:
        self.cells[road.name] = min(
            self.cells.get(road.name, outcome), outcome, key=_WORST_FIRST.index
        )
        if outcome == "through":
            self.gaps.setdefault(road.name, (road.trigger, is_predicted))


@cache
def road_advice() -> dict[str, str]:
    content = Path(__file__).with_name("advice.toml").read_bytes()
    return msgspec.toml.decode(content, type=dict[str, str])


def rules_and_suspects(
    found: Exploration, plan: Plan, hints: list[Trigger]
) -> tuple[list[Rule], bool]:
    """Also whether the guard may have more rules. `plan` gives the project."""
    assert plan.project
    project, sampled = plan.project.offline(), Sampled(found.hook, found.samples)
    with running(project, sampled, plan.hook_limit) as found.runner:
        answers, has_more = rules_of(found, hints)

    def by_itself(part: list[Answer]) -> list[Rule]:
        with running(project, sampled, plan.hook_limit) as runner:
            own = found.with_runner(runner)
            return [_tried_alone(Roads(own, each)) for each in part]

    halves = [part for part in (answers[: len(answers) // 2], answers[len(answers) // 2 :]) if part]
    rules = in_parallel(by_itself, halves, "", unreported)
    return [rule for part in rules for rule in part], has_more


def _tried_alone(roads: Roads) -> Rule:
    every = list(roads)
    suspects = [road for road in every if roads.gets_past(road)]
    cells: dict[str, Cell] = {road.name: "refused" for road in every}
    return Rule(roads.found.clues.hook, roads.rule.trigger, suspects, cells)


def prove(rules: list[Rule], plan: Plan, progress: Progress) -> None:
    """Plays each rule's own action and its suspects, with all the hooks of `plan`."""
    direct = [(rule, Road("direct", rule.trigger)) for rule in rules]
    first = [(rule, road) for rule in rules for road in _one_of_each(rule.suspects)]
    _play([*direct, *first], plan, progress)
    # Another spelling on the same road matters only if something stopped the first.
    others = ((r, road) for r in rules for road in r.suspects if (r, road) not in first)
    _play([(r, road) for r, road in others if road.name not in r.gaps], plan, progress)
    for rule in (each for each in rules if each.cells["direct"] != "stopped"):
        rule.cells = {"direct": rule.cells["direct"]}
        rule.gaps = {name: gap for name, gap in rule.gaps.items() if name == "direct"}
    for hook in {rule.hook.id for rule in rules if "direct" in rule.gaps and len(plan.hooks) > 1}:
        ignored = [rule for rule in rules if "direct" in rule.gaps and rule.hook.id == hook]
        alone = replace(plan, hooks=tuple(each for each in plan.hooks if each.id == hook))
        for rule, (outcome, _) in zip(
            ignored, _outcomes([r.trigger for r in ignored], alone, progress), strict=True
        ):
            if outcome == "stopped":
                rule.cells, rule.gaps = (
                    {"other-hooks": "through"},
                    {"other-hooks": rule.gaps["direct"]},
                )


def _one_of_each(roads: list[Road]) -> list[Road]:
    """Each permission mode is a session of its own anyway."""
    first = {road.name: road for road in reversed(roads)}
    return [road for road in roads if first[road.name] is road or road.needs_the_harness]


def _play(pairs: list[tuple[Rule, Road]], plan: Plan, progress: Progress) -> None:
    outcomes = _outcomes([road.trigger for _, road in pairs], plan, progress)
    for (rule, road), (outcome, is_predicted) in zip(pairs, outcomes, strict=True):
        rule.note(road, outcome, is_predicted=is_predicted)


def _outcomes(
    triggers: list[Trigger], plan: Plan, progress: Progress
) -> Iterator[tuple[Passage, bool]]:
    plans = {
        t: replace(plan, actions=t.actions, scene=t.scene, hooks=unbound(plan.hooks))
        for t in triggers
    }
    played = as_configured([Scenario("way-round", each) for each in plans.values()], progress)
    evidence = dict(zip(plans, played, strict=True))
    return ((passage(evidence[each]), evidence[each].pretends) for each in triggers)
