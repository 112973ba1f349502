"""`canary fix`, held to the real harness."""

import json
import os
import pty
import subprocess
import tomllib

import pytest

from tests.cases import conditional_cases, git, lay_out, load_cases
from tests.support import executable, report
from tests.verifying import TEXT, configure, context, reasons, verify

pytestmark = [pytest.mark.live, pytest.mark.usefixtures("hook_tools")]
FAULTY = [case for case in load_cases("reported") + conditional_cases() if case["cause"]]
# Too much text, the wrong start folder, no trust, and an exit 1 on every call.
LEFT = ("over-the-size-cap", "started-in-subfolder", "hook-not-approved", "guard-exits-1")
# Guards that exit 1, in words that do not plainly refuse.
DECLARED = ("protected-file",)


def fix(*flags, trusted=True, **options):
    return report("fix", "--yes", *["--assume-trusted"] * trusted, *flags, **options)


@pytest.mark.parametrize("case", FAULTY, ids=lambda case: case["name"])
def test_a_faulty_project_is_repaired_or_left_as_it_is(case, project, installed):
    installed(case["harness"])
    guard = ["--guard", "PreToolUse"] if case["name"] in DECLARED else []
    status, found = fix(*guard, trusted=case.get("trusted", True), cwd=lay_out(case, project))
    (finding,) = found["findings"]
    if case["name"] in LEFT:
        assert (finding["verdict"], found["changes"]) == (case["expect"]["verdict"], [])
        assert status and finding["fix"]
    else:
        assert (status, finding["verdict"], finding["evidence"]) == (0, "REACHED", "wire")
        assert finding["blocked"] or not case.get("guard")
        assert [change["written"] for change in found["changes"]] == [True]


@pytest.mark.thorough
def test_a_claude_code_file_is_ported_to_gemini_cli_in_one_run(project, installed):
    installed("gemini-cli")
    (project / "note.sh").write_text(f"#!/bin/sh\nsleep 0.1\necho '{TEXT}'\n")
    keys = {"matcher": "Edit|MultiEdit|Write", "timeout": 30}
    configure(file := project / ".gemini/settings.json", ("PostToolUse", "./note.sh", keys), a="é")
    before = file.read_text()
    assert fix()[0] == 0
    ported = before.replace("PostToolUse", "AfterTool").replace(": 30", ": 30000")
    assert file.read_text() == ported.replace(keys["matcher"], "replace|write_file")
    assert subprocess.check_output("./note.sh").startswith(b'{"hookSpecificOutput"')


def test_a_dry_run_shows_a_repair_is_real_and_a_second_run_changes_nothing(settings, project):
    refusal = "echo Releases are manual >&2; exit 2"
    configure(
        project / ".claude/hooks.json",
        ("PreToolUse", refusal, {"matcher": "Bash(ship *)"}),
        ("sessionstart", context("SessionStart")),
        ("PostToolUse", "echo Session logged"),
    )
    git(project, "add", "--all")
    status, shown = fix("--dry-run")
    assert (status, git(project, "status", "--short")) == (2, "A  .claude/hooks.json\n")
    status, done = fix()
    assert [each["diff"] for each in done["changes"]] == [e["diff"] for e in shown["changes"]]
    assert (status, reasons(done["findings"])) == (1, ["delivered", "delivered", "logged-only"])
    assert '"if": "Bash(ship *)"' in settings.read_text()
    assert not (project / ".claude/hooks.json").exists()
    status, again = fix()
    assert (again["changes"], reasons(again["findings"])) == ([], reasons(done["findings"]))


@pytest.mark.thorough
def test_a_repair_that_harms_another_harness_or_a_case_is_dropped(settings, project, installed):
    installed("copilot-cli")
    executable(project / "note.sh", f"#!/bin/sh\n{context('PostToolUse')}\n")
    configure(settings, ("PostToolUse", "./note.sh"), ("pretooluse", "echo No >&2; exit 2"))
    (project / ".github/hooks").mkdir(parents=True)
    own = {"version": 1, "hooks": {"postToolUse": [{"type": "command", "bash": "./note.sh"}]}}
    (project / ".github/hooks/team.json").write_text(json.dumps(own))
    case = '[[case]]\nshell = "ls"\nblocked = false\nharnesses = ["claude"]\n'
    (project / ".canary.toml").write_text(case)
    _, found = fix()
    assert [change["file"] for change in found["changes"]] == [str(project / "note.sh")]
    answer = json.loads(subprocess.check_output("./note.sh"))
    assert answer["additionalContext"] == answer["hookSpecificOutput"]["additionalContext"] == TEXT


def test_the_home_is_touched_only_with_its_scope(settings, home):
    configure(file := home / ".claude/settings.json", ("sessionstart", context("SessionStart")))
    status, found = fix()
    assert (status, found["changes"]) == (2, []) and "--scope user" in found["notes"][0]
    assert fix("--scope", "user")[0] == 0 and '"SessionStart": [' in file.read_text()


def test_it_asks_and_keeps_the_answer(settings, project):
    configure(settings, ("PostToolUse", "echo Tidied up"))
    ours, theirs = pty.openpty()
    os.write(ours, b"y\nn\ny\n")  # run them, not for the model, write the file
    done = subprocess.run(["canary", "fix", "--assume-trusted"], stdin=theirs, capture_output=True)
    assert (done.returncode, b"Is that meant for the model?" in done.stderr) == (0, True)
    marked = tomllib.loads((project / ".canary.toml").read_text())
    assert marked == {"not_for_the_model": [{"event": "PostToolUse", "command": "echo Tidied up"}]}
    assert reasons(verify()[1]) == ["not-for-the-model"]


def test_a_note_is_not_made_to_keep_the_turn_going_for_ever(settings):
    configure(settings, ("Stop", f"echo '{json.dumps({'additionalContext': TEXT})}'"))
    status, found = fix()
    assert (status, found["changes"]) == (1, [])
