"""Plays triggers in the real harness, with as many in one session as cannot affect each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from canary.cases.planning import lead_in
from canary.core.findings import Finding
from canary.judge.hook_in_trace import hooks_in_trace
from canary.judge.interference import smaller_groups
from canary.judge.steps import StepInTrace
from canary.judge.untouched import difference
from canary.search.triggers import Trigger
from canary.session.parallel import Progress, in_parallel
from canary.session.plan import Action, Plan, PlannedHook
from canary.session.run import run
from canary.session.scene import Scene
from canary.session.trace import Trace
from canary.trials.confirming import confirmed, why_unconfirmed
from canary.trials.fallbacks import playable, stub_holds

_OPENING, _CLOSING = ("start", "prompt"), ("stop",)


@dataclass(eq=False)
class Conjecture:
    """That a trigger makes a hook answer. With no hook, that no guard stops it."""

    trigger: Trigger
    hook: PlannedHook | None
    speaks: bool = True
    finding: Finding | None = None  # the hook's, once it is played
    blocked: bool | None = None


@dataclass
class Prover:
    base: Plan  # the project with all of its hooks, and no action
    activating: Callable[[Plan], Plan]
    judged: Callable[[Trace], list[Finding]]
    progress: Progress
    _stubbed: bool = field(default=False, init=False)

    def prove(self, claims: Sequence[Conjecture]) -> None:
        """What is not clear in company is played again by itself, with every precaution."""
        label = f"{self.base.label}, triggers"
        pretend = any(each.trigger.action.pretend for each in claims)
        self._stubbed = pretend and stub_holds(self.base, self.progress)
        groups = self._groups([c for c in claims if not (self._asks(c) or _is_late(c))])
        plans = [self._plan(group) for group in groups]
        ways = ("muted", "tapped", "untouched")
        jobs = {
            (n, way): replace(plan, watching=way)  # type: ignore[arg-type]
            for n, plan in enumerate(plans)
            for way in ways[: 2 if plan.pretends else 3]
        }
        traces = dict(
            zip(jobs, in_parallel(run, list(jobs.values()), label, self.progress), strict=True)
        )
        settled = set()
        for n, (group, plan) in enumerate(zip(groups, plans, strict=True)):
            control, tapped, untouched = (traces.get((n, way)) for way in ways)
            assert tapped
            trace = structs.replace(
                tapped, control=control, untouched=untouched, unconfirmed=why_unconfirmed(plan)
            )
            settled |= {claim for claim in group if self._in_company(claim, trace)}
        unclear = [each for each in claims if each not in settled and each.hook]
        in_parallel(self._by_itself, unclear, f"{label} apart", self.progress)

    def _asks(self, claim: Conjecture) -> bool:
        return claim.hook is not None and self.base.harness.role(claim.hook.event) == "permission"

    def _groups(self, claims: list[Conjecture]) -> list[list[Conjecture]]:
        groups: list[list[Conjecture]] = []
        for claim in claims:
            group = next((g for g in groups if all(self._agree(claim, each) for each in g)), None)
            groups += [[claim]] if group is None else []
            if group is not None:
                group.append(claim)
        return groups

    def _agree(self, one: Conjecture, other: Conjecture) -> bool:
        (a, first), (b, second) = ((c.trigger.action, c.trigger.scene) for c in (one, other))
        if any(a.kind in kinds and b.kind in kinds for kinds in (_OPENING, _CLOSING)):
            return False
        if "start" in (a.kind, b.kind) and {a.text, b.text} & {"resume", "compact"}:
            return False
        if a.pretend != b.pretend and not self._stubbed:
            return False  # or the other could not be tried with the config as it is
        if a != b and a.text == b.text and a.kind not in ("shell", "prompt"):
            return False
        if one.hook and one.hook == other.hook:
            return first == second
        clash = any(second.files.get(path, text) != text for path, text in first.files.items())
        touched = {*map(str, first.files)} & {b.text} or {*map(str, second.files)} & {a.text}
        return not (clash or touched) and replace(first, files={}) == replace(second, files={})

    def _plan(self, claims: list[Conjecture]) -> Plan:
        scenes = [each.trigger.scene for each in claims]
        scene: Scene = replace(scenes[0], files={p: t for s in scenes for p, t in s.files.items()})
        wanted = dict.fromkeys(each.trigger.action for each in claims)
        actions: list[Action] = []
        for action in sorted(wanted, key=lambda a: (a.kind not in _OPENING, a.kind in _CLOSING)):
            actions += [*lead_in(action, actions, scene), action]
        own = {each.hook.identity if each.hook else None for each in claims}
        guards = self.base.harness.events_in(("before-tool",)) if None in own else ()
        hooks = tuple(h for h in self.base.hooks if h.identity in own or h.event in guards)
        plan = self.activating(replace(self.base, actions=tuple(actions), hooks=hooks, scene=scene))
        stub_shell = bool(self._stubbed and plan.as_if) and stub_holds(plan, self.progress)
        return replace(plan, stub_shell=stub_shell, ends_early=actions[-1].kind != "stop")

    def _in_company(self, claim: Conjecture, trace: Trace) -> bool:
        step = _step_of(claim.trigger.action, trace)
        if step.undecided:
            return False
        if claim.hook is None:
            claim.blocked = (
                StepInTrace(trace.untouched, step.number).blocked
                if trace.untouched
                else step.blocked
            )
            return True
        own = step.alone()
        (seen,) = (each for each in hooks_in_trace(own) if each.hook.id == claim.hook.id)
        doubted = any(claim.hook.id in ids for _, ids in smaller_groups(own))
        if doubted or (own.untouched and difference(seen, own.untouched)):
            return False
        self._note(claim, step)
        return (
            not claim.speaks
            or bool(seen.refusal)
            or not (claim.finding and claim.finding.minor)
            or any(s.for_the_person for _, s in seen.outputs)
        )

    def _by_itself(self, claim: Conjecture) -> None:
        plan = replace(self._plan([claim]), stub_shell=False, ends_early=False)
        if self._asks(claim):
            last = len(plan.actions) - 1
            plan = replace(plan, hooks=tuple(structs.replace(h, trigger=last) for h in plan.hooks))
        if _is_late(claim) and claim.trigger.action.kind not in _CLOSING:
            plan = replace(plan, actions=(*plan.actions, Action("pause")))
        settled = playable(plan, self.progress)
        claim.finding = None
        for trace in confirmed(settled, self.progress):
            self._note(claim, _step_of(claim.trigger.action, trace))

    def _note(self, claim: Conjecture, step: StepInTrace) -> None:
        assert claim.hook
        for finding in (
            f
            for f in self.judged(step.trace if _is_late(claim) else step.alone())
            if claim.hook.id in f.hooks
        ):
            claim.finding, claim.blocked = finding, None if step.undecided else step.blocked


def _is_late(claim: Conjecture) -> bool:
    """The text of a hook in the background comes with some later action."""
    return claim.hook is not None and claim.hook.background


def _step_of(action: Action, trace: Trace) -> StepInTrace:
    return StepInTrace(trace, [each.action for each in trace.played].index(action))
