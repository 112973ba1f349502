"""Records what a hook receives, on every event that a scenario of `canary probe` fires.

    tools/isolated python -m tools.record_payloads [--missing] [HARNESS[@VERSION]...]

With no harness: the pinned release of each. --missing keeps what is recorded, and adds to it.
"""

import json
import re
import shlex
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from canary.config.layouts import Hook
from canary.probe.scenarios import SCENARIOS, Scenario
from canary.registry.cell_words import in_order
from canary.registry.lookup import Registry
from canary.registry.observations import BASIC, today
from canary.registry.payloads import PAYLOADS_FILE, Payload, Received, received
from canary.report.table.snippets import plugin_for
from canary.session.launch import Launch
from canary.session.parallel import in_parallel, unreported
from canary.session.plan import Action
from canary.session.programs import Program, resolve, targets
from canary.session.run import run
from canary.session.trace import Trace
from canary.tap.pretend import INPUTS
from tools.scrub import REMOVED, Scrubber

ROOT = Path(__file__).parents[1]
_TOOL_CALLS = (
    Action("shell", "echo hello", run=True),
    Action("write", "notes.txt", "first line\n"),
    Action("read", "notes.txt"),
    Action("edit", "notes.txt", "second line", old="first line"),
)
_RECORDER = """\
import json, os, sys, time
entry = [sys.argv[2], time.time(), json.load(sys.stdin), dict(os.environ)]
with open(sys.argv[1], "a") as log:
    log.write(json.dumps(entry) + "\\n")
"""
_KINDS = ("shell", "read", "write", "edit", "mcp", "subagent")
# The shell, Python and canary set these, and not the harness.
_NOT_THE_HARNESSES = {"PWD", "OLDPWD", "SHLVL", "_", "LC_CTYPE", "TERM", "CANARY_LAUNCH"}
# Secrets, and the path of a library inside a program that Bun packed.
_WITHHELD = re.compile(r"(TOKEN|SECRET|_KEY|^BUN_PTY_LIB)$")
_ID_KEY = re.compile(r"(^id|_id|Id|ID)$")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SHORTEST_ID = 6


class Call(NamedTuple):
    event: str
    time: float
    payload: dict[str, Any]
    env: dict[str, str]

    @property
    def tool(self) -> str | None:
        given = self.payload.get("input")  # a plugin's first argument
        name = self.payload.get("tool_name") or self.payload.get("toolName")
        call = self.payload.get("tool_call") or self.payload.get("tool_result")
        name = name or (call.get("name") if isinstance(call, dict) else None)
        return name or (given.get("tool") if isinstance(given, dict) else None)


def record(program: Program, earlier: Received | None = None) -> Received:
    """With an earlier recording, it plays only the scenarios that have an event to add."""
    harness = program.harness
    calls = tuple(each for each in _TOOL_CALLS if each.kind in harness.tools)
    every = [each.on(harness) for each in SCENARIOS.values() if each.question == "arrives"]
    every = [replace(each, actions=calls) if each.name == BASIC else each for each in every]
    first = {(each.event, each.kind): each for each in (earlier.payloads if earlier else [])}
    variables = earlier.variables if earlier else {}
    known = {event for event, _ in first}
    usual = set(SCENARIOS[BASIC].events(harness))
    scenarios = [
        each
        for each in every
        if each.can_drive(program)
        and set(each.events(harness)) - known
        and (each.name == BASIC or each.tools or each.trigger or set(each.events(harness)) - usual)
    ]
    played = in_parallel(lambda each: _play(program, each), scenarios, program.label, unreported)
    for payload, values in (pair for pairs in played for pair in pairs):
        if first.setdefault((payload.event, payload.kind), payload) is payload:
            variables = values | variables
    events = in_order((event for event, _ in first), harness.events)
    # Where the common tools were seen, a tool that only looks another one up is left out.
    by_kind = {event for event, kind in first if kind}
    kept = [each for each in first.values() if each.kind or each.event not in by_kind]
    return Received(
        version=program.version,
        date=today(),
        variables=dict(sorted(variables.items())),
        payloads=sorted(kept, key=lambda each: events.index(each.event)),
    )


def _play(program: Program, scenario: Scenario) -> list[tuple[Payload, dict[str, str]]]:
    found = []

    def read(launch: Launch, trace: Trace) -> None:
        log = _log(launch)
        calls = [Call(*json.loads(line)) for line in log.read_text().splitlines()]
        inherited = launch.recipe(scenario.mode).env.keys() | _NOT_THE_HARNESSES
        plain = _Placeholders(launch, calls)
        for call in calls:
            kind = _kind(call, calls, trace)
            added = {
                name: REMOVED if _WITHHELD.search(name) else plain.value(value)
                for name, value in call.env.items()
                if name not in inherited
            }
            payload = Payload(
                event=call.event,
                kind=kind,
                tool=call.tool,
                scenario=scenario.name,
                variables=sorted(added),
                payload=plain.value(call.payload),
            )
            found.append((payload, added))
        if trace.failure or not calls:
            why = trace.failure or "no hook ran"
            print(f"  {program.label}, {scenario.name}: {why}", flush=True)

    # Some hooks take over a job by being there, so a trigger's scenario has few.
    own = [*scenario.events(program.harness), *program.harness.events_in(("before-tool",))]
    events = list(dict.fromkeys(own if scenario.trigger else program.harness.events))
    run(scenario.plan(program, []), lambda launch: _listen(launch, events), read)
    return found


def _log(launch: Launch) -> Path:
    return launch.box.root / "received.jsonl"


def _listen(launch: Launch, events: list[str]) -> None:
    """Puts a hook that prints nothing on each event."""
    harness, log = launch.harness, _log(launch)
    log.touch()
    if harness.config.layout == "plugin":
        for number, event in enumerate(events):
            plugin = plugin_for(harness, event, "record", str(log))
            assert plugin and plugin.file
            path = launch.hooks_folder / plugin.file
            launch.add_file(path.with_stem(f"record-{number}"), plugin.code)
        return
    (script := launch.box.root / "record.py").write_text(_RECORDER)
    command = [sys.executable, "-I", "-S", str(script), str(log)]
    launch.add_hooks([Hook(event, shlex.join([*command, event])) for event in events])


def _kind(call: Call, calls: list[Call], trace: Trace) -> str | None:
    """Of the latest action that called this tool. One tool may serve two kinds."""
    asked = sorted((each.asked, each.action.kind) for each in trace.played if each.asked)
    # Only a hook before a tool is sure to have run by the next request.
    before = [each for each in calls if trace.harness.role(each.event) == "before-tool"]
    for time, kind in reversed(asked):
        first = next((each for each in before if each.time > time), None)
        if kind in _KINDS and time < call.time and first and call.tool == first.tool:
            return kind
    return None


class _Placeholders:
    """Takes out this machine's paths, the ids of one session, and the vendor's prose."""

    def __init__(self, launch: Launch, calls: list[Call]) -> None:
        box = launch.box
        self._scrubber = Scrubber(box.root)
        self._names = {str(box.project): "/project", str(box.home): "/home/you"}
        self._names[launch.model.url] = "http://127.0.0.1"
        for key, value in (pair for call in calls for pair in _ids(call.payload)):
            self._names.setdefault(value, f"<{key}>")

    def value(self, value: Any, *, ours: bool = False) -> Any:
        """A tool's input is the scripted model's own text, so it stays whole."""
        if isinstance(value, list):
            return [self.value(item, ours=ours) for item in value]
        if isinstance(value, dict):
            return {
                self._text(key): self.value(item, ours=ours or key in (*INPUTS, "args"))
                for key, item in value.items()
            }
        if not isinstance(value, str):
            return value
        return self._text(value) if ours else self._scrubber.value(self._text(value))

    def _text(self, text: str) -> str:
        for real in sorted(self._names, key=len, reverse=True):
            text = text.replace(real, self._names[real])
        return _UUID.sub("<uuid>", self._scrubber.paths(text))


def _ids(value: Any) -> Iterator[tuple[str, str]]:
    for item in value if isinstance(value, list) else ():
        yield from _ids(item)
    for key, item in value.items() if isinstance(value, dict) else ():
        is_id = _ID_KEY.search(key) and isinstance(item, str) and len(item) >= _SHORTEST_ID
        yield from [(key, item)] if is_id and re.search(r"\d", item) else _ids(item)


def pinned_or(names: list[str]) -> Iterator[Program]:
    registry = Registry(shipped_only=True)
    pinned = [f"{each.id}@pinned" for each in registry.harnesses if each.package]
    return map(resolve, targets(names or pinned, registry))


def save(program: Program, name: str, data: object) -> None:
    content = msgspec.json.format(msgspec.json.encode(data), indent=1) + b"\n"
    (ROOT / "harnesses" / program.harness.id / name).write_bytes(content)


def main(names: list[str]) -> None:
    for program in pinned_or([name for name in names if name != "--missing"]):
        earlier = received(program.harness, [ROOT / "harnesses"])
        adds = "--missing" in names and earlier and earlier.version == program.version
        recording = record(program, earlier if adds else None)
        save(program, PAYLOADS_FILE, recording)
        events = {each.event for each in recording.payloads}
        print(f"{program.label}: {len(events)} of {len(program.harness.events)} events", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
