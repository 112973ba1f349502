"""Pairs the runs of one firing with its deliveries, and says what became of each output."""

from itertools import islice
from typing import Literal, get_args

from canary.config.excuses import AnyExcuse, names_run
from canary.config.matchers import TOOL_ROLES
from canary.core.findings import NOTHING_TO_SEND, WORST_FIRST, Finding
from canary.core.reasons import Reason, Verdict
from canary.outputs.reading import with_its_reason
from canary.outputs.refusals import is_refusal
from canary.transcripts.audit.compiling import CompiledRules
from canary.transcripts.audit.effects import effect
from canary.transcripts.audit.entries import Delivery, LoggedFiring, LoggedRun
from canary.transcripts.transcript import Transcript

# Of two copies of a run, the one later in this list knows more: a fork may go on where it stopped.
Outcome = Literal[
    "unknown", "queued", "silent", "for_the_person", "lost", "repeated", "cut", "reached"
]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
_OUTCOME_OF: dict[Reason, Outcome] = {
    Reason.DELIVERED: "reached",
    Reason.TOOK_EFFECT: "reached",
    Reason.TRUNCATED: "cut",
    Reason.ALREADY_SENT: "repeated",
    Reason.NOT_FOR_THE_MODEL: "for_the_person",
    Reason.SILENT: "silent",
    Reason.NO_MODEL_TURN: "queued",
}
_OPENING = 200  # characters that identify a text whose middle or end was cut
_NEARBY_LINES = 64  # after a run, among which its delivery would be


def outcome_of(reason: Reason) -> Outcome:
    return _OUTCOME_OF.get(reason, "unknown" if reason.verdict == Verdict.CANNOT_TELL else "lost")


Settled = LoggedRun | Delivery  # with its reason


class FiringOutcomes:
    """For the firings of one transcript, in order."""

    def __init__(
        self, transcript: Transcript, rules: CompiledRules, for_the_person: list[AnyExcuse]
    ) -> None:
        self._transcript, self._rules, self._for_the_person = transcript, rules, for_the_person
        self._last_turn = 0  # the offset at which the model's last response begins
        self._history: set[int] = set()  # hashes of what was sent, where repeats are dropped

    def of(self, firings: list[LoggedFiring]) -> list[Settled]:
        """One for each run, and one for each delivery whose run left no record."""
        settled: list[Settled] = []
        turn = self._transcript.last_model_turn if firings else None
        self._last_turn = turn.offset if turn else 0
        # Step by step for all of them, which is faster than firing by firing.
        for firing in firings:
            for left in self._pair(firing) if firing.deliveries else ():
                left.reason = self._sent(left.sent, left.place.offset, False)
                settled.append(left)
        for firing in firings:
            if (event := firing.event) in self._rules.stated.drops_repeats:
                sent = [text for run in firing.runs if run.sent for text in run.messages]
                self._history.update(map(hash, [*sent, *(each.sent for each in firing.deliveries)]))
            for run in firing.runs:
                if run.outcome:
                    reason = run.outcome
                    run.prediction = self._predict(run, event) if run.messages else None
                elif run.sent is None:
                    reason = self._unsent(run, event)
                else:
                    limit = run.rule.cut_at
                    cut = run.cut or bool(limit and len(run.sent.encode(errors="replace")) >= limit)
                    reason = self._sent(run.sent, run.place.offset, cut)
                run.reason = self._with_its_change(run, firing, reason) if run.change else reason
            settled += firing.runs
        return settled

    def _with_its_change(self, run: LoggedRun, firing: LoggedFiring, said: Reason) -> Reason:
        """As in `verify`, a hook that changes something and speaks too is as good as the worse."""
        role = self._rules.harness.role(firing.event)
        if role not in TOOL_ROLES or (role != "after-tool" and run.form.spoken.refuses):
            return said
        # Of two changes to one call, no record says whose was used.
        alone = sum(bool(each.change) for each in firing.runs) == 1
        changed = effect(self._transcript, self._rules, run, firing.id if alone else None)
        if said in NOTHING_TO_SEND:
            return changed
        return min(changed, said, key=lambda each: WORST_FIRST.index(each.verdict))

    def _predict(self, run: LoggedRun, event: str) -> Finding:
        return self._rules.outputs.predict(run.form, run.place.version, event)

    def _should_arrive(self, run: LoggedRun, event: str) -> bool:
        return self._predict(run, event).verdict == Verdict.REACHED

    def _pair(self, firing: LoggedFiring) -> list[Delivery]:
        """Gives each run its text. Returns the deliveries that are left."""
        left = []
        for delivery in firing.deliveries:
            runs = [run for run in firing.runs if _may_carry(delivery, run)]
            if len(runs) > 1:
                # Of two hooks that print one text, the one whose shape works is credited.
                runs.sort(key=lambda run: not self._should_arrive(run, firing.event))
            if delivery.rule.shared:
                _share_out(delivery.sent, runs)
            elif owner := self._owner(delivery.sent, runs):
                owner.sent = delivery.sent
            else:
                left.append(delivery)
        for delivery in list(left):
            # The harness may have changed the text, or sent a second text of the same run.
            for run in firing.runs:
                if delivery.sent in run.messages and run.sent not in (None, delivery.sent):
                    run.sent = f"{run.sent}{delivery.sent}"
                elif _may_carry(delivery, run) and self._should_arrive(run, firing.event):
                    run.sent = delivery.sent
                else:
                    continue
                left.remove(delivery)
                break
        return left

    def _owner(self, text: str, runs: list[LoggedRun]) -> LoggedRun | None:
        for run in runs:
            if text in run.messages:
                return run
        if cut := self._rules.cut and self._rules.cut.search(text):
            head = (cut.groupdict().get("head") or "").strip()
            for run in runs:
                if any(len(each) > len(text) and each.startswith(head) for each in run.messages):
                    return run
        return None

    def _sent(self, text: str, offset: int, cut: bool) -> Reason:
        if offset >= self._last_turn:
            return Reason.NO_MODEL_TURN
        if cut or (self._rules.cut and self._rules.cut.search(text)):
            return Reason.TRUNCATED
        return Reason.DELIVERED

    def _unsent(self, run: LoggedRun, event: str) -> Reason:
        rule, spoken = run.rule, run.form.spoken
        if not (run.messages or spoken.refuses or rule.cancelled):
            return _wordless(run)
        role = self._rules.harness.role(event)
        named = any(names_run(each, event, run.command or "") for each in self._for_the_person)
        listed = named and not is_refusal(spoken, role)
        aside = listed or rule.for_the_person or role == "notification"
        aside = aside or (role == "session-end" and spoken.is_plain)
        if rule.background and spoken.refuses and role in ("before-tool", "permission"):
            return Reason.IN_BACKGROUND
        if rule.cancelled and not aside:
            return run.doubt or Reason.TIMED_OUT
        if not run.messages:
            return Reason.NO_REASON if with_its_reason(spoken, role).messages else _wordless(run)
        if aside:
            return Reason.NOT_FOR_THE_MODEL
        prediction, place = self._predict(run, event), run.place
        should_be_lost = prediction.verdict == Verdict.DID_NOT_REACH
        may_repeat = event in self._rules.stated.drops_repeats and not should_be_lost
        if may_repeat and any(hash(text) in self._history for text in run.messages):
            return Reason.ALREADY_SENT
        # A subagent's file ends here, with no record that its turn is over.
        ended = role == "subagent-end" and should_be_lost
        if run.doubt or not self._rules.shows_delivery(place.version, event, spoken.shape):
            reason = run.doubt or Reason.NOT_RECORDED
        elif place.offset >= self._last_turn and not (
            ended or self._transcript.had_chance(event, place.offset)
        ):
            reason = Reason.NO_MODEL_TURN
        elif not should_be_lost and self._damage_follows(place.offset):
            return Reason.UNREADABLE
        else:
            reason = prediction.reason
        run.prediction = prediction
        return reason

    def _damage_follows(self, offset: int) -> bool:
        """A surprising loss must not rest on a delivery that was garbled beyond its mark."""
        following = self._transcript.between(offset, self._transcript.size)
        damaged = (line for line in islice(following, _NEARBY_LINES) if line.record is None)
        answered = self._transcript.answered_after(offset)
        return any(line.content.endswith(b"\n") or not answered for line in damaged)


def _wordless(run: LoggedRun) -> Reason:
    if run.rule.for_the_person or run.form.spoken.for_the_person:
        return Reason.NOT_FOR_THE_MODEL
    return run.doubt if run.doubt and not run.rule.stdout else Reason.SILENT


def _may_carry(delivery: Delivery, run: LoggedRun) -> bool:
    if run.sent is not None or not run.messages:
        return False
    shapes, spoken = delivery.rule.shapes, run.form.spoken
    return spoken.answer is not None if shapes is None else spoken.shape in shapes


def _share_out(text: str, runs: list[LoggedRun]) -> None:
    """Each piece of `text` is credited once."""
    for run in runs:
        for message in run.messages:
            if message in text:
                run.sent, text = message, text.replace(message, "", 1)
                break
            if len(message) > _OPENING and message[:_OPENING] in text:
                run.sent, run.cut, text = text, len(text) < len(message), ""
                break
