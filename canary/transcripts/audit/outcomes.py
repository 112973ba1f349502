"""Pairs the runs of one firing with its deliveries, and says what became of each output."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from canary.transcripts.audit.entries import Delivery, Dialect, Run
from canary.transcripts.audit.outputs import Outlook

# Of two copies of a run, the one later in this list knows more: a fork may go on where it stopped.
Fate = Literal[
    "unknown", "queued", "silent", "for_the_person", "lost", "repeated", "cut", "reached"
]
FATES: tuple[Fate, ...] = get_args(Fate)
_OPENING = 200  # characters that identify a text whose middle or end was cut


class Ruling(NamedTuple):
    fate: Fate
    reason: str
    characters: int = 0  # that entered the model's context
    outlook: Outlook | None = None


@dataclass(slots=True)
class Firing:
    event: str
    runs: list[Run] = field(default_factory=list)
    deliveries: list[Delivery] = field(default_factory=list)


@dataclass(frozen=True)
class Ending:
    """The offsets at which the file's last response began and its last turn was over."""

    model_turn: int
    turn_over: int


class Judge:
    def __init__(self, dialect: Dialect, ending: Ending, marked: list[str]) -> None:
        self._dialect, self._ending, self._marked = dialect, ending, marked
        self._history: set[int] = set()  # hashes of what was sent, where repeats are dropped

    def rulings(self, firing: Firing) -> Iterator[tuple[Run | Delivery, Ruling]]:
        """One for each run, and one for each delivery whose run left no record."""
        for delivery in self._pair(firing) if firing.deliveries else ():
            yield delivery, self._sent(delivery.text, delivery.place.offset, False)
        if firing.event in self._dialect.rules.drops_repeats:
            sent = [text for run in firing.runs if run.sent for text in run.messages]
            self._history.update(map(hash, [*sent, *(each.text for each in firing.deliveries)]))
        for run in firing.runs:
            if run.sent is None:
                yield run, self._unsent(run, firing.event)
            else:
                limit = run.rule.cut_at
                cut = run.cut or bool(limit and len(run.sent.encode(errors="replace")) >= limit)
                yield run, self._sent(run.sent, run.place.offset, cut)

    def _outlook(self, run: Run, event: str) -> Outlook:
        return self._dialect.outputs.outlook(run.form, run.place.version, event)

    def _pair(self, firing: Firing) -> list[Delivery]:
        """Gives each run its text. Returns the deliveries that are left."""
        left = []
        for delivery in firing.deliveries:
            runs = [run for run in firing.runs if _may_carry(delivery, run)]
            if len(runs) > 1:
                # Of two hooks that print one text, the one whose shape works is credited.
                runs.sort(key=lambda run: not self._outlook(run, firing.event).expected)
            if delivery.rule.shared:
                _share_out(delivery.text, runs)
            elif owner := self._owner(delivery.text, runs):
                owner.sent = delivery.text
            else:
                left.append(delivery)
        for delivery in list(left):
            # The harness may have changed the text, or sent a second text of the same run.
            for run in firing.runs:
                if delivery.text in run.messages and run.sent not in (None, delivery.text):
                    run.sent = f"{run.sent}{delivery.text}"
                elif _may_carry(delivery, run) and self._outlook(run, firing.event).expected:
                    run.sent = delivery.text
                else:
                    continue
                left.remove(delivery)
                break
        return left

    def _owner(self, text: str, runs: list[Run]) -> Run | None:
        for run in runs:
            if text in run.messages:
                return run
        if cut := self._dialect.cut and self._dialect.cut.search(text):
            head = (cut.groupdict().get("head") or "").strip()
            for run in runs:
                if any(len(each) > len(text) and each.startswith(head) for each in run.messages):
                    return run
        return None

    def _sent(self, text: str, offset: int, cut: bool) -> Ruling:
        if offset >= self._ending.model_turn:
            return Ruling("queued", "no-model-turn")
        if cut or (self._dialect.cut and self._dialect.cut.search(text)):
            return Ruling("cut", "truncated", len(text))
        return Ruling("reached", "delivered", len(text))

    def _unsent(self, run: Run, event: str) -> Ruling:
        rule, role = run.rule, self._dialect.role(event)
        marked = self._marked and any(part in (run.command or "") for part in self._marked)
        aside = marked or rule.for_the_person or role == "notification"
        if rule.cancelled and not aside:
            return Ruling("unknown", run.doubt) if run.doubt else Ruling("lost", "timed-out")
        if not run.messages:
            if rule.for_the_person or run.form.spoken.for_the_person:
                return Ruling("for_the_person", "not-for-the-model")
            if run.doubt and not rule.stdout:
                return Ruling("unknown", run.doubt)
            return Ruling("silent", "silent")
        if aside:
            return Ruling("for_the_person", "not-for-the-model")
        outlook = self._outlook(run, event)
        repeat = event in self._dialect.rules.drops_repeats and outlook.expected is not False
        if repeat and any(hash(text) in self._history for text in run.messages):
            return Ruling("repeated", "already-sent")
        if run.doubt or not outlook.witnessed:
            return Ruling("unknown", run.doubt or "not-recorded", 0, outlook)
        offset = run.place.offset
        had_chance = (
            offset < self._ending.model_turn
            or role == "session-end"
            or (role == "turn-end" and offset <= self._ending.turn_over)
            # A subagent's file ends here, with no record that its turn is over.
            or (role == "subagent-end" and outlook.expected is False)
        )
        if not had_chance:
            return Ruling("queued", "no-model-turn", 0, outlook)
        return Ruling("lost", outlook.reason, 0, outlook)


def _may_carry(delivery: Delivery, run: Run) -> bool:
    if run.sent is not None or not run.messages:
        return False
    shapes, spoken = delivery.rule.shapes, run.form.spoken
    return spoken.answer is not None if shapes is None else spoken.shape in shapes


def _share_out(text: str, runs: list[Run]) -> None:
    """Each piece of `text` is credited once."""
    for run in runs:
        for message in run.messages:
            if message in text:
                run.sent, text = message, text.replace(message, "", 1)
                break
            if len(message) > _OPENING and message[:_OPENING] in text:
                run.sent, run.cut, text = text, len(text) < len(message), ""
                break
