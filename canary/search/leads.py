"""What to try next on a hook: each test that it made, with the triggers that turn it."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import islice

from canary.search.answers import Answer
from canary.search.coverage import Coverage
from canary.search.triggers import Trigger
from canary.watching.notes import LOOKS, Command, Error, Note, Reached, Test

_MOST_AT_A_PLACE = 6  # with no new line reached
_MOST_WAYS = 4  # to turn one test


@dataclass
class Lead:
    origin: Answer
    note: Note


class Leads:
    """Goes deep first: what a run has gained is kept for the next.

    A test that was turned before, or one of many at a place, gives only a weak lead.
    """

    def __init__(self, ways: Callable[[Answer, Note], Iterator[Trigger]]) -> None:
        self.coverage, self._ways = Coverage(), ways
        self._seen: set[Hashable] = set()
        self._followed: set[Hashable] = set()
        self._at: Counter[object] = Counter()
        self.strong, self.weak = deque[Lead](), deque[Lead]()

    def take_in(self, answer: Answer) -> bool:
        """Whether the run showed anything new. If so, its tests become leads."""
        notes = [each for each in answer.watched.notes if not isinstance(each, Reached)]
        if went_further := self.coverage.add(answer.watched):
            self._at.clear()
        facts = set(map(_fact, notes))
        if not went_further and facts <= self._seen:
            return False
        self._seen |= facts
        gates = self.coverage.gates
        notes.sort(key=lambda note: not any(gate.holds(note.place) for gate in gates))
        leads = [Lead(answer, note) for note in notes]
        if answer.is_for_the_model:
            self.strong += leads
        else:
            self.strong.extendleft(reversed(leads))
        return True

    def next_triggers(self, *, weak_too: bool) -> Iterator[Trigger] | None:
        """The ways to follow one lead. None if no lead is left."""
        while self.strong:
            note = (lead := self.strong.popleft()).note
            is_turned = _fact(note, turned=True) in self._seen
            if (
                is_turned
                or _fact(note) in self._followed
                or self._at[note.place] >= _MOST_AT_A_PLACE
            ):
                self.weak.appendleft(lead)
            elif triggers := list(islice(self._ways(lead.origin, note), _MOST_WAYS)):
                self._followed.add(_fact(note))
                self._at[note.place] += 1
                return iter(triggers)
        while self.weak and weak_too:
            lead = self.weak.popleft()
            if not lead.origin.is_for_the_model:
                return islice(self._ways(lead.origin, lead.note), 1)
        return None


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
