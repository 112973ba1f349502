"""What a tool call gave back, for the calls that leave no mark to show that they ran."""

import re

from canary.judge.arrival import words
from canary.session.trace import Trace


def was_stopped(trace: Trace, number: int) -> bool | None:
    """Whether the result that the call has with every hook muted is gone from the next request."""
    usual = _news(trace.control, number) if trace.control else None
    got = _news(trace, number)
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
