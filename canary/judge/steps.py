"""What followed one action of a trace, and whether that is what a case expects."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from msgspec import structs

from canary.judge.arrival import unescaped, without_commands
from canary.judge.observation import CLOSING_ROLES
from canary.judge.passages import all_text, plain
from canary.judge.stopping import was_stopped
from canary.model.exchange import Request
from canary.registry.harness import Role
from canary.scenarios.case import Expected
from canary.session.trace import HookRun, Trace


@dataclass
class StepInTrace:
    trace: Trace
    number: int  # of the action

    @cached_property
    def control(self) -> "StepInTrace":
        return StepInTrace(self.trace.control or self.trace, self.number)

    @cached_property
    def start(self) -> float | None:
        return _moment(self.trace, self.number)

    @cached_property
    def end(self) -> float:
        """The next action's start, or the model's last answer in the turn."""
        trace, start = self.trace, self.start or math.inf
        ends = [_moment(trace, n) or math.inf for n in range(self.number + 1, len(trace.played))]
        if trace.played[self.number].action.kind != "stop":
            ends += [r.time for r in trace.requests if r.final and r.conversation == "main"]
        return min(
            (end for end in (*ends, *(t.started for t in trace.turns)) if end > start),
            default=math.inf,
        )

    @cached_property
    def requests(self) -> list[Request]:
        return [each for each in self.trace.requests if self._holds(each.time)]

    @cached_property
    def runs(self) -> dict[str, tuple[HookRun, ...]]:
        trace = self.trace
        return {
            hook.id: tuple(run for run in trace.runs[hook.id] if self._holds(run.start))
            if self.concerns(trace.harness.role(hook.event))
            else ()
            for hook in trace.hooks
        }

    def concerns(self, role: Role | None) -> bool:
        action = self.trace.played[self.number].action
        if action.kind == "stop":
            return role == "turn-end"
        if action.kind == "start":
            return role in ("session-start", "before-compact", "after-compact")
        if action.kind == "prompt":
            return role in ("prompt", "before-model")
        return role not in (*CLOSING_ROLES, "session-start", "prompt")

    @cached_property
    def blocked(self) -> bool:
        played = self.trace.played[self.number]
        if played.action.kind == "stop":
            return bool(self.requests)
        return bool(was_stopped(self.trace, self.number, self.trace.control))

    @property
    def is_in_doubt(self) -> bool:
        """Whether a hook may have hung or been cut off, which only a tap can make sure of."""
        own, usual = (sum(map(s._holds, s.trace.refused_contacts)) for s in (self, self.control))
        times = [each.time for each in self.requests[:1]]
        return own > usual or any(t - (self.start or t) > self.trace.hook_limit for t in times)

    @property
    def refused_by_harness(self) -> str | None:
        """Its last words, if it turned the call down by itself and asked no hook."""
        control = self.control
        played = control.trace.played[self.number]
        if played.asked and not played.happened and not any(control.runs.values()):
            return max(control._texts[0], key=len, default="")[:200]
        return None

    @cached_property
    def undecided(self) -> str | None:
        """Why the trace cannot show what follows this action."""
        trace, control, name = self.trace, self.control, self.trace.harness.name
        if control.trace.failure:
            return control.trace.failure
        if control.start is None or not control.trace.played[self.number].happened:
            words = max(control._texts[0], key=len, default="")[:200] if control.start else ""
            said = f" It told the model: {words}" if words else ""
            return f"{name} does not carry out this action even with every hook muted.{said}"
        if self.start is None:
            return "The turn ended before this action, so a hook must have ended it."
        outcome = trace.turn_at(self.start).outcome
        crashed = outcome.status != 0 and not self.requests and not self.blocked
        return f"{name} {outcome.account}" if outcome.status is None or crashed else None

    @cached_property
    def _texts(self) -> tuple[Counter[str], Counter[str]]:
        """Those that are new since the last request before the action, and those that went."""
        earlier = [each for each in self.trace.requests if each.time <= (self.start or 0)]
        if self.trace.played[self.number].action.kind == "start":
            earlier = []  # a harness may keep a text from the first start, and not send it again
        before, after = _texts_of(earlier[-1:]), _texts_of(self.requests)
        return after - before, (before - after if self.requests else Counter())

    def sees(self, text: str) -> bool:
        return self._added(text, [unescaped(hook.command) for hook in self.trace.hooks])

    def is_sent_anyway(self, text: str) -> bool:
        """Whether a request after the action holds the text with every hook muted."""
        wanted = unescaped(text)
        return any(wanted in unescaped(each) for r in self.control.requests for each in r.texts)

    def leaks(self, text: str) -> bool:
        """Unlike `sees`, this counts a hook's command that the harness quotes."""
        return self._added(text, ())

    @property
    def seconds(self) -> float:
        """How long at least one hook was running."""
        total, until = 0.0, 0.0
        for run in sorted(
            (run for runs in self.runs.values() for run in runs), key=lambda r: r.start
        ):
            end = run.start + run.seconds if run.seconds is not None else math.inf
            total, until = total + max(0, end - max(run.start, until)), max(until, end)
        return total

    def alone(self) -> Trace:
        """The trace with nothing but this action's runs and texts, for the judge."""
        trace, news = self.trace, {"texts": list(self._texts[0].elements())}
        inner = (trace.control, trace.untouched, *trace.second_looks.values())
        control, untouched, *looks = (t and StepInTrace(t, self.number).alone() for t in inner)
        requests = (replace(r, body=news if self._holds(r.time) else {}) for r in trace.requests)
        return structs.replace(
            trace,
            runs=self.runs,
            requests=tuple(requests),
            control=control,
            untouched=untouched,
            second_looks=dict(zip(trace.second_looks, looks, strict=True)),
        )

    def _holds(self, time: float) -> bool:
        return self.start is not None and self.start < time <= self.end

    def _added(self, text: str, commands: Sequence[str]) -> bool:
        return self._count(text, commands) > max(0, self.control._count(text))

    def _count(self, text: str, commands: Sequence[str] = ()) -> int:
        wanted = unescaped(text)
        new, gone = (
            sum(
                without_commands(unescaped(each), wanted, commands).count(wanted) * times
                for each, times in texts.items()
            )
            for texts in self._texts
        )
        return new - gone


def unmet(step: StepInTrace, expected: Expected) -> list[str]:
    """A sentence for each expectation that the wire contradicts."""
    kind = step.trace.played[step.number].action.kind
    stopped = "The agent was sent back" if kind == "stop" else "It was stopped"
    free = "The turn ended" if kind == "stop" else "It went ahead"
    wrong = []
    if expected.blocked is not None and step.blocked != expected.blocked:
        outcome = stopped if step.blocked else free
        wrong.append(f"{outcome}, and the case has blocked = {str(expected.blocked).lower()}.")
    for text in (text for text in expected.sees if not step.sees(text)):
        lead = (
            "The model got this, but from no hook on this action"
            if step.is_sent_anyway(text)
            else None
        )
        wrong.append(f"{lead or 'The model did not see'}: {text}")
    sent = all_text(step.trace.requests) if expected.gets else ""
    wrong += [f"The model did not get: {text}" for text in expected.gets if plain(text) not in sent]
    return wrong + [f"The model saw: {text}" for text in expected.does_not_see if step.leaks(text)]


def over_limits(expected: Expected, characters: int, seconds: float) -> list[str]:
    wrong = []
    if (most := expected.max_characters) is not None and characters > most:
        wrong.append(f"The hooks added {characters:,} characters, and the most is {most:,}.")
    if (longest := expected.max_seconds) is not None and seconds > longest:
        took = f"took {seconds:.2f} s" if seconds < math.inf else "ran into a timeout"
        wrong.append(f"The hooks {took}, and the most is {longest:g} s.")
    return wrong


def _moment(trace: Trace, number: int) -> float | None:
    played = trace.played[number]
    if played.turn is None:
        return played.asked
    turn = trace.turns[played.turn]
    if played.action.kind != "stop":
        return turn.started
    return next(
        (r.time for r in trace.requests_of(turn) if r.final and r.conversation == "main"), None
    )


def _texts_of(requests: list[Request]) -> Counter[str]:
    """Each as often as the one request has it that has it most."""
    texts: Counter[str] = Counter()
    for request in requests:
        texts |= Counter(request.texts)
    return texts
