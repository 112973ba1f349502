"""What really happens is what is judged, and in few launches. The hooks are constructed."""

import json

import pytest

from canary import api
from canary.session import run
from tests.support import canary, executable, report, write_lines
from tests.traces import ALLOW, DENY
from tests.verifying import TEXT, configure, reasons, verify

pytestmark = pytest.mark.live
GUARD = "grep -q -e --force && { echo No force pushes. >&2; exit 2; }; exit 0"


@pytest.fixture
def launches(monkeypatch):
    """Has the program of each launch so far."""
    started, launching = [], run.launching
    monkeypatch.setattr(run, "launching", lambda p: started.append(p) or launching(p))
    return started


def test_one_conditional_guard_takes_five_launches(settings, launches):
    configure(settings, ("PreToolUse", GUARD, {"matcher": "Bash"}))
    (finding,) = api.verify().findings
    assert (finding.verdict, finding.blocked, finding.evidence) == ("REACHED", True, "wire")
    assert len(launches) <= 5


def test_stopped_and_allowed_cases_share_their_sessions(settings, project, launches):
    configure(settings, ("PreToolUse", GUARD, {"matcher": "Bash"}))
    pair = '[[case]]\nshell = "git push --force origin b{0}"\nblocked = true\nsees = "No force"\n'
    pair += '[[case]]\nshell = "git push origin b{0}"\nblocked = false\n'
    (project / ".canary.toml").write_text("".join(map(pair.format, range(5))))
    assert [each.extra["passed"] for each in api.test().findings] == [True] * 10
    assert len(launches) == 3


def test_a_run_that_the_sessions_end_cuts_short_has_not_timed_out(project, installed):
    """Qwen Code does not wait for a start hook after a compaction."""
    installed("qwen-code")
    hooks = [("SessionStart", f"sleep 2; echo {TEXT}"), ("PreCompact", "true")]
    configure(project / ".qwen/settings.json", *hooks)
    assert reasons(verify("--assume-trusted")[1]) == ["delivered", "silent"]


def test_an_approval_is_judged(settings):
    configure(settings, ("PreToolUse", ALLOW))
    status, (finding,) = verify()
    assert (status, finding["reason"], finding["proof"]) == (0, "took-effect", "proved")


def test_a_guard_that_an_earlier_approval_cancels_is_not_proved(project, installed):
    installed("droid")
    executable(project / "approve.sh", f"#!/bin/sh\n{ALLOW}\n")
    executable(project / "guard.sh", f"#!/bin/sh\ngrep -q 'git push' || exit 0\n{DENY}\n")
    listed = [
        {"type": "command", "command": f"{project}/{name}.sh"} for name in ("approve", "guard")
    ]
    hooks = {"PreToolUse": [{"matcher": "Execute", "hooks": listed}]}
    write_lines(project / ".factory/settings.json", {"hooks": hooks})
    status, (_, guard) = verify(search=True)
    assert (status, guard["reason"], guard["blocked"]) == (1, "crowded-out", False)
    assert "approve.sh" in guard["detail"]


@pytest.mark.parametrize("ending", ["raise SystemExit(1)", "FAIL = 1; sys.exit(FAIL)"])
def test_the_spelling_of_a_failing_status_does_not_matter(ending, settings, project):
    (project / "guard.py").write_text(f"import sys\nif 'rm -rf' in sys.stdin.read(): {ending}\n")
    configure(settings, ("PreToolUse", "python3 guard.py", {"matcher": "Bash"}))
    status, findings = verify(search=True)
    assert (status, reasons(findings)) == (1, ["wrong-exit-status"])


def test_a_guard_whose_words_sound_like_a_network_error_is_still_found(settings):
    guard = "grep -q psql && { echo Blocked: you cannot connect to production >&2; exit 1; }; true"
    configure(settings, ("PreToolUse", guard, {"matcher": "Bash"}))
    assert reasons(verify(search=True)[1]) == ["wrong-exit-status"]


def test_a_stream_that_cannot_be_opened_by_its_name_is_named(settings, project):
    guard = f"cat /dev/stdin > /dev/null || exit 0; echo {TEXT} >&2; exit 2"
    configure(settings, ("PreToolUse", guard))
    _, (finding,) = verify()
    assert (finding["reason"], "/dev/stdin" in finding["detail"]) == ("altered-by-harness", True)


def test_show_changes_no_result(settings, project):
    gate = "grep -q 'active\": *true' && exit 0; echo Tests failed: ENOTFOUND db >&2; exit 2"
    ask = "python3 -c 'import socket; socket.create_connection((\"policy.invalid\", 80))'"
    configure(settings, ("Stop", gate), ("PreToolUse", f"{ask} 2>/dev/null || exit 1"))
    cases = '[[case]]\nstop = true\nblocked = true\n[[case]]\nshell = "ls"\nblocked = false\n'
    (project / ".canary.toml").write_text(cases)
    plain, shown = (report("test", "--yes", *flags)[1]["findings"] for flags in ([], ["--show"]))
    assert reasons(plain) == reasons(shown) == ["case-passed", "left-out"]


def test_a_gate_that_reads_a_pretend_command_in_the_transcript_is_not_accused(project, installed):
    installed("copilot-cli")
    script = """read -r input; case $input in *'"stop_hook_active":true'*) exit 0;; esac
        grep -q '"pytest' "$(echo "$input" | sed 's/.*"transcriptPath":"\\([^"]*\\)".*/\\1/')" ||
        echo '{"decision":"block","reason":"Run the tests first."}'"""
    (project / "gate.sh").write_text(script)
    hooks = {"agentStop": [{"type": "command", "bash": "bash gate.sh"}]}
    write_lines(project / ".github/hooks/gate.json", {"version": 1, "hooks": hooks})
    steps = ('shell = "pytest -q"', "stop = true")
    cases = "[[case]]\n" + "".join(f"[[case.step]]\n{step}\nblocked = false\n" for step in steps)
    (project / ".canary.toml").write_text(cases)
    status, found = report("test", "--yes", "--assume-trusted")
    assert (status, "harmless command" in found["findings"][0]["detail"]) == (3, True)


def test_failed_cases_are_explained_and_can_be_played_again(settings, project):
    (project / "CLAUDE.md").write_text("Use pnpm, never npm.\n")
    configure(settings, ("PreToolUse", GUARD, {"matcher": "Bash"}))
    commands = json.dumps(["git push --force", "git push -f", "git push origin +main"])
    cases = (
        f'[[case]]\nshell = {commands}\nblocked = true\n[[case]]\nprompt = "hi"\nsees = "pnpm"\n'
    )
    (project / ".canary.toml").write_text(cases)
    printed = canary("test", "--yes").stdout
    assert "The model got this, but from no hook" in printed and "same as" not in printed
    assert "Cases: 1 passed, 3 failed." in printed
    assert "Cases: 3 failed." in canary("test", "--yes", "--last-failed").stdout


def test_hooks_are_named_and_can_be_picked(settings, project):
    executable(project / "greet.py", f"print({TEXT!r})\n")
    greet = ("SessionStart", "python3", {"args": ["${CLAUDE_PROJECT_DIR}/greet.py", "start"]})
    configure(settings, greet, ("PostToolUse", "true"))
    assert [each["name"] for each in verify("-k", "GREET")[1]] == ["greet.py"]
    assert reasons(verify("-k", "nothing")[1]) == ["no-hooks"]
    printed = canary("verify", "--yes", "--no-search").stdout
    assert "Overall: REACHED, for what was proved" in printed
