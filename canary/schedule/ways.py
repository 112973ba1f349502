"""Finds the way of playing a plan that changes least, among those that work."""

from dataclasses import replace
from itertools import compress

from msgspec import structs

from canary.schedule.apart import traces_for
from canary.schedule.launcher import Launcher
from canary.session.plan import ASKING, Action, Plan, PlannedHook
from canary.session.staging import withheld_keys
from canary.session.trace import Trace

Settled = list[tuple[Plan, Trace]]


def playable(plan: Plan, launcher: Launcher) -> Settled:
    """A hook on a request for permission gets a session in which nothing is approved beforehand."""
    asks = (plan.mode == ASKING or plan.harness.role(h.event) == "permission" for h in plan.hooks)
    asked = tuple(compress(plan.hooks, asks))
    if not (asked and plan.program and plan.program.option(ASKING)):
        return _playable(plan, launcher)
    rest = tuple(hook for hook in plan.hooks if hook not in asked)
    settled = _playable(replace(plan, hooks=rest), launcher) if rest else []
    return settled + traces_for([_asking(plan, asked, launcher)], launcher)


def _asking(plan: Plan, hooks: tuple[PlannedHook, ...], launcher: Launcher) -> Plan:
    """Without the project's own rules, which may approve the call and so keep the hook away."""
    wanted = {0, *(hook.trigger for hook in hooks)}
    actions = [a for n, a in enumerate(plan.actions) if n in wanted or a.kind in ("read", "tool")]
    moved = (
        structs.replace(hook, trigger=actions.index(plan.actions[hook.trigger or 0]))
        for hook in hooks
    )
    plan = replace(plan, own_settings=not _has_settings_to_set_aside(plan))
    stubbed = bool(plan.as_if) and stub_holds(replace(plan, hooks=hooks), launcher)
    return replace(
        plan, actions=tuple(actions), hooks=tuple(moved), mode=ASKING, stub_shell=stubbed
    )


def _playable(plan: Plan, launcher: Launcher) -> Settled:
    """With the real command and the project's own settings, unless the control fails with them."""
    ways = [plan, replace(plan, own_settings=False)] if _has_settings_to_set_aside(plan) else [plan]
    stubbed = [replace(way, stub_shell=True) for way in ways if plan.as_if]
    if not (stubbed := [way for way in stubbed if stub_holds(way, launcher)]):
        return _best(ways, launcher)
    real = _best(stubbed, launcher)
    if works(real[0][1]) or not (control := real[0][1].control):
        return real
    # The harness refuses the command by itself, so only a harmless one shows what stops a call.
    # Which hooks the real one gets to is known by now.
    fired = tuple(hook for hook in plan.hooks if control.runs[hook.id])
    ids = {hook.id for hook in fired}
    rest = [(way, structs.replace(t, disturbed=t.disturbed | ids)) for way, t in real]
    return rest + (_best([replace(w, hooks=fired) for w in ways], launcher) if fired else [])


def _best(ways: list[Plan], launcher: Launcher) -> Settled:
    """The first that works, or else the first that gets furthest."""
    tried = []
    for way in ways:
        tried.append(traces_for([way], launcher))
        if works(tried[-1][0][1]):
            return tried[-1]
    return max(tried, key=lambda settled: _calls(settled[0][1]).count(True))


def works(trace: Trace, actions: int | None = None) -> bool:
    """Whether the calls among the first so many `actions` ran with every hook muted."""
    return bool(calls := _calls(trace, actions)) and all(calls)


def _calls(trace: Trace, actions: int | None = None) -> list[bool]:
    """Whether each call ran in the control. One that is only a pause leaves no mark."""
    played = trace.control.played[:actions] if trace.control else ()
    return [each.happened for each in played if each.asked and each.action.kind != "pause"]


def with_a_stub(plan: Plan, launcher: Launcher) -> Plan:
    """Gives a plan with a pretend command a shell that runs nothing, if the harness takes it."""
    return replace(plan, stub_shell=bool(plan.as_if) and stub_holds(plan, launcher))


def stub_holds(plan: Plan, launcher: Launcher) -> bool:
    """The control without which no real command is given to a harness."""
    if not (plan.program and plan.program.launch.stub_shell and plan.project):
        return False
    known, key = plan.project.stub_controls, repr((plan.own_settings, _settings_in(plan)))
    with plan.project.stub_lock:
        if key not in known:
            harmless = replace(plan, actions=(Action("shell"),), watching="muted", mode="headless")
            (trace,) = launcher.run_all([replace(harmless, stub_shell=True, ends_early=True)])
            known[key] = trace.played[0].happened
    return known[key]


def _settings_in(plan: Plan) -> object:
    """What of the scene a harness could take for settings, and choose another shell by."""
    files = plan.scene.files.items()
    hidden = {p: text for p, text in files if any(part[0] == "." for part in p.parts[-3:])}
    return hidden, plan.scene.env


def _has_settings_to_set_aside(plan: Plan) -> bool:
    project = plan.project
    return project is not None and any(
        withheld_keys(project, source, True) != withheld_keys(project, source, False)
        for source in project.setup.sources
        if isinstance(source.document.data, dict)
    )
