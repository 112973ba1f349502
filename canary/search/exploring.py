"""Tries trigger after trigger on one hook, and keeps the smallest for each kind of answer."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from canary.core.reasons import Reason, Verdict
from canary.judge.judge import BROKEN
from canary.judge.result import all_contacts
from canary.judge.written import by_hooks
from canary.registry.knowledge import Knowledge
from canary.search.answers import HELD_BACK, Answer, Kind, answer_of, is_about_the_trigger
from canary.search.candidates import Candidates
from canary.search.clues import Clues
from canary.search.runner import Runner
from canary.search.samples import Sample
from canary.search.supplying import Supplier
from canary.search.triggers import Trigger, shrunk
from canary.session.plan import PlannedHook
from canary.session.scene import Scene

# The budget of one hook. The number of runs ends nearly every search, so results do not vary.
MOST_RUNS, MOST_SECONDS = 200, 45.0
MOST_KINDS = 5
_FIRST_RUNS, _FURTHER_RUNS, _SUPPLIED_RUNS, _SHRINKING_RUNS = 60, 60, 30, 40
_MOST_HELD_BACK = 3  # runs that hang or lack the network


@dataclass
class Exploration:
    hook: PlannedHook
    clues: Clues
    samples: list[Sample]
    runner: Runner
    table: Knowledge
    version: str | None
    answers: dict[Kind, Answer] = field(default_factory=dict)
    unsent: Answer | None = None  # what it says once it is given what the harness does not send
    held_back: list[Answer] = field(default_factory=list)
    tried: Counter[str] = field(default_factory=Counter)  # by the kind of action
    written: dict[str, None] = field(default_factory=dict)  # the files that it changed
    out_of_time: bool = False

    def __post_init__(self) -> None:
        self._known: dict[Trigger, Answer] = {}
        self._earlier_triggers: list[Trigger] = []
        self._counted: set[Trigger] = set()
        self._dismissed: Counter[Kind] = Counter()
        self._deadline = time.monotonic() + MOST_SECONDS

    @property
    def spoke(self) -> bool:
        return any(each.is_for_the_model for each in self.answers.values())

    @property
    def every_answer(self) -> list[Answer]:
        return list(self._known.values())

    @property
    def every_trigger(self) -> list[Trigger]:
        """Those of earlier searches too."""
        return [*self._earlier_triggers, *self._known]

    @property
    def contacts(self) -> list[str] | None:
        return all_contacts(each.run.contacts for each in self._known.values())

    @property
    def refusals(self) -> list[Answer]:
        """The smallest of each kind first."""
        found = (*self.answers.values(), *self._known.values())
        return [each for each in found if each.spoken.refuses and not each.trigger.supplied]

    def answers_for(self, reason: Reason) -> list[Answer]:
        """Every one that is predicted to have this reason, and not only the smallest."""
        role, real = (
            self.clues.hook.role,
            (a for a in self._known.values() if not a.trigger.supplied),
        )
        return [a for a in real if a.finding.reason == reason and not is_about_the_trigger(a, role)]

    def explore(self, usual_ending: str, earlier: "Exploration | None" = None) -> None:
        """After a repair, it tries only what the hook answered `earlier`, if anything."""
        self._earlier_triggers = earlier.every_trigger if earlier else []
        usual = self.ask(self.samples[0].harmless).finding
        if usual.verdict == Verdict.NEVER_RAN or usual.reason in (*BROKEN, Reason.SYNTAX_ERROR):
            return  # no trigger can say more of it
        if earlier and (earlier.spoke or earlier.unsent):
            answered = (each.trigger for each in earlier.every_answer if each.kind)
            self._try(
                dict.fromkeys(replace(t, supplied=()) for t in answered), until_it_speaks=False
            )
            if self.spoke:
                self.tried = earlier.tried
                return
        candidates = Candidates(self.clues, self.samples, usual_ending)
        self._try(islice(candidates.first(), _FIRST_RUNS), until_it_speaks=False)
        if not self.spoke:
            self._supply(islice(candidates.first(), _SUPPLIED_RUNS))
        if not (self.spoke or self.unsent):
            fresh = (
                t for t in chain(candidates.further(), candidates.first()) if t not in self._known
            )
            self._try(islice(fresh, _FURTHER_RUNS), until_it_speaks=True)

    def ask(self, trigger: Trigger, lacking: str | None = None) -> Answer:
        if lacking or trigger not in self._known:
            run = self.runner.run(trigger, lacking)
            answer = answer_of(self.table, self.version, self.hook, trigger, run)
            if lacking:
                return answer
            self._known[trigger] = answer
            self.written |= dict.fromkeys(by_hooks(run.changed, None) or ())
            if answer.finding.reason in HELD_BACK:
                self.held_back.append(answer)
        return self._known[trigger]

    def _may_go_on(self) -> bool:
        self.out_of_time |= time.monotonic() > self._deadline
        hangs = sum(each.run.ending != "exited" for each in self.held_back) >= _MOST_HELD_BACK
        return not (self.out_of_time or hangs) and self.runner.runs < MOST_RUNS

    def _try(self, triggers: Iterable[Trigger], *, until_it_speaks: bool) -> None:
        role = self.clues.hook.role
        for trigger in triggers:
            if (
                not self._may_go_on()
                or len(self.answers) >= MOST_KINDS
                or (until_it_speaks and self.spoke)
            ):
                return
            self.tried[trigger.action.kind] += trigger not in self._counted
            self._counted.add(trigger)
            kind = (answer := self.ask(trigger)).kind
            if kind in self.answers and _is_plainer(trigger, self.answers[kind].trigger):
                self.answers[kind] = answer
            if kind is None or kind in self.answers or self._dismissed[kind] > 1:
                continue
            if trigger.scene.files and is_about_the_trigger(answer, role):
                continue
            if is_about_the_trigger(answer := self._smallest(answer), role):
                self._dismissed[kind] += 1
            else:
                self.answers[kind] = answer

    def _supply(self, triggers: Iterable[Trigger]) -> None:
        supplier = Supplier(self.clues)
        lacking = {each.action: supplier.lacking(each) for each in self.samples}
        for trigger in triggers:
            if (names := lacking[self.runner.sample_for(trigger).action]) and self._may_go_on():
                answer = self.ask(replace(trigger, supplied=names))
                if answer.is_for_the_model and len(answer.kind or ()) > 1:  # and no crash
                    answer = self._smallest(answer)
                    if answer.trigger.supplied:
                        self.unsent = answer
                    else:
                        self._try([answer.trigger], until_it_speaks=True)
                    return

    def _smallest(self, answer: Answer) -> Answer:
        most, role = self.runner.runs + _SHRINKING_RUNS, self.clues.hook.role

        def still_holds(trigger: Trigger) -> bool:
            if self.runner.runs >= most or not self._may_go_on():
                return False
            if not self.clues.lets_through(trigger):
                return False
            other = self.ask(trigger)
            sound = is_about_the_trigger(answer, role) or not is_about_the_trigger(other, role)
            return other.kind == answer.kind and sound

        trigger = answer.trigger
        plainer = replace(trigger, action=self.samples[0].harmless.action, pieces=())
        if trigger.scene != Scene() and not trigger.supplied and still_holds(plainer):
            trigger = plainer
        return self.ask(shrunk(trigger, still_holds))


def _is_plainer(trigger: Trigger, known: Trigger) -> bool:
    """One command or phrase reads better than several that only work together."""
    return len(trigger.pieces) == 1 < len(known.pieces) and trigger.scene == Scene()
