"""Plays scenarios: together where they can share a session, and apart where that is unclear."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from msgspec import structs

from canary.judge.evidence import Evidence
from canary.scenarios.scenario import Scenario
from canary.schedule.apart import traces_for
from canary.schedule.confirming import confirmed, why_unconfirmed
from canary.schedule.launcher import Launcher
from canary.schedule.sharing import holds_though_shared, in_groups, left_files_behind, session_for
from canary.schedule.ways import playable, stub_holds, with_a_stub, works
from canary.session.parallel import Progress, in_parallel, unreported

Digest = TypeVar("Digest")
Group = list[Scenario]


def schedule(
    scenarios: Sequence[Scenario],
    digest: Callable[[Evidence], Digest],
    progress: Progress,
    suffices: Callable[[Evidence], bool] | None = None,
) -> list[Digest]:
    """Gives what `digest` makes of each scenario's evidence. No trace is kept longer than it is.

    With `suffices`, each is first played with no tap, and recorded only if that shows too little.
    """
    if not scenarios:
        return []
    base, digests = scenarios[0].plan, dict[Scenario, Digest]()
    with Launcher(base.label, 0, unreported) as launcher:
        groups = in_groups(scenarios, lambda: stub_holds(base, launcher))
    groups.sort(key=len, reverse=True)  # the longest session must not be the last to start
    expected = sum(1 if group[0].plan.alone else 2 if suffices else 3 for group in groups)

    def play(group: Group, *, quickly: bool) -> list[Scenario]:
        """Gives the scenarios that are still open."""
        played = _with_no_tap(group, launcher) if quickly else _recorded(group, launcher)
        is_shared, still_open = len(group) > 1, []
        if is_shared and group[0].case and left_files_behind(played[0]):
            spoilt.update(group)
            return group
        for each in played:
            if (suffices and quickly and not suffices(each)) or (
                is_shared and not holds_though_shared(each)
            ):
                still_open.append(each.scenario)
            else:
                digests[each.scenario] = digest(each)
        return still_open

    def play_all(groups: list[Group], *, quickly: bool) -> list[Group]:
        left = in_parallel(lambda group: play(group, quickly=quickly), groups, "", unreported)
        return [group for group in left if group]

    spoilt: set[Scenario] = set()  # by what a hook wrote in their shared session
    with Launcher(base.label, expected, progress) as launcher:
        if suffices:
            groups = play_all(groups, quickly=True)
            apart = [[each] for group in groups for each in group if each in spoilt]
            groups = [group for group in groups if group[0] not in spoilt]
            groups += play_all(apart, quickly=True)
        groups = play_all(groups, quickly=False)
        play_all([[each] for group in groups for each in group], quickly=False)
    return [digests[each] for each in scenarios]


def _with_no_tap(group: Group, launcher: Launcher) -> list[Evidence]:
    """The control, and the hooks as they are. Only a tap can show them a pretend command."""
    session = session_for(group)
    plan = with_a_stub(session.plan, launcher)
    plan = replace(plan, ends_early=plan.actions[-1].kind != "stop")
    live = plan if plan.pretends else replace(plan, watching="untouched")
    control, trace = launcher.run_all([replace(plan, watching="muted"), live])
    trace = structs.replace(trace, control=control, unconfirmed=why_unconfirmed(plan))
    return [
        Evidence(each, (trace,), session.numbers[each], plan.pretends, is_recorded=False)
        for each in group
    ]


def _recorded(group: Group, launcher: Launcher) -> list[Evidence]:
    """The control, the hooks behind taps, and the hooks as they are."""
    session = session_for(group)
    if session.plan.alone:
        settled = traces_for([session.plan], launcher)
    elif len(group) == 1:
        settled = playable(session.plan, launcher)
    else:
        settled = traces_for([with_a_stub(session.plan, launcher)], launcher)
    # The first that works has all the hooks together, which is what a case is about.
    whole = next((n for n, (_, trace) in enumerate(settled) if works(trace)), 0)
    is_about_all = any(each.origin in ("case", "everyday", "way-round") for each in group)
    traces = confirmed(settled, launcher, always=whole if is_about_all else None)
    traces.insert(0, traces.pop(whole))
    pretends = all(plan.pretends for plan, _ in settled)
    return [Evidence(each, tuple(traces), session.numbers[each], pretends) for each in group]
