"""What to try next on a hook: each test that it made, with the triggers that turn it."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator
from itertools import islice
from typing import NamedTuple

from canary.search.answers import CRASHES, Answer
from canary.search.coverage import FAR, Coverage
from canary.search.triggers import Trigger
from canary.watching.notes import LOOKS, Command, Error, Note, Reached, Test

_MOST_AT_A_PLACE = 6  # with no new line reached
_MOST_WAYS = 4  # to turn one test


class Lead(NamedTuple):
    origin: Answer
    note: Note
    has_spoken: bool
    is_strong: bool = True

    def may_have_gained_unseen(self, answer: Answer) -> bool:
        """Whether the trigger got a new part, or the test's outcome does not show."""
        is_a_text_test = isinstance(self.note, Test) and self.note.kind not in LOOKS
        is_longer = len(answer.trigger.before) > len(self.origin.trigger.before)
        is_unseen = isinstance(self.note, Test) and not self.note.subject
        return self.is_strong and (not is_a_text_test or is_longer or is_unseen)

    def needs_another_way(self, answer: Answer, *, was_new: bool) -> bool:
        """Whether the hook choked on this way to follow it, or still made the test as before."""
        errors = (
            {n for n in a.watched.notes if isinstance(n, Error)} for a in (answer, self.origin)
        )
        if answer.finding.reason in CRASHES or next(errors) - next(errors):
            return True
        return not was_new and isinstance(self.note, Test) and self.note.kind not in LOOKS


class Leads:
    """Goes deep first: what a run has gained is kept for the next.

    A test that was turned before, or one of many at a place, gives only a weak lead.
    """

    def __init__(self, ways: Callable[[Lead], Iterator[Trigger]]) -> None:
        self.coverage, self._ways = Coverage(), ways
        self._seen: set[Hashable] = set()
        self._followed: set[Hashable] = set()
        self._at: Counter[object] = Counter()
        self.strong, self.weak = deque[Lead](), deque[Lead]()

    def take_in(self, answer: Answer, *, has_spoken: bool, after: Lead | None = None) -> bool:
        """Whether the run showed anything new. If so, its tests become leads."""
        notes = [each for each in answer.watched.notes if not isinstance(each, Reached)]
        if went_further := self.coverage.add(answer.watched):
            self._at.clear()
        facts = set(map(_fact, notes))
        is_new = went_further or not facts <= self._seen
        if not (is_new or (after and after.may_have_gained_unseen(answer))):
            return False
        self._seen |= facts
        if after and _depth(answer) < _depth(after.origin):
            # It turned the hook away sooner, so the tests that they share are better tried there.
            shared = {_fact(n) for n in after.origin.watched.notes if not isinstance(n, Reached)}
            notes, went_further = [each for each in notes if _fact(each) not in shared], False
        leads: list[Lead] = []
        for note in sorted(notes, key=lambda each: self.coverage.distance(each.place)):
            kind, is_near = getattr(note, "kind", None), self.coverage.distance(note.place) < FAR
            if went_further and (is_near or kind == "field"):
                self._followed.discard(_fact(note))  # it may matter only now
            is_a_setting = kind == "variable" and not is_near
            (self.weak if is_a_setting else leads).append(Lead(answer, note, has_spoken))
        if has_spoken or not after:
            self.strong += leads
        else:
            self.strong.extendleft(reversed(leads))
        return is_new

    def next_lead(self, *, weak_too: bool) -> tuple[Lead, list[Trigger]] | None:
        """With the ways to follow it."""
        while self.strong:
            note = (lead := self.strong.popleft()).note
            is_turned = _fact(note, turned=True) in self._seen
            if (
                is_turned
                or _fact(note) in self._followed
                or self._at[note.place] >= _MOST_AT_A_PLACE
            ):
                self.weak.appendleft(lead)
            elif triggers := list(islice(self._ways(lead), _MOST_WAYS)):
                self._followed.add(_fact(note))
                self._at[note.place] += 1
                self.weak.append(lead)  # for the ways that are not needed now
                return lead, triggers
        while self.weak and weak_too:
            lead = self.weak.popleft()._replace(is_strong=False)
            if not lead.has_spoken:
                return lead, list(islice(self._ways(lead), 1))
        return None


def _depth(answer: Answer) -> int:
    return sum(1 for _ in answer.watched.reached)


def _fact(note: Note, *, turned: bool = False) -> Hashable:
    """What is the same about a note, whatever the trigger."""
    if isinstance(note, Command):
        return note.place, note.words[0], turned
    if isinstance(note, Error):
        return note.place, note.name, note.message if note.name == "KeyError" else "", turned
    assert isinstance(note, Test)
    own = (note.subject, *note.wanted) if note.kind in LOOKS else note.wanted
    if any("canary" in str(each) for each in own) or note.kind == "less":
        own = () if note.kind in (*LOOKS, "less") else (note.subject,)
    return note.place, note.kind, own, bool(note.outcome) != turned
