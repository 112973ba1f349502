"""Asks the table what becomes of an output, once for all outputs that differ only in words."""

from dataclasses import replace

from canary.core.findings import Finding, found
from canary.core.reasons import Reason, Verdict
from canary.outputs.causes import advice, cause
from canary.outputs.prediction import predict
from canary.outputs.reading import Spoken
from canary.registry.knowledge import Knowledge
from canary.transcripts.audit.entries import LoggedRun

_MOST_KEPT = 4096
_SURPRISE = Reason.ABSENT, "This shape arrives when a hook is alone, but here no record sent it."


class Predictor:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._kept: dict[object, Finding] = {}

    def predict(self, run: LoggedRun) -> Finding:
        """Returns the table's verdict, with the reason, detail and fix that explain a loss."""
        key = (run.place.version, run.event, _form_of(run.spoken))
        if key not in self._kept:
            if len(self._kept) >= _MOST_KEPT:
                self._kept.clear()
            self._kept[key] = self._ask_table(run)
        return self._kept[key]

    def _ask_table(self, run: LoggedRun) -> Finding:
        # The transcript shows whether a text was cut, so the table is not told its length.
        about = (self._knowledge, run.place.version, run.event, replace(run.spoken, messages=[]))
        verdict = predict(*about).verdict
        reason, detail = _SURPRISE if verdict == Verdict.REACHED else cause(*about)
        return found(reason, detail, "predicted", verdict=verdict, fix=advice(*about))


def _form_of(spoken: Spoken) -> object:
    """Returns all that a prediction depends on."""
    answer = spoken.answer or {}
    envelope = answer.get("hookSpecificOutput")
    event_name = str(envelope.get("hookEventName")) if isinstance(envelope, dict) else None
    ending = (spoken.refuses, spoken.failed)
    flags = (spoken.for_the_person, *ending, spoken.broken_json, spoken.decisions)
    changes = tuple(each and each[0] for each in (spoken.new_input, spoken.new_output))
    keys = (tuple(answer), tuple(spoken.paths))
    return spoken.shape, spoken.stream, event_name, flags, changes, keys
