import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from canary.hook import channels, family
from canary.hook.agc.rules import violations
from canary.hook.child import time_limit
from canary.hook.excerpt import failing_lines
from canary.hook.harnesses import load_harnesses
from canary.hook.state import ProjectState
from tests.answers import answer, finding, notes, payload, warm_cache  # noqa: F401
from tests.support import canary

FAIL = ("--", "sh", "-c", "echo FAILED test_a; exit 1")
ENDS = {"gemini-cli": "AfterAgent", "opencode": "session.idle"}


def gate(*arguments, harness="codex", event="Stop", env=None, **more):
    return canary("gate", *arguments, stdin=payload(harness, event, **more), env=env)


def printing(stated, status=0):
    Path("answer").write_text(stated if isinstance(stated, str) else json.dumps(stated))
    return "--", f"cat answer; exit {status}"


def outcomes():
    return [note["outcome"] for note in notes()]


def test_a_pass_is_silent():
    done = gate("--", "echo", "all good")
    assert (done.returncode, done.stdout, done.stderr, outcomes()) == (0, "", "", ["passed"])


@pytest.mark.parametrize(
    ("harness", "key"),
    [
        *((name, "reason") for name in ("claude-code", "codex", "copilot-cli", "droid")),
        *((name, "reason") for name in ("gemini-cli", "qwen-code", "antigravity")),
        ("grok-cli", "additionalContext"),
        ("kimi-code", "permissionDecisionReason"),
        ("cursor", "followup_message"),
        ("opencode", "prompt"),
    ],
)
def test_a_failure_sends_the_agent_back_until_the_budget(harness, key):
    where = {"harness": harness, "event": ENDS.get(harness, "Stop")}
    first, last = (gate("--budget", "2", *FAIL, **where) for _ in range(2))
    printed = json.loads(first.stdout)
    text = printed.get("hookSpecificOutput", printed)[key]
    assert "\nFAILED test_a\n" in text and "continue" not in printed
    assert Path(re.search("Full output: (.*)", text)[1]).read_text() == "FAILED test_a\n"
    assert set(json.loads(last.stdout or "{}")) <= {"systemMessage"} and "spent" in last.stderr
    assert (first.returncode, last.returncode, outcomes()) == (0, 0, ["sent-back", "budget-spent"])


def test_attempts_ignore_the_loop_flag_and_are_reset_by_a_pass_alone():
    for passes in (False, False, False, False, True, False):
        Path("ok").touch() if passes else Path("ok").unlink(missing_ok=True)
        gate("--", "test", "-e", "ok", stop_hook_active=True)
    assert outcomes() == [*["sent-back"] * 2, *["budget-spent"] * 2, "passed", "sent-back"]


def test_sessions_and_gates_count_apart():
    gate(*FAIL)
    assert "attempt 1 of 3" in gate(*FAIL, session_id="other").stdout
    assert "attempt 1 of 3" in gate("--", "false").stdout
    gate("--", "true")
    assert "attempt 2 of 3" in gate(*FAIL).stdout


@pytest.mark.parametrize("event", ["Stop", "PreToolUse"])
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--", "no-such-program"), "could not start"),
        (("--", "sh", "-c", "no-such-program"), "not found"),
        (("--timeout", "0.2", "--", "sleep", "30"), "timed out after 0.2 s"),
    ],
)
def test_a_command_that_cannot_run_traps_nobody(event, arguments, words):
    done = gate(*arguments, event=event)
    assert (done.returncode, list(json.loads(done.stdout))) == (0, ["systemMessage"])
    assert outcomes() == ["could-not-run"] and words in notes()[0]["problem"]


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def eventually(condition):
    deadline = time.monotonic() + 10
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


STRAYS = """
keep='echo $$ >$0.part; mv $0.part $0.pid; exec sleep 60'
sh -c "$keep" plain &
(env -i PATH="$PATH" bash -mc 'sh -c "$0" own-group &' "$keep")
setsid env -i PATH="$PATH" sh -c "$keep" own-session &
(setsid sh -c "$keep" daemon &)
wait
"""
needs_setsid = pytest.mark.skipif(not shutil.which("setsid"), reason="There is no setsid here.")


def strays():
    assert eventually(lambda: len(list(Path().glob("*.pid"))) == 4)
    return [int(file.read_text()) for file in Path().glob("*.pid")]


@needs_setsid
@pytest.mark.parametrize("ending", ["timeout", "SIGTERM", "SIGKILL"])
def test_the_commands_children_end_with_it_wherever_they_went(ending):
    command = ["canary", "gate", "--timeout", "1.5" if ending == "timeout" else "60", "--", STRAYS]
    with (
        subprocess.Popen(["sleep", "60"]) as bystander,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0) as running,
    ):
        started = strays()
        if ending != "timeout":
            os.killpg(running.pid, getattr(signal, ending))
        all_gone, spared = eventually(lambda: all(map(gone, started))), not gone(bystander.pid)
        bystander.kill()
    assert all_gone and spared


@needs_setsid
def test_without_proc_the_children_are_found_with_ps(monkeypatch):
    monkeypatch.setattr(family, "sys", SimpleNamespace(platform="darwin"))
    mark = f"MARK_{os.urandom(8).hex()}"
    settings = {"env": os.environ | {mark: "1"}, "start_new_session": True}
    with subprocess.Popen(["sh", "-c", STRAYS], **settings) as leader:
        started = strays()
        family.end_family(mark, leader.pid)
    assert eventually(lambda: all(map(gone, started)))


def test_a_signal_that_comes_while_the_command_starts_ends_it_too():
    script = """
import os, pathlib, signal, subprocess
from canary.hook.child import CommandRun

def start(*arguments, start=subprocess.Popen, **settings):
    child = start(*arguments, **settings)
    pathlib.Path("pid").write_text(str(child.pid))
    os.kill(os.getpid(), signal.SIGTERM)
    return child

subprocess.Popen = start
CommandRun(["sleep", "60"], b"", 60, "sleep")
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=30).returncode == 143
    assert eventually(lambda: gone(int(Path("pid").read_text())))


def test_a_process_left_behind_does_not_hold_the_gate():
    gate("--", "sleep 60 & echo $! >pid")
    left = psutil.Process(int(Path("pid").read_text()))
    assert not gone(left.pid) and outcomes() == ["passed"]
    left.kill()


def test_the_default_limit_is_under_the_harnesss_own():
    known = load_harnesses()
    events = {name: channels.load(known[name])["events"] for name in ("grok-cli", "gemini-cli")}
    assert time_limit(None, events["grok-cli"]["PreToolUse"]["timeout"]) == 4
    assert time_limit(None, events["gemini-cli"]["AfterAgent"]["timeout"]) == 55
    assert time_limit(900, 60) == 900


def test_a_flood_keeps_its_end_and_the_answer_stays_small():
    done = gate("--", "yes $(seq 60) | head -c 12000000; echo the last word; exit 1")
    reason = json.loads(done.stdout)["reason"]
    assert "the last word\nWhy" in reason and len(reason) < 4000
    assert "canary left out" in Path(re.search("Full output: (.*)", reason)[1]).read_text()


def test_the_failing_lines_are_picked_from_a_long_output():
    lines = [f"test_error_{n} PASSED" for n in range(999)]
    lines[400] = "\x1b[31mFAILED\x1b[0m test_b \x07"
    picked = failing_lines("\n".join([*lines, "10%\r1 of 999 went wrong"]))
    assert "FAILED test_b \\x07" in picked and picked.endswith("\n1 of 999 went wrong")
    assert "test_error_5 " not in picked


def test_without_state_the_agent_is_let_go(tmp_path):
    (tmp_path / "file").touch()
    done = gate("--state", tmp_path / "file", *FAIL)
    assert list(json.loads(done.stdout)) == ["systemMessage"] and "Could not count" in done.stderr


def test_a_closing_session_is_not_checked():
    done = gate("--", "touch ran; false", harness="grok-cli", reason="shutdown")
    assert (done.stdout, Path("ran").exists()) == ("", False)


def test_opt_in_waits_for_the_project(project):
    assert (gate("--opt-in", *FAIL).stdout, notes()) == ("", [])
    folder = Path(ProjectState(None, str(project.resolve())).folder)
    folder.mkdir(parents=True)
    (folder / "opted-in").touch()
    assert "FAILED" in gate("--opt-in", *FAIL).stdout


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (("--", "true"), 0),
        (("--", "exit 2"), 1),
        (("--", "no-such-program"), 2),
        (("--timeout", "0.1", "--", "sleep 9"), 2),
        (("--budget", "0", "--", "true"), 2),
        (("--budget", "1", "--", "false"), 1),
        (("--preview", "--", "false"), 0),
        ((), 2),
    ],
)
def test_exit_code(arguments, status):
    assert canary("gate", "--exit-code", *arguments).returncode == status


def test_exit_code_never_tires():
    runs = [canary("gate", "--exit-code", *FAIL) for _ in range(4)]
    assert {(done.returncode, done.stderr) for done in runs} == {(1, runs[0].stderr)}
    assert "FAILED test_a" in runs[0].stderr


@pytest.mark.parametrize("arguments", [("--budgte", "2", *FAIL), ("make", "test"), ("--",)])
def test_mistakes_fail_open(arguments):
    done = gate(*arguments)
    assert (done.returncode, outcomes()) == (0, ["bad-flags"]) and "block" not in done.stdout


def test_preview_never_blocks_and_writes_no_state(home):
    by_hand, as_hook = canary("gate", "--preview", *FAIL), gate("--preview", *FAIL)
    assert by_hand.returncode == as_hook.returncode == 0 and "\nFAILED test_a" in by_hand.stdout
    assert list(json.loads(as_hook.stdout)) == ["systemMessage"]
    assert json.loads(gate("--preview", "--json", *FAIL).stdout)["verdict"] == "block"
    assert not (home / ".local/state").exists()


def test_json_is_a_valid_chain_that_escalates_at_the_budget():
    raised, seen = [], []
    for command in (FAIL, FAIL, FAIL, FAIL, ("--", "true"), ("--", "no-such-program")):
        own = json.loads(gate("--json", *command).stdout)
        assert violations(own, {"raised": raised}) == []
        raised += [each["id"] for each in own.get("findings", ())]
        seen.append((own["verdict"], own["attempt"]["n"]))
    assert seen[:4] == [("block", 1), ("block", 2), ("escalate", 3), ("escalate", 3)]
    assert seen[4:] == [("allow", 1), ("escalate", 1)]


@pytest.mark.parametrize("event", ["PreToolUse", "Stop"])
def test_allow_prints_nothing(event):
    stated = answer("allow", finding(severity="advisory"))
    assert (gate(*printing(stated), event=event).stdout, outcomes()) == ("", ["passed"])


@pytest.mark.parametrize(("harness", "decision"), [("claude-code", None), ("codex", "allow")])
def test_a_repair_approves_only_where_it_must(harness, decision):
    done = gate(
        *printing(answer("repaired", finding("rewrite"))), harness=harness, event="PreToolUse"
    )
    printed = json.loads(done.stdout)["hookSpecificOutput"]
    assert printed["updatedInput"] == {"command": "pnpm install"}
    assert printed.get("permissionDecision") == decision
    assert "It uses npm." in printed["additionalContext"]


def test_a_repair_that_changes_no_input_approves_nothing():
    done = gate(*printing(answer("repaired", finding("generate"))), event="PreToolUse")
    assert "make schema" in done.stdout and "permissionDecision" not in done.stdout


@pytest.mark.parametrize(
    ("harness", "event", "others"),
    [
        ("qwen-code", "PreToolUse", []),
        ("codex", "Stop", []),
        ("codex", "PreToolUse", [finding("rewrite", {"command": "yarn"}, id="rival")]),
    ],
)
def test_a_repair_that_cannot_be_carried_is_spelled_out(harness, event, others):
    stated = answer("repaired", finding("rewrite"), *others)
    printed = gate(*printing(stated), harness=harness, event=event).stdout
    assert "Run: pnpm install" in printed and re.search('"(deny|block)"', printed)
    assert "updatedInput" not in printed


def test_a_repair_at_turn_end_is_never_a_block_or_a_loop():
    command = printing(answer("repaired", finding("generate")))
    assert list(json.loads(gate(*command).stdout)) == ["systemMessage"]
    told = [next(iter(json.loads(gate(*command, harness="grok-cli").stdout))) for _ in range(2)]
    assert told == ["hookSpecificOutput", "systemMessage"]


def test_a_block_is_worded_from_the_answer_and_held_to_the_budget():
    command = printing(answer("block", finding("patch"), finding("delegate")))
    reason = json.loads(gate("--budget", "2", *command).stdout)["reason"]
    assert re.search(r'(?s)uses npm.*uses pnpm.*a\.py, replace "tabs".*preview.*rule 4', reason)
    assert list(json.loads(gate("--budget", "2", *command).stdout)) == ["systemMessage"]


def test_a_refused_call_stays_refused_past_the_budget():
    for _ in range(3):
        assert '"deny"' in gate("--budget", "2", *FAIL, event="PreToolUse").stdout
    assert outcomes() == ["denied", "budget-spent", "budget-spent"]


@pytest.mark.parametrize(("event", "refuses"), [("PreToolUse", True), ("Stop", False)])
def test_escalate_names_the_person_and_never_ends_the_session(event, refuses):
    command = printing(answer("escalate", finding("decide", what="Odd \x1b[2J.")))
    printed = json.loads(gate(*command, harness="claude-code", event=event).stdout)
    assert set(printed) == {"systemMessage", *["hookSpecificOutput"] * refuses}
    assert "Release desk" in printed["systemMessage"] and "\x1b" not in printed["systemMessage"]


@pytest.mark.parametrize("stated", [answer("block"), '{"agc": "0.1", "gate'])
def test_an_invalid_answer_is_reported_and_only_a_failing_status_blocks(stated):
    assert "invalid AGC answer" in gate(*printing(stated)).stderr
    assert canary("gate", "--exit-code", *printing(stated)).returncode == 2
    assert '"decision":"block"' in gate(*printing(stated, 1)).stdout
    assert outcomes() == ["invalid-answer", "invalid-answer", "sent-back"]


def test_allow_does_not_excuse_a_failing_status():
    assert '"decision":"block"' in gate(*printing(answer("allow"), 1)).stdout


def test_a_chain_is_checked_across_calls_unless_it_began_unseen():
    still_open = finding(status="still-open")
    gate(*printing(answer("block", still_open)))
    gate(*printing(answer("block", finding())))
    gate(*printing(answer("block", still_open, n=2)))
    gate(*printing(answer("block", still_open, n=3)), session_id="later")
    assert outcomes() == ["invalid-answer", "sent-back", "sent-back", "sent-back"]
