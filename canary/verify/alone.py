"""Runs one hook on a realistic payload, where the harness cannot be made to."""

import json
import subprocess
from pathlib import Path
from typing import Any

from canary.base.templates import fill
from canary.config.matchers import matched_tools, mcp_example
from canary.config.setup import ConfiguredHook
from canary.sandbox import process
from canary.sandbox.scratch import sandbox
from canary.verify.rehearsal import Rehearsal, Terms
from canary.verify.replica import Replica
from canary.verify.taps import Taps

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


def run_alone(terms: Terms, hook: ConfiguredHook) -> Rehearsal:
    setup = terms.original.setup
    with sandbox() as box:
        replica = Replica(terms.original, box.root / "copy")
        taps = Taps(setup, replica, box.root / "taps")
        taps.connect(hook, box.env, min(terms.limit, hook.timeout), None)
        touched = replica.start / f"canary_new{terms.original.usual_ending}"
        touched.write_text("before = 1\n")
        (transcript := box.root / "transcript.jsonl").touch()
        values = {name: replica.moved(value) for name, value in setup.values(hook).items()}
        values |= {"tool": _tool(hook), "command": terms.as_if or HARMLESS_COMMAND}
        values |= {"path": str(touched), "transcript": str(transcript)}
        (sent := box.root / "payload").write_text(json.dumps(fill(_payload(hook), values)))
        added = {name: replica.moved(value) for name, value in setup.variables(hook).items()}
        folder = Path(replica.moved(str(setup.working_folder(hook))))
        quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        command = [str(taps.path(hook))]
        try:
            with (
                sent.open("rb") as stdin,
                process.started(command, folder, box.env | added, stdin=stdin, **quiet) as tap,
            ):
                while tap.poll() is None:
                    process.pause(0.01)
        finally:
            taps.end_strays()
        return Rehearsal([hook], {hook: taps.calls(hook)}, scratch=str(replica.top))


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
