"""Pairs the runs of one firing with its deliveries, and says what became of each output."""

import re
from itertools import islice
from typing import Literal, get_args

from canary.config.excuses import AnyExcuse, names_run
from canary.config.matchers import TOOL_ROLES
from canary.core.findings import NOTHING_TO_SEND, WORST_FIRST
from canary.core.reasons import Reason, Verdict
from canary.outputs.reading import with_its_reason
from canary.outputs.refusals import is_refusal
from canary.transcripts.audit.effects import effect_of_change
from canary.transcripts.audit.entries import Delivery, LoggedFiring, LoggedRun
from canary.transcripts.audit.last_words import LastWords
from canary.transcripts.audit.predictions import Predictor
from canary.transcripts.audit.rules import AuditRules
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
    """Settles the firings of one transcript, in order."""

    def __init__(
        self,
        transcript: Transcript,
        rules: AuditRules,
        predictor: Predictor,
        for_the_person: list[AnyExcuse],
    ) -> None:
        self._transcript, self._rules, self._for_the_person = transcript, rules, for_the_person
        self._predict = predictor.predict
        self._last_words = LastWords(transcript, rules)
        self._history: set[int] = set()  # hashes of what was sent, where repeats are dropped

    def settle(self, firing: LoggedFiring) -> list[Settled]:
        """Gives a reason to each run, and to each delivery whose run left no record."""
        unpaired = self._pair(firing)
        for delivery in unpaired:
            delivery.reason = self._reason_if_sent(delivery.sent, delivery.place.offset, cut=False)
        if firing.event in self._rules.drops_repeats:
            sent = [text for run in firing.runs if run.sent for text in run.spoken.messages]
            self._history.update(map(hash, [*sent, *(each.sent for each in firing.deliveries)]))
        for run in firing.runs:
            run.reason = self._reason_for_words(run)
            if run.changes_the_call:
                run.reason = self._reason_with_change(run, firing)
            self._last_words.note(run)
        return [*unpaired, *firing.runs]

    def _reason_for_words(self, run: LoggedRun) -> Reason:
        if run.outcome:
            run.prediction = self._predict(run) if run.spoken.messages else None
            return run.outcome
        if run.sent is None:
            return self._reason_if_unsent(run)
        limit = run.rule.cut_at
        cut = run.cut or bool(limit and len(run.sent.encode(errors="replace")) >= limit)
        return self._reason_if_sent(run.sent, run.place.offset, cut=cut)

    def _reason_with_change(self, run: LoggedRun, firing: LoggedFiring) -> Reason:
        """Returns the worse of the reasons for the run's words and its change, as `verify` does."""
        role = self._transcript.harness.role(run.event)
        if role not in TOOL_ROLES or (role != "after-tool" and run.spoken.refuses):
            return run.reason
        # Of two changes to one call, no record says whose was used.
        alone = sum(each.changes_the_call for each in firing.runs) == 1
        changed = effect_of_change(self._transcript, self._rules, run, firing.id if alone else None)
        if run.reason in NOTHING_TO_SEND:
            return changed
        return min(changed, run.reason, key=lambda each: WORST_FIRST.index(each.verdict))

    def _should_arrive(self, run: LoggedRun) -> bool:
        return self._predict(run).verdict == Verdict.REACHED

    def _find_cut(self, text: str) -> re.Match[str] | None:
        return re.search(self._rules.cut, text, re.DOTALL) if self._rules.cut else None

    def _pair(self, firing: LoggedFiring) -> list[Delivery]:
        """Gives each run its text. Returns the deliveries that are left."""
        left = []
        for delivery in firing.deliveries:
            runs = [run for run in firing.runs if _may_carry(delivery, run)]
            if len(runs) > 1:
                # Of two hooks that print one text, the one whose shape works is credited.
                runs.sort(key=lambda run: not self._should_arrive(run))
            if delivery.rule.shared:
                _split_among(delivery.sent, runs)
            elif owner := self._find_sender(delivery.sent, runs):
                owner.sent = delivery.sent
            else:
                left.append(delivery)
        for delivery in list(left):
            # The harness may have changed the text, or sent a second text of the same run.
            for run in firing.runs:
                if delivery.sent in run.spoken.messages and run.sent not in (None, delivery.sent):
                    run.sent = f"{run.sent}{delivery.sent}"
                elif _may_carry(delivery, run) and self._should_arrive(run):
                    run.sent = delivery.sent
                else:
                    continue
                left.remove(delivery)
                break
        return left

    def _find_sender(self, text: str, runs: list[LoggedRun]) -> LoggedRun | None:
        for run in runs:
            if text in run.spoken.messages:
                return run
        if cut := self._find_cut(text):
            head = (cut.groupdict().get("head") or "").strip()
            for run in runs:
                if any(
                    len(each) > len(text) and each.startswith(head) for each in run.spoken.messages
                ):
                    return run
        return None

    def _reason_if_sent(self, text: str, offset: int, *, cut: bool) -> Reason:
        if not self._transcript.answered_after(offset):
            return Reason.NO_MODEL_TURN
        if cut or self._find_cut(text):
            return Reason.TRUNCATED
        return Reason.DELIVERED

    def _reason_if_unsent(self, run: LoggedRun) -> Reason:
        rule, spoken, event = run.rule, run.spoken, run.event
        if not (run.spoken.messages or spoken.refuses or rule.cancelled):
            return _reason_if_wordless(run)
        role = self._transcript.harness.role(event)
        named = any(names_run(each, event, run.command or "") for each in self._for_the_person)
        listed = named and not is_refusal(spoken, role)
        aside = listed or rule.for_the_person or role == "notification"
        aside = aside or (role == "session-end" and spoken.is_plain)
        if rule.background and spoken.refuses and role in ("before-tool", "permission"):
            return Reason.IN_BACKGROUND
        if rule.cancelled and not aside:
            return run.doubt or Reason.TIMED_OUT
        if not run.spoken.messages:
            return (
                Reason.NO_REASON
                if with_its_reason(spoken, role).messages
                else _reason_if_wordless(run)
            )
        if aside or self._last_words.is_last_word(run):
            return Reason.NOT_FOR_THE_MODEL
        prediction, place = self._predict(run), run.place
        should_be_lost = prediction.verdict == Verdict.DID_NOT_REACH
        may_repeat = event in self._rules.drops_repeats and not should_be_lost
        if may_repeat and any(hash(text) in self._history for text in run.spoken.messages):
            return Reason.ALREADY_SENT
        # A subagent's file ends here, with no record that its turn is over.
        ended = role == "subagent-end" and should_be_lost
        recorded = self._transcript.form.shows_delivery(place.version, event, spoken.shape)
        if run.doubt or not recorded:
            reason = run.doubt or Reason.NOT_RECORDED
        elif not (ended or self._transcript.had_chance(event, place.offset)):
            reason = Reason.NO_MODEL_TURN
        elif not should_be_lost and self._damage_follows(place.offset):
            return Reason.UNREADABLE
        else:
            reason = prediction.reason
        run.prediction = prediction
        return reason

    def _damage_follows(self, offset: int) -> bool:
        """Tells whether a nearby line is damaged, and so may be a delivery that lost its mark."""
        following = self._transcript.between(offset, self._transcript.size)
        damaged = (line for line in islice(following, _NEARBY_LINES) if line.record is None)
        answered = self._transcript.answered_after(offset)
        return any(line.content.endswith(b"\n") or not answered for line in damaged)


def _reason_if_wordless(run: LoggedRun) -> Reason:
    if run.rule.for_the_person or run.spoken.for_the_person:
        return Reason.NOT_FOR_THE_MODEL
    return run.doubt if run.doubt and not run.rule.stdout else Reason.SILENT


def _may_carry(delivery: Delivery, run: LoggedRun) -> bool:
    if run.sent is not None or not run.spoken.messages:
        return False
    shapes, spoken = delivery.rule.shapes, run.spoken
    return spoken.answer is not None if shapes is None else spoken.shape in shapes


def _split_among(text: str, runs: list[LoggedRun]) -> None:
    """Gives each run its own words out of `text`. No piece is credited twice."""
    for run in runs:
        for message in run.spoken.messages:
            if message in text:
                run.sent, text = message, text.replace(message, "", 1)
                break
            if len(message) > _OPENING and message[:_OPENING] in text:
                run.sent, run.cut, text = text, len(text) < len(message), ""
                break
