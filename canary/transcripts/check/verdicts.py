"""From the places where a text is found to a verdict, as docs/reference/verdicts.md states."""

from typing import Any

from msgspec import Struct

from canary.core.findings import Evidence, Finding, found
from canary.core.jsondata import spell_path
from canary.core.reasons import Reason, Verdict
from canary.hook.facts import GENERIC
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import own_harness_file
from canary.transcripts.check.classifying import Kind
from canary.transcripts.check.damage import cause, damage_near
from canary.transcripts.check.names import one_line
from canary.transcripts.check.occurrences import Occurrence
from canary.transcripts.transcript import Moment, Transcript


class TracedText(Struct, frozen=True):
    """What is known about one output of a hook."""

    occurrences: list[Occurrence]
    transcript: Transcript  # of the conversation in which the hook ran
    knowledge: Knowledge
    version: str | None
    event: str | None
    shape: str | None = None
    time: float | None = None
    parent: Transcript | None = None  # where the conversation is a subagent's

    def first(self, kind: Kind) -> Occurrence | None:
        return next((each for each in self.occurrences if each.kind == kind), None)

    @property
    def logged_at(self) -> int | None:
        own = (each for each in self.occurrences if each.transcript is self.transcript)
        return next((each.moment.offset for each in own if each.kind == "logging"), None)

    def finding(
        self, reason: Reason, detail: str, at: Occurrence | None = None, **fields: Any
    ) -> Finding:
        """Makes a finding about this text. `at` is the occurrence that shows it."""
        where = str(self.transcript.path)
        extra: dict[str, Any] = {"rests_on": self.knowledge.rests_on(self.version)}
        if at:
            where, extra["location"] = at.locate()
            extra["raw"] = at.raw
        fields |= {"harness": self.transcript.harness.id, "version": self.version}
        fields |= {"event": self.event, "shape": self.shape, "where": one_line(where)}
        return found(reason, detail, evidence(self.knowledge, at), extra=extra, **fields)


def evidence(knowledge: Knowledge, at: Occurrence | None = None) -> Evidence:
    if knowledge.harness.id == GENERIC and (at is None or at.by_name):
        return "key-name"
    if knowledge.harness.documented and not knowledge.measured:
        return "documented"
    return "transcript"


def decide(text: TracedText) -> Finding:
    reaching = [each for each in text.occurrences if each.kind == "reaching"]
    if sent := next((each for each in reaching if _was_sent(each, text)), None):
        raw = " It arrived as raw text: the JSON around it was not read." if sent.raw else ""
        return text.finding(Reason.DELIVERED, f"It is in the model's input.{raw}", sent)
    ends_turn = text.transcript.harness.role(text.event) == "turn-end"
    if reaching and ends_turn and all(each.deferred for each in reaching) and _had_chance(text):
        detail = "The turn ended without it. It waits for a next prompt, and none has come."
        return _loss(text, Reason.NEXT_PROMPT_ONLY, detail, reaching[0])
    if reaching:
        return _too_early(text, reaching[0], "It is queued for the model, but")
    return _unexplained(text) or _would_not_show(text) or _not_sent(text)


def _was_sent(at: Occurrence, text: TracedText) -> bool:
    if at.transcript.form.model_turn is None:
        return True
    # Some harnesses keep a tool's result inside the record of the response that called it.
    return at.transcript.answered_after(at.moment.offset, text.time)


def _had_chance(text: TracedText) -> bool:
    ends_subagent = text.transcript.harness.role(text.event) == "subagent-end"
    if ends_subagent and text.parent and text.parent.answered_after(None, text.time):
        return True
    return text.transcript.had_chance(text.event, text.logged_at, text.time)


def _unexplained(text: TracedText) -> Finding | None:
    """Returns a finding if the text is somewhere that might be the model's input."""
    if at := text.first("unknown"):
        import tomlkit  # slow to import, and seldom needed

        expression = tomlkit.item(spell_path(at.path, any_index=True)).as_string()
        fix = (
            f"If the model gets this key, add these lines to "
            f"{own_harness_file(at.transcript.harness)} (if not, name the table LOGGING_KEYS):\n"
            f"  [[REACHING_KEYS]]\n  path = {expression}"
        )
        detail = f"It is under a key that canary does not know, in this record:\n  {at.record}"
        return text.finding(Reason.UNKNOWN_KEY, detail, at, fix=fix)
    if at := text.first("unstructured"):
        line = at.transcript.line_at(at.moment.offset)
        problem = cause(line) if at.transcript.structured else "is not a whole JSON record"
        problem = problem if line.record is None else "has it as a key, and not as a value"
        detail = f"It is in a line that {problem}, so no key says who was given it."
        return _doubt(text, Reason.UNSTRUCTURED, detail, at)
    if (at := text.first("copy")) and not text.first("other-road"):
        detail = f"It is in {at.road}, but no record shows that a hook put it there."
        return _doubt(text, Reason.UNKNOWN_ROAD, detail, at)
    return None


def _would_not_show(text: TracedText) -> Finding | None:
    """Returns a finding if the transcript would not have shown a delivery, or not yet."""
    transcript, logged = text.transcript, text.first("logging")
    if not transcript.structured:
        detail = "The file holds no JSON records, so nothing follows from what it lacks."
        return _doubt(text, Reason.UNSTRUCTURED, detail)
    if transcript.harness.id == GENERIC:
        return None
    release = f"{transcript.harness.name} {text.version or ''}".strip()
    if not transcript.form.shows_delivery(text.version, text.event, text.shape):
        detail = (
            f"{release} is not known to record what it injects on {text.event or 'this event'}, "
            "so its transcript is no evidence either way."
        )
        return _doubt(text, Reason.NOT_RECORDED, detail, logged)
    dropped = transcript.last(transcript.form.forgets)
    if dropped and not (dropped.time and text.time and dropped.time < text.time):
        detail = f"{release} has rewritten this file, so the text may have been in it before."
        return _doubt(text, Reason.NOT_RECORDED, detail, logged)
    began = transcript.started
    if transcript.form.parts and not (began and text.time and began <= text.time):
        detail = f"{release} keeps a session in parts, and the text may be in an earlier one."
        return _doubt(text, Reason.NOT_RECORDED, detail, logged)
    if not _had_chance(text):
        return _too_early(text, logged, "It is not in the model's input so far, but")
    if text.version in text.knowledge.measured:
        return None
    if road := text.first("other-road"):
        detail = (
            f"It came by {road.road}, which is no delivery. {release} has not been measured, "
            "and might put hook text there too."
        )
        return _doubt(text, Reason.OTHER_ROAD, detail, road)
    if not logged and not transcript.has_known_format:
        detail = f"{release} has not been measured, and this file does not show the known format."
        return _doubt(text, Reason.UNKNOWN_FORMAT, detail)
    return None


def _not_sent(text: TracedText) -> Finding:
    logged, road = text.first("logging"), text.first("other-road")
    aside = f" It also came by {road.road}, which is no delivery." if road else ""
    if logged:
        detail = f"It went to the log, and not to the model.{aside}"
        return _loss(text, Reason.LOGGED_ONLY, detail, logged)
    if road:
        detail = f"The hook's output was dropped. The text came by {road.road}: no delivery."
        return _loss(text, Reason.OTHER_ROAD, detail, road)
    return _loss(text, Reason.ABSENT, "The hook ran, and its text is nowhere in the transcript.")


def _loss(text: TracedText, reason: Reason, detail: str, at: Occurrence | None = None) -> Finding:
    """Returns DID NOT REACH, unless a damaged line may have shown a delivery."""
    transcript = text.transcript
    if (line := damage_near(transcript, text.logged_at, text.time)) is None:
        return text.finding(reason, detail, at, fix=text.knowledge.advice(text.version, text.event))
    number = transcript.line_number(line.offset)
    logged = "It went to the log" if reason == Reason.LOGGED_ONLY else "No record sends it"
    detail = f"{logged}, but line {number} {cause(line)}, and may have shown a delivery."
    at = Occurrence(transcript, Moment(line.offset, None), "unstructured")
    fix = f"Run canary check again once the line is whole. {_how_to_measure(text)}"
    return text.finding(Reason.DAMAGED_LINE, detail, at, fix=fix)


def _doubt(text: TracedText, reason: Reason, detail: str, at: Occurrence | None = None) -> Finding:
    return text.finding(reason, detail, at, verdict=Verdict.CANNOT_TELL, fix=_how_to_measure(text))


def _too_early(text: TracedText, at: Occurrence | None, opening: str) -> Finding:
    detail = f"{opening} the transcript ends before the next model turn."
    fix = f"Let the agent answer once more, then run canary check again. {_how_to_measure(text)}"
    return text.finding(Reason.NO_MODEL_TURN, detail, at, fix=fix)


def _how_to_measure(text: TracedText) -> str:
    harness = text.transcript.harness
    if harness.id == GENERIC:
        return "Give canary check the harness's own JSON transcript, or run: canary probe"
    if harness.launch is None:
        return "Ask the agent to quote the text. canary probe cannot drive this harness."
    event = f" --event {text.event}" if text.event in harness.events else ""
    shape = f" --shape {text.shape}" if text.shape in harness.shapes else ""
    return f"Measure it on the wire: canary probe {harness.id}{event}{shape}"
