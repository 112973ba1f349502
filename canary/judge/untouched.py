"""Holds what a tap recorded against the launch in which the harness had the hook as it is."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from canary.config.matchers import TOOL_ROLES
from canary.core.findings import Finding
from canary.core.reasons import Reason, Verdict
from canary.hook.firing import TURN_END_ROLES
from canary.judge.arrival import arrival, without_commands, words
from canary.judge.observation import Observation
from canary.judge.stopping import was_stopped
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


def confirmed_difference(seen: Observation) -> Difference | None:
    """What the harness did otherwise with no tap, where the tap itself must be the cause."""
    kind, bare, untouched = _second_look(seen)
    if (
        not (kind and bare and untouched)
        or _why_no_launch_confirms(seen)
        or difference(bare, untouched) != kind
    ):
        return None
    varies = bare.messages.keys() != seen.messages.keys() and bare.messages and bare.all_arrived
    return None if kind == "text lost" and varies and _sent_more(seen, untouched) else kind


def why_unconfirmed(seen: Observation, ruling: Finding) -> str | None:
    """Why the ruling was not shown with the config as it is."""
    if why := _why_no_launch_confirms(seen):
        is_moot = ruling.verdict == Verdict.CANNOT_TELL and not seen.trace.unconfirmed
        return None if is_moot else why
    if ruling.reason in (Reason.LEFT_OUT, Reason.NO_NETWORK, Reason.CRASHED, Reason.SYNTAX_ERROR):
        return None
    kind, bare, untouched = _second_look(seen)
    if not (kind and bare and untouched) or difference(bare, untouched) == kind:
        return None
    return (
        "It acted otherwise when run again without the credentials and the network that the "
        "harness is denied. It needs those, or its result varies."
    )


def _why_no_launch_confirms(seen: Observation) -> str | None:
    trace, again = seen.trace, seen.trace.second_looks.get(seen.hook.id)
    if trace.unconfirmed or not trace.control:
        return trace.unconfirmed
    if not (trace.untouched and any(hook.id == seen.hook.id for hook in trace.untouched.hooks)):
        return "Only a tap could end it."
    if has_failed(seen, (again and again.untouched) or trace.untouched):
        return "The launch with the config as it is failed, so nothing confirms this."
    return None


def _second_look(seen: Observation) -> tuple[Difference | None, Observation | None, Trace | None]:
    """The difference with the hook alone, its run behind a tap there, and the launch with none."""
    again = seen.trace.second_looks.get(seen.hook.id)
    if not (again and again.untouched):
        return None, None, None
    return difference(seen, again.untouched), Observation(again, seen.hook), again.untouched


def has_failed(seen: Observation, untouched: Trace) -> bool:
    """Whether that launch broke down, in a way that no hook of this role can cause."""
    if any(turn.outcome.status is None for turn in untouched.turns):
        return all(turn.outcome.status is not None for turn in seen.trace.turns)
    can_stop_the_prompt = seen.role in ("session-start", "prompt", "before-model", None)
    return bool(untouched.failure) and not (seen.trace.failure or can_stop_the_prompt)


def difference(seen: Observation, untouched: Trace) -> Difference | None:
    tapped, bare = _stopped_actions(seen, seen.trace), _stopped_actions(seen, untouched)
    if tapped != bare:
        return "not stopped" if tapped - bare else "stopped"
    requests = [seen.words_of(each) for each in seen.requests_in(untouched)]
    commands = [words(hook.command) for hook in seen.trace.hooks]
    for text, recorded in seen.arrivals.items():
        sent = [without_commands(each, words(text), commands) for each in requests]
        whole = arrival(text, sent, seen.control_words).whole
        if recorded.whole and not (whole or _mostly_arrived(seen, text, sent)):
            return "text lost"
        if whole and not recorded.whole:
            return "text arrived"
    changes = any(spoken.new_input or spoken.new_output for _, spoken in seen.outputs)
    spoke = changes or (seen.messages and seen.all_arrived)
    return "other text" if not spoke and len(other_words(seen, untouched)) >= _FEWEST else None


def other_words(seen: Observation, untouched: Trace) -> list[str]:
    """What only the untouched launch sent. A harness may quote a hook's command."""
    commands = (words(hook.command) for hook in seen.trace.hooks)
    known = set(_steady([*seen.sent_words, *seen.control_words, *commands]))
    # A harness may name a file of its own with random words.
    texts = {_PATHS.sub("", text) for request in untouched.requests for text in request.texts}
    return [word for word in _steady(map(words, sorted(texts))) if word not in known]


def _sent_more(seen: Observation, untouched: Trace) -> bool:
    """Whether it sent more than the control. Nothing else shows of a text that always differs."""
    lengths = [len(each.split()) for each in map(seen.words_of, untouched.requests)]
    return max(lengths, default=0) > max(len(each.split()) for each in seen.control_words)


def _stopped_actions(seen: Observation, trace: Trace) -> set[object]:
    """What a hook in this role can stop, and did not happen in `trace`."""
    if seen.role in TOOL_ROLES:
        own = {seen.hook.trigger, *map(seen.call_number, seen.runs)}
        before = seen.role in ("before-tool", "permission")
        return {
            n
            for n, each in enumerate(trace.played)
            if before and n in own and each.asked
            if was_stopped(trace, n, seen.trace.control)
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


def _mostly_arrived(seen: Observation, text: str, sent: list[str]) -> bool:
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
            - _steady([seen.control_words[min(position, len(seen.control_words) - 1)]])
            - others
        )
        if wanted and (wanted & added).total() >= _MOST_OF_A_TEXT * wanted.total():
            return True
    return False


def _steady(texts: Iterable[str]) -> Counter[str]:
    """The words that are no part of a number or a random id."""
    return Counter(word for text in texts for word in re.findall(r"\b(?![a-f]+\b)[^\W\d]+\b", text))
