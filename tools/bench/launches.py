"""`canary probe` and `canary verify`, against the harness's own time."""

import io
import json
import os
import resource
import shutil
import subprocess
import sys
import tarfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import tomlkit

from canary.config.layouts import Hook, hook_document
from canary.core.git import git_output
from canary.probe import survey
from canary.sandbox.process import Outcome
from canary.session.cache import triggers_folder
from canary.session.launch import launching
from canary.session.steps import touch
from tests.cases import git, lay_out, ten_conditional_hooks
from tools.bench.setting import Setting, Skipped
from tools.bench.timing import Command, Result, Sample, side_by_side

LAST_RELEASE = "fd5240c"
HARNESS = "claude-code"
EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")


def probe(setting: Setting) -> Iterator[Result]:
    setting.fetched(HARNESS)
    release = f"{HARNESS}@pinned"

    def one_after_another() -> Sample:
        with patch("canary.schedule.launcher._ROOM", threading.Semaphore(1)):
            return _bare(lambda: survey.probe([release]))

    ours = Command(["canary", "probe", release], cwd=setting.project("probe"))
    samples = side_by_side(ours, one_after_another, rounds=2, warm=False)
    against = "its launches, one after another"
    yield Result(f"`probe {HARNESS}`", against, samples[0], samples[1], 0.9, 0.6)


def verify(setting: Setting) -> Iterator[Result]:
    program = setting.fetched(HARNESS)
    hooks = [_hook(event, number) for event in EVENTS for number in (1, 2)]
    project, large = setting.project("verify"), setting.project("large")
    for folder in (project, large):
        (folder / ".claude").mkdir()
        document = hook_document(program.harness.config, hooks)
        (folder / ".claude/settings.json").write_text(json.dumps(document))

    def one_launch() -> None:
        with launching(program) as launch:
            launch.add_hooks(hooks)
            if not launch.turn([touch(launch)]).prompt_was_sent:
                raise SystemExit(f"{program.label} never sent the prompt.")

    words = ["canary", "verify", f"{HARNESS}@pinned", "--yes", "--assume-trusted", "--no-search"]
    ours = Command(words, prints="REACHED", cwd=project)
    samples = side_by_side(ours, lambda: _bare(one_launch), rounds=5)
    against = "one launch with those hooks"
    yield Result("`verify --no-search` with ten hooks", against, samples[0], samples[1], 3, grace=1)

    for number in range(100_000):
        (folder := large / f"packages/p{number // 100}").mkdir(parents=True, exist_ok=True)
        (folder / f"f{number}.js").touch()
    for folder in (project, large):
        git(folder, "add", "--all")
        git(folder, "commit", "--quiet", "--message", "Start")
    os.sync()
    in_large = Command([*words, "--json"], prints='"sandbox": "overlay"', cwd=large)
    samples = side_by_side(in_large, ours, rounds=5)
    yield Result(
        "`verify` in 100,000 files", "an empty project", samples[0], samples[1], 1, grace=1
    )


def copies(setting: Setting) -> Iterator[Result]:
    setting.fetched(HARNESS)
    project = setting.project("copies")
    guard = "grep -q -e --force && { echo No force pushes. >&2; exit 2; }; exit 0"
    hooks = {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": guard}]}]}
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    (project / ".gitignore").write_text("node_modules\n")
    for number in range(20_000):
        (folder := project / f"node_modules/p{number // 20}").mkdir(parents=True, exist_ok=True)
        (folder / f"f{number}.js").write_text(";")
    os.sync()
    words = ["canary", "verify", f"{HARNESS}@pinned", "--yes", "--assume-trusted", "--json"]
    commands = []
    # Constructed: a bubblewrap that refuses these arguments leaves canary with that kind.
    for kind, refused in (("overlay", "--none"), ("bound-copy", "--overlay-src"), ("landlock", "")):
        (folder := setting.scratch / kind).mkdir()
        refusal = f'case "$*" in *{refused}*) exit 1;; esac'
        (folder / "bwrap").write_text(f'#!/bin/sh\n{refusal}\nexec {shutil.which("bwrap")} "$@"\n')
        (folder / "bwrap").chmod(0o755)
        line = ["env", f"PATH={folder}{os.pathsep}{os.environ['PATH']}", *words]
        commands.append(Command(line, prints=f'"sandbox": "{kind}"', cwd=project))
    overlay, *others = side_by_side(*commands, rounds=3, warm=False)
    for kind, sample in zip(("bound-copy", "landlock"), others, strict=True):
        yield Result(
            f"`verify` under `{kind}`, 20,000 ignored files", "`overlay`", sample, overlay, 3
        )


def search(setting: Setting) -> Iterator[Result]:
    """Beside the last release, which guessed at triggers and remembered none."""
    setting.fetched(HARNESS)
    project = setting.project("search")
    words: list[str | Path] = ["verify", f"{HARNESS}@pinned", "--yes", "--assume-trusted"]
    if setting.plugin:
        words, work = [*words, "--plugin", setting.plugin], f"`verify` on {setting.plugin.name}"
    else:
        lay_out(ten_conditional_hooks(), project)
        work = "`verify` with ten conditional hooks"
    forget = partial(shutil.rmtree, triggers_folder(), ignore_errors=True)
    again = Command(["canary", *words], prints="Overall: REACHED\n", cwd=project)
    env = dict(os.environ, PYTHONPATH=str(_source_of(LAST_RELEASE, setting)))
    old = Command([sys.executable, "-m", "canary", *words], prints="REACHED", cwd=project, env=env)
    samples = side_by_side(old, replace(again, before=forget), again, rounds=3, warm=False)
    yield Result(work, f"the same at {LAST_RELEASE}", samples[1], samples[0], 0.5)
    yield Result("The same, run again", f"the same at {LAST_RELEASE}", samples[2], samples[0], 0.25)


def _source_of(commit: str, setting: Setting) -> Path:
    if not (archive := git_output(Path(__file__).parents[2], "archive", commit)):
        raise Skipped(f"this checkout lacks the commit {commit}")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder := setting.project(commit), filter="data")
    return folder


def cases(setting: Setting) -> Iterator[Result]:
    setting.fetched(HARNESS)
    project = setting.project("cases")
    guard = "grep -q -e --force && { echo No force pushes. >&2; exit 2; }; exit 0"
    hooks = {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": guard}]}]}
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    stopped = {"shell": [f"git push --force origin b{n}" for n in range(100)], "blocked": True}
    allowed = {"shell": [f"git push origin b{n}" for n in range(100)], "blocked": False}
    listed = [stopped | {"sees": "No force pushes"}, allowed]
    (project / ".canary.toml").write_text(tomlkit.dumps({"case": listed}))
    words = ["canary", "test", f"{HARNESS}@pinned", "--yes", "--assume-trusted"]
    every = Command(words, prints="Cases: 200 passed.", lacks="Predicted", cwd=project)
    one = Command([*words, "-k", "force origin b99"], prints="Cases: 1 passed.", cwd=project)
    samples = side_by_side(every, one, rounds=3, warm=False)
    yield Result("`test` with 200 guard cases", "one of them", samples[0], samples[1], 0, grace=15)


def _hook(event: str, number: int) -> Hook:
    if event == "Stop":
        return Hook(event, f"cat >/dev/null; : {number}")
    reply = {"hookEventName": event, "additionalContext": f"Note {number} from {event}."}
    return Hook(event, f"echo '{json.dumps({'hookSpecificOutput': reply})}'")


def _bare(work: Callable[[], object]) -> Sample:
    """Counts only the time from each harness's start to its exit."""
    seconds, cpu = [], []

    def run(
        command: list[str], cwd: Path, env: dict[str, str], limit: float, *_: object
    ) -> Outcome:
        start, used = time.perf_counter(), children_cpu()
        done = subprocess.run(
            command, cwd=cwd, env=env, input="", capture_output=True, text=True, timeout=limit
        )
        seconds.append(time.perf_counter() - start)
        cpu.append(children_cpu() - used)
        return Outcome(done.returncode, done.stdout, done.stderr)

    with patch("canary.sandbox.process.run", run):
        work()
    return Sample(sum(seconds), sum(cpu))


def children_cpu() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
