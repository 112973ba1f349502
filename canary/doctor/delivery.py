"""Outputs that the table says are dropped, where the output is evident from the command."""

from collections.abc import Iterator
from dataclasses import replace

from canary.config.project_settings import how_to_mark, project_settings
from canary.config.setup import Setup
from canary.core.reasons import Verdict
from canary.doctor.diagnosis import Diagnosis, Rule, about
from canary.doctor.evident import evident_output
from canary.outputs.prediction import predict
from canary.outputs.reading import read_output
from canary.registry.knowledge import Knowledge

_SUMMARIES = {
    "logged-only": "Plain text on this stream and event goes to a log.",
    "wrong-key": "The text is under a key that the harness does not read.",
    "wrong-event-name": "`hookEventName` is missing, or names another event.",
    "unknown-keys": "A key that the harness does not know voids the whole answer.",
    "invalid-json": "The output is meant as JSON, and does not parse.",
    "text-before-json": "A line before the JSON turns all of it into plain text.",
    "wrong-exit-status": "The hook fails with a status that neither refuses nor delivers.",
    "no-channel": "Nothing that a hook prints on this event is sent.",
    "truncated": "The text is over the harness's size limit.",
    "not-sent": "The table says that this shape does not arrive on this event.",
}
_BY_CODE = {
    code: Rule(code, "delivery", Verdict.DID_NOT_REACH, summary)
    for code, summary in _SUMMARIES.items()
}
RULES = tuple(_BY_CODE.values())


def check(setup: Setup, knowledge: Knowledge) -> Iterator[Diagnosis]:
    settings = project_settings(setup.root)
    for hook in setup.hooks:
        if hook.source.ignored or hook.event not in setup.harness.events:
            continue
        # The table says nothing of hooks that run in the background.
        if settings.speaks_to_the_person(hook) or hook.handler.get("async"):
            continue
        if not hook.command or not (output := evident_output(setup, hook)):
            continue
        spoken = read_output(setup.harness, output.stdout, output.stderr, output.status)
        if not spoken.messages or (spoken.broken_json and not output.exact):
            continue
        predicted = predict(knowledge, None, hook.event, spoken, hook.written_event)
        if predicted.verdict != Verdict.DID_NOT_REACH:
            continue
        rule = _BY_CODE.get(predicted.reason, _BY_CODE["not-sent"])
        detail, fixes = predicted.detail, [predicted.fix]
        if predicted.blocked is False:
            detail += " The action is not stopped."
        elif spoken.answer is None and not output.status and rule.code != "truncated":
            fixes.append(how_to_mark(hook))
        found = about(hook, rule, detail, "\n".join(filter(None, fixes)) or None)
        measured = knowledge.rests_on(None, hook.event)
        yield found if measured else replace(found, evidence="documented")
