"""Searches the hooks of one harness for triggers, and plays what that proposes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from canary.config.front_matter import owner_of
from canary.config.kinds import kind_of
from canary.config.setup import ConfiguredHook
from canary.judge.observation import Observation
from canary.judge.result import Result
from canary.registry.knowledge import Knowledge
from canary.scenarios.scenario import Scenario, Tried
from canary.schedule.observing import Observed
from canary.scripts.answering import only_draws
from canary.search.modules import NEEDS_NODE, can_run_alone
from canary.search.proposing import Proposed, Searched
from canary.search.remembering import TriggerCache
from canary.search.search import Search
from canary.session.parallel import Progress
from canary.session.plan import Plan
from canary.session.project import Project
from canary.verify.options import VerifyOptions
from canary.verify.silences import MUTE_ROLES

_NO_SEARCH = "canary did not search for what makes each hook speak: that needs a sandbox."


@dataclass
class Searching:
    """`hooks` run in the harness, and `dead` are those of them that their config keeps away."""

    project: Project
    table: Knowledge
    options: VerifyOptions
    hooks: Sequence[ConfiguredHook]
    dead: Sequence[ConfiguredHook]
    plan_for: Callable[[list[ConfiguredHook]], Plan]
    progress: Progress
    notes: list[str]
    earlier: Mapping[str, Searched] = field(default_factory=dict)  # from before a repair

    def search(self, cache: TriggerCache | None = None) -> dict[str, Proposed]:
        """Returns what to play for each hook, by its id."""
        commands = [hook for hook in self.hooks if kind_of(hook) in ("command", "function")]
        alive = (hook for hook in commands if hook not in self.dead and not only_draws(hook))
        wanted = [hook for hook in alive if hook.role not in (None, *MUTE_ROLES)]
        if not (wanted and self.options.search):
            return {}
        if self.project.sandbox.kind == "none":
            self.notes.append(_NO_SEARCH)
            return {}
        if not all(map(can_run_alone, wanted)):
            self.notes.append(NEEDS_NODE)
            wanted = list(filter(can_run_alone, wanted))
        project, searches = self.project.offline(), dict[str, Proposed]()
        for owner in dict.fromkeys(map(owner_of, wanted)):
            plan = self.plan_for([hook for hook in commands if owner_of(hook) is owner])
            plan, every_answer = replace(plan, project=project), self.options.every_answer
            search = Search(
                plan, owner, self.table, self.progress, every_answer, self.earlier, cache
            )
            searches |= search.carry_out([hook.id for hook in wanted])
        return searches

    def search_and_play(
        self, play: Callable[[dict[str, Proposed], list[Scenario]], Observed]
    ) -> tuple[dict[str, Proposed], Observed]:
        """A hook that no longer answers its remembered triggers is searched anew."""
        program = self.project.program if self.options.remembers else None
        cache = TriggerCache(self.project.setup, program.label) if program else None
        while True:
            searches = self.search(cache)
            observed = play(searches, [s for each in searches.values() for s in each.scenarios])
            remembered = (name for name, each in searches.items() if each.tried.remembered)
            stale = [name for name in remembered if _is_stale(observed.of(name))]
            if not (cache and stale):
                return searches, observed
            for name in stale:
                cache.forget(self.project.hooks[name])
            cache = None


def _is_stale(observations: list[Observation]) -> bool:
    """Whether a trigger got no answer, or nothing did."""

    def answered(seen: Observation) -> bool:
        return any(run.status or run.stdout or run.stderr for run in seen.runs)

    last_tries = (s for s in observations if s.scenario and not s.scenario.otherwise)
    triggers = (seen for seen in last_tries if seen.origin == "trigger")
    return not (all(map(answered, triggers)) and any(map(answered, observations)))


def as_shown(proposed: Proposed, results: list[Result], observed: Observed) -> Tried:
    """With the weak points of a guard that works, where the harness has shown them."""
    shown: dict[str, str] = {}
    for each in proposed.weak_points if any(result.blocked for result in results) else ():
        if not each.scenario or observed.stopped.get(each.scenario) is each.stopped:
            shown[each.code] = f"{shown.get(each.code, '')}\n{each.detail}".strip()
    return replace(proposed.tried, warnings=shown | dict(proposed.tried.warnings))
