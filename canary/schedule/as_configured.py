"""Plays many actions with the hooks as they are, to see only which of them come about.

An action that comes about needs no control. Nor does one that is stopped, in a session where a
harmless call does come about.
"""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from canary.judge.evidence import Evidence
from canary.scenarios.scenario import Scenario
from canary.schedule.launcher import Launcher
from canary.schedule.sharing import lead_in
from canary.schedule.ways import with_a_stub
from canary.session.parallel import Progress, in_parallel, unreported
from canary.session.plan import Action

_MOST_IN_A_SESSION = 30
_LONG = 10_000  # characters. A session that holds many such texts is slow, or is compacted


def as_configured(scenarios: Sequence[Scenario], progress: Progress) -> list[Evidence]:
    """The evidence of each has one step, which is its last action."""
    groups: list[list[Scenario]] = []
    for scenario in scenarios:
        if group := next((each for each in groups if _fits(scenario, each)), None):
            group.append(scenario)
        else:
            groups.append([scenario])
    groups.sort(key=len, reverse=True)
    with Launcher(scenarios[0].plan.label if scenarios else "", len(groups), progress) as launcher:
        played = in_parallel(lambda group: _play(group, launcher), groups, "", unreported)
    evidence = {each.scenario: each for group in played for each in group}
    return [evidence[each] for each in scenarios]


def _fits(scenario: Scenario, group: list[Scenario]) -> bool:
    def setting(each: Scenario) -> object:
        plan, last = each.plan, each.plan.actions[-1]
        others = {path: text for path, text in plan.scene.files.items() if str(path) != last.text}
        return plan.actions[:-1], replace(plan.scene, files=others), last.by_subagent, plan.hooks

    action, actions = scenario.plan.actions[-1], [each.plan.actions[-1] for each in group]
    shares_a_file = action.kind != "shell" and any(each.text == action.text for each in actions)
    is_full = (
        len(group) >= _MOST_IN_A_SESSION
        or sum(len(a.text + a.content) > _LONG for a in actions) > 2
    )
    return setting(scenario) == setting(group[0]) and not (shares_a_file or is_full)


def _play(group: list[Scenario], launcher: Launcher) -> list[Evidence]:
    *opening, first = group[0].plan.actions
    files = {path: text for each in group for path, text in each.plan.scene.files.items()}
    scene, actions, numbers = replace(group[0].plan.scene, files=files), list[Action](), []
    for action in (
        *opening,
        Action("shell", by_subagent=first.by_subagent),
        *(e.plan.actions[-1] for e in group),
    ):
        actions += [*lead_in(action, actions, scene), action]
        numbers.append(len(actions) - 1)
    harmless, *numbers = numbers[len(opening) :]
    plan = with_a_stub(
        replace(group[0].plan, actions=tuple(actions), scene=scene, ends_early=True), launcher
    )
    (trace,) = launcher.run_all([plan if plan.pretends else replace(plan, watching="untouched")])
    if not trace.played[harmless].happened:
        (control,) = launcher.run_all([replace(plan, watching="muted")])
        trace = structs.replace(trace, control=control)
    # Where a refusal ends the turn, the actions after it need another session.
    asked = [bool(trace.played[number].asked) for number in numbers]
    reached = len(group) - asked[::-1].index(True) if any(asked) else len(group)
    return [
        Evidence(each, (trace,), (number,), plan.pretends, is_recorded=False)
        for each, number in zip(group[:reached], numbers, strict=False)
    ] + (_play(rest, launcher) if (rest := group[reached:]) else [])
