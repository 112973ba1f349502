"""From cases to plans, with as many cases in one session as cannot affect each other."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from canary.base.cores import usable_cores
from canary.cases.case import Case
from canary.session.plan import Action, Plan
from canary.session.scene import Scene

_MOST_IN_A_SESSION = 50  # a longer history makes every request slower
_FEWEST_TO_SPLIT = 10


@dataclass(frozen=True)
class CaseGroup:
    plan: Plan
    numbers: dict[Case, list[int]]  # of each step's action in the plan


def why_skipped(case: Case, base: Plan) -> str | None:
    assert base.program and base.project
    harness, actions = base.harness, _actions([case])[0]
    for action in (step.action for step in case.steps):
        if action.kind in ("read", "write", "edit", "mcp") and action.kind not in harness.tools:
            return f"{harness.name} has no {action.kind} tool."
        if action.run and base.project.sandbox.kind == "none":
            return "run = true needs a sandbox, and there is none."
    if any(each.begins_turn for each in actions[1:]) and not base.program.option("resume"):
        return f"It needs a second turn, and canary cannot resume a session of {harness.name}."
    return None


def case_groups(cases: list[Case], base: Plan, *, apart: bool = False) -> list[CaseGroup]:
    """Commands that are never executed leave nothing behind, so they can share a session."""
    alike: dict[object, list[Case]] = {}
    for case in cases:
        action = case.steps[0].action
        shares = not apart and len(case.steps) == 1 and action.kind == "shell" and not action.run
        alike.setdefault(repr(case.scene) if shares else case, []).append(case)
    groups = []
    for listed in alike.values():
        even = max(_FEWEST_TO_SPLIT, math.ceil(len(listed) / usable_cores()))
        size = min(_MOST_IN_A_SESSION, even)
        groups += [listed[at : at + size] for at in range(0, len(listed), size)]
    return [_group(group, base) for group in groups]


def _group(cases: list[Case], base: Plan) -> CaseGroup:
    actions, numbers = _actions(cases)
    return CaseGroup(replace(base, actions=actions, scene=cases[0].scene), numbers)


def _actions(cases: list[Case]) -> tuple[tuple[Action, ...], dict[Case, list[int]]]:
    actions: list[Action] = []
    numbers: dict[Case, list[int]] = {case: [] for case in cases}
    for case in cases:
        for action in (step.action for step in case.steps):
            actions += lead_in(action, actions, case.scene)
            numbers[case].append(len(actions))
            actions.append(action)
    return tuple(actions), numbers


def lead_in(action: Action, earlier: list[Action], scene: Scene) -> list[Action]:
    """What must come first for the harness to carry the action out."""
    ended = earlier[-1:] == [Action("stop")] and not action.begins_turn
    lead = (
        [Action("prompt")] if ended or (action == Action("start", "resume") and not earlier) else []
    )
    if action == Action("start", "compact"):
        lead.append(Action("shell"))  # something to compact
    path = Path(action.text)
    overwrites = action.kind == "write" and (path in scene.files or path.is_file())
    if overwrites or action.kind == "edit":
        lead.append(Action("read", action.text, old=action.old))  # or most harnesses refuse
    return lead
