"""Tries trigger after trigger on one hook, and keeps the smallest for each kind of answer."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import islice

from canary.config.setup import ConfiguredHook
from canary.core.reasons import Reason, Verdict
from canary.judge.judge import BROKEN
from canary.judge.result import all_contacts
from canary.judge.written import by_hooks
from canary.registry.knowledge import Knowledge
from canary.search.answers import (
    HELD_BACK,
    Answer,
    Kind,
    answer_of,
    broke_off,
    is_about_the_trigger,
    prints_an_error,
)
from canary.search.candidates import Candidates
from canary.search.clues import Clues
from canary.search.coverage import Coverage
from canary.search.leads import Lead, Leads
from canary.search.memory import Memory
from canary.search.runner import Runner, Sampled
from canary.search.samples import Sample, sample_for
from canary.search.satisfying import Satisfier
from canary.search.states import States
from canary.search.supplying import Supplier, is_a_guess
from canary.search.triggers import Trigger, shrunk
from canary.search.unwatched import unwatched_parts
from canary.session.plan import PlannedHook
from canary.session.scene import Scene
from canary.watching.notes import LOOKS, Note, Test

# The budget of one hook. Only the last depends on the machine's load. It is for hooks that sleep.
MOST_RUNS, MOST_PROCESSOR_SECONDS, MOST_SECONDS = 200, 30.0, 180.0
MOST_KINDS = 5
_SHRINKING_RUNS = 40
_WEAK_RUNS = 20  # on weak leads, for a hook that is still silent
_PATIENCE = 12  # runs that reach no new line, once it has spoken or if it has none that speaks
_OUTSIDE_RUNS = {"unwatched": 60, "silent": 10, "other": 2}
_MOST_HELD_BACK = 3  # runs that hang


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
    coverage: Coverage = field(default_factory=Coverage)  # of the runs with nothing supplied
    helpers: Sequence[Sampled] = ()  # the hooks that leave it a file on an earlier step
    # By a trigger with earlier steps: one with a made-up file that gets the same kind of answer.
    shortcuts: dict[Trigger, Trigger] = field(default_factory=dict)
    cut_short: str | None = None  # after what

    def __post_init__(self) -> None:
        self._known: dict[Trigger, Answer] = {}
        self._first_step_notes: set[Note] = set()
        self._earlier_triggers: list[Trigger] = []
        self._dismissed: Counter[Kind] = Counter()
        self._deadline = time.monotonic() + MOST_SECONDS
        self._memory = Memory((), self.clues.new_file)
        self._candidates = Candidates(self.clues, self.samples)

    @property
    def runs(self) -> int:
        return len(self._known)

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
        real = (each for each in self._known.values() if not each.trigger.supplied)
        sound = (each for each in real if not (self._is_dismissed(each) or prints_an_error(each)))
        return [each for each in sound if each.finding.reason == reason]

    def explore(self, earlier: "Exploration | None" = None) -> None:
        """After a repair, it tries only what the hook answered `earlier`, if anything."""
        self._earlier_triggers = earlier.every_trigger if earlier else []
        starts = self._candidates.starts() or [self.samples[0].harmless]
        usual = self.ask(starts[0]).finding
        if usual.verdict == Verdict.NEVER_RAN or usual.reason in (*BROKEN, Reason.SYNTAX_ERROR):
            return  # no trigger can say more of it
        if earlier and (earlier.spoke or earlier.unsent):
            answered = (each.trigger for each in earlier.every_answer if each.kind)
            self._try_all(dict.fromkeys(replace(t, supplied=()) for t in answered))
            if self.spoke:
                self.tried, self.shortcuts = earlier.tried, earlier.shortcuts
                return
        self._follow(starts)
        if not self.spoke:
            self._supply(starts)
        if not self.unsent:
            self._from_outside()

    def go_on(self, runner: Runner, helpers: Sequence[Sampled], memory: Memory) -> None:
        """With earlier steps that leave it the files which it looks for."""
        self.runner, self.helpers, self._memory = runner, helpers, memory
        self._deadline = time.monotonic() + MOST_SECONDS
        asking = (
            each.trigger
            for each in self._known.values()
            if not (each.trigger.supplied or each.is_for_the_model)
            if any(memory.source_of(each, note) for note in each.watched.notes)
        )
        self._follow(list(islice(asking, len(self.samples))))

    def is_sent(self, trigger: Trigger) -> bool:
        """Whether the harness would run the hook on it."""
        has_a_sample = any(each.fits(trigger.action) for each in self.samples)
        return has_a_sample and self.clues.lets_through(trigger)

    def with_runner(self, runner: Runner) -> "Exploration":
        """For `ask_unwatched` on another thread."""
        other = copy(self)
        other.runner = runner
        return other

    def ask_unwatched(self, trigger: Trigger) -> Answer:
        """As it runs in the harness, where watching could change a race."""
        run = self.runner.run(trigger)
        return answer_of(self.table, self.version, self.hook, trigger, run, None, self._function)

    @property
    def _function(self) -> ConfiguredHook | None:
        return None if self.clues.hook.command else self.clues.hook

    def ask(self, trigger: Trigger) -> Answer:
        if trigger not in self._known:
            run, watched = self.runner.watch(trigger)
            answer = answer_of(
                self.table, self.version, self.hook, trigger, run, watched, self._function
            )
            self._known[trigger] = answer
            self.clues.take_in(watched)
            self._first_step_notes |= (
                set() if trigger.before or trigger.scene.files else {*watched.notes}
            )
            self.written |= dict.fromkeys(by_hooks(run.changed, None) or ())
            if not trigger.supplied:
                self.tried[trigger.action.kind] += 1
                self.coverage.add(watched)
            if answer.finding.reason in HELD_BACK:
                self.held_back.append(answer)
        return self._known[trigger]

    def _follow(self, starts: Sequence[Trigger]) -> None:
        """Turns one test after another, until no line that speaks is left to reach."""
        leads, weak_runs = Leads(self._new_ways), 0
        for trigger in (each for each in starts if self._may_go_on()):
            leads.take_in(answer := self.ask(trigger), has_spoken=self._counts(answer))
        self._try_all(starts)
        has_spoken = any(self._counts(self._known.get(each)) for each in starts)
        last_gain, gates = self.runs, len(leads.coverage.gates)
        while not (has_spoken and (not gates or starts[0].supplied)):
            if (has_spoken or not gates) and self.runs - last_gain >= _PATIENCE:
                return
            weak_too = not has_spoken and bool(gates) and weak_runs < _WEAK_RUNS
            if not (found := leads.next_lead(weak_too=weak_too)):
                return
            (lead, triggers), before = found, self.runs
            for trigger in triggers:
                if len(self.answers) >= MOST_KINDS or not self._may_go_on(matters=lead.is_strong):
                    return
                has_spoken |= (counts := self._counts(answer := self._try(trigger)))
                was_new = leads.take_in(answer, has_spoken=counts, after=lead)
                if counts or not lead.needs_another_way(answer, was_new=was_new):
                    break
            weak_runs += 0 if lead.is_strong else self.runs - before
            if (now := len(leads.coverage.gates)) != gates:
                last_gain, gates = self.runs, now

    def _new_ways(self, lead: Lead) -> Iterator[Trigger]:
        ways = self._ways(lead.origin, lead.note)
        return (each for each in ways if lead.is_strong or each not in self._known)

    def _ways(self, origin: Answer, note: Note) -> Iterator[Trigger]:
        """To a run in which this note would be another."""
        trigger = origin.trigger
        # A test that is the same with no earlier step counts no steps.
        if not (
            trigger.before
            and note in self._first_step_notes
            and not self._memory.source_of(origin, note)
        ):
            yield from self._memory.triggers_for(origin, note)
        if isinstance(note, Test) and note.kind not in LOOKS:
            yield from Satisfier(trigger, origin.watched, self.clues).triggers_for(note)
        elif not self._memory.source_of(origin, note):
            yield from States(trigger, origin.watched, self.clues).triggers_for(note)

    def _supply(self, starts: Sequence[Trigger]) -> None:
        supplier = Supplier(self.clues)
        for start in sorted(starts, key=lambda each: each.action.kind != "write"):
            tests = list(self._known[start].watched.tests) if start in self._known else []
            for names in supplier.supplements(self.samples, start, tests):
                if not (self.spoke or self.unsent) and self._may_go_on():
                    self._with_supplied(start, names)
                # Only with the tool's name in its place may it show which tool it waits for.
                given = self._known.get(replace(start, supplied=names))
                later = list(given.watched.tests) if given else tests
                for more in supplier.supplements(self.samples, start, later):
                    if set(more) > set(names) and not (self.spoke or self.unsent):
                        self._with_supplied(start, more)

    def _with_supplied(self, start: Trigger, names: tuple[str, ...]) -> None:
        """It goes on from the first run and from the furthest, if the supplement changes them."""
        alike = (a for a in self.every_answer if a.trigger.action.kind == start.action.kind)
        real = [each for each in alike if not each.trigger.supplied]
        furthest = max(real, key=lambda each: len(set(each.watched.reached)), default=None)
        changed = []
        for known in filter(None, (self._known.get(start), furthest)):
            other = self.ask(trigger := replace(known.trigger, supplied=names))
            if other.kind != known.kind or set(other.watched.notes) != set(known.watched.notes):
                changed.append(trigger)
        if changed:
            self._follow(list(dict.fromkeys(changed)))
        if unwatched_parts(self.every_answer):
            same = (t for t in self._candidates if t.action.kind == start.action.kind)
            self._try_all(replace(t, supplied=names) for t in islice(same, _OUTSIDE_RUNS["silent"]))

    def _from_outside(self) -> None:
        """What the hook tests inside another program does not show."""
        if unwatched_parts(self.every_answer):
            most = _OUTSIDE_RUNS["unwatched"]
        elif self.spoke and not self.coverage.gates:
            return
        else:
            most = _OUTSIDE_RUNS["silent" if self.coverage.gates and not self.spoke else "other"]
        self._try_all(islice(self._candidates, max(most, len(self.samples))))

    def _try_all(self, triggers: Iterable[Trigger]) -> None:
        for trigger in triggers:
            is_settled = self.unsent or (trigger.supplied and self.spoke)
            if len(self.answers) >= MOST_KINDS or is_settled or not self._may_go_on():
                return
            self._try(trigger)

    def _try(self, trigger: Trigger) -> Answer:
        """Keeps the answer, if it is of a new kind or has a better trigger."""
        kind = (answer := self.ask(trigger)).kind
        if (
            kind is None
            or self._dismissed[kind] > 1
            or (trigger.scene.files and self._is_dismissed(answer))
        ):
            return answer
        if known := self.answers.get(kind):
            if _is_plainer(trigger, known.trigger):
                self.answers[kind] = self.smallest(answer) if trigger.before else answer
                self.shortcuts |= (
                    {self.answers[kind].trigger: known.trigger} if trigger.before else {}
                )
        elif trigger.supplied and not self._counts(answer):
            return answer
        elif self._is_dismissed(smallest := self.smallest(answer)):
            self._dismissed[kind] += 1
        elif not smallest.trigger.supplied:
            self.answers[kind] = smallest
        elif not is_a_guess(smallest.trigger, sample_for(self.samples, trigger)):
            self.unsent = self.unsent or smallest
        return answer

    def _counts(self, answer: Answer | None) -> bool:
        """Whether it spoke to the model. A crash on what was supplied says nothing."""
        if not (answer and answer.is_for_the_model) or self._is_dismissed(answer):
            return False
        return not answer.trigger.supplied or len(answer.kind or ()) > 1

    def _is_dismissed(self, answer: Answer) -> bool:
        is_choked = broke_off(answer, self._known.values())
        return is_choked or is_about_the_trigger(answer, self.clues.hook.role)

    def _may_go_on(self, *, matters: bool = True) -> bool:
        """If what comes next `matters`, the search counts as cut short without it."""
        limits = {
            f"{MOST_RUNS} runs": self.runs >= MOST_RUNS,
            f"{MOST_PROCESSOR_SECONDS:g} s of processor time": self.runner.processor_seconds
            > MOST_PROCESSOR_SECONDS,
            f"{MOST_SECONDS:g} s": time.monotonic() > self._deadline,
            f"{_MOST_HELD_BACK} runs that hung": sum(
                a.run.ending != "exited" for a in self.held_back
            )
            >= _MOST_HELD_BACK,
        }
        reached = next((limit for limit, is_reached in limits.items() if is_reached), None)
        self.cut_short = self.cut_short or (reached if matters else None)
        return not reached

    def smallest(self, answer: Answer) -> Answer:
        most = self.runs + _SHRINKING_RUNS

        def still_holds(trigger: Trigger) -> bool:
            if self.runs >= most or not self._may_go_on(matters=False):
                return False
            if not self.clues.lets_through(trigger):
                return False
            other = self.ask(trigger)
            sound = self._is_dismissed(answer) or not self._is_dismissed(other)
            return other.kind == answer.kind and sound

        trigger = answer.trigger
        harmless = sample_for(self.samples, trigger).harmless
        plainer = replace(trigger, action=harmless.action, pieces=())
        if (trigger.scene != Scene() or trigger.supplied) and still_holds(plainer):
            trigger = plainer
        return self.ask(shrunk(trigger, still_holds))


def _is_plainer(trigger: Trigger, known: Trigger) -> bool:
    """A real step says more than a made-up file, and one phrase more than several."""
    if trigger.supplied:
        return False
    if trigger.before:
        return len(trigger.scene.files) < len(known.scene.files)
    return trigger.scene == Scene() and (
        known.scene != Scene() or len(trigger.pieces) <= 1 < len(known.pieces)
    )
