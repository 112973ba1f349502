"""What the text for the model costs: in characters, in tokens, in time and in the prompt cache."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from canary.core.findings import Finding
from canary.judge.observation import Observation
from canary.judge.passages import all_text, plain

_MOMENTS = {"prompt": ("prompt",), "tool_call": ("before-tool", "after-tool")}


def tokens_in(text: str, characters: int) -> int:
    """For that many characters of such a text. A token is about four bytes."""
    return -(-characters * len(text.encode(errors="replace")) // (4 * len(text))) if text else 0


def cost_of(findings: list[Finding], observations: list[Observation]) -> dict[str, Any]:
    roles = {seen.hook.event: seen.role for seen in observations}
    at_the_start = (
        each
        for each in findings
        if not each.extra.get("trigger")
        and roles.get(each.event or "", "session-start") == "session-start"
    )
    cost = {"start": _added(at_the_start)}
    for moment, own in _MOMENTS.items():
        cost[moment] = _added(each for each in findings if roles.get(each.event or "") in own)
        seconds = (_waited([seen for seen in observations if seen.role == role]) for role in own)
        cost[moment]["seconds"] = round(sum(seconds), 2)
    return cost


def spoils_the_cache(seen: Observation) -> bool:
    """Whether the hook's text takes the place of its earlier one, in front of the conversation."""
    if seen.role == "session-start" or len(seen.messages) < 2:
        return False
    texts, prompt = {plain(each) for each in seen.messages}, seen.trace.turns[0].prompt
    main = (all_text([each]) for each in seen.trace.requests if each.conversation == "main")
    openings = (each.partition(prompt)[0] for each in main if prompt in each)
    held = [{text for text in texts if text in opening} for opening in openings]
    return any(first - second and second - first for first, second in pairwise(held))


def _added(findings: Iterable[Finding]) -> dict[str, Any]:
    extras = [each.extra for each in findings]
    sizes = {"characters": "arrived", "tokens": "tokens"}
    return {name: sum(each.get(key) or 0 for each in extras) for name, key in sizes.items()}


def _waited(observations: list[Observation]) -> float:
    """The longest wait at any one moment. Hooks that run side by side count once."""
    spans = defaultdict[object, list[tuple[float, float]]](list)
    for seen in (each for each in observations if not each.hook.background):
        for moment, run in zip(seen.moments, seen.runs, strict=False):
            spans[moment].append((run.start, run.start + (run.seconds or 0)))
    waits = [0.0]
    for own in spans.values():
        total = done = 0.0
        for start, end in sorted(own):
            total, done = total + max(0, end - max(start, done)), max(done, end)
        waits.append(total)
    return max(waits)
