"""Plays the source's triggers and the project's cases on one harness."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from canary.config.discovery import discover
from canary.config.matchers import can_fire
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.judge.cases import why_unplayable
from canary.judge.ports import AGAIN, USUAL
from canary.judge.result import Result
from canary.scenarios.describing import described_action
from canary.scenarios.scenario import Origin, Scenario, unbound
from canary.search.proposing import Proposer
from canary.search.triggers import Trigger
from canary.session.parallel import Progress
from canary.session.plan import Plan
from canary.verify.inspection import Inspection


@dataclass(frozen=True)
class Trial:
    """One trigger of one hook."""

    name: str
    trigger: Trigger
    origin: Origin
    helpers: tuple[str, ...] = ()  # the names of the hooks that its earlier steps need


@dataclass
class Played:
    results: dict[str, dict[str, Result]] = field(default_factory=dict)  # by name, and by action
    untried: dict[str, str] = field(default_factory=dict)  # by action, with the reason
    turned_down: set[str] = field(
        default_factory=set
    )  # the actions that the harness itself refuses
    others: dict[str, list[Result]] = field(default_factory=dict)  # by the id of any other hook
    cases: dict[str, Finding] = field(default_factory=dict)  # by action


def anew(inspection: Inspection, plugin: Path | None) -> Inspection:
    """Returns it for the drafts in force. Hooks that should do nothing there are watched too."""
    old = inspection.setup
    setup = discover(old.harness, old.start, [plugin] if plugin else [], with_modules=True)
    setup.hooks += filter(can_fire, setup.set_aside)
    return replace(inspection, setup=setup)


def spoke_though_set_aside(setup: Setup, hook: ConfiguredHook, played: Played) -> bool:
    runs = (run for each in played.others.get(hook.id, ()) for run in each.runs)
    return hook in setup.set_aside and any(run.status or run.stdout or run.stderr for run in runs)


def play(
    inspection: Inspection,
    hooks: Mapping[str, ConfiguredHook],
    trials: Sequence[Trial],
    progress: Progress,
    why_not: Callable[[Trigger], str | None] = lambda trigger: None,
) -> Played:
    """`hooks` has, by name, the hook that stands for each of the source's on this harness."""
    played, root = Played(), inspection.setup.root
    actions = _descriptions(trials, root)

    def scenarios(plan: Plan) -> list[Scenario]:
        planned, made = {each.id: each for each in unbound(plan.hooks)}, []
        for each in (t for t in trials if t.name in hooks and hooks[t.name].id in planned):
            trigger, helpers = each.trigger, [hooks[n].id for n in each.helpers if n in hooks]
            if why := why_unplayable(trigger.actions, trigger.scene, plan) or why_not(trigger):
                played.untried[actions[repr(trigger.written(root))]] = why
            else:
                hook = planned[hooks[each.name].id]
                made.append(Proposer(plan, None).scenario(hook, trigger, each.origin, helpers))
        return made

    played.others, observed = inspection.play_more(scenarios, progress)
    played.turned_down = {actions[repr(each.written)] for each in observed.turned_down}
    for name, hook in hooks.items():
        usual, *later = played.others[hook.id]
        own = played.results[name] = {USUAL: usual}
        for result in later:
            action = actions.get(repr(result.trigger), USUAL)
            is_an_approval = result.has_approved and result.reason == Reason.TOOK_EFFECT
            own[f"{action} with nobody to approve" if is_an_approval else action] = result
    for hook in hooks.values():
        played.others.pop(hook.id, None)
    for finding, results in inspection.played_cases(progress, recorded=True):
        played.cases[action := f'the case "{finding.extra["case"]}"'] = finding
        if finding.reason == Reason.CASE_SKIPPED:
            played.untried[action] = finding.detail
        for name, hook in hooks.items():
            for number, result in enumerate(r for r in results if hook.id in r.ruling.hooks):
                played.results[name][action + AGAIN * number] = result
    return played


def _descriptions(trials: Sequence[Trial], root: Path) -> dict[str, str]:
    """Returns a few words for each trigger, by its written form. No two get the same."""
    described: dict[str, str] = {}
    for written in (each.trigger.written(root) for each in trials):
        words = described_action(written)
        if repr(written) not in described:
            is_taken = words in described.values()
            described[repr(written)] = (
                f"{words} (trial {len(described) + 1})" if is_taken else words
            )
    return described
