import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import platformdirs
import pytest

from canary.core import folders
from canary.core.runs import all_runs, project_runs
from canary.hook import lightjson
from canary.hook.folders import APP, user_folder
from canary.registry.lookup import Registry
from tests.support import SENTINEL, ClaudeSession, canary


def test_nested_context_names_the_payloads_event():
    done = canary("emit", stdin=ClaudeSession().payload("PostToolUse"))
    (run,) = all_runs(None)
    wanted = {"hookEventName": "PostToolUse", "additionalContext": run.sentinel}
    assert json.loads(done.stdout) == {"hookSpecificOutput": wanted}
    assert (run.harness, run.session, run.shape) == ("claude-code", "session-1", "nested-context")


def test_bare_emit_goes_through_every_harmless_shape_across_sessions():
    harmless = Registry().find("claude").events["PreToolUse"].harmless
    for number in range(len(harmless) + 1):
        canary("emit", stdin=ClaudeSession(f"s{number}").payload("PreToolUse"))
    assert [run.shape for run in all_runs(None)] == [*harmless, harmless[0]]
    assert len({run.sentinel for run in all_runs(None)}) == len(harmless) + 1


def test_a_refusal_fires_once_in_a_session():
    sessions = [ClaudeSession("a"), ClaudeSession("a"), ClaudeSession("b")]
    done = [canary("emit", "--shape", "exit-2", stdin=s.payload("PreToolUse")) for s in sessions]
    assert [each.returncode for each in done] == [2, 0, 2]


@pytest.mark.parametrize("flags", [[], ["--shape", "block"], ["--shape", "nested-context"]])
def test_nothing_is_printed_on_a_turn_that_a_hook_continued(flags):
    done = canary("emit", *flags, stdin=ClaudeSession().payload("Stop", stop_hook_active=True))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_turn_end_cannot_loop_where_the_loop_flag_is_always_false():
    payload = ClaudeSession().payload("Stop", stop_hook_active=False)
    printed = [canary("emit", "--shape", "nested-context", stdin=payload).stdout for _ in range(2)]
    assert [bool(each) for each in printed] == [True, False]


def test_unsure_of_the_harness_on_an_event_that_can_deny_it_only_records():
    done = canary("emit", stdin={"hook_event_name": "PreToolUse"})
    assert (done.returncode, done.stdout) == (0, "")
    assert [run.silence for run in all_runs(None)] == ["harness-unknown"]


def test_the_prompt_and_the_tool_input_are_not_kept(home):
    payload = ClaudeSession().payload("PreToolUse", prompt="hush", tool_input={"command": "hush"})
    canary("emit", stdin=payload)
    files = [path for path in (home / ".local").rglob("*") if path.is_file()]
    assert files
    assert not any("hush" in path.read_text() for path in files)


def test_state_is_keyed_by_the_payloads_project(project, tmp_path):
    canary("emit", stdin=ClaudeSession().payload("PostToolUse"), cwd=tmp_path / "tmp")
    assert len(project_runs(None, project)) == 1


@pytest.mark.parametrize("how", ["flag", "variable"])
def test_state_can_be_moved(how, tmp_path):
    moved = str(tmp_path / "moved")
    if how == "flag":
        canary("emit", "--state", moved)
    else:
        canary("emit", env={"CANARY_STATE": moved})
    assert (len(all_runs(moved)), all_runs(None)) == (1, [])


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--shpe", "stdout"], "Did you mean --shape?"),
        (["--shape"], "needs a value"),
        (["--shape", "stdot"], "Did you mean stdout?"),
        (["--harness", "claude", "--event", "PostToolUs"], "Did you mean PostToolUse?"),
    ],
)
def test_bad_flags_fail_open(flags, complaint):
    done = canary("emit", *flags)
    assert (done.returncode, done.stdout) == (0, "")
    assert complaint in done.stderr


@pytest.mark.parametrize("stdin", ["", "{", "[1]", "\0\0", '{"cwd": 7, "session_id": {}}'])
def test_broken_stdin_fails_open(stdin):
    done = canary("emit", stdin=stdin)
    assert done.returncode == 0
    assert SENTINEL.search(done.stdout)


def test_stdin_left_open_does_not_hang():
    with subprocess.Popen(["canary", "emit"], stdin=subprocess.PIPE) as hook:
        assert hook.wait(timeout=20) == 0


def test_state_that_cannot_be_written_fails_open(project):
    (project / "file").touch()
    done = canary("emit", "--state", project / "file")
    assert done.returncode == 0
    assert "Could not record" in done.stderr


def test_parallel_hooks_lose_no_record():
    payload = ClaudeSession().payload("PostToolUse")
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda _: canary("emit", stdin=payload), range(20)))
    assert len({run.sentinel for run in all_runs(None)}) == 20


@pytest.mark.parametrize("kind", ["state", "cache", "config"])
@pytest.mark.parametrize("moved", [None, "", "/elsewhere", "relative/folder", "~/folder"])
def test_folders_are_those_of_platformdirs(kind, moved, monkeypatch):
    if moved is not None:
        monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", moved)
    assert user_folder(kind) == getattr(platformdirs, f"user_{kind}_dir")(APP, appauthor=False)
    assert user_folder(kind) == folders.user_folder(kind)


def test_a_payload_is_read_on_a_python_whose_scanner_wants_other_settings(monkeypatch):
    monkeypatch.delattr(lightjson._Settings, "object_hook")
    assert lightjson.loads(' {"a": [1]} rest') == {"a": [1]}


def test_a_hook_loads_no_dependency():
    canary("emit")
    command = [sys.executable, "-X", "importtime", "-m", "canary", "emit"]
    done = subprocess.run(command, input="", capture_output=True, text=True, env=os.environ)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "canary.hook.state" in loaded
    assert not loaded & {"click", "orjson", "jmespath", "rich", "platformdirs", "json", "tomllib"}
