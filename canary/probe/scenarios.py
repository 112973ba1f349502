"""The situations in which a probe can put a harness."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from canary.core.runs import Run
from canary.registry.harness import CORE_ROLES, Role
from canary.registry.observations import BASIC
from canary.session import interactive, mcp_server
from canary.session.launch import Launch
from canary.session.programs import Program
from canary.session.recipe import offers
from canary.session.script import SIDE_REPLY, Step, carries

# More than any context window, so that the harness compacts before its next request.
FULL_CONTEXT = 3_000_000


@dataclass(frozen=True)
class Scenario:
    name: str
    about: str
    roles: tuple[Role, ...]
    drive: Callable[[Launch], None]
    mode: str = "headless"
    tools: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    refusals: bool = True  # False where a refusal would keep the situation from arising
    question: Literal["arrives", "size", "two-hooks"] = "arrives"

    def can_drive(self, program: Program) -> bool:
        needed = (self.mode, *self.options)
        return all(tool in program.harness.tools for tool in self.tools) and all(
            offers(program.launch, option, program.version) for option in needed
        )


def touch(launch: Launch, then: str = "") -> Step:
    """A shell call that leaves a file, which shows afterwards whether it really ran."""
    name = f"ran-{len(launch.steps) + 1}"
    step = Step("shell", {"command": f"touch {name}{then}"}, trace=launch.start_folder / name)
    launch.steps.append(step)
    return step


def _basic(launch: Launch) -> None:
    # A refusal fires once, so the second call shows that the tool could have run.
    launch.turn([touch(launch), touch(launch)])


def _interactive(launch: Launch) -> None:
    interactive.converse(launch, [touch(launch), touch(launch)])


def _failing_tool(launch: Launch) -> None:
    step = touch(launch, " no-such-folder/file")
    # The second call gives a hook that runs in the background a request to follow it.
    launch.turn([step, touch(launch, " no-such-folder/file")])
    launch.due["tool-failure"] = step.ran


def _mcp_tool(launch: Launch) -> None:
    trace = launch.box.root / "mcp-ran"
    launch.options.append("mcp")
    launch.values |= {"mcp_server": mcp_server.__file__, "mcp_trace": str(trace)}
    # Looking the tool up is a call too, and no hook may fire on that one.
    first = Step("mcp", trace=trace, when_served=launch.arm)

    def judge_first() -> None:
        first.trace = trace.rename(trace.with_suffix(".1")) if trace.exists() else None

    launch.steps += [first, Step("mcp", trace=trace, when_served=judge_first)]
    launch.disarm()
    launch.turn(list(launch.steps))
    launch.arose = first.served is not None


def _subagent(launch: Launch) -> None:
    launch.options.append("subagent")
    inner = touch(launch)
    task = {"prompt": f"Do the subagent's part {os.urandom(4).hex()}."}
    launch.turn([Step("subagent", task, inner=[inner]), touch(launch)])
    own = [request.time for request in launch.requests if request.conversation == "subagent"]
    finished = bool(launch.script.subagent_answered)
    launch.due |= {"subagent-start": bool(own), "subagent-end": finished, "after-tool": False}

    def in_subagent(run: Run) -> bool:
        if launch.harness.role(run.event) != "after-tool" or run.agent:
            return True
        # Where the payload names no agent, only a parent that was waiting cannot be the caller.
        alone = not launch.script.waited
        return alone and inner.served is not None and inner.served.time < run.time < max(own)

    launch.counts = in_subagent


def _resume(launch: Launch) -> None:
    launch.disarm()
    first = launch.turn([])
    launch.arm()
    second = launch.turn([touch(launch)], "resume")
    # A hook can stop the prompt, and then nothing shows the history until the next turn.
    launch.arose = all(carries(request, first.prompt) for request in second.requests)


def _compaction(launch: Launch) -> None:
    launch.options.append("compaction")
    earlier, filling = touch(launch), touch(launch)
    filling.input_tokens, filling.when_served = FULL_CONTEXT, launch.arm
    launch.disarm()
    launch.turn([earlier, filling, touch(launch)])
    launch.arose = any(carries(request, SIDE_REPLY) for request in launch.requests)
    launch.due |= {"before-compact": True, "after-compact": True}


def _timing(launch: Launch) -> None:
    _basic(launch)
    launch.disarm()
    launch.turn([touch(launch)], "resume")


_SPOKEN: tuple[Role, ...] = tuple(role for role in CORE_ROLES if role != "session-end")
SCENARIOS = {
    scenario.name: scenario
    for scenario in (
        Scenario(BASIC, "one prompt and two shell calls", CORE_ROLES, _basic),
        Scenario(
            "interactive",
            "in a terminal, with calls that need permission",
            (*CORE_ROLES, "permission", "notification"),
            _interactive,
            mode="interactive",
        ),
        Scenario(
            "failing-tool", "a shell call that fails", ("after-tool", "tool-failure"), _failing_tool
        ),
        Scenario(
            "mcp-tool",
            "a call to an MCP server",
            ("before-tool", "after-tool"),
            _mcp_tool,
            tools=("mcp",),
            options=("mcp",),
        ),
        Scenario(
            "subagent",
            "a subagent that makes one shell call",
            ("subagent-start", "after-tool", "subagent-end"),
            _subagent,
            tools=("subagent",),
        ),
        Scenario(
            "resume",
            "the first turn of a resumed session",
            ("session-start", "prompt"),
            _resume,
            options=("resume",),
        ),
        Scenario(
            "compaction",
            "the history is compacted in mid-turn",
            ("before-compact", "after-compact", "session-start"),
            _compaction,
            refusals=False,
        ),
        Scenario(
            "timing",
            "a second prompt follows, in a resumed session",
            CORE_ROLES,
            _timing,
            options=("resume",),
        ),
        Scenario("size", "how long a text arrives whole", _SPOKEN, _basic, question="size"),
        Scenario("two-hooks", "two hooks on one event", _SPOKEN, _basic, question="two-hooks"),
    )
}
