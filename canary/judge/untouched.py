"""Holds what a tap recorded against the launch in which the harness had the hook as it is."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import structs

from canary.config.matchers import TOOL_ROLES
from canary.hook.firing import TURN_END_ROLES
from canary.judge.arrival import arrival, request_words, without_commands, words
from canary.judge.hook_in_trace import HookInTrace
from canary.judge.results import was_stopped
from canary.session.trace import HookRun, Trace

Difference = Literal["not stopped", "stopped", "text lost", "text arrived", "other text"]
_PATHS = re.compile(r"(?<![\w/])/[\w./-]+")
_MOST_OF_A_TEXT = 0.7
_FEWEST = 3  # words: one or two can come from the harness looking at a tree that a hook changes


def can_go_untouched(runs: Sequence[HookRun], *, ends_strays: bool) -> bool:
    """Only a tap can end a hook that hangs or floods, or a daemon that no sandbox ends."""
    return all(
        r.ending in ("exited", "killed") and (ends_strays or not r.left_running) for r in runs
    )


def difference(seen: HookInTrace, untouched: Trace) -> Difference | None:
    tapped, bare = _held_back(seen, seen.trace), _held_back(seen, untouched)
    if tapped != bare:
        return "not stopped" if tapped - bare else "stopped"
    requests = [request_words(each) for each in seen.requests_in(untouched)]
    commands = [words(hook.command) for hook in seen.trace.hooks]
    for text, recorded in seen.arrivals.items():
        sent = [without_commands(each, words(text), commands) for each in requests]
        whole = arrival(text, sent, seen.anyway).whole
        if recorded.whole and not (whole or _mostly_arrived(seen, text, sent)):
            return "text lost"
        if whole and not recorded.whole:
            return "text arrived"
    changes = any(spoken.new_input or spoken.new_output for _, spoken in seen.outputs)
    spoke = changes or (seen.messages and seen.all_arrived)
    return "other text" if not spoke and len(other_words(seen, untouched)) >= _FEWEST else None


def other_words(seen: HookInTrace, untouched: Trace) -> list[str]:
    """What only the untouched launch sent. A harness may quote a hook's command."""
    commands = (words(hook.command) for hook in seen.trace.hooks)
    known = set(_steady([*seen.sent, *seen.anyway, *commands]))
    # A harness may name a file of its own with random words.
    texts = {_PATHS.sub("", text) for request in untouched.requests for text in request.texts}
    return [word for word in _steady(map(words, sorted(texts))) if word not in known]


def sent_more(seen: HookInTrace, untouched: Trace) -> bool:
    """Than the control did, which is all that shows of a text that differs on every run."""
    lengths = [len(each.split()) for each in map(request_words, untouched.requests)]
    return max(lengths, default=0) > max(len(each.split()) for each in seen.anyway)


def _held_back(seen: HookInTrace, trace: Trace) -> set[object]:
    """What a hook in this role can stop, and did not happen in `trace`."""
    if seen.role in TOOL_ROLES:
        own = {seen.hook.trigger, *map(seen.call_number, seen.runs)}
        before = seen.role in ("before-tool", "permission")
        controlled = structs.replace(trace, control=seen.trace.control)
        return {
            n
            for n, each in enumerate(trace.played)
            if before and n in own and each.asked
            if (was_stopped(controlled, n) if each.action.kind == "tool" else not each.happened)
        }
    if seen.role == "prompt":
        return {n for n, turn in enumerate(trace.turns) if not turn.prompt_was_sent}
    if seen.role in TURN_END_ROLES:
        whose = "main" if seen.role == "turn-end" else "subagent"
        ends = Counter(
            trace.turn_at(r.time) for r in trace.requests if r.final and r.conversation == whose
        )
        return {"the end"} if max(ends.values(), default=0) > 1 else set()
    return set()


def _mostly_arrived(seen: HookInTrace, text: str, sent: list[str]) -> bool:
    """A text may hold a time or a count, which differs from run to run."""
    wanted = _steady([words(text)])
    printed = (
        r.stdout + r.stderr
        for i, runs in seen.trace.runs.items()
        if i != seen.hook.id
        for r in runs[:1]
    )
    others = _steady(
        each for each in map(words, printed) if any(each in request for request in sent)
    )
    for position, request in enumerate(sent):
        added = (
            _steady([request])
            - _steady([seen.anyway[min(position, len(seen.anyway) - 1)]])
            - others
        )
        if wanted and (wanted & added).total() >= _MOST_OF_A_TEXT * wanted.total():
            return True
    return False


def _steady(texts: Iterable[str]) -> Counter[str]:
    """The words that are no part of a number or a random id."""
    return Counter(word for text in texts for word in re.findall(r"\b(?![a-f]+\b)[^\W\d]+\b", text))
