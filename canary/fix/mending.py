"""Makes repair after repair in drafts, and keeps those that the real harness proves."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace

from canary.base.drafts import Drafts, current, on_disk, trying
from canary.config.project_settings import excusing
from canary.fix.configs import config_repairs
from canary.fix.repairs import Question, Repair, edited, may_touch
from canary.fix.replaying import harm_of
from canary.fix.scripts import ScriptRepairs
from canary.fix.standing import Standing, is_mended, what_is_worse
from canary.fix.users import other_user

# The place of a hook and a question. None leaves it unanswered.
Ask = Callable[[str, str], bool | None]
HookKey = tuple[int, str]  # the number of its standing, and its name there
_MOST_TRIALS, _MOST_REPAIRS = 6, 12  # for one hook
_NOT_PROVED = "canary tried a repair, and the hook was still not proved in the real harness."


@dataclass(frozen=True)
class Mended:
    standings: list[Standing]
    drafts: Drafts = field(default_factory=dict)
    made: tuple[tuple[HookKey, Repair], ...] = ()


@dataclass
class Mender:
    start: Mended
    in_home: bool
    ask: Ask
    guards: Collection[HookKey] = ()  # the hooks that the person says are meant to refuse
    why_left: dict[HookKey, str] = field(default_factory=dict)  # the first obstacle of each
    _answers: dict[tuple[HookKey, str], bool] = field(default_factory=dict)
    _for_the_person: list[HookKey] = field(default_factory=list)

    def best(self, broken: list[HookKey]) -> Mended:
        """All together if that works, and otherwise one by one."""
        whole = self._mended(self.start, broken)
        if self._holds(whole):
            return whole
        hopeful = [key for key in broken if self._is_mended(whole, key)]
        fewer = {key for key, _ in whole.made} - {*hopeful}
        for key in fewer:
            self.why_left.setdefault(key, _NOT_PROVED)
        if fewer and self._holds(best := self._mended(self.start, hopeful)):
            return best
        best = self.start
        for key in hopeful:
            for beside in (False, True):
                if not (flaw := self._flaw(tried := self._mended(best, [key], beside=beside))):
                    best = tried
                    break
                self.why_left.setdefault(key, f"Its repair was dropped. {flaw}")
        return best

    def with_drafts(self, attempt: Mended, drafts: Drafts) -> Mended:
        """Hooks that were trusted are tried as if their changes were too. No others are."""
        real = {path: draft for path, draft in drafts.items() if draft != on_disk(path)}
        trusted = (
            s.inspection.options.assume_trusted or not s.untrusted for s in self.start.standings
        )
        pairs = zip(attempt.standings, trusted, strict=True)
        standings = [each.with_drafts(real, assume_trusted=assumed) for each, assumed in pairs]
        return replace(attempt, standings=standings, drafts=real)

    def harm(self, attempt: Mended) -> str | None:
        return next(filter(None, map(what_is_worse, self.start.standings, attempt.standings)), None)

    def marked(self, attempt: Mended) -> Mended:
        """With the hooks that the person said are not for the model, in the project's settings."""
        for key in self._for_the_person:
            standing = attempt.standings[key[0]]
            with trying(attempt.drafts):
                drafts = edited(excusing(standing.inspection.setup, standing.hooks[key[1]]))
            attempt = self._with(attempt, key, Repair("A hook speaks to the person.", drafts))
        return attempt

    def _holds(self, attempt: Mended) -> bool:
        return self._flaw(attempt) is None

    def _flaw(self, attempt: Mended) -> str | None:
        if not all(self._is_mended(attempt, key) for key, _ in attempt.made):
            return _NOT_PROVED
        for (number, name), repair in attempt.made:
            answers = attempt.standings[number].answers(name)
            if not repair.may_loop and any("loops" in each.warnings for each in answers):
                return "The hook's note would keep the turn going for ever."
        return self.harm(attempt)

    def _is_mended(self, attempt: Mended, key: HookKey) -> bool:
        return is_mended(self.start.standings[key[0]], attempt.standings[key[0]], key[1])

    def _mended(self, attempt: Mended, keys: list[HookKey], *, beside: bool = False) -> Mended:
        """What the files alone show is repaired first, since that needs no launch."""
        seen: set[object] = set()
        for _ in range(_MOST_TRIALS):
            for key in keys:
                for _ in range(_MOST_REPAIRS):
                    before, attempt = attempt, self._first(attempt, key, _from_files(attempt, key))
                    if attempt is before:
                        break
            played = attempt
            for key in keys:
                repairs = _from_a_run(played, key, seen, beside=beside, is_guard=key in self.guards)
                attempt = self._first(attempt, key, repairs, played)
            if attempt is played:
                break
        return attempt

    def _first(
        self, attempt: Mended, key: HookKey, repairs: Iterator[Repair], played: Mended | None = None
    ) -> Mended:
        """Adds the first repair that changes something, is allowed and does no harm."""
        with trying(attempt.drafts):
            for repair in repairs:
                if all(draft == current(path) for path, draft in repair.drafts.items()):
                    continue
                if not (self._is_allowed(key, repair) and self._is_wanted(key, repair)):
                    continue
                after = self._with(attempt, key, repair)
                if not (played and repair.changes_code):
                    return after
                states = zip(played.standings, attempt.standings, after.standings, strict=True)
                if not (harm := harm_of(repair, key, states)):
                    return after
                self.why_left.setdefault(key, f"Its repair was dropped. {harm}")
        return attempt

    def _is_allowed(self, key: HookKey, repair: Repair) -> bool:
        setup = self.start.standings[key[0]].inspection.setup
        for path in repair.drafts:
            if not may_touch(setup, path, in_home=self.in_home):
                why = f"canary does not change {setup.spell(path)}, which is not your own."
                if may_touch(setup, path, in_home=True):
                    why = "Files in your home are repaired only with --scope user."
                self.why_left.setdefault(key, why)
                return False
        return True

    def _with(self, attempt: Mended, key: HookKey, repair: Repair) -> Mended:
        made = replace(attempt, made=(*attempt.made, (key, repair)))
        return self.with_drafts(made, {**attempt.drafts, **repair.drafts})

    def _is_wanted(self, key: HookKey, repair: Repair) -> bool:
        questions = (*repair.questions, *self._about_other_users(repair))
        return all(self._answer(key, question) for question in questions)

    def _about_other_users(self, repair: Repair) -> Iterator[Question]:
        standings = self.start.standings
        setups = [each.inspection.setup for each in standings]
        configs = {source.path.resolve() for setup in setups for source in setup.sources}
        for script in repair.drafts.keys() - configs if repair.changes_code else ():
            if user := other_user(script, setups):
                names = setups[0].spell(user), setups[0].spell(script)
                yield Question(
                    "{} uses {} too, and would get its new output. Change it?".format(*names)
                )

    def _answer(self, key: HookKey, question: Question) -> bool:
        if (key, question.text) not in self._answers:
            answer = self.ask(self.start.standings[key[0]].where(key[1]), question.text)
            self._answers[key, question.text] = question.presumed if answer is None else answer
            if answer is False and question.asks_for_whom:
                self._for_the_person.append(key)
            elif answer is False:
                self.why_left.setdefault(key, f"{question.text} You said no.")
            elif answer is None and not question.presumed:
                ways = ", or ".join(
                    filter(None, ["run canary fix without --yes", question.other_way])
                )
                self.why_left.setdefault(key, f"{question.text} To say yes, {ways}.")
        return self._answers[key, question.text]


def _from_files(attempt: Mended, key: HookKey) -> Iterator[Repair]:
    standing = attempt.standings[key[0]]
    if hook := standing.hooks.get(key[1]):
        each = standing.inspection
        yield from config_repairs(each.setup, hook, each.faults_of(hook))


def _from_a_run(
    played: Mended, key: HookKey, seen: set[object], *, beside: bool, is_guard: bool
) -> Iterator[Repair]:
    """A fault that outlives its repair gets no second one, or the first would stay for nothing."""
    standing = played.standings[key[0]]
    for fault in standing.answers(key[1]):
        hook, inspection = standing.hooks[key[1]], standing.inspection
        sign = (key, fault.reason, str(fault.trigger), fault.words)
        if fault.is_a_fault and fault.runs and sign not in seen:
            seen.add(sign)
            yield from config_repairs(inspection.setup, hook, [fault.ruling])
            for way in dict.fromkeys((beside, True)):
                yield from ScriptRepairs(inspection, standing.inspected, hook, fault, way, is_guard)
