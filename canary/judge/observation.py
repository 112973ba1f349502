"""What one trace shows of one hook. These are facts, and the rules draw the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec import structs

from canary.config.matchers import TOOL_ROLES
from canary.core.findings import Finding
from canary.core.jsondata import strings
from canary.core.reasons import Verdict
from canary.hook.firing import TURN_END_ROLES
from canary.judge.answers import read_run, with_last_word_aside
from canary.judge.arrival import Arrival, arrival, exact_arrival, words
from canary.judge.context import Context
from canary.judge.stopping import was_stopped
from canary.model.exchange import Request
from canary.outputs.prediction import predict
from canary.outputs.reading import Spoken
from canary.outputs.refusals import is_refusal
from canary.registry.harness import ModEvent, Role
from canary.registry.observations import Effect
from canary.scenarios.scenario import Origin, Scenario
from canary.session.plan import PlannedHook
from canary.session.trace import MOST_CONTINUATIONS, HookRun, Trace

# Hooks of these roles run after the last request, unless they cause another.
CLOSING_ROLES = ("turn-end", "session-end")
_STOPPED: dict[Role | None, Effect] = {
    "prompt": "prompt-stopped",
    "before-tool": "tool-stopped",
    "permission": "tool-stopped",
    "turn-end": "turn-continued",
    "subagent-end": "turn-continued",
}


def observations_in(trace: Trace) -> list["Observation"]:
    return [Observation(trace, hook) for hook in trace.hooks]


@dataclass(eq=False)
class Observation:
    trace: Trace
    hook: PlannedHook
    context: Context = field(default_factory=Context)
    scenario: Scenario | None = None
    step: int = 0  # of the scenario
    pretends: bool = False  # the harness held a harmless command in the place of the real one
    together: "Observation | None" = None  # beside the other hooks, if this one has it apart
    others: Sequence["Observation"] = ()  # of the same hook in other scenarios

    @property
    def name(self) -> str:
        """That of the harness."""
        return self.trace.harness.name

    @property
    def origin(self) -> Origin:
        return self.scenario.origin if self.scenario else "default"

    @property
    def trigger(self) -> Mapping[str, Any] | None:
        """The action in the form of a case, unless it is one of the default actions."""
        if self.scenario and self.scenario.case:
            return self.scenario.case.steps[self.step].written
        return self.scenario.written if self.scenario else None

    @property
    def is_meant_to_be_stopped(self) -> bool:
        case = self.scenario.case if self.scenario else None
        return bool(case.steps[self.step].expected.blocked) if case else self.origin == "as-if"

    @property
    def is_given_a_command(self) -> bool:
        """Whether it was shown a command that somebody chose, and not a harmless one."""
        actions = (
            self.scenario.plan.actions if self.scenario else [p.action for p in self.trace.played]
        )
        return any(action.pretend for action in actions)

    @property
    def is_expected(self) -> bool:
        """Whether it is a fault if it stays away when its moment comes."""
        return self.hook.expected and self.origin in ("default", "as-if")

    @property
    def failure(self) -> str | None:
        """Why the launch proves nothing. A hook that stops the prompt does not fail the control."""
        trace = self.trace
        return (trace.control or trace).failure or (None if self.runs else trace.failure)

    @property
    def fired_in_the_control(self) -> bool:
        return bool((self.trace.control or self.trace).runs[self.hook.id])

    @property
    def endings(self) -> set[str]:
        return {run.ending for run in self.runs}

    def requests_in(self, trace: Trace) -> list[Request]:
        """A summary's request counts only for the event that is there to steer the summary."""
        summaries = trace.summaries if self.role == "before-compact" else ()
        return sorted((*trace.requests, *summaries), key=lambda request: request.time)

    def texts_of(self, request: Request) -> list[str]:
        """The descriptions of tools count only for a hook that is there to change them."""
        return [*request.texts, *(request.descriptions if self._mod_event.in_tools else ())]

    def words_of(self, request: Request) -> str:
        return "|".join(map(words, self.texts_of(request)))

    def is_sent_anyway(self, text: str) -> bool:
        return any(words(text) in each for each in self.control_words)

    @property
    def _mod_event(self) -> ModEvent:
        return self.trace.harness.mod_events.get(self.hook.event, ModEvent())

    @cached_property
    def requests(self) -> list[Request]:
        return self.requests_in(self.trace)

    @cached_property
    def sent_words(self) -> list[str]:
        """The words of each request."""
        return list(map(self.words_of, self.requests))

    @cached_property
    def control_words(self) -> list[str]:
        """The words of each request in the control."""
        control = self.trace.control
        return list(map(self.words_of, self.requests_in(control))) if control else []

    @property
    def role(self) -> Role | None:
        return self.trace.harness.role(self.hook.event)

    @property
    def is_canarys(self) -> bool:
        return self.hook.shape is not None

    @cached_property
    def runs(self) -> list[HookRun]:
        """Of canary's own hook, only the first that printed something."""
        runs = list(self.trace.runs[self.hook.id])
        if not self.is_canarys:
            return runs
        return [run for run in runs if run.text and self._is_where_planned(run)][:1]

    @cached_property
    def outputs(self) -> list[tuple[HookRun, Spoken]]:
        ended = [run for run in self.runs if run.ending in ("exited", "flooded")]
        read = [(run, self._read(run)) for run in ended]
        if self.role in TURN_END_ROLES and not self.is_canarys:
            return with_last_word_aside(read, self._continued)
        return read

    @cached_property
    def messages(self) -> dict[str, Spoken]:
        return {text: spoken for _, spoken in reversed(self.outputs) for text in spoken.messages}

    @cached_property
    def following(self) -> list[Request]:
        """No request from before the hook can hold its text."""
        return [each for each in self.requests if each.time > self.runs[0].start]

    @cached_property
    def arrivals(self) -> dict[str, Arrival]:
        if not (self.trace.turns and self.messages):
            return {}
        return {text: self.arrival_of(text) for text in self.messages}

    def arrival_of(self, text: str) -> Arrival:
        early = len(self.requests) - len(self.following)
        if self.is_canarys:
            return exact_arrival(text, self.requests, early)
        known = "|".join(words(each) for run in self.runs[:3] for _, each in strings(run.payload))
        return arrival(text, [""] * early + self.sent_words[early:], self.control_words, known)

    @property
    def lost(self) -> Spoken | None:
        """The first answer with a text that is not whole in any request."""
        return next((self.messages[t] for t, each in self.arrivals.items() if not each.whole), None)

    @property
    def partly_arrived(self) -> Arrival | None:
        """That text's arrival, if a part of it got there."""
        first = next((each for each in self.arrivals.values() if not each.whole), None)
        return first if first and first.arrived else None

    @cached_property
    def prediction(self) -> Finding | None:
        """What the table expects of its text, for a hook that ran by itself."""
        spoken = next(iter(self.messages.values()), None)
        return self._predict(spoken) if spoken and not self.trace.turns else None

    @property
    def is_predicted_to_arrive(self) -> bool:
        return bool(self.prediction and self.prediction.verdict == Verdict.REACHED)

    @property
    def is_predicted_to_be_lost(self) -> bool:
        return bool(self.prediction and self.prediction.verdict == Verdict.DID_NOT_REACH)

    @property
    def predicted_to_stop_with_no_word(self) -> bool | None:
        status = self.refusal.status if self.refusal else None
        shape = {None: None, 0: None, 2: "exit-2"}.get(status, "exit-1")
        predicted = self._predict(Spoken(shape=shape, refuses=shape != "exit-1", stream="stderr"))
        return predicted.blocked if predicted else None

    @property
    def let_the_call_through(self) -> bool:
        """Whether it refused a call that then ran. canary's own refusal only measures a shape."""
        guards = self.role in ("before-tool", "permission") and not self.is_canarys
        return guards and self.refuses and self.stopped is False

    @property
    def answers_at_the_same_moment(self) -> list["Observation"]:
        """The other hooks of its role that printed something on the call that it refused."""
        number = self.call_number(self.refusal) if self.refusal else None
        return [
            other
            for other in observations_in(self.trace)
            if other.role == self.role and other.hook.identity != self.hook.identity
            if any(run.stdout.strip() and other.call_number(run) == number for run in other.runs)
        ]

    def was_refused_by_another(self, run: HookRun) -> bool:
        """Whether another hook tried to stop the call on which this run fired."""
        return any(
            (spoken.refuses or its.status) and other.call_number(its) == self.call_number(run)
            for other in observations_in(self.trace)
            if other.role in ("before-tool", "permission") and other.hook.id != self.hook.id
            for its, spoken in other.outputs
        )

    @property
    def all_arrived(self) -> bool:
        return all(each.whole for each in self.arrivals.values())

    @property
    def refuses(self) -> bool:
        return any(spoken.refuses for _, spoken in self.outputs)

    @property
    def lost_a_refusal(self) -> bool:
        """Whether it refused with a text that no request is known to hold."""
        arrived = {text for text, each in self.arrivals.items() if each.whole}
        lost = (spoken for _, spoken in self.outputs if set(spoken.messages) - arrived)
        return any(is_refusal(spoken, self.role) for spoken in lost)

    @cached_property
    def refusal(self) -> HookRun | None:
        """The first run that tried to stop something. Any failure may do so on some harness."""
        return next((run for run, spoken in self.outputs if spoken.refuses or run.status), None)

    @cached_property
    def effect(self) -> Effect | None:
        """What went otherwise than planned after the hook. Another hook may be the cause."""
        if not self._can_show_effect():
            return None
        run, role = self.refusal or self.runs[0], self.role
        turn = self.trace.turn_at(run.start)
        if role in TURN_END_ROLES:
            return "turn-continued" if self._continued(run) else None
        roleless = role is None and self.is_canarys and self.refusal
        if (roleless or role in ("session-start", "prompt")) and not turn.prompt_was_sent:
            return "prompt-stopped"
        if self._guards_a_call(run) and self._call_was_stopped(run):
            return "tool-stopped"
        went_on = any(each.time > run.start for each in self.trace.requests_of(turn))
        ended = self.trace.is_cut_short(turn) and not went_on and role != "session-end"
        return "turn-ended" if ended else None

    @property
    def stopped(self) -> bool | None:
        """Whether the action on which the hook fired failed to happen. None if nothing shows it."""
        if not self._can_show_effect():
            return None
        if self._guards_a_call(run := self.refusal or self.runs[0]):
            return self._call_was_stopped(run)
        if self.role not in _STOPPED:
            return self.effect == "prompt-stopped" or None
        return self.effect == _STOPPED[self.role]

    @property
    def was_due(self) -> bool:
        """Whether its moment came, going by a session in which no hook could prevent that."""
        trace = self.trace.control or self.trace
        done = {n: each.action for n, each in enumerate(trace.played) if each.happened}
        compacted = any((each.kind, each.text) == ("start", "compact") for each in done.values())
        finished = {each.conversation for each in trace.requests if each.final}
        moments: dict[Role | None, bool] = {
            None: False,
            "notification": False,
            "permission": trace.asked_permission,
            "tool-failure": any(each.fails for each in done.values()),
            "turn-end": "main" in finished,
            "subagent-start": any(each.conversation == "subagent" for each in trace.requests),
            "subagent-end": "subagent" in finished,
            "before-compact": compacted,
            "after-compact": compacted,
        }
        called = any(trace.played[n].asked for n in done if self.hook.trigger in (None, n))
        return self.is_expected and moments.get(self.role, called or self.role not in TOOL_ROLES)

    @property
    def was_left_behind(self) -> bool:
        """Whether each run that was killed saw the session go on, and end before its timeout."""
        last = max((request.time for request in self.trace.requests), default=0)
        killed = (run for run in self.runs if run.ending == "killed")

        def had_time_left(run: HookRun) -> bool:
            ended = self.trace.turn_at(run.start).ended if self.trace.turns else None
            return any(0 < end - run.start < self.hook.timeout / 2 for end in (last, ended or 0))

        return all(map(had_time_left, killed))

    @property
    def loops(self) -> bool:
        if self.role not in TURN_END_ROLES or not self.trace.turns:
            return False
        speaking = [run for run, spoken in self.outputs if spoken.messages or spoken.refuses]
        return sum(map(self._continued, speaking)) >= MOST_CONTINUATIONS and self.all_arrived

    @cached_property
    def moments(self) -> list[tuple[int, float]]:
        """For each run, a value that runs with no request between them share."""
        times = [request.time for request in (*self.trace.requests, *self.trace.summaries)]
        return [
            (sum(time < run.start for time in times), self.trace.turn_at(run.start).started)
            for run in (self.runs if self.trace.turns else ())
        ]

    @property
    def fires_twice(self) -> bool:
        calls = [
            (moment, *(str(run.payload.get(key)) for key in ("source", "tool_name", "agent_id")))
            for moment, run in zip(self.moments, self.runs, strict=False)
        ]
        # One in the background may start late, and a mod's events come many times over.
        is_regular = not self.hook.background and self.hook.event in self.trace.harness.events
        return len(set(calls)) < len(calls) and is_regular

    def _predict(self, spoken: Spoken) -> Finding | None:
        table, hook = self.context.table, self.hook
        if table is None:
            return None
        return predict(table, self.trace.version, hook.event, spoken, hook.written_event)

    def _read(self, run: HookRun) -> Spoken:
        """Of a refusal on both streams, a harness sends one. The wire shows which."""
        spoken = read_run(self.trace.harness, self.hook, run)
        is_moot = run.replaced and not any(map(self.is_sent_anyway, run.replaced))
        if self._mod_event.rewrites and self.trace.turns and is_moot:
            return Spoken()  # it changed a text that this session has no use for
        if not (self.trace.turns and spoken.stream == "stderr" and run.stdout.strip()):
            return spoken
        if all(self.arrival_of(text).whole for text in spoken.messages):
            return spoken
        other = read_run(self.trace.harness, self.hook, structs.replace(run, stderr=""))
        is_heard = other.messages and all(self.arrival_of(text).whole for text in other.messages)
        return other if is_heard else spoken

    def _can_show_effect(self) -> bool:
        """A harness that hung or was killed left things undone for reasons of its own."""
        if not (self.trace.turns and self.runs):
            return False
        status = self.trace.turn_at((self.refusal or self.runs[0]).start).outcome.status
        return status is not None and status >= 0

    def call_number(self, run: HookRun) -> int | None:
        """The action on which the hook fired."""
        asked = ((each.asked, n) for n, each in enumerate(self.trace.played) if each.asked)
        return max((each for each in asked if each[0] < run.start), default=(0, None))[1]

    def _guards_a_call(self, run: HookRun) -> bool:
        """An event with no role does so inside a trigger's call, if that has a proof."""
        if self.role is None and (number := self.call_number(run)) is not None:
            action = self.trace.played[number].action
            return action.kind == "call" and bool(action.content)
        return self.role in ("before-tool", "permission")

    def _call_was_stopped(self, run: HookRun) -> bool | None:
        """None unless the same call ran in the control or, with no control, some other call did."""
        played, control = self.trace.played, self.trace.control
        if (number := self.call_number(run)) is None:
            return None
        if played[number].action.kind == "tool":
            return was_stopped(self.trace, number, control)
        if self.role == "permission" and control and not control.played[number].happened:
            # With nobody there to approve it, only the reason shows whose refusal this was.
            heard = self.refuses and self.messages and self.all_arrived
            return False if played[number].happened else True if heard else None
        witnesses = [control.played[number]] if control else [p for p in played if p.asked]
        return (
            was_stopped(self.trace, number, control) if any(w.happened for w in witnesses) else None
        )

    def _continued(self, run: HookRun) -> bool:
        if not self.trace.turns:
            return False
        whose = "main" if self.role == "turn-end" else "subagent"
        requests = self.trace.requests_of(self.trace.turn_at(run.start))
        return any(each.time > run.start and each.conversation == whose for each in requests)

    def _is_where_planned(self, run: HookRun) -> bool:
        if not self.hook.in_subagent or run.agent:
            return True
        # Where the payload names no agent, only a parent that was waiting cannot be the caller.
        times = [each.time for each in self.trace.requests if each.conversation == "subagent"]
        inside = bool(times) and times[0] < run.start < times[-1]
        return inside and not self.trace.waited_for_subagent
