"""Outputs that the table says are dropped, where the command itself shows the output."""

from collections.abc import Iterator
from dataclasses import replace

from canary.config.project_settings import how_to_mark, project_settings
from canary.config.setup import Setup
from canary.core.findings import Finding
from canary.core.fixes import joined
from canary.core.reasons import Reason, Verdict
from canary.doctor.findings import about
from canary.outputs.prediction import predict
from canary.outputs.reading import read_output
from canary.registry.knowledge import Knowledge
from canary.scripts.printing import static_output


def check(setup: Setup, knowledge: Knowledge) -> Iterator[Finding]:
    settings = project_settings(setup.root)
    for hook in setup.read_hooks:
        if hook.event not in setup.harness.events:
            continue
        # The table says nothing of hooks that run in the background.
        if settings.speaks_to_the_person(hook) or hook.handler.get("async"):
            continue
        if not hook.command or not (output := static_output(setup, hook)):
            continue
        spoken = read_output(setup.harness, output.stdout, output.stderr, output.status)
        if not spoken.messages or (spoken.broken_json and not output.exact):
            continue
        predicted = predict(knowledge, None, hook.event, spoken, hook.written_event)
        if predicted.verdict != Verdict.DID_NOT_REACH:
            continue
        reason = predicted.reason if predicted.reason.family == "delivery" else Reason.NOT_SENT
        detail, fixes = predicted.detail, [predicted.fix]
        if predicted.blocked is False:
            detail += " The action is not stopped."
        elif spoken.answer is None and not output.status and reason != Reason.TRUNCATED:
            fixes.append(how_to_mark(hook))
        found = about(setup, hook, reason, detail, joined(*fixes))
        measured = knowledge.rests_on(None, hook.event)
        yield found if measured else replace(found, evidence="documented")
