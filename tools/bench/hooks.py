"""What runs inside a hook, against a bare interpreter."""

import json
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from canary.base.versions import version_key
from canary.hook.state import projects_folder
from tools.bench.setting import Setting, Skipped
from tools.bench.timing import Command, Result, side_by_side

ROUNDS = 60


def emit(setting: Setting) -> Iterator[Result]:
    project = setting.project("emit")
    Command(["canary", "install", "claude-code", "--scope", "local"], cwd=project)()
    config = json.loads((project / ".claude/settings.local.json").read_text())
    line = config["hooks"]["PostToolUse"][0]["hooks"][0]["command"]

    def forget() -> None:
        """So that each run prints the first shape. An installed line goes quiet after the last."""
        for tried in Path(projects_folder(None)).glob("*/tried"):
            shutil.rmtree(tried)

    ours = Command(["sh", "-c", line], 0, "CANARY-", _payload(project), project, before=forget)
    yield _against_python("`emit` as `install` writes it", ours, 2.2, 1.3)

    if not setting.venvs:
        raise Skipped("no --venv holds an installed wheel to time as the command on PATH")
    for venv in setting.venvs:
        (record,) = venv.glob("lib/*/site-packages/pip-*.dist-info")
        pip = record.stem.removeprefix("pip-")
        command = replace(ours, words=[venv / "bin/canary", "emit"])
        # Before 25.2, pip's launcher imports `re`, which costs more than all of emit.
        must = 1.5 if version_key(pip) >= version_key("25.2") else 2.2
        work = f"`canary emit`, installed by pip {pip}"
        yield _against_python(work, command, must, 1.3, venv / "bin/python")


def say(setting: Setting) -> Iterator[Result]:
    project = setting.project("say")
    line = "canary say 'Run the linter.'"
    ours = Command(["sh", "-c", line], 0, "additionalContext", _payload(project), project)
    yield _against_python("`say`", ours, 4, 2)


def _against_python(
    work: str, ours: Command, must: float, aim: float, python: str | Path = sys.executable
) -> Result:
    samples = side_by_side(ours, Command([python, "-c", "pass"]), rounds=ROUNDS)
    return Result(work, "`python -c pass`", samples[0], samples[1], must, aim)


def _payload(project: Path) -> str:
    return json.dumps(
        {
            "session_id": "session",
            "transcript_path": f"{Path.home()}/.claude/projects/-project/session.jsonl",
            "cwd": str(project),
            "hook_event_name": "PostToolUse",
            "tool_name": "Bash",
            "tool_input": {"command": "make"},
            "tool_response": {"stdout": "Nothing to be done.\n" * 50},
        }
    )
