"""Plays all hooks of a plan in one session, and again apart only where that is needed."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from canary.judge.interference import smaller_groups
from canary.schedule.launcher import Launcher
from canary.session.plan import Plan
from canary.session.trace import Trace


def traces_for(plans: Sequence[Plan], launcher: Launcher) -> list[tuple[Plan, Trace]]:
    """Each hook of each plan is undisturbed in exactly one of them."""
    muted = [replace(plan, watching="muted") for plan in plans if plan.project and not plan.alone]
    first = launcher.run_all([*plans, *muted])  # the slower ones start first
    traces, controls = first[: len(plans)], {}
    for plan, trace in zip(muted, first[len(plans) :], strict=True):
        controls[plan.actions] = trace
    pending = [(plan, {hook.id for hook in plan.hooks}) for plan in plans]
    settled = []
    while pending:
        again: list[tuple[Plan, set[str]]] = []
        for (plan, wanted), trace in zip(pending, traces, strict=True):
            if not plan.alone:
                trace = structs.replace(trace, control=controls.get(plan.actions))
            for hooks, doubted in smaller_groups(trace):
                if doubted & wanted:
                    again.append((replace(plan, hooks=hooks), doubted & wanted))
                wanted = wanted - doubted
            disturbed = frozenset(hook.id for hook in plan.hooks) - wanted
            settled.append((plan, structs.replace(trace, disturbed=disturbed)))
        if pending := again:
            traces = launcher.run_all([plan for plan, _ in again])
    return settled
