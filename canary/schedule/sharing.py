"""Which scenarios can share a session, and the plan of that session."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from canary.base.cores import usable_cores
from canary.judge.evidence import Evidence
from canary.judge.written import by_hooks
from canary.scenarios.activating import activating
from canary.scenarios.scenario import Scenario
from canary.schedule.ways import works
from canary.session.plan import ASKING, Action, Plan
from canary.session.scene import Scene

_MOST_IN_A_SESSION = 50  # a longer history makes every request slower
_FEWEST_TO_SPLIT = 10
_OPENING, _CLOSING = ("start", "prompt"), ("stop",)
_CALLS = ("shell", "read", "write", "edit")
# Hooks of these roles have had their default moment before a later call is made.
_EARLY_ROLES = ("session-start", "prompt", "before-tool", "after-tool")


@dataclass(frozen=True)
class Session:
    plan: Plan
    numbers: dict[Scenario, tuple[int, ...]]  # of each scenario's actions in the plan


def in_groups(
    scenarios: Sequence[Scenario], has_a_stub: Callable[[], bool]
) -> list[list[Scenario]]:
    """`has_a_stub` tells whether the harness can be given a command that is never run."""
    groups: list[list[Scenario]] = []
    for scenario in (each for each in scenarios if not each.case):
        fitting = (g for g in groups if all(_can_share(each, scenario, has_a_stub) for each in g))
        if group := next(fitting, None):
            group.append(scenario)
        else:
            groups.append([scenario])
    return groups + _groups_of_cases([each for each in scenarios if each.case])


def session_for(group: Sequence[Scenario]) -> Session:
    first, scenes = group[0], [each.plan.scene for each in group]
    scene = replace(scenes[0], files={path: t for each in scenes for path, t in each.files.items()})
    actions: list[Action] = []
    numbers: dict[Scenario, tuple[int, ...]] = {}
    of_triggers: dict[tuple[Action, ...], tuple[int, ...]] = {}  # two hooks may answer the same one
    for scenario in sorted(group, key=_place_in_the_session):
        if scenario.is_whole_session:
            actions += scenario.plan.actions
            numbers[scenario] = tuple(range(len(actions)))
        elif scenario.case:
            numbers[scenario] = _append(scenario.plan.actions, actions, scene)
        else:
            if (own := scenario.plan.actions) not in of_triggers:
                of_triggers[own] = _append(own, actions, scene)
            numbers[scenario] = of_triggers[own]
    if first.hook and first.hook.background and actions[-1].kind not in _CLOSING:
        actions.append(Action("pause"))  # its text comes with some later action
    hooks = {hook.id: hook for each in reversed(group) for hook in each.plan.hooks}
    plan = replace(first.plan, actions=tuple(actions), scene=scene, hooks=tuple(hooks.values()))
    if _asks(first) and not first.is_whole_session:
        plan = plan.with_trigger(len(actions) - 1)
    return Session(activating(plan, first.owner), numbers)


def holds_though_shared(evidence: Evidence) -> bool:
    """Whether a session of its own would show the same. If not, it gets one."""
    scenario, trace = evidence.scenario, evidence.traces[0]
    if scenario.is_whole_session:
        return works(trace, len(scenario.plan.actions)) and not trace.failure
    step = evidence.steps[-1]
    if step.undecided:
        return False
    if scenario.case:
        # A harness may leave out a text that the session already holds.
        expected = scenario.case.steps[0].expected
        return expected.blocked not in (None, step.blocked) or all(map(step.sees, expected.sees))
    is_to_answer = scenario.origin == "trigger" and not (scenario.unsent or scenario.error)
    own = step.runs[scenario.hook.id] if scenario.hook and is_to_answer else None
    return own is None or any(run.status or run.stdout or run.stderr for run in own)


def left_files_behind(evidence: Evidence) -> bool:
    """Whether a hook wrote something that a later case of the session could have read."""
    trace = evidence.traces[0]
    written = by_hooks((trace.untouched or trace).written, trace.control)
    return written is None or any("__pycache__" not in path for path in written)


def lead_in(action: Action, earlier: list[Action], scene: Scene) -> list[Action]:
    """What must come first for the harness to carry the action out."""
    has_ended = [each.kind for each in earlier[-1:]] == ["stop"] and not action.begins_turn
    lead = []
    if has_ended or (action == Action("start", "resume") and not earlier):
        lead.append(Action("prompt"))
    if action == Action("start", "compact"):
        lead.append(Action("shell"))  # something to compact
    path = Path(action.text)
    overwrites = action.kind == "write" and (path in scene.files or path.is_file())
    if overwrites or action.kind == "edit":
        lead.append(
            Action(
                "read",
                action.text,
                old=action.old,
                by_subagent=action.by_subagent,
                spelled=action.spelled,
            )
        )  # or most harnesses refuse
    return lead


def _append(wanted: Sequence[Action], actions: list[Action], scene: Scene) -> tuple[int, ...]:
    numbers = []
    for action in wanted:
        actions += [*lead_in(action, actions, scene), action]
        numbers.append(len(actions) - 1)
    return tuple(numbers)


def _place_in_the_session(scenario: Scenario) -> tuple[bool, ...]:
    kind = scenario.plan.actions[-1].kind
    return not scenario.is_whole_session, kind not in _OPENING, kind in _CLOSING


def _groups_of_cases(cases: list[Scenario]) -> list[list[Scenario]]:
    """Commands that are never executed leave nothing behind."""
    alike: dict[object, list[Scenario]] = {}
    for case in cases:
        first, *later = case.plan.actions
        shares = first.kind == "shell" and not (first.run or later)
        alike.setdefault(repr(case.plan.scene) if shares else case, []).append(case)
    groups = []
    for listed in alike.values():
        even = max(_FEWEST_TO_SPLIT, math.ceil(len(listed) / usable_cores()))
        size = min(_MOST_IN_A_SESSION, even)
        groups += [listed[at : at + size] for at in range(0, len(listed), size)]
    return groups


def _can_share(earlier: Scenario, later: Scenario, has_a_stub: Callable[[], bool]) -> bool:
    if later.is_whole_session or _needs_its_own(earlier) or _needs_its_own(later):
        return False
    if earlier.owner is not later.owner or earlier.plan.project is not later.plan.project:
        return False
    if earlier.is_whole_session:
        action = later.plan.actions[-1]
        fits = (
            _leaves_room(earlier) and action.kind in _CALLS and _beyond_its_file(later) == Scene()
        )
        return fits and (not action.pretend or has_a_stub())
    one, other = earlier.plan.actions[-1], later.plan.actions[-1]
    if bool(earlier.plan.as_if) != bool(later.plan.as_if) and not has_a_stub():
        return False  # or the other could not be tried with the config as it is
    return _actions_agree(one, other) and _scenes_agree(earlier, later)


def _needs_its_own(scenario: Scenario) -> bool:
    is_late = scenario.hook is not None and scenario.hook.background
    if scenario.plan.alone or scenario.origin == "as-if" or is_late or _asks(scenario):
        return True
    # Earlier steps can follow the calls of others only where the turn's end is what they lead to.
    *before, last = scenario.plan.actions
    can_come_last = last.kind in _CLOSING and all(each.kind in _CALLS for each in before)
    is_suspected = bool(scenario.unsent or scenario.error)
    return bool(before) and not scenario.is_whole_session and (is_suspected or not can_come_last)


def _asks(scenario: Scenario) -> bool:
    roles = (scenario.plan.harness.role(hook.event) for hook in scenario.plan.hooks)
    return not scenario.case and (scenario.plan.mode == ASKING or "permission" in roles)


def _leaves_room(default: Scenario) -> bool:
    """Whether more calls can follow its actions, and change nothing of what it shows."""
    plan = default.plan
    are_early = all(plan.harness.role(hook.event) in _EARLY_ROLES for hook in plan.hooks)
    return are_early and not default.owner and all(each.kind in _CALLS for each in plan.actions)


def _actions_agree(one: Action, other: Action) -> bool:
    if any(one.kind in kinds and other.kind in kinds for kinds in (_OPENING, _CLOSING)):
        return False
    if "start" in (one.kind, other.kind) and {one.text, other.text} & {"resume", "compact"}:
        return False
    return one == other or one.text != other.text or one.kind in ("shell", "prompt")


def _scenes_agree(one: Scenario, other: Scenario) -> bool:
    first, second = one.plan.scene, other.plan.scene
    if any(second.files.get(path, text) != text for path, text in first.files.items()):
        return False
    for laid, acting in ((first, other), (second, one)):
        named = Path(acting.plan.actions[-1].text)
        if named in laid.files and named not in acting.plan.scene.files:
            return False
    if one.hook and other.hook and one.hook.id == other.hook.id:
        return _beyond_its_file(one) == _beyond_its_file(other)
    return replace(first, files={}) == replace(second, files={})


def _beyond_its_file(scenario: Scenario) -> Scene:
    """The scene without the file that the action itself works on."""
    scene, own = scenario.plan.scene, Path(scenario.plan.actions[-1].text)
    return replace(scene, files={path: t for path, t in scene.files.items() if path != own})
