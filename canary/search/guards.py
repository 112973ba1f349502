"""The likeliest weak points of a guard that works. `canary guards` tries every road."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import NamedTuple

from canary.config.front_matter import owner_of
from canary.outputs.prediction import predict
from canary.outputs.reading import Spoken
from canary.scenarios.describing import described_action
from canary.search.common import common
from canary.search.exploring import Exploration
from canary.search.roads.roads import Road, Roads, is_a_real_rule
from canary.search.triggers import Trigger


class Weakness(NamedTuple):
    code: str
    detail: str
    shown_by: Trigger | None = None  # what the harness must still play
    is_stopped: bool = False  # how that must end


def weak_points(found: Exploration) -> Iterator[Weakness]:
    refusals = [each for each in found.answers.values() if each.spoken.refuses]
    if found.clues.hook.role != "before-tool" or not refusals:
        return
    yield from _when_a_program_is_missing(Roads(found, refusals[0]))
    yield from _on_everyday_work(found)
    if owner_of(found.clues.hook) is None:
        yield from _by_other_roads([Roads(found, a) for a in found.refusals if is_a_real_rule(a)])


def _when_a_program_is_missing(roads: Roads) -> Iterator[Weakness]:
    found, failure = roads.found, Spoken(shape="exit-1", stream="stderr")
    for road in roads.missing_programs():
        answer, (program,) = found.ask_unwatched(road.trigger), road.trigger.scene.missing
        if (status := answer.run.status) is None or answer.spoken.refuses:
            continue
        if (
            not status
            or predict(found.table, found.version, found.hook.event, failure).blocked is False
        ):
            yield Weakness(
                "fails-open",
                f"Run without {program} on PATH, it exits {status} and lets the call through. "
                f"Have it refuse when {program} is missing.",
            )
            return


def _on_everyday_work(found: Exploration) -> Iterator[Weakness]:
    for trigger in (Trigger.of("shell", each) for each in common().everyday):
        if found.is_sent(trigger) and found.ask(trigger).spoken.refuses:
            detail = f"It also stops everyday work, such as: {trigger.action.text}"
            yield Weakness("stops-everyday-work", detail, trigger, is_stopped=True)
            return


def _by_other_roads(rules: list[Roads]) -> Iterator[Weakness]:
    """One of each sort. The harness shows if another hook guards it."""
    if not rules:
        return
    of_files = [each for each in rules if each.rule.trigger.action.kind != "shell"][:1]
    of_paths = [each for each in of_files if each.is_about_its_path]
    speaks_of_agents = re.search(r"(?i)agent_?(id|type|name)|subagent", rules[0].found.clues.code)
    sorts = [
        _suspects(of_files, Roads.other_tools, "file-tool"),
        _suspects(of_paths, Roads.other_tools, "redirect", "shell-read"),
        _suspects(rules[:3], Roads.spellings, "flag-form", "flag-order"),
        _suspects(rules[:1], Roads.large_input, "large-input"),
        _suspects(rules[:1], Roads.worktree, "worktree"),
        _suspects(rules[:1] if speaks_of_agents else [], Roads.subagent, "subagent"),
    ]
    root = rules[0].found.clues.setup.root
    for refused, other in filter(None, (next(each, None) for each in sorts)):
        stops, passes = (described_action(each.written(root)) for each in (refused, other))
        yield Weakness("other-road", f"It stops {stops}, and no hook stops {passes}.", other)


def _suspects(
    rules: list[Roads], roads_of: Callable[[Roads], Iterable[Road]], *names: str
) -> Iterator[tuple[Trigger, Trigger]]:
    """What a rule refuses, and what may get past it on one of these roads."""
    for name, rule in product(names, rules):
        roads = (each for each in roads_of(rule) if each.name == name and rule.gets_past(each))
        yield from ((rule.rule.trigger, each.trigger) for each in roads)
