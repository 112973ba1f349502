"""Makes repair after repair in drafts, and keeps those that the real harness proves."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from canary.base.drafts import Drafts, current, on_disk, trying
from canary.config.project_settings import FILE, project_settings, telling_part
from canary.core.findings import WORST_FIRST
from canary.core.fixes import Edit
from canary.fix.configs import config_repairs
from canary.fix.repairs import Repair, edited, may_touch
from canary.fix.scripts import ScriptRepairs
from canary.fix.standing import Standing, is_mended, is_worse

# The place of a hook and a question. None leaves it unanswered.
Ask = Callable[[str, str], bool | None]
HookKey = tuple[int, str]  # the number of its standing, and its name there
_MOST_TRIALS, _MOST_REPAIRS = 6, 12  # for one hook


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
    unanswered: dict[HookKey, str] = field(default_factory=dict)
    _answers: dict[tuple[HookKey, str], bool] = field(default_factory=dict)
    _for_the_person: list[HookKey] = field(default_factory=list)

    def best(self, broken: list[HookKey]) -> Mended:
        """All together if that works, and otherwise one by one."""
        whole = self._mended(self.start, broken)
        if self._holds(whole):
            return whole
        hopeful = [key for key in broken if self._is_mended(whole, key)]
        fewer = {key for key, _ in whole.made} - {*hopeful}
        if fewer and self._holds(best := self._mended(self.start, hopeful)):
            return best
        best = self.start
        for key in hopeful:
            tries = (self._mended(best, [key], beside=beside) for beside in (False, True))
            best = next(filter(self._holds, tries), best)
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

    def does_harm(self, attempt: Mended) -> bool:
        return any(map(is_worse, self.start.standings, attempt.standings))

    def marked(self, attempt: Mended) -> Mended:
        """With the hooks that the person said are not for the model, in the project's settings."""
        for key in self._for_the_person:
            standing = attempt.standings[key[0]]
            root, command = standing.inspection.setup.root, standing.hooks[key[1]].command
            with trying(attempt.drafts):
                parts = [*project_settings(root).not_for_the_model, telling_part(command or "")]
                drafts = edited(Edit(root / FILE, ("not_for_the_model",), [*dict.fromkeys(parts)]))
            attempt = self._with(attempt, key, Repair("A hook speaks to the person.", drafts))
        return attempt

    def _holds(self, attempt: Mended) -> bool:
        loops = (
            "loops" in finding.extra["warnings"]
            for (number, name), repair in attempt.made
            if not repair.may_loop and (finding := attempt.standings[number].finding(name))
        )
        mended = all(self._is_mended(attempt, key) for key, _ in attempt.made)
        return mended and not any(loops) and not self.does_harm(attempt)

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
                attempt = self._first(attempt, key, _from_a_run(played, key, seen, beside=beside))
            if attempt is played:
                break
        return attempt

    def _first(self, attempt: Mended, key: HookKey, repairs: Iterator[Repair]) -> Mended:
        """The attempt with the first of them that changes something, and is allowed."""
        setup = attempt.standings[key[0]].inspection.setup
        with trying(attempt.drafts):
            for repair in repairs:
                changes = any(draft != current(path) for path, draft in repair.drafts.items())
                allowed = all(may_touch(setup, p, in_home=self.in_home) for p in repair.drafts)
                if changes and allowed and self._is_wanted(key, repair):
                    return self._with(attempt, key, repair)
        return attempt

    def _with(self, attempt: Mended, key: HookKey, repair: Repair) -> Mended:
        made = replace(attempt, made=(*attempt.made, (key, repair)))
        return self.with_drafts(made, {**attempt.drafts, **repair.drafts})

    def _is_wanted(self, key: HookKey, repair: Repair) -> bool:
        if not (question := repair.question):
            return True
        if (key, question) not in self._answers:
            finding = self.start.standings[key[0]].finding(key[1])
            answer = self.ask(str(finding and finding.where), question)
            self._answers[key, question] = repair.presumed if answer is None else answer
            if answer is False and repair.asks_for_whom:
                self._for_the_person.append(key)
            elif answer is None and not repair.presumed:
                self.unanswered[key] = question
        return self._answers[key, question]


def _from_files(attempt: Mended, key: HookKey) -> Iterator[Repair]:
    standing = attempt.standings[key[0]]
    if hook := standing.hooks.get(key[1]):
        each = standing.inspection
        yield from config_repairs(each.setup, hook, each.faults_of(hook))


def _from_a_run(
    played: Mended, key: HookKey, seen: set[object], *, beside: bool
) -> Iterator[Repair]:
    """A fault that outlives its repair gets no second one, or the first would stay for nothing."""
    standing = played.standings[key[0]]
    for fault in standing.answers(key[1]):
        hook, inspection = standing.hooks[key[1]], standing.inspection
        sign = (key, fault.reason, str(fault.extra["trigger"]), fault.extra.get("words"))
        if fault.verdict in WORST_FIRST[:2] and fault.extra["fired"] and sign not in seen:
            seen.add(sign)
            yield from config_repairs(inspection.setup, hook, [fault])
            yield from ScriptRepairs(inspection, hook, fault, beside)
