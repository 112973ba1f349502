"""From the places where a text is found to a verdict. docs/verdicts.md states these rules."""

from dataclasses import dataclass

from canary.core.jsondata import spell_path
from canary.core.reasons import Verdict
from canary.hook.facts import GENERIC
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import own_harness_file
from canary.transcripts.check.damage import cause, damage_near
from canary.transcripts.check.occurrences import Hit, Kind
from canary.transcripts.check.timeline import timeline_of
from canary.transcripts.transcript import Moment, Transcript


@dataclass(frozen=True)
class Output:
    """What is known about one output of a hook."""

    hits: list[Hit]
    transcript: Transcript  # of the conversation in which the hook ran
    event: str | None
    shape: str | None = None
    time: float | None = None
    version: str | None = None
    parent: Transcript | None = None  # where the conversation is a subagent's

    def first(self, *kinds: Kind) -> Hit | None:
        return next((hit for hit in self.hits if hit.kind in kinds), None)


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    reason: str
    detail: str
    hit: Hit | None = None
    fix: str | None = None


def judge(output: Output, knowledge: Knowledge) -> Ruling:
    ruling = _weigh(output, knowledge)
    accuses = ruling.verdict == Verdict.DID_NOT_REACH
    return (_damaged(output, ruling) if accuses else None) or ruling


def _damaged(output: Output, accusation: Ruling) -> Ruling | None:
    transcript, turn = output.transcript, output.transcript.last_model_turn
    own = (hit for hit in output.hits if hit.kind == "logging" and hit.transcript is transcript)
    offset = next((hit.moment.offset for hit in own), None)
    answered = turn is not None and _follows(turn, offset, output.time)
    if (line := damage_near(transcript, offset, output.time, answered=answered)) is None:
        return None
    number = transcript.line_numbers([line.offset])[line.offset]
    logged = "It went to the log" if accusation.reason == "logged-only" else "No record sends it"
    detail = f"{logged}, but line {number} {cause(line)}, and may have shown a delivery."
    hit = Hit(transcript, Moment(line.offset, None), "unstructured")
    fix = f"Run canary check again once the line is whole. {_measure(output)}"
    return Ruling(Verdict.CANNOT_TELL, "damaged-line", detail, hit, fix)


def _weigh(output: Output, knowledge: Knowledge) -> Ruling:
    reaching = [hit for hit in output.hits if hit.kind == "reaching"]
    if sent := next((hit for hit in reaching if _was_sent(hit, output)), None):
        raw = " It arrived as raw text: the JSON around it was not read." if sent.raw else ""
        return Ruling(Verdict.REACHED, "delivered", f"It is in the model's input.{raw}", sent)
    ends_turn = output.transcript.harness.role(output.event) == "turn-end"
    if reaching and ends_turn and all(hit.deferred for hit in reaching) and _had_chance(output):
        detail = "The turn ended without it. It waits for a next prompt, and none has come."
        fix = knowledge.advice(output.version, output.event)
        return Ruling(Verdict.DID_NOT_REACH, "next-prompt-only", detail, reaching[0], fix)
    if reaching:
        return _too_early(output, reaching[0], "It is queued for the model, but")
    if doubt := _unexplained(output) or _no_witness(output, knowledge):
        return doubt
    return _lost(output, knowledge)


def _was_sent(hit: Hit, output: Output) -> bool:
    if hit.transcript.form.model_turn is None:
        return True
    turn = hit.transcript.last_model_turn
    # Some harnesses keep a tool's result inside the record of the response that called it.
    return turn is not None and _follows(turn, hit.moment.offset, output.time)


def _follows(moment: Moment, offset: int | None, time: float | None) -> bool:
    """Whether `moment` is later by every measure that both sides have, and by one at least."""
    measures = [moment.offset > offset] if offset is not None else []
    if time is not None and moment.time is not None:
        measures.append(moment.time >= time)
    return bool(measures) and all(measures)


def _unexplained(output: Output) -> Ruling | None:
    """The text is somewhere that might be the model's input."""
    if hit := output.first("unknown"):
        import tomlkit  # slow to import, and seldom needed

        expression = tomlkit.item(spell_path(hit.path, any_index=True)).as_string()
        fix = (
            f"If the model gets this key, add these lines to "
            f"{own_harness_file(hit.transcript.harness)} (if not, name the table LOGGING_KEYS):\n"
            f"  [[REACHING_KEYS]]\n  path = {expression}"
        )
        detail = f"It is under a key that canary does not know, in this record:\n  {hit.record}"
        return Ruling(Verdict.CANNOT_TELL, "unknown-key", detail, hit, fix)
    if hit := output.first("unstructured"):
        line = hit.transcript.line_at(hit.moment.offset)
        flaw = cause(line) if hit.transcript.structured else "is not a whole JSON record"
        flaw = flaw if line.record is None else "has it as a key, and not as a value"
        detail = f"It is in a line that {flaw}, so no key says who was given it."
        return Ruling(Verdict.CANNOT_TELL, "unstructured", detail, hit, _measure(output))
    if (hit := output.first("copy")) and not output.first("other-road"):
        detail = f"It is in {hit.road}, but no record shows that a hook put it there."
        return Ruling(Verdict.CANNOT_TELL, "unknown-road", detail, hit, _measure(output))
    return None


def _no_witness(output: Output, knowledge: Knowledge) -> Ruling | None:
    """The transcript would not have shown a delivery, or not yet."""
    transcript, logged = output.transcript, output.first("logging")
    if not transcript.structured:
        detail = "The file holds no JSON records, so nothing follows from what it lacks."
        return Ruling(Verdict.CANNOT_TELL, "unstructured", detail, None, _measure(output))
    if transcript.harness.id == GENERIC:
        return None
    release = f"{transcript.harness.name} {output.version or ''}".strip()
    scopes = transcript.form.records_injected
    if not any(scope.covers(output.version, output.event, output.shape) for scope in scopes):
        detail = (
            f"{release} is not known to record what it injects on {output.event or 'this event'}, "
            "so its transcript is no evidence either way."
        )
        return Ruling(Verdict.CANNOT_TELL, "not-recorded", detail, logged, _measure(output))
    if _may_be_forgotten(output):
        detail = f"{release} has rewritten this file, so the text may have been in it before."
        return Ruling(Verdict.CANNOT_TELL, "not-recorded", detail, logged, _measure(output))
    if not _had_chance(output):
        return _too_early(output, logged, "It is not in the model's input so far, but")
    if output.version in knowledge.measured:
        return None
    if road := output.first("other-road"):
        detail = (
            f"It came by {road.road}, which is no delivery. {release} has not been measured, "
            "and might put hook text there too."
        )
        return Ruling(Verdict.CANNOT_TELL, "other-road", detail, road, _measure(output))
    if not logged and not transcript.has_known_format:
        detail = f"{release} has not been measured, and this file does not show the known format."
        return Ruling(Verdict.CANNOT_TELL, "unknown-format", detail, None, _measure(output))
    return None


def _had_chance(output: Output) -> bool:
    transcript = output.transcript
    role = transcript.harness.role(output.event)
    if role == "session-end":
        return True
    resumed = output.parent.last_model_turn if output.parent and role == "subagent-end" else None
    if resumed and _follows(resumed, None, output.time):
        return True
    own = [hit for hit in output.hits if hit.kind == "logging" and hit.transcript is transcript]
    offset = own[0].moment.offset if own else None
    later = [transcript.last_model_turn]
    if role == "turn-end" and (over := transcript.last(transcript.form.turn_over)):
        # The record that closes the turn can itself be the one that logs the text.
        later.append(Moment(over.offset + 1, over.time))
    if any(moment and _follows(moment, offset, output.time) for moment in later):
        return True
    timeline = timeline_of(transcript)
    times = [timeline.model_turn, timeline.turn_over if role == "turn-end" else None]
    return any(time and output.time and time >= output.time for time in times)


def _may_be_forgotten(output: Output) -> bool:
    """Whether the harness has dropped records since the hook ran, or may have."""
    transcript = output.transcript
    dropped = transcript.last(transcript.form.forgets)
    return dropped is not None and not (dropped.time and output.time and dropped.time < output.time)


def _lost(output: Output, knowledge: Knowledge) -> Ruling:
    fix = knowledge.advice(output.version, output.event)
    logged, road = output.first("logging"), output.first("other-road")
    aside = f" It also came by {road.road}, which is no delivery." if road else ""
    if logged:
        detail = f"It went to the log, and not to the model.{aside}"
        return Ruling(Verdict.DID_NOT_REACH, "logged-only", detail, logged, fix)
    if road:
        detail = f"The hook's output was dropped. The text came by {road.road}: no delivery."
        return Ruling(Verdict.DID_NOT_REACH, "other-road", detail, road, fix)
    detail = "The hook ran, and its text is nowhere in the transcript."
    return Ruling(Verdict.DID_NOT_REACH, "absent", detail, None, fix)


def _too_early(output: Output, hit: Hit | None, opening: str) -> Ruling:
    detail = f"{opening} the transcript ends before the next model turn."
    fix = f"Let the agent answer once more, then run canary check again. {_measure(output)}"
    return Ruling(Verdict.CANNOT_TELL, "no-model-turn", detail, hit, fix)


def _measure(output: Output) -> str:
    harness = output.transcript.harness
    if harness.id == GENERIC:
        return "Give canary check the harness's own JSON transcript, or run: canary probe"
    if harness.launch is None:
        return "Ask the agent to quote the text. canary probe cannot drive this harness."
    known_event = output.event if output.event in harness.events else None
    known_shape = output.shape if output.shape in harness.shapes else None
    flags = (("--event", known_event), ("--shape", known_shape))
    narrowed = "".join(f" {flag} {value}" for flag, value in flags if value)
    return f"Measure it on the wire: canary probe {harness.id}{narrowed}"
