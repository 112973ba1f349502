"""The search on one harness: it takes samples, explores each hook alone, and proposes scenarios."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from canary.config.front_matter import FrontMatterSource
from canary.config.matchers import TOOL_ROLES
from canary.config.mods import sees_the_result
from canary.core.reasons import Reason
from canary.registry.knowledge import Knowledge
from canary.scenarios.activating import activating
from canary.scenarios.defaults import OTHER_TOOLS
from canary.scenarios.scenario import unbound
from canary.search.answers import Answer, is_a_last_word
from canary.search.clues import Clues
from canary.search.exploring import Exploration
from canary.search.guards import Weakness, weak_points
from canary.search.memory import Left, Memory
from canary.search.outcome import Outcome, all_it_read, files_left, to_play, tried_of
from canary.search.proposing import Proposed, Proposer, Searched
from canary.search.remembering import TriggerCache
from canary.search.runner import Sampled, running
from canary.search.samples import Sample, sampling_actions, take_samples
from canary.session.parallel import Progress, in_parallel, unreported
from canary.session.plan import ASKING, Action, Plan, PlannedHook


@dataclass
class Search:
    default: Plan  # in a sandbox with no network
    owner: FrontMatterSource | None  # the skill or the subagent that has the hooks
    table: Knowledge
    progress: Progress
    every_answer: bool = False  # also propose the kinds of answer that the default actions get
    # By hook id: a search from before a repair, whose samples and triggers are used again.
    earlier: Mapping[str, Searched] = field(default_factory=dict)
    cache: TriggerCache | None = None
    samples: dict[str, list[Sample]] = field(default_factory=dict)  # by hook id, as far as known

    def __post_init__(self) -> None:
        assert self.default.project
        self._project, self._proposer = self.default.project, Proposer(self.default, self.owner)
        self.samples |= {name: each.found.samples for name, each in self.earlier.items()}
        self._weaknesses: dict[str, list[Weakness]] = {}

    def carry_out(self, wanted: Sequence[str]) -> dict[str, Proposed]:
        """`wanted` are the ids of the hooks to search."""
        hooks = {hook.id: hook for hook in unbound(self.default.hooks) if hook.id in wanted}
        recalled = {n: self.cache and self.cache.recall(self._project.hooks[n]) for n in hooks}
        kept = {name: outcome for name, outcome in recalled.items() if outcome}
        proposed = {n: self._proposer.remembered(hooks[n], each) for n, each in kept.items()}
        if len(kept) < len(hooks):
            left = [each for outcome in kept.values() for each in outcome.left]
            for found in self._explore(hooks, hooks.keys() - kept.keys(), left):
                proposed[found.hook.id] = self._searched(found)
        return {name: proposed[name] for name in hooks if name in proposed}

    def _explore(
        self, hooks: dict[str, PlannedHook], wanted: set[str], left: list[Left]
    ) -> list[Exploration]:
        """Each hook by itself first. That shows which files they leave for each other."""
        project, label, limit = self._project, self.default.label, self.default.hook_limit
        clues = {n: Clues(project.setup, project.hooks[n], project.usual_ending) for n in hooks}
        shared = Counter(text for each in clues.values() for text in {w.text for w in each.written})
        for own in clues.values():
            own.put_own_first(shared)
        plans = self._sampling([h for h in hooks.values() if h.id not in self.samples], clues)
        for each in in_parallel(take_samples, plans, f"{label}, payloads", self.progress):
            self.samples |= each
        sampled = {
            n: Sampled(hook, self.samples[n]) for n, hook in hooks.items() if self.samples[n]
        }

        def explore(name: str) -> Exploration:
            with running(project, sampled[name], limit) as runner:
                version, earlier = self.default.version, self.earlier.get(name)
                found = Exploration(
                    hooks[name], clues[name], self.samples[name], runner, self.table, version
                )
                found.explore(earlier.found if earlier else None)
                self._weaknesses[name] = list(weak_points(found))
            return found

        def go_on(found: Exploration) -> None:
            memory = Memory(
                [each for each in left if each.hook_id in sampled], found.clues.new_file
            )
            sources = (
                memory.source_of(a, note) for a in found.every_answer for note in a.watched.tests
            )
            if (names := {each.hook_id for each in sources if each}) and not found.unsent:
                helpers = [
                    each for name, each in sampled.items() if name in names - {found.hook.id}
                ]
                with running(project, sampled[found.hook.id], limit, helpers) as runner:
                    found.go_on(runner, helpers, memory)

        names = [name for name in sampled if name in wanted]
        explored = in_parallel(explore, names, f"{label}, search", self.progress)
        left += [each for found in explored for each in files_left(found)]
        in_parallel(go_on, explored, "", unreported)
        return explored

    def _sampling(self, hooks: list[PlannedHook], clues: dict[str, Clues]) -> list[Plan]:
        role = self.default.harness.role
        starts = [clues[hook.id].tested for hook in hooks if role(hook.event) == "session-start"]
        sources = [s for s in ("compact", "resume") if any(s in texts for texts in starts)]
        extra = [Action("start", source) for source in sources]
        guards = (hook for hook in hooks if role(hook.event) in TOOL_ROLES)
        named = {text for hook in guards for text in clues[hook.id].tested}
        for kind, call in OTHER_TOOLS.items():
            if (tool := self.default.harness.tools.get(kind)) and "plan" not in kind:
                extra += [] if named.isdisjoint(tool.names) else [call]
        if any(sees_the_result(clues[h.id].hook) and "isError" in clues[h.id].words for h in hooks):
            extra.append(Action("shell", fails=True))
        actions = sampling_actions(self.default, extra)
        plan = replace(self.default, actions=actions, hooks=tuple(hooks), own_settings=False)
        plan = activating(plan, self.owner)
        asked = tuple(hook for hook in hooks if role(hook.event) == "permission")
        rest = tuple(hook for hook in hooks if hook not in asked)
        plans = (replace(plan, hooks=rest), replace(plan, hooks=asked, mode=ASKING))
        return [each for each in plans if each.hooks]

    def _searched(self, found: Exploration) -> Searched:
        """The triggers of a search before a repair are proposed, whatever they get now."""
        name, answers = found.hook.id, list(self._worth_playing(found))
        again = self.earlier[name].proposals.values() if name in self.earlier else ()
        triggers = dict.fromkeys([*(each.trigger for each in answers), *again])
        outcome = Outcome(
            [to_play(found, trigger) for trigger in triggers],
            self._weaknesses[name],
            files_left(found),
            tried_of(found, answered=bool(answers)),
        )
        searched = self._proposer.searched(found, outcome)
        # What accuses a hook, or explains its silence, is found anew each time.
        is_whole = not (outcome.tried.cut_short or outcome.tried.unwatched or found.held_back)
        is_plain = not searched.errors and not any(each.unsent for each in searched.proposals)
        if self.cache and found.spoke and is_whole and is_plain:
            self.cache.keep(found.clues.hook, outcome, dict.fromkeys(all_it_read(found)))
        return searched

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
        known = {each.trigger: each for each in found.every_answer}
        for sample in found.samples:
            answer = known.get(sample.start(found.clues))
            if answer and _is_among(sample, self.default.actions) and not found.clues.is_filtered:
                yield answer.kind


def _is_among(sample: Sample, actions: Sequence[Action]) -> bool:
    if sample.action.kind in ("prompt", "stop") or sample.action == Action("start", "new"):
        return True  # every session has these
    return any(map(sample.fits, actions))
