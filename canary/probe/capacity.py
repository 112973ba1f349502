"""How much a working channel carries: the longest text, and the texts of two hooks."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field

from canary.core.jsondata import strings
from canary.core.reasons import Verdict
from canary.hook.emit import mint
from canary.probe.scenarios import Scenario
from canary.probe.wire import Reading
from canary.registry.observations import Kept, Pair, Size
from canary.session.launch import Launch, launching
from canary.session.parallel import Progress
from canary.session.programs import Program

# Limits are mostly round numbers, so those are tried before plain halving.
_ROUND = (1000, 2000, 4000, 8000, 10_000, 16_000, 20_000, 30_000, 50_000, 100_000)
_FIRST_TRIES = (100_000, 10_000)
_MOST_LAUNCHES = 10
_WORD = 12


@dataclass
class _Search:
    whole: int = 0
    cut: int | None = None
    kept: Kept | None = None
    arrived: int | None = None
    tried: list[int] = field(default_factory=list)
    failure: Reading | None = None

    def next_length(self) -> int | None:
        if self.failure or self.whole == _ROUND[-1]:
            return None
        limit = self.cut or _ROUND[-1] + 1
        between = [n for n in _ROUND if self.whole < n < limit]
        guesses = [n for n in _FIRST_TRIES if n in between]
        guesses += [self.whole + 1] if self.whole in _ROUND and len(self.tried) < 6 else []
        guesses += [*between[len(between) // 2 :], (self.whole + limit) // 2]
        return next((n for n in guesses if self.whole < n < limit), None)

    def learn(self, text: str, sent: list[str]) -> None:
        self.tried.append(len(text))
        if any(text in each for each in sent):
            self.whole = len(text)
            return
        self.cut = len(text)
        if self.kept is None:
            self.kept, self.arrived = _survivors(text, "\n".join(sent))


def measure_size(
    program: Program, scenario: Scenario, shapes: dict[str, str], progress: Progress
) -> dict[str, Reading]:
    """`shapes` gives the shape for each event. The searches of all events share launches."""
    searches = {event: _Search() for event in shapes}
    for done in range(_MOST_LAUNCHES):
        lengths = {event: n for event, search in searches.items() if (n := search.next_length())}
        if not lengths:
            break
        progress(f"{program.label}, size", done, _MOST_LAUNCHES)
        texts = {event: _numbered_text(length) for event, length in lengths.items()}
        with launching(program) as launch:
            launch.add_hooks([launch.text_hook(e, shapes[e], text) for e, text in texts.items()])
            scenario.drive(launch)
            for event, text in texts.items():
                if failure := _no_answer(launch, [text]):
                    searches[event].failure = failure
                else:
                    searches[event].learn(text, _sent(launch, text[:4]))
    return {event: search.failure or _size_reading(search) for event, search in searches.items()}


def measure_two_hooks(
    program: Program, scenario: Scenario, shapes: dict[str, str], progress: Progress
) -> dict[str, Reading]:
    progress(f"{program.label}, two hooks", 0, 1)
    pairs = {event: [mint(), mint()] for event in shapes}
    with launching(program) as launch:
        launch.add_hooks([launch.text_hook(e, shapes[e], t) for e in pairs for t in pairs[e]])
        scenario.drive(launch)
        # A harness may skip the second hook once the first has answered, which is a result.
        return {
            event: _no_answer(launch, pair[:1]) or _pair_reading(launch, pair)
            for event, pair in pairs.items()
        }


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


def _sent(launch: Launch, mark: str) -> list[str]:
    bodies = (request.body for request in launch.requests)
    return list({text for body in bodies for _, text in strings(body) if mark in text})


def _no_answer(launch: Launch, texts: Iterable[str]) -> Reading | None:
    if failure := launch.failed_control():
        return Reading(Verdict.CANNOT_TELL, *failure)
    if (outcome := launch.turns[-1].outcome).status != 0:
        detail = f"{launch.harness.name} {outcome.account}"
        return Reading(Verdict.CANNOT_TELL, "harness-failed", detail)
    if not all(map(launch.printed, texts)):
        return Reading(Verdict.CANNOT_TELL, "not-exercised", "The hook did not run in this launch.")
    return None


def _size_reading(search: _Search) -> Reading:
    if not search.whole:
        return Reading(Verdict.DID_NOT_REACH, "not-sent", "No length that was tried arrived whole.")
    size = Size(whole=search.whole, cut=search.cut, kept=search.kept, arrived=search.arrived)
    detail = f"{search.whole:,} characters arrived whole, the most that was tried."
    if search.cut:
        detail = (
            f"{search.whole:,} characters arrived whole, and {search.cut:,} did not. Of "
            f"{_ROUND[-1]:,}, about {search.arrived:,} arrived: {search.kept}."
        )
    return Reading(Verdict.REACHED, "delivered", detail, size=size)


def _pair_reading(launch: Launch, pair: list[str]) -> Reading:
    first, second = (bool(_sent(launch, text)) for text in pair)
    if first and second:
        return Reading(Verdict.REACHED, "delivered", "Both texts arrived.", pair="both")
    which: Pair = "first only" if first else "second only" if second else "neither"
    return Reading(Verdict.DID_NOT_REACH, "not-sent", f"Of the two texts: {which}.", pair=which)
