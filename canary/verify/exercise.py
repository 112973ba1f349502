"""Chooses what the scripted model must do so that each hook's moment comes."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from canary.config.matchers import TOOL_ROLES, matched_tools, matches, mcp_example
from canary.config.setup import ConfiguredHook
from canary.probe.scenarios import FULL_CONTEXT, touch
from canary.registry.harness import Harness
from canary.registry.launching import LaunchTables
from canary.session import mcp_server
from canary.session.launch import Launch
from canary.session.programs import Program
from canary.session.recipe import offers
from canary.session.script import Step, carries

_PREFERRED = ("shell", "write", "edit", "read", "subagent")
_SITUATIONS = {
    "tool-failure": "failure",
    "subagent-start": "subagent",
    "subagent-end": "subagent",
    "before-compact": "compaction",
    "after-compact": "compaction",
}


@dataclass
class Exercise:
    """Needs are kinds of tool, `failure`, `compaction`, `resume`, or an MCP server and tool."""

    needs: dict[ConfiguredHook, str] = field(default_factory=dict)
    servers: dict[str, tuple[str, str]] = field(default_factory=dict)
    waits: bool = False  # so that a request follows a hook that runs in the background

    def wants(self, need: str) -> bool:
        return need in self.needs.values()


def plan_exercise(harness: Harness, hooks: Iterable[ConfiguredHook]) -> Exercise:
    exercise = Exercise()
    for hook in hooks:
        exercise.waits |= bool(hook.handler.get("async"))
        need = _SITUATIONS.get(hook.role or "")
        # The usual source comes first, and then that of a resumed session.
        usual, resumed, *_ = [*harness.config.matching.subjects.get(hook.event, []), "", ""]
        if hook.role == "session-start" and usual and not matches(hook, usual):
            sources = {resumed: "resume", "compact": "compaction"}
            need = next((n for source, n in sources.items() if matches(hook, source)), None)
        elif hook.role in TOOL_ROLES and need is None:
            kinds = (
                matched_tools(hook) if hook.matcher and harness.config.matching.tools else ["shell"]
            )
            need = next((k for k in _PREFERRED if k in kinds and k in harness.tools), None)
            if need is None and "mcp" in harness.tools and (example := mcp_example(hook)):
                # One tool a server: a second would replace the first's entry.
                need = f"mcp-{example[0]}"
                if exercise.servers.setdefault(need, example) != example:
                    need = None
        if need:
            exercise.needs[hook] = need
    return exercise


def equipped(program: Program, exercise: Exercise, plugins: int) -> Program:
    """The program with a launch option for each MCP server and each plugin."""
    tables = msgspec.to_builtins(program.launch)
    harness = msgspec.to_builtins(program.harness)
    for need, (server, tool) in exercise.servers.items():
        names = {"canary": server, "ping": tool, "{mcp_trace}": f"{{mcp_trace}}-{server}"}
        tables["options"][need] = _renamed(tables["options"].get("mcp", []), names)
        use = harness["tools"][need] = _renamed(harness["tools"]["mcp"], names)
        if finder := use["after"]:
            use["after"] = f"find-{need}"
            harness["tools"][use["after"]] = _renamed(harness["tools"][finder], names)
    for number in range(plugins):
        names = {"{plugin}": f"{{plugin{number}}}", "{name}": f"plugin-{number}"}
        tables["options"][f"plugin{number}"] = _renamed(tables["options"].get("plugin", []), names)
    tools = msgspec.convert(harness["tools"], Harness.__annotations__["tools"])
    launch = msgspec.convert(tables, LaunchTables)
    return replace(
        program, launch=launch, harness=msgspec.structs.replace(program.harness, tools=tools)
    )


@dataclass
class Act:
    """One tool call, and how to tell afterwards that it really ran."""

    need: str
    step: Step
    ran: Callable[[], bool]


def acts(launch: Launch, exercise: Exercise, ending: str) -> list[Act]:
    """The first is always a shell call."""

    def traced(need: str, step: Step) -> Act:
        return Act(need, step, lambda: step.ran)

    found = [traced("shell", touch(launch)), *_file_acts(launch, exercise, ending)]
    if exercise.wants("failure"):
        found.append(traced("failure", touch(launch, " no-such-folder/file")))
    launch.values |= {"mcp_server": mcp_server.__file__, "mcp_trace": str(launch.box.root / "mcp")}
    for need, (server, tool) in exercise.servers.items():
        trace = launch.box.root / f"mcp-{server}"
        Path(f"{trace}.tool").write_text(tool)
        launch.options.append(need)
        found.append(traced(need, Step(need, trace=trace)))
    if exercise.wants("subagent"):
        launch.options.append("subagent")
        task = Step("subagent", {"prompt": f"Do the part {os.urandom(4).hex()}."}, inner=[])
        found.append(Act("subagent", task, lambda: bool(launch.script.subagent_answered)))
    if exercise.waits:
        found.append(Act("wait", Step("shell", {"command": "sleep 2"}), lambda: True))
    if exercise.wants("compaction"):
        launch.options.append("compaction")
        found.append(traced("compaction", replace(touch(launch), input_tokens=FULL_CONTEXT)))
    return found


def can_resume(program: Program, exercise: Exercise) -> bool:
    return exercise.wants("resume") and offers(program.launch, "resume", program.version)


def _file_acts(launch: Launch, exercise: Exercise, ending: str) -> list[Act]:
    if not any(map(exercise.wants, ("read", "write", "edit"))):
        return []
    launch.options.append("files")
    old, new = (launch.start_folder / f"canary_{name}{ending}" for name in ("old", "new"))
    unseen = f"unseen_{os.urandom(4).hex()}"
    old.write_text(f"{unseen} = 0\nbefore = 1\n")
    values = {"path": str(old), "old": "before = 1", "new": "after = 2"}
    found = []
    # Most harnesses refuse to edit a file that the agent has not read.
    if exercise.wants("read") or exercise.wants("edit"):
        step = Step("read", values)
        found.append(Act("read", step, lambda: any(carries(r, unseen) for r in launch.requests)))
    if exercise.wants("edit"):
        step = Step("edit", values)
        found.append(Act("edit", step, lambda: old.exists() and "after" in old.read_text()))
    if exercise.wants("write"):
        found.append(Act("write", Step("write", values | {"path": str(new)}), new.exists))
    return found


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {_renamed(key, names): _renamed(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, names) for item in value]
    if isinstance(value, str):
        return re.sub("|".join(map(re.escape, names)), lambda found: names[found[0]], value)
    return value
