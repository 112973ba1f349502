"""What the scripted model answers: a fixed list of harmless tool calls, then "done"."""

import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from canary.base.templates import fill
from canary.model.exchange import Call, Json, Reply, Request, Tool
from canary.registry.expressions import evaluate
from canary.registry.harness import Harness

LAST_WORDS = "Done."
SIDE_REPLY = "Summary of the hook test"
_BLANKS: dict[str, Any] = {"boolean": False, "integer": 1, "number": 1, "array": [], "object": {}}
_MOST_WAITS = 15
_MOST_ENDS = 20


@dataclass
class Step:
    """One tool call. `tool` names a table under [tools] in harness.toml."""

    tool: str
    values: dict[str, str] = field(default_factory=dict)
    proof: Callable[[], bool] = lambda: False  # that the call really ran
    inner: list["Step"] | None = None  # the calls of the subagent that this one starts
    names: dict[str, str] = field(default_factory=dict)  # to rename in the tool's table
    input_tokens: int = Reply.input_tokens
    arguments: Json = field(default_factory=dict)  # beyond those in the tool's table
    get_ready: Callable[[], None] = lambda: None  # just before the call is made up
    settles: bool = False  # a later call may undo its proof, or give the same
    settled: bool | None = None  # the proof as it stood when the call's result came
    output: str = ""  # a text that the call gives back
    look: Callable[[], str] = lambda: ""  # at what the call has left
    left: str | None = None  # that, as it stood when the call's result came
    when_served: list[Callable[[], object]] = field(default_factory=list)
    served: Request | None = None
    looked_up: bool = False
    error: bool = False  # in the place of the call, the model fails for the rest of the turn
    interrupted: bool = False  # the person may end the turn here
    seconds: int = 0  # that it waits, if it does nothing else

    @property
    def ran(self) -> bool:
        if self.settled is not None:
            return self.settled
        return self.served is not None and self.proof()


def waiting(seconds: int) -> Step:
    return Step("shell", {"command": f"sleep {seconds}"}, seconds=seconds)


class Script:
    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self.steps: list[Step] = []
        self.prompts: list[str] = []
        self.last_words = LAST_WORDS  # of the turn
        self.answered: list[Request] = []  # the agent's requests that were told "done"
        self.subagent_answered: list[Request] = []
        self.last_turn: int | None = None  # one whose end is not waited for
        self._waits = self._answered_before = 0
        self.compacting = False  # so a side request asks for the summary
        self.side_step: Step | None = None  # for each side request that declares its tool
        # For the request of a hook that asks a model.
        self.verdict: Callable[[Request], Reply | None] = lambda request: None
        self.before_call: Callable[[Step], None] = lambda step: None

    def begin_turn(self, steps: list[Step], prompt: str) -> None:
        self.steps, self._answered_before = steps, len(self.answered)
        self.prompts.append(prompt)

    def answer(self, request: Request) -> Reply:
        if verdict := self.verdict(request):
            return verdict
        parent = self._parent_of(request)
        # A subagent of the person's may have no shell tool.
        if not (parent and request.tools) and self._is_side_request(request):
            request.conversation = "summary" if self.compacting else "side"
            if self.side_step and (call := self._call(self.side_step, request)):
                return Reply(call=call)
            # A harness may reject a summary of under 500 characters.
            full = any(s.served and s.input_tokens > Reply.input_tokens for s in self.steps)
            text = ". ".join([SIDE_REPLY] * (30 if full or self.compacting else 1))
            # It may also take the summary's input for what the summary saves.
            read = [s.input_tokens for s in self.steps if s.served and self.compacting]
            return Reply(text, input_tokens=max(read, default=Reply.input_tokens))
        if parent:
            request.conversation = "subagent"
            _settle(parent.inner or [])
            return self._next(parent.inner or [], request, self.subagent_answered)
        request.conversation, self.compacting = "main", False
        _settle(self.steps)
        self._let_hooks_run()
        if self._subagent_is_busy() and self._waits < _MOST_WAITS:
            self._waits += 1
            return Reply(call=self._call(waiting(1), request))
        return self._next(self.steps, request, self.answered)

    def is_over(self) -> bool:
        """A hook with no tap in front of it can send the agent back for ever."""
        if self.last_turn == len(self.prompts) and len(self.answered) > self._answered_before:
            return True
        return len(self.answered) + len(self.subagent_answered) > _MOST_ENDS * len(self.prompts)

    @property
    def waited(self) -> bool:
        return self._waits > 0

    def _next(self, steps: list[Step], request: Request, answered: list[Request]) -> Reply:
        for step in steps:
            if step.error:
                step.served, request.final = step.served or request, True
                answered.append(request)
                return Reply(error=True)
            if step.served is not None:
                continue
            step.get_ready()
            if call := self._call(step, request):
                step.served, request.final = request, step.interrupted
                self.compacting = step.input_tokens > Reply.input_tokens
                for callback in step.when_served:
                    callback()
                return Reply(call=call, input_tokens=step.input_tokens)
            use = self._harness.tools.get(step.tool)
            if use and use.after and not step.looked_up:
                step.looked_up = True
                if call := self._call(replace(step, tool=use.after, arguments={}), request):
                    return Reply(call=call)
        request.final = True
        answered.append(request)
        return Reply(self.last_words)

    def _parent_of(self, request: Request) -> Step | None:
        """A subagent's request holds its task, and not the person's prompt."""
        for step in self.steps:
            started = step.inner is not None and step.served
            if started and carries(request, step.values["prompt"]):
                return None if any(carries(request, each) for each in self.prompts) else step
        return None

    def _let_hooks_run(self) -> None:
        """A shell call that comes next holds a pause of its own."""
        coming = next((step.tool for step in self.steps if not step.served), None)
        if self._harness.launch and coming != "shell" and any(s.served for s in self.steps):
            time.sleep(self._harness.launch.pause)

    def _subagent_is_busy(self) -> bool:
        """Some harnesses run a subagent in the background, and end it with the turn."""
        started = any(step.inner is not None and step.served for step in self.steps)
        return started and not self.subagent_answered

    def _is_side_request(self, request: Request) -> bool:
        """Titles and summaries declare no shell tool, or are named in the harness's file."""
        marks = self._harness.launch.side_requests if self._harness.launch else []
        return not self._tool(Step("shell"), request) or any(
            evaluate(m, request.body) for m in marks
        )

    def _tool(self, step: Step, request: Request) -> Tool | None:
        use = self._harness.tools.get(step.tool)
        names = renamed(use.names, step.names) if use else []
        return next((request.tools[name] for name in names if name in request.tools), None)

    def _call(self, step: Step, request: Request) -> Call | None:
        if (tool := self._tool(step, request)) is None:
            return None
        self.before_call(step)
        template = renamed(self._harness.tools[step.tool].arguments, step.names)
        given = {"arguments": step.arguments, "arguments_json": json.dumps(step.arguments)}
        arguments = fill(template, step.values | given)
        own = {} if "{arguments" in str(template) else step.arguments
        return Call(
            f"call_{int(request.time * 1e6):x}", tool, _fitted(arguments, tool.schema) | own
        )


def _settle(steps: list[Step]) -> None:
    for step in (each for each in steps if each.served and each.settles):
        step.settled = step.ran
        step.left = step.look() if step.left is None else step.left


def _fitted(arguments: Json, schema: Json) -> Json:
    """Keeps what this release's schema knows, and adds whatever else it requires."""
    properties = schema.get("properties") or {}
    fitted = {name: value for name, value in arguments.items() if name in (properties or arguments)}
    for name in schema.get("required") or []:
        wanted = properties.get(name, {})
        blank = _BLANKS.get(str(wanted.get("type")).lower(), "canary")
        fitted.setdefault(name, (wanted.get("enum") or [blank])[0])
    return fitted


def carries(request: Request, text: str) -> bool:
    return any(text in value for value in request.texts)


def renamed(value: Any, names: dict[str, str]) -> Any:
    """`value` with each of the plain words in `names` replaced, in keys too."""
    return json.loads(re.sub("|".join(names) or "(?!)", lambda m: names[m[0]], json.dumps(value)))
