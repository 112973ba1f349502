"""Makes a plan start the skill or the subagent in whose front matter its hooks stand."""

from dataclasses import replace

from msgspec import structs

from canary.config.front_matter import FrontMatterSource, owner_of
from canary.config.matchers import TOOL_ROLES
from canary.config.setup import ConfiguredHook
from canary.session.plan import Action, Plan, PlannedHook
from canary.session.trace import Trace

_CALLS = ("shell", "read", "edit", "write", "mcp", "tool", "pause")


def can_activate(hook: ConfiguredHook, as_if: str | None) -> bool:
    """Whether one headless turn can bring the hook's moment."""
    if (owner := owner_of(hook)) is None:
        return True
    if owner.rule.of == "subagent":
        return not as_if and hook.role != "permission"
    # The prompt comes before the skill, and a resumed session has forgotten its hooks.
    return hook.role != "prompt"


def activating(plan: Plan, owner: FrontMatterSource | None) -> Plan:
    if owner is None:
        return plan
    if owner.rule.of == "skill":
        kept = [each for each in plan.actions if each != Action("start", "resume")]
        actions: tuple[Action, ...] = (Action("skill", owner.name), *kept)
        sure = (*TOOL_ROLES, "turn-end")
    else:
        kept = [each for each in plan.actions if each.kind in _CALLS]
        actions = (Action("subagent", owner.name, inner=tuple(kept)),)
        sure = (*TOOL_ROLES, "subagent-end")

    def moved(hook: PlannedHook) -> PlannedHook:
        """In a trace, a subagent's calls follow the action that started it."""
        action = None if hook.trigger is None else plan.actions[hook.trigger]
        role = plan.harness.role(hook.event)
        trigger = 1 + kept.index(action) if action in kept else None
        expected = hook.expected and role in sure and (role not in TOOL_ROLES or bool(trigger))
        return structs.replace(hook, trigger=trigger, expected=expected)

    return replace(plan, actions=actions, hooks=tuple(map(moved, plan.hooks)))


def was_activated(trace: Trace) -> bool:
    return (trace.control or trace).played[0].happened
