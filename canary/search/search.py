"""The search on one harness: it takes samples, explores each hook alone, and proposes scenarios."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from canary.config.front_matter import FrontMatterSource
from canary.core.reasons import Reason
from canary.registry.knowledge import Knowledge
from canary.scenarios.activating import activating
from canary.scenarios.scenario import Origin, Scenario, Tried, Unsent, WeakPoint, unbound
from canary.search.answers import Answer, is_a_last_word
from canary.search.clues import Clues
from canary.search.exploring import MOST_SECONDS, Exploration
from canary.search.guards import weak_points
from canary.search.runner import running
from canary.search.samples import Sample, sampling_actions, take_samples
from canary.search.supplying import explained
from canary.search.triggers import Trigger
from canary.session.parallel import Progress, in_parallel
from canary.session.plan import ASKING, Action, Plan, PlannedHook


@dataclass(eq=False)
class Searched:
    """What the search found out about one hook."""

    found: Exploration
    tried: Tried
    proposals: dict[Scenario, Trigger]  # one for each kind of answer

    @property
    def scenarios(self) -> list[Scenario]:
        doubted = (each.scenario for each in self.tried.weak_points if each.scenario)
        return list(dict.fromkeys([*self.proposals, *doubted]))


@dataclass
class Search:
    default: Plan  # in a sandbox with no network
    owner: FrontMatterSource | None  # the skill or the subagent that has the hooks
    table: Knowledge
    progress: Progress
    every_answer: bool = False  # also propose the kinds of answer that the default actions get
    # By hook id: a search from before a repair, whose samples and triggers are used again.
    earlier: Mapping[str, Searched] = field(default_factory=dict)

    def carry_out(self, wanted: Sequence[str]) -> dict[str, Searched]:
        """`wanted` are the ids of the hooks to search."""
        assert self.default.project
        project, label = self.default.project, self.default.label
        hooks = [hook for hook in unbound(self.default.hooks) if hook.id in wanted]
        clues = {hook.id: Clues(project.setup, project.hooks[hook.id]) for hook in hooks}
        shared = Counter(text for each in clues.values() for text in {w.text for w in each.written})
        for own in clues.values():
            own.put_own_first(shared)
        samples = {name: each.found.samples for name, each in self.earlier.items()}
        plans = self._sampling([hook for hook in hooks if hook.id not in samples], clues)
        for each in in_parallel(take_samples, plans, f"{label}, payloads", self.progress):
            samples |= each

        def explore(hook: PlannedHook) -> Searched:
            own, version = samples[hook.id], self.default.version
            with running(project, hook, own, self.default.hook_limit) as runner:
                found = Exploration(hook, clues[hook.id], own, runner, self.table, version)
                earlier = self.earlier.get(hook.id)
                found.explore(project.usual_ending, earlier.found if earlier else None)
                return self._searched(found, list(earlier.proposals.values()) if earlier else [])

        hooks = [hook for hook in hooks if samples[hook.id]]
        results = in_parallel(explore, hooks, f"{label}, search", self.progress)
        return {hook.id: each for hook, each in zip(hooks, results, strict=True)}

    def _sampling(self, hooks: list[PlannedHook], clues: dict[str, Clues]) -> list[Plan]:
        role = self.default.harness.role
        starts = [clues[hook.id].tested for hook in hooks if role(hook.event) == "session-start"]
        sources = [s for s in ("compact", "resume") if any(s in texts for texts in starts)]
        actions = sampling_actions(self.default, [Action("start", source) for source in sources])
        plan = replace(self.default, actions=actions, hooks=tuple(hooks), own_settings=False)
        plan = activating(plan, self.owner)
        asked = tuple(hook for hook in hooks if role(hook.event) == "permission")
        rest = tuple(hook for hook in hooks if hook not in asked)
        plans = (replace(plan, hooks=rest), replace(plan, hooks=asked, mode=ASKING))
        return [each for each in plans if each.hooks]

    def _searched(self, found: Exploration, again: list[Trigger]) -> Searched:
        """The triggers in `again` are proposed whatever the hook now makes of them."""
        answers = list(self._worth_playing(found))
        triggers = dict.fromkeys([*(each.trigger for each in answers), *again])
        proposals = {self._scenario(found, trigger): trigger for trigger in triggers}
        if unsent := found.unsent:
            trigger = replace(unsent.trigger, supplied=())
            proposals = {scenario: t for scenario, t in proposals.items() if t != trigger}
            scenario = replace(self._scenario(found, trigger), unsent=_unsent(found, unsent))
            proposals[scenario] = trigger
        weak = []
        for code, detail, shown_by, is_stopped in weak_points(found):
            origin: Origin = "everyday" if is_stopped else "way-round"
            to_show = self._scenario(found, shown_by, origin) if shown_by else None
            weak.append(WeakPoint(code, detail, to_show, is_stopped))
        tried = Tried(
            runs=found.runner.runs,
            actions=dict(+found.tried),
            changed=tuple(found.written),
            contacts=found.contacts,
            out_of_time_after=MOST_SECONDS if found.out_of_time else None,
            held_back=next((each.finding.detail for each in found.held_back), None),
            may_need_the_network=found.clues.may_need_the_network,
            answered=bool(answers),
            weak_points=tuple(weak),
        )
        return Searched(found, tried, proposals)

    def _worth_playing(self, found: Exploration) -> Iterator[Answer]:
        answers, role = list(found.answers.values()), found.clues.hook.role
        usual = [] if self.every_answer else list(self._on_the_default_actions(found))
        for each in answers:
            says_nothing = each.finding.reason == Reason.SILENT and not each.run.status
            matters = not says_nothing or each.spoken.refuses or each.spoken.approves
            if matters and each.kind not in usual and not is_a_last_word(each, answers, role):
                yield each

    def _on_the_default_actions(self, found: Exploration) -> Iterator[object]:
        """The kinds of answer that the default scenario proves."""
        for sample in found.samples:
            if _is_among(sample, self.default.actions) and not found.clues.is_filtered:
                yield found.ask(sample.harmless).kind

    def _scenario(
        self, found: Exploration, trigger: Trigger, origin: Origin = "trigger"
    ) -> Scenario:
        """The other hooks of the event run too, since one may undo another's answer."""
        hook, role = found.hook, self.default.harness.role
        hooks = tuple(h for h in unbound(self.default.hooks) if role(h.event) == role(hook.event))
        plan = replace(self.default, actions=(trigger.action,), scene=trigger.scene, hooks=hooks)
        return Scenario(origin, plan, self.owner, hook, trigger.written(found.clues.setup.root))


def _is_among(sample: Sample, actions: Sequence[Action]) -> bool:
    if sample.action.kind in ("prompt", "stop") or sample.action == Action("start", "new"):
        return True  # every session has these
    return any(map(sample.fits, actions))


def _unsent(found: Exploration, answer: Answer) -> Unsent:
    sample, names = found.runner.sample_for(answer.trigger), answer.trigger.supplied
    told = [explained(name, sample, found.table.harness.name) for name in names]
    fixes = "\n".join(dict.fromkeys(fix for _, fix in told))
    return Unsent(names, " ".join(fault for fault, _ in told), fixes, answer.spoken.refuses)
