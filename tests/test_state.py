"""The state under load, failure and age."""

import gc
import json
import os
import resource
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest

from canary.core.runs import all_runs
from canary.hook.failopen import run_hook
from canary.hook.harnesses import load_harnesses
from canary.hook.pruning import KEEP_SECONDS
from canary.hook.state import ProjectState, projects_folder
from tests.support import SENTINEL, ClaudeSession

RUN = {"time": 1.0, "harness": "generic"}


def forked(work):
    """A process of its own, without the cost of starting an interpreter."""
    if child := os.fork():
        return child
    try:
        gc.disable()  # a collection would copy every page of pytest's
        work()
    finally:
        os._exit(0)


def test_200_emits_at_once_lose_no_run_and_try_no_shape_twice(project):
    payload = project / "payload"
    payload.write_text(json.dumps(ClaudeSession().payload("PostToolUse")))
    shapes = load_harnesses()["claude-code"]["events"]["PostToolUse"]["harmless"]
    __import__("canary.hook.emit")
    gate, opener = os.pipe()

    def emit():
        os.close(opener)
        os.dup2(os.open(payload, os.O_RDONLY), 0)
        os.dup2(printed := os.open("printed", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 1)
        os.dup2(printed, 2)
        os.read(gate, 1)
        run_hook("emit", ["--until-tried", "--harness", "claude-code", "--event", "PostToolUse"])

    children = [forked(emit) for _ in range(200)]
    os.close(opener)
    for child in children:
        os.waitpid(child, 0)
    os.close(gate)
    runs = all_runs(None)
    assert len(runs) == 200
    assert sorted(run.shape for run in runs if run.shape) == sorted(shapes)
    printed = set(SENTINEL.findall(Path("printed").read_text()))
    assert printed == {run.sentinel for run in runs if run.sentinel}


def test_a_kill_in_mid_write_costs_that_record_alone(project):
    state = ProjectState(None, str(project))
    state.record(RUN | {"event": "before"})
    (file,) = Path(state.folder).glob("runs/*")
    whole, write = file.stat().st_size, os.write

    def die_halfway(descriptor, data):
        write(descriptor, data[: len(data) // 2])
        os.kill(os.getpid(), signal.SIGKILL)

    def record():
        os.write = die_halfway
        state.record(RUN | {"event": "killed"})

    assert os.waitstatus_to_exitcode(os.waitpid(forked(record), 0)[1]) == -signal.SIGKILL
    assert file.stat().st_size > whole
    state.record(RUN | {"event": "after"})
    assert [run.event for run in all_runs(None)] == ["before", "after"]


@pytest.mark.parametrize("room", [0, 40])
def test_a_full_disk_fails_open_and_spoils_nothing(room, home):
    session = ClaudeSession()
    first = session.emit()
    (file,) = Path(projects_folder(None)).glob("*/runs/*")
    limit = file.stat().st_size + room
    for cached in home.glob(".cache/hook-canary/hook-facts-*"):
        cached.unlink()
    done = subprocess.run(
        ["canary", "emit", "--shape", "stdout"],
        input=json.dumps(session.payload("PostToolUse")),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert done.returncode == 0
    assert "Could not record this run" in done.stderr
    assert not list(home.glob(".cache/hook-canary/hook-facts-*"))
    last = session.emit()
    assert [run.sentinel for run in all_runs(None)] == [first, last]


def test_state_is_private_whatever_the_umask(home):
    payload = json.dumps(ClaudeSession().payload("Stop"))
    for words in (["emit"], ["say", "Hello"], ["gate", "--", "sh", "-c", "seq 9999; false"]):
        subprocess.run(["canary", *words], input=payload.encode(), umask=0, capture_output=True)
    top = Path(projects_folder(None)).parent
    everything = [top, *top.rglob("*")]
    assert {"runs", "notes", "tried", "once", "gates"} <= {path.name for path in everything}
    assert [path for path in everything if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_old_state_goes_and_what_is_in_use_stays(project):
    def make(folder, *names, age=KEEP_SECONDS + 60):
        for path in (Path(folder, name) for name in names):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            os.utime(path, (time.time() - age,) * 2)

    def left(folder):
        return {str(p.relative_to(folder)) for p in Path(folder).rglob("*") if p.is_file()}

    own, abandoned, opted, busy = (
        ProjectState(None, name).folder for name in (str(project), "/gone", "/opted", "/busy")
    )
    old = ("runs/old.jsonl", "notes/old.jsonl", "once/a", "gates/a.json", "gates/a.log", "tried/a")
    foreign = Path(projects_folder(None), "my-own-work")
    for folder in (own, abandoned, opted, busy, foreign):
        make(folder, *old)
    make(opted, "opted-in")
    make(busy, "gates/a.json", age=0)

    ProjectState(None, str(project)).record(RUN)
    assert left(own) == {"tried/a", time.strftime("runs/%Y-%m-%d.jsonl", time.gmtime())}
    assert not os.path.exists(abandoned)
    assert left(opted) == {"opted-in"}
    assert left(busy) == {"gates/a.json", "gates/a.log", "tried/a"}
    assert left(foreign) == set(old)
