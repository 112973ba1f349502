"""Tells whose transcript a file is, or that it is a harness's JSON output instead."""

import os
from collections.abc import Iterable
from functools import cache
from typing import Any

from canary.core.folders import registries
from canary.hook.documents import read_shipped_file
from canary.hook.facts import GENERIC
from canary.registry.expressions import evaluate
from canary.registry.harness import Harness
from canary.transcripts.lines import Line, Unreadable


class OutputStream(Unreadable):
    def __init__(self, session: str | None) -> None:
        super().__init__(
            "it is a harness's JSON output (such as stream-json) and not its transcript, "
            "so it does not show what the model was given"
        )
        self.session = session


def harness_of(records: Iterable[Any], harnesses: list[Harness]) -> Harness | None:
    """Returns the harness that wrote the first record which any of them recognises."""
    for record in records:
        for harness in harnesses:
            if evaluate(harness.transcript.recognise, record):
                return harness
    return None


def refuse_stream(head: Iterable[Line], tail: Iterable[Line]) -> None:
    form, records = _form(), [line.record for line in head]
    if any(evaluate(each, record) for record in records for each in form["recognise"]):
        named = (evaluate(form["session"], r) for r in [*records, *(t.record for t in tail)])
        raise OutputStream(next((each for each in named if isinstance(each, str)), None))


@cache
def _form() -> dict[str, Any]:
    return read_shipped_file(os.path.join(registries()[0], GENERIC, "streams.toml"))
