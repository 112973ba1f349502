"""The search on one harness: take samples, explore each hook alone, and prove what was found."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from msgspec import structs

from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.registry.knowledge import Knowledge
from canary.search.answers import Answer, Kind, answer_of, is_a_last_word
from canary.search.clues import Clues
from canary.search.exploring import MOST_RUNS, Exploration
from canary.search.guards import WeakPoint, weak_points
from canary.search.proving import Conjecture, Prover
from canary.search.runner import running
from canary.search.samples import Sample, sampling_actions, take_samples
from canary.search.triggers import Trigger
from canary.session.parallel import Progress, in_parallel
from canary.session.plan import ASKING, Action, Plan, PlannedHook
from canary.session.trace import HookRun, Trace


@dataclass
class Searched:
    """What the search found out about one hook."""

    found: Exploration
    claims: list[Conjecture] = field(default_factory=list)  # one for each kind of answer
    weak_points: list[WeakPoint] = field(default_factory=list)
    unsent: Conjecture | None = None


@dataclass
class Search:
    base: Plan  # as `verify` played it, in a sandbox with no network
    activating: Callable[[Plan], Plan]  # starts the skill or the subagent that has the hooks
    table: Knowledge
    judged: Callable[[Trace], list[Finding]]
    progress: Progress

    def carry_out(
        self, heard: dict[str, list[HookRun]], again: dict[str, list[Trigger]]
    ) -> dict[str, Searched]:
        """`heard` has the hooks to search, each with the runs whose kind is proved already.

        The triggers in `again` are played whatever the search finds.
        """
        assert self.base.project
        project, label = self.base.project, self.base.label
        hooks = [_free(hook) for hook in self.base.hooks if hook.id in heard]
        clues = {hook.id: Clues(project.setup, project.hooks[hook.id]) for hook in hooks}
        shared = Counter(text for each in clues.values() for text in {w.text for w in each.written})
        for own in clues.values():
            own.put_own_first(shared)
        samples: dict[str, list[Sample]] = {}
        for each in in_parallel(
            take_samples, self._sampling(hooks, clues), f"{label}, payloads", self.progress
        ):
            samples |= each
        hooks = [hook for hook in hooks if samples[hook.id]]

        def explore(hook: PlannedHook) -> Searched:
            with running(project, hook, samples[hook.id], self.base.hook_limit) as runner:
                found = Exploration(
                    hook, clues[hook.id], samples[hook.id], runner, self.table, self.base.version
                )
                found.explore(project.usual_ending)
                searched = self._to_prove(found, heard[hook.id])
            own = {claim.trigger for claim in searched.claims}
            searched.claims += [Conjecture(t, hook) for t in again.get(hook.id, ()) if t not in own]
            return searched

        title = f"{label}, search of up to {MOST_RUNS} runs a hook"
        results = in_parallel(explore, hooks, title, self.progress)
        claims = [c for each in results for c in (*each.claims, each.unsent) if c]
        claims += [point.claim for each in results for point in each.weak_points if point.claim]
        base = replace(self.base, actions=(), hooks=tuple(map(_free, self.base.hooks)))
        Prover(base, self.activating, self.judged, self.progress).prove(claims)
        return {hook.id: each for hook, each in zip(hooks, results, strict=True)}

    def _sampling(self, hooks: list[PlannedHook], clues: dict[str, Clues]) -> list[Plan]:
        role = self.base.harness.role
        starts = [clues[hook.id].tested for hook in hooks if role(hook.event) == "session-start"]
        sources = [s for s in ("compact", "resume") if any(s in texts for texts in starts)]
        extra = [Action("start", source) for source in sources]
        actions = sampling_actions(self.base, extra)
        asked = tuple(hook for hook in hooks if role(hook.event) == "permission")
        rest = tuple(hook for hook in hooks if hook not in asked)
        free = tuple(map(_free, self.base.hooks))
        plan = self.activating(replace(self.base, actions=actions, hooks=free, own_settings=False))
        return [replace(plan, hooks=rest)] * bool(rest) + [
            replace(plan, hooks=asked, mode=ASKING)
        ] * bool(asked)

    def _to_prove(self, found: Exploration, heard: list[HookRun]) -> Searched:
        hook, answers, role = found.hook, list(found.answers.values()), found.clues.hook.role
        known = {self._kind(found, each) for each in heard}
        claims = [
            Conjecture(each.trigger, hook)
            for each in answers
            if each.kind not in known and not is_a_last_word(each, answers, role)
            if _is_worth_playing(each, found)
        ]
        unsent = None
        if found.unsent:
            unsent = Conjecture(replace(found.unsent.trigger, supplied=()), hook, speaks=False)
        return Searched(found, claims, list(weak_points(found)), unsent)

    def _kind(self, found: Exploration, run: HookRun) -> Kind | None:
        return answer_of(
            self.table, self.base.version, found.hook, found.samples[0].harmless, run
        ).kind


def _is_worth_playing(answer: Answer, found: Exploration) -> bool:
    """A bare "allow" changes nothing, except where permission is asked for."""
    quiet = answer.finding.reason == Reason.SILENT and not (
        answer.run.status or answer.spoken.refuses
    )
    return not quiet or found.clues.hook.role == "permission"


def _free(hook: PlannedHook) -> PlannedHook:
    """A hook that stays away from a trigger is never accused of that."""
    return structs.replace(hook, trigger=None, expected=False, must_fire=False)
