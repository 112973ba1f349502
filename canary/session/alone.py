"""Runs one hook on a realistic payload, where the harness cannot be made to."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from canary.base.errors import Unavailable
from canary.base.templates import fill
from canary.config.matchers import TOOL_ROLES, matched_tools, mcp_example
from canary.config.setup import ConfiguredHook, Setup
from canary.sandbox import process
from canary.sandbox.scratch import scratch
from canary.session.loading_plugins import invocation_inside
from canary.session.plan import Plan
from canary.session.surroundings import surroundings
from canary.session.taps import Taps
from canary.session.trace import Played, Trace

HARMLESS_COMMAND = "true"
# What most harnesses send. One that differs states its own in [config.running].
_SAMPLE = {
    "session_id": "canary-verify",
    "transcript_path": "{transcript}",
    "cwd": "{start}",
    "hook_event_name": "{event}",
}
_TOOL = {"tool_name": "{tool}", "tool_input": {"command": "{command}", "file_path": "{path}"}}
_SAMPLES: dict[str, dict[str, Any]] = {
    "session-start": {"source": "startup"},
    "prompt": {"prompt": "Run the hook test."},
    "before-tool": _TOOL,
    "permission": _TOOL,
    "after-tool": _TOOL | {"tool_response": {"stdout": "", "stderr": ""}},
    "tool-failure": _TOOL | {"error": "Exit code 1"},
    "turn-end": {"stop_hook_active": False},
    "subagent-end": {"stop_hook_active": False},
}


def run_alone(plan: Plan) -> Trace:
    assert plan.project
    (planned,), setup = plan.hooks, plan.project.setup
    hook = plan.project.hooks[planned.id]
    with scratch() as box, surroundings(plan.project, box) as around:
        view = around.view
        plan.project.lay_drafts(view)
        taps = Taps(around)
        touched = view.inside(setup.start) / f"canary_new{plan.project.usual_ending}"
        if hook.role in TOOL_ROLES:
            view.put(touched, b"before = 1\n")
        taps.connect(hook.id, box.env, min(plan.hook_limit, hook.timeout))
        (transcript := box.root / "transcript.jsonl").touch()
        payload = usual_payload(
            setup, hook, plan.as_if or HARMLESS_COMMAND, str(touched), str(transcript), view.moved
        )
        (sent := box.root / "payload").write_text(json.dumps(payload))
        invocation = invocation_inside(setup, hook, view)
        env = box.env | invocation.env
        if name := hook.source.file.folder_variable:
            env[name] = view.moved(str(hook.source.path.parent))
        # A script that was just written cannot be executed while another thread starts a program.
        command = ["/bin/sh", "-c", 'exec /bin/sh "$0" < "$1"', str(taps.path(hook)), str(sent)]
        try:
            seconds = process.deadline() + plan.hook_limit
            outcome = view.run(command, Path(view.moved(str(invocation.cwd))), env, seconds)
        finally:
            taps.end_strays()
        if not taps.runs(hook.id):
            raise Unavailable(
                "launch-failed", f"The hook could not be started. It {outcome.account}"
            )
        return Trace(
            harness=plan.harness,
            version=plan.version,
            hooks=plan.hooks,
            runs={hook.id: taps.runs(hook.id)},
            played=tuple(map(Played, plan.actions)),
            hook_limit=plan.hook_limit,
            scratch=view.prefix,
            left_out=view.left_out,
        )


def usual_payload(
    setup: Setup,
    hook: ConfiguredHook,
    command: str,
    path: str,
    transcript: str,
    moved: Callable[[str], str] = str,
) -> dict[str, Any]:
    """The payload in the harness's documented form, or else in the one that most harnesses use."""
    values = {name: moved(value) for name, value in setup.values(hook).items()}
    values |= {"tool": _tool(hook), "command": command, "path": path, "transcript": transcript}
    payload: dict[str, Any] = fill(_payload(hook), values)
    return payload


def _payload(hook: ConfiguredHook) -> dict[str, Any]:
    running = hook.harness.config.running
    own = running.sample and (running.aliases_get_sample or hook.written_event == hook.event)
    samples = running.samples if own else _SAMPLES
    particular = samples.get(hook.event) or samples.get(hook.role or "") or {}
    return (
        running.sample if own else _SAMPLE | {"hook_event_name": hook.written_event}
    ) | particular


def _tool(hook: ConfiguredHook) -> str:
    matching = hook.matching
    if kinds := matched_tools(hook):
        names = matching.tools["shell" if "shell" in kinds else kinds[0]]
        return names[0] if hook.harness.config.running.aliases_get_sample else names[-1]
    if matching.mcp and (example := mcp_example(hook)):
        return matching.mcp.format(server=example[0], tool=example[1])
    return str(hook.matcher or "Bash").split("|")[0]
