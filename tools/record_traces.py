"""Records fixtures/traces again: the sessions that tests/traces.py lists.

tools/isolated python -m tools.record_traces [NAME...]
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

from canary.config.layouts import Hook, hook_document
from canary.core.jsondata import strings
from canary.judge.evidence import Evidence
from canary.probe.scenarios import SCENARIOS
from canary.registry.lookup import Registry
from canary.schedule import scheduler
from canary.session.programs import resolve, targets
from canary.session.run import run
from canary.session.trace import Trace, trace_json, traces_in
from canary.verify.verify import verify
from tests.traces import CELLS, FOLDER, HOOKS, harness_of

_PAYLOAD_KEYS = ("source", "tool_name", "agent_id")


def keep(name: str, trace: Trace, project: str = "\0") -> None:
    traces = [trace, *trace.second_looks.values()]
    runs = [run for each in traces for listed in each.runs.values() for run in listed]
    texts = [text for run in runs for text in (run.text or "", run.stdout, run.stderr)]
    plain = trace_json(trace)
    for each in traces_in(plain):
        _scrub(each, set().union(*map(_phrases, texts)))
    text = json.dumps(plain, separators=(",", ":")).replace(project, "/project")
    (FOLDER / f"{name}.json").write_text(text + "\n")


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    sentinels = {("CANARY", digits) for digits in re.findall(r"CANARY-(\w+)", text)}
    return {tuple(words[at : at + 3]) for at in range(len(words) - 2)} | sentinels


def _scrub(trace: dict[str, Any], ours: set[tuple[str, ...]]) -> None:
    """Leaves only the hooks' own words, since the rest of a request is the vendor's."""
    known = {word for pair in ours for word in pair}
    for request in trace.get("requests", ()):
        lines = (line for _, text in strings(request["body"]) for line in text.splitlines())
        kept = (line for line in lines if ours & _phrases(line))
        masked = (re.sub(r"\w+", lambda m: m[0] if m[0] in known else "_", line) for line in kept)
        request |= {"body": {"text": "\n".join(masked)}, "tools": {}}
    for turn in trace.get("turns", ()):
        turn["outcome"] |= {"stdout": "", "stderr": ""}
    if failure := trace.get("failure"):
        trace["failure"] = failure.partition("\n")[0]
    for each in (each for runs in trace["runs"].values() for each in runs):
        each.pop("changed", None)
        each["payload"] = {k: v for k, v in each.get("payload", {}).items() if k in _PAYLOAD_KEYS}
    trace.pop("scratch", None)
    trace.pop("written", None)


def record_hooks(name: str, folder: str) -> None:
    harness = Registry(shipped_only=True).find(harness_of(name))
    hooks = [Hook(event, command) for event, command, *_ in HOOKS[name]]
    document = hook_document(harness.config, hooks)
    if harness.id == "claude-code":
        document = {"hooks": {}}
        for event, command, keys, *_ in HOOKS[name]:
            handler = {"type": "command", "command": command} | keys
            group = {"matcher": handler.pop("matcher", ""), "hooks": [handler]}
            document["hooks"].setdefault(event, []).append(group)
    assert harness.config.probe_file
    base = Path.home() if harness.config.probe_file.scope == "user" else Path(folder)
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    (settings := base / harness.config.probe_file.path).parent.mkdir(parents=True)
    settings.write_text(json.dumps(document))
    with patch.object(scheduler, "Evidence", wraps=Evidence) as evidence:
        verify(
            [f"{harness.id}@pinned"],
            project=folder,
            assume_trusted=True,
            hook_timeout=3,
            search=False,
        )
    traces = [trace for call in evidence.call_args_list for trace in call.args[1]]
    for number, trace in enumerate(traces):
        keep(f"{name}.{number}", trace, folder)


def main() -> None:
    if not (names := sys.argv[1:]):
        shutil.rmtree(FOLDER, ignore_errors=True)
        FOLDER.mkdir()
    for harness, name, event, shape in () if names else CELLS:
        program, scenario = resolve(targets([f"{harness}@pinned"], Registry())[0]), SCENARIOS[name]
        plan = scenario.plan(program, [scenario.sentinel_hook(program, event, shape)])
        keep(".".join((harness, name, event, shape)), run(plan))
    for name in names or HOOKS:
        with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as folder:
            os.environ["HOME"] = home
            record_hooks(name, os.path.realpath(folder))


if __name__ == "__main__":
    main()
