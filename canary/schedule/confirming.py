"""Plays each recorded plan again with no tap, since a tap can hide what a harness does."""

from dataclasses import replace

from msgspec import structs

from canary.judge.observation import observations_in
from canary.judge.untouched import can_go_untouched, difference
from canary.schedule.launcher import Launcher
from canary.session.plan import ASKING, Plan
from canary.session.trace import Trace

_PRETENDED = "The harness held a harmless command, so the config as it is could not be tried."
_SET_ASIDE = "The scripted calls ran only with some of the project's settings left out."


def confirmed(
    settled: list[tuple[Plan, Trace]], launcher: Launcher, always: int | None = None
) -> list[Trace]:
    """A trace that speaks for no hook is passed over, unless its position is `always`."""
    traces = [
        structs.replace(trace, unconfirmed=None if plan.alone else why_unconfirmed(plan))
        for plan, trace in settled
    ]
    untouched = {
        n: each
        for n, (plan, _) in enumerate(settled)
        if (each := _untouched(plan, traces[n], n == always))
    }
    played = launcher.run_all(list(untouched.values()))
    doubts: list[tuple[int, Plan]] = []
    for (n, plan), bare in zip(untouched.items(), played, strict=True):
        trace = traces[n] = structs.replace(traces[n], untouched=bare)
        judged = (
            s
            for s in observations_in(trace)
            if s.hook in plan.hooks and s.hook.id not in trace.disturbed
        )
        for identity in sorted({seen.hook.identity for seen in judged if difference(seen, bare)}):
            doubts.append(
                (n, replace(plan, hooks=tuple(h for h in plan.hooks if h.identity == identity)))
            )
    # The hook alone shows whose the difference is, and whether the environment explains it.
    pairs = [each for _, plan in doubts for each in (replace(plan, watching="tapped-bare"), plan)]
    again = launcher.run_all(pairs)
    for (n, plan), tapped, bare in zip(doubts, again[::2], again[1::2], strict=True):
        look = structs.replace(tapped, control=traces[n].control, untouched=bare)
        looks = traces[n].second_looks | {hook.id: look for hook in plan.hooks}
        traces[n] = structs.replace(traces[n], second_looks=looks)
    return traces


def why_unconfirmed(plan: Plan) -> str | None:
    as_it_is = plan.own_settings or plan.mode == ASKING
    return _PRETENDED if plan.pretends else None if as_it_is else _SET_ASIDE


def _untouched(plan: Plan, trace: Trace, wanted: bool) -> Plan | None:
    confined = plan.project is not None and plan.project.sandbox.ends_strays
    hooks = tuple(h for h in plan.hooks if can_go_untouched(trace.runs[h.id], ends_strays=confined))
    wanted |= any(hook.id not in trace.disturbed for hook in hooks)
    if not (wanted and trace.control) or trace.control.failure or plan.pretends:
        return None
    return replace(plan, hooks=hooks, watching="untouched")
