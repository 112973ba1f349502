"""What became of a changed input or a replaced output, where a record near the run shows it."""

from itertools import chain, islice

from canary.core.reasons import Reason
from canary.registry.expressions import evaluate
from canary.transcripts.audit.entries import LoggedRun
from canary.transcripts.audit.rules import AuditRules
from canary.transcripts.transcript import Transcript

_NEARBY_LINES = 64


def effect_of_change(
    transcript: Transcript, rules: AuditRules, run: LoggedRun, firing: str | None
) -> Reason:
    spoken = run.spoken
    changed = spoken.new_output or spoken.new_input
    of = "output" if spoken.new_output else "input"
    fitting = [rule for rule in rules.effects if rule.of == of]
    if not (changed and firing and fitting):
        return Reason.EFFECT_UNSEEN
    offset = run.place.offset
    later = islice(transcript.between(offset, transcript.size), _NEARBY_LINES)
    for line in chain(later, islice(transcript.before(offset), _NEARBY_LINES)):
        if firing.encode(errors="replace") in line.content and isinstance(line.record, dict):
            view = line.record | {"change": changed[1]}
            for rule in fitting:
                if evaluate(rule.firing, view) == firing and evaluate(rule.when, view):
                    return Reason.TOOK_EFFECT if rule.used else Reason.NO_EFFECT
    return Reason.EFFECT_UNSEEN
