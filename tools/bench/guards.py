"""`canary guards` on one guard with ten rules, and on a long history."""

import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from tests.cases import git
from tools.bench.launches import HARNESS, children_cpu
from tools.bench.setting import Setting
from tools.bench.timing import Command, Result, Sample, side_by_side

_PAST_COMMANDS = 10_000
_RULES = (
    "^rm -rf |git push --force|git reset --hard|^terraform destroy|kubectl delete |chmod -R 777"
    "|^npm publish|DROP TABLE|git clean -fd|docker system prune"
)
_TEST = """if grep -qE '{rule}' <<<"$command"; then echo 'Not {rule}' >&2; exit 2; fi"""
_WORDS = [f"{HARNESS}@pinned", "--yes", "--assume-trusted"]


def roads(setting: Setting) -> Iterator[Result]:
    project = _project(setting, "roads")
    ours = Command(["canary", "guards", *_WORDS], status=1, prints="10 rules tried", cwd=project)
    verify = Command(["canary", "verify", *_WORDS], prints="REACHED", cwd=project)
    samples = side_by_side(ours, verify, rounds=3, warm=False)
    yield Result("`guards` with ten rules", "`verify`", samples[0], samples[1], 0, grace=30)


def history(setting: Setting) -> Iterator[Result]:
    project = _project(setting, "history", """grep -qE 'git push --force' && exit 2; exit 0""")
    commands = [f"git {'log' if n % 100 else 'push --force'} b{n}" for n in range(_PAST_COMMANDS)]
    (session := Path.home() / ".claude/projects/-history/past.jsonl").parent.mkdir(parents=True)
    session.write_text("".join(_record(project, *each) for each in enumerate(commands)))

    def one_after_another() -> Sample:
        start, used = time.perf_counter(), children_cpu()
        for payload in (json.dumps({"tool_input": {"command": each}}) for each in commands):
            subprocess.run(["/bin/sh", "-c", "bash guard.sh"], input=payload.encode(), cwd=project)
        return Sample(time.perf_counter() - start, children_cpu() - used)

    ours = Command(["canary", "guards", *_WORDS, "--history"], prints="100 of 10,000", cwd=project)
    samples = side_by_side(ours, one_after_another, rounds=1, warm=False)
    yield Result(
        "`guards --history`, 10,000 commands", "the guard on them", samples[0], samples[1], 2
    )


def _project(setting: Setting, name: str, guard: str = "") -> Path:
    setting.fetched(HARNESS)
    project = setting.project(name)
    tests = "\n".join(_TEST.format(rule=each) for each in _RULES.split("|"))
    (project / "guard.sh").write_text(guard or f"command=$(jq -r .tool_input.command)\n{tests}\n")
    handler = {"type": "command", "command": 'bash "$CLAUDE_PROJECT_DIR"/guard.sh'}
    hooks = {"PreToolUse": [{"matcher": "Bash", "hooks": [handler]}]}
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    git(project, "add", "--all")
    git(project, "commit", "--quiet", "--message", "Start")
    return project


def _record(project: Path, number: int, command: str) -> str:
    call = {"type": "tool_use", "id": f"c{number}", "name": "Bash", "input": {"command": command}}
    record = {"type": "assistant", "message": {"role": "assistant", "content": [call]}}
    about = {"sessionId": "past", "version": "2.1.358", "uuid": f"u{number}", "cwd": str(project)}
    return json.dumps(record | about | {"isSidechain": False, "userType": "external"}) + "\n"
