"""The situations in which a probe can put a harness."""

from dataclasses import dataclass, replace
from typing import Literal

from canary.base.versions import within
from canary.registry.harness import CORE_ROLES, Harness, Role
from canary.registry.launching import EventTrigger, Move
from canary.registry.observations import BASIC
from canary.session.plan import Action, Plan, PlannedHook
from canary.session.programs import Program


@dataclass(frozen=True)
class Scenario:
    name: str
    about: str
    roles: tuple[Role, ...]
    actions: tuple[Action, ...]
    mode: str = "headless"
    tools: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    refusals: bool = True  # False where a refusal would keep the situation from arising
    question: Literal["arrives", "size", "two-hooks"] = "arrives"
    trigger: EventTrigger | None = None

    def on(self, harness: Harness) -> "Scenario":
        """Returns the scenario with the harness's own trigger of this name, if it has one."""
        trigger = harness.launch and harness.launch.triggers.get(self.name)
        if not trigger or self.trigger:
            return self
        mode = "interactive" if trigger.terminal else "headless"
        actions = (*self.actions, *map(_action, trigger.moves))
        return replace(self, actions=actions, mode=mode, trigger=trigger)

    def events(self, harness: Harness) -> list[str]:
        trigger = self.on(harness).trigger
        return trigger.events if trigger else harness.events_in(self.roles)

    def can_drive(self, program: Program) -> bool:
        if self.trigger and not within(program.version, self.trigger.since, self.trigger.before):
            return False
        has_tools = all(tool in program.harness.tools for tool in self.tools)
        return has_tools and all(map(program.option, (self.mode, *self.options)))

    def plan(self, program: Program, hooks: list[PlannedHook]) -> Plan:
        follow_up = self.question == "arrives"
        return Plan(
            program.harness,
            program,
            self.actions,
            tuple(hooks),
            None,
            self.mode,
            follow_up=follow_up,
            options=(self.trigger,) if self.trigger else (),
        )

    def sentinel_hook(self, program: Program, event: str, shape: str) -> PlannedHook:
        inside = "subagent" in self.tools and program.harness.role(event) == "after-tool"
        return PlannedHook(
            id=f"{event} {shape}", event=event, shape=shape, in_subagent=inside, expected=not inside
        )


def _action(move: Move) -> Action:
    if move.kind == "prompt":
        return Action("prompt", content=move.text, required=True)
    if move.kind == "compact":
        return Action("compact", move.text, required=True)
    if move.kind == "subagent":
        return Action("subagent", content=move.text)
    return Action(move.kind, move.text, move.proof, run=move.kind == "shell" and bool(move.text))


# Each harness has its own way into these, which its file states under [launch.triggers].
_TRIGGERED = {
    "two-turns": "two plain turns, in a project that is set up and has instructions",
    "mcp-call": "the agent calls a tool of an MCP server",
    "slash-command": "the prompt is a command of the project's",
    "task-list": "the agent adds a task to its list, and finishes it",
    "tool-error": "a tool other than the shell gives an error",
    "background-task": "a shell call runs in the background, and ends",
    "model-error": "the model rejects a request, and another prompt follows",
    "denied-call": "the harness denies a call by itself",
    "approved-call": "the person approves a call",
    "interrupt": "the person interrupts a call, and prompts again",
    "queued-prompt": "the person types a prompt while a call runs",
    "idle": "the session is left alone between two prompts",
    "changed-files": "a call changes the folder, the settings and a watched file",
    "added-folder": "the person adds a folder to the session",
    "model-switch": "the person switches to another model",
    "session-commands": "the person runs a shell command, and names the session",
    "other-session": "the person copies the session, and then starts a new one",
    "session-tree": "the person goes back to an earlier point of the session",
    "failed-compaction": "the person asks for a compaction, which fails",
    "other-extension": "another extension asks the person a question, and adds an MCP server",
    "reopened-session": "the person starts a new session, and goes back to the first",
    "deleted-session": "the person deletes an earlier session",
    "new-worktree": "the agent enters a new worktree",
    "removed-worktree": "the agent leaves a worktree, and removes it",
    "elicitation": "an MCP server asks the person a question",
    "teammate": "a teammate finishes its work",
}
_CALL, _QUIET_CALL, _QUIET_PROMPT = (
    Action("shell"),
    Action("shell", muted=True),
    Action("prompt", muted=True),
)
# A refusal fires once, so the second call shows that the tool could have run. It also gives a
# hook that runs in the background a request to follow it.
_TWO_CALLS = (_CALL, _CALL)
_SPOKEN: tuple[Role, ...] = tuple(role for role in CORE_ROLES if role != "session-end")
SCENARIOS = {
    scenario.name: scenario
    for scenario in (
        Scenario(BASIC, "one prompt and two shell calls", CORE_ROLES, _TWO_CALLS),
        Scenario(
            "interactive",
            "in a terminal, with calls that need permission",
            (*CORE_ROLES, "permission", "notification"),
            _TWO_CALLS,
            mode="interactive",
        ),
        Scenario(
            "failing-tool",
            "a shell call that fails",
            ("after-tool", "tool-failure"),
            (Action("shell", fails=True),) * 2,
        ),
        Scenario(
            "mcp-tool",
            "a call to an MCP server",
            ("before-tool", "after-tool"),
            # Looking the tool up is a call too, and no hook may speak on that one.
            (_QUIET_PROMPT, Action("mcp", required=True), Action("mcp")),
            tools=("mcp",),
            options=("mcp",),
        ),
        Scenario(
            "subagent",
            "a subagent that makes one shell call",
            ("subagent-start", "after-tool", "subagent-end"),
            (Action("subagent", inner=(_CALL,)), _CALL),
            tools=("subagent",),
        ),
        Scenario(
            "resume",
            "the first turn of a resumed session",
            ("session-start", "prompt"),
            (_QUIET_PROMPT, Action("start", "resume", required=True), _CALL),
            options=("resume",),
        ),
        Scenario(
            "compaction",
            "the history is compacted in mid-turn",
            ("before-compact", "after-compact", "session-start"),
            (_QUIET_PROMPT, _QUIET_CALL, Action("start", "compact", required=True), _CALL),
            refusals=False,
        ),
        Scenario(
            "timing",
            "a second prompt follows, in a resumed session",
            CORE_ROLES,
            (*_TWO_CALLS, Action("start", "resume", muted=True), _QUIET_CALL),
            options=("resume",),
        ),
        Scenario("size", "how long a text arrives whole", _SPOKEN, _TWO_CALLS, question="size"),
        Scenario("two-hooks", "two hooks on one event", _SPOKEN, _TWO_CALLS, question="two-hooks"),
        Scenario(
            "manual-compaction",
            "the person has the history compacted",
            (),
            (_QUIET_PROMPT,),  # a trigger's moves follow
            refusals=False,
        ),
        *(Scenario(name, about, (), ()) for name, about in _TRIGGERED.items()),
    )
}
