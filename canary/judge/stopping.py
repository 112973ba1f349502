"""Whether an action was stopped. Every rule that asks this asks here."""

import re

from canary.judge.arrival import words
from canary.session.trace import Trace


def was_stopped(trace: Trace, number: int, control: Trace | None) -> bool | None:
    """None for a call that leaves no mark, where no request shows what became of it."""
    played = trace.played[number]
    if played.turn is not None:
        return not trace.turns[played.turn].prompt_was_sent
    if played.action.kind != "tool":
        return not played.happened
    # The result that such a call has with every hook muted is then gone from the next request.
    usual, got = _news(control, number) if control else None, _news(trace, number)
    if not usual or got is None:
        return None
    return not all(any(text in each for each in got) for text in usual)


def _news(trace: Trace, number: int) -> set[str] | None:
    """The texts that the request after the call adds, without ids and times."""
    asked = trace.played[number].asked or 0
    before = [request for request in trace.requests if request.time <= asked]
    after = next((request for request in trace.requests if request.time > asked), None)
    if not (before and after):
        return None
    new = set(after.texts) - set(before[-1].texts)
    return {words(re.sub(r"\S*\d\S*", "", text)) for text in new if " " in text}
