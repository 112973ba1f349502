"""How much a working channel carries: the longest text, and the texts of two hooks."""

import os
from dataclasses import dataclass, field

from msgspec import to_builtins

from canary.core.findings import Finding, found
from canary.core.reasons import Reason, Verdict
from canary.hook.emit import mint
from canary.judge.sentinels import judge_sentinels
from canary.probe.scenarios import Scenario
from canary.registry.observations import Kept, Size
from canary.session.parallel import Progress
from canary.session.plan import PlannedHook
from canary.session.programs import Program
from canary.session.run import run

# Limits are mostly round numbers, so those are tried before plain halving.
_ROUND = (1000, 2000, 4000, 8000, 10_000, 16_000, 20_000, 30_000, 50_000, 100_000)
_FIRST_TRIES = (100_000, 10_000)
_MOST_LAUNCHES = 10
_WORD = 12


@dataclass
class _SizeSearch:
    whole: int = 0
    cut: int | None = None
    kept: Kept | None = None
    arrived: int | None = None
    tried: list[int] = field(default_factory=list)
    failure: Finding | None = None

    def next_length(self) -> int | None:
        if self.failure or self.whole == _ROUND[-1]:
            return None
        limit = self.cut or _ROUND[-1] + 1
        between = [n for n in _ROUND if self.whole < n < limit]
        guesses = [n for n in _FIRST_TRIES if n in between]
        guesses += [self.whole + 1] if self.whole in _ROUND and len(self.tried) < 6 else []
        guesses += [*between[len(between) // 2 :], (self.whole + limit) // 2]
        return next((n for n in guesses if self.whole < n < limit), None)

    def learn(self, text: str, finding: Finding, sent: str) -> None:
        self.tried.append(len(text))
        if failure := _no_answer(finding):
            self.failure = failure
        elif finding.verdict == Verdict.REACHED:
            self.whole = len(text)
        else:
            self.cut = len(text)
            if self.kept is None:
                self.kept, self.arrived = _survivors(text, sent)


def measure_size(
    program: Program, scenario: Scenario, shapes: dict[str, str], progress: Progress
) -> dict[str, Finding]:
    """Measures how much text arrives on each event in its shape. The events share launches."""
    searches = {event: _SizeSearch() for event in shapes}
    for done in range(_MOST_LAUNCHES):
        lengths = {event: n for event, search in searches.items() if (n := search.next_length())}
        if not lengths:
            break
        progress(f"{program.label}, size", done, _MOST_LAUNCHES)
        hooks = [_hook(event, shapes[event], _numbered_text(n)) for event, n in lengths.items()]
        trace = run(scenario.plan(program, hooks))
        sent = {text for request in trace.requests for text in request.texts}
        for hook, finding in zip(hooks, judge_sentinels(trace), strict=True):
            searches[hook.event].learn(hook.id, finding, "\n".join(sent))
    return {event: search.failure or _size_finding(search) for event, search in searches.items()}


def measure_two_hooks(
    program: Program, scenario: Scenario, shapes: dict[str, str], progress: Progress
) -> dict[str, Finding]:
    progress(f"{program.label}, two hooks", 0, 1)
    hooks = [_hook(event, shape, mint()) for event, shape in shapes.items() for _ in range(2)]
    findings = judge_sentinels(run(scenario.plan(program, hooks)))
    # A harness may skip the second hook once the first has answered, which is a result.
    return {
        event: _no_answer(first) or _pair_finding(first, second)
        for event, first, second in zip(shapes, findings[::2], findings[1::2], strict=True)
    }


def _hook(event: str, shape: str, text: str) -> PlannedHook:
    return PlannedHook(id=text, event=event, shape=shape, text=text)


def _numbered_text(length: int) -> str:
    """Words that each occur once, so that any part can be recognised."""
    tag = "Z" + os.urandom(2).hex()[:3]
    words = (f"{tag}{number:07d} " for number in range(length // _WORD + 1))
    return "".join(words)[: length - 1] + "."


def _survivors(text: str, sent: str) -> tuple[Kept, int]:
    words = [word in sent for word in text.split()[:-1]]
    head, tail = any(words[:3]), any(words[-3:])
    kept: Kept = "head and tail" if head and tail else "head" if head else "tail"
    return kept if head or tail else "middle" if any(words) else "nothing", sum(words) * _WORD


def _no_answer(finding: Finding) -> Finding | None:
    if finding.verdict == Verdict.NEVER_RAN:
        return found(Reason.NOT_EXERCISED, "The hook did not run in this launch.")
    return found(finding.reason, finding.detail) if finding.verdict == Verdict.CANNOT_TELL else None


def _size_finding(search: _SizeSearch) -> Finding:
    if not search.whole:
        return found(Reason.NOT_SENT, "No length that was tried arrived whole.")
    size = Size(whole=search.whole, cut=search.cut, kept=search.kept, arrived=search.arrived)
    detail = f"{search.whole:,} characters arrived whole, the most that was tried."
    if search.cut:
        detail = (
            f"{search.whole:,} characters arrived whole, and {search.cut:,} did not. Of "
            f"{_ROUND[-1]:,}, about {search.arrived:,} arrived: {search.kept}."
        )
    return found(Reason.DELIVERED, detail, extra={"size": to_builtins(size), "fired": True})


def _pair_finding(*pair: Finding) -> Finding:
    first, second = (each.verdict == Verdict.REACHED for each in pair)
    if first and second:
        return found(Reason.DELIVERED, "Both texts arrived.", extra={"pair": "both", "fired": True})
    which = "first only" if first else "second only" if second else "neither"
    detail = f"Of the two texts: {which}."
    return found(Reason.NOT_SENT, detail, extra={"pair": which, "fired": True})
