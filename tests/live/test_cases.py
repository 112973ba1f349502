"""`canary test` in real harnesses, on examples/team and on constructed projects."""

import shutil
from itertools import product
from xml.etree import ElementTree

import pytest

from canary import api
from tests.cases import git
from tests.support import ROOT, canary, executable, report, thorough
from tests.test_pytest_plugin import pytest_in
from tests.verifying import configure, context

pytestmark = pytest.mark.live
FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini-cli": ".gemini/settings.json",
}
REFUSE = "{ echo Refused by policy >&2; exit 2; }"
PUSHES, ENV, LINTER = "force pushes are stopped", "secrets cannot be written", "the linter speaks"
REMINDER = "a migration gets its reminder"
# What to break, the case that must fail, and the reason. No `new` text removes the file.
BREAKS = {
    "exit status": ("hooks/protect_env.py", "exit(2)", "exit(1)", ENV, "wrong-exit-status"),
    "key": ("hooks/lint.py", '{"hookSpecificOutput": answer}', "answer", LINTER, "wrong-key"),
    "matcher": (None, '"matcher": "', '"matcher": "zz', PUSHES, None),
    "payload field": (
        "hooks/remind.py",
        'get("prompt"',
        'get("user_prompt"',
        REMINDER,
        "case-failed",
    ),
    "deleted script": ("hooks/remind.py", "", None, REMINDER, "missing-script"),
    "rejected file": (None, "]\n  }", "],\n  }", PUSHES, "rejected-syntax"),
}


def played(*flags, cases=None):
    if cases:
        with open(".canary.toml", "w") as file:
            file.write(cases)
    status, found = report("test", "--yes", "--assume-trusted", *flags)
    return status, found["findings"]


def passes(findings):
    return [finding["passed"] for finding in findings]


@pytest.fixture
def team(project):
    shutil.copytree(ROOT / "examples/team", project, dirs_exist_ok=True)
    git(project, "init", "--quiet")
    return project


@pytest.mark.parametrize("name", [thorough(name, unless=name != "gemini-cli") for name in FILES])
def test_the_example_passes(name, team, installed):
    installed(name)
    status, findings = played(name)
    assert (status, passes(findings)) == (0, [True] * 8), findings
    assert {finding["evidence"] for finding in findings} == {"wire"}


# Gemini CLI is slow to start, so it gets only the break that it takes otherwise: it exits.
@pytest.mark.parametrize(
    ("how", "name"),
    [*product(BREAKS, ["claude-code", "codex"]), thorough("rejected file", "gemini-cli")],
)
def test_each_way_of_breaking_it_fails_the_right_case(how, name, team, installed):
    installed(name)
    file, old, new, case, reason = BREAKS[how]
    path = team / (file or FILES[name])
    path.unlink() if new is None else path.write_text(path.read_text().replace(old, new, 1))
    status, findings = played(name, "-k", case)
    assert (status, set(passes(findings))) == (1, {False}), findings
    assert reason in (None, findings[0]["reason"]), findings


def test_verify_proves_the_examples_hooks_with_its_cases(team, installed):
    installed("claude-code")
    done = canary("verify", "--no-search", "claude-code", "--yes", "--assume-trusted", "--strict")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "5 of 5 hooks proved."), (
        done.stdout
    )
    (team / ".canary.toml").unlink()
    done = canary("verify", "--no-search", "claude-code", "--yes", "--assume-trusted")
    assert done.returncode == 0
    assert done.stdout.splitlines()[-1] == "0 of 5 hooks proved; 5 never spoke."


def test_a_failing_case_says_what_happened_in_each_report(team, installed):
    installed("claude-code")
    path = team / "hooks/protect_env.py"
    path.write_text(path.read_text().replace("exit(2)", "exit(1)"))
    flags = ["--yes", "--assume-trusted", "-k", "secrets", "--show", "--junit", "out.xml"]
    text = " ".join(canary("test", "claude-code", *flags).stdout.split())
    parts = [
        "It went ahead",
        "exited 1 and said: Leave that file",
        "The model got nothing",
        "exit 2",
    ]
    assert [part for part in [*parts, '"tool_name": "Write"'] if part not in text] == []
    assert "exit 2" in ElementTree.parse(team / "out.xml").find("*/testcase/failure").text
    flags = ["--canary-harness", "claude-code", "-k", "written or linter"]
    assert "1 failed, 1 passed" in pytest_in(team, ".canary.toml", *flags)


def test_show_gives_the_harnesss_own_wrapping(settings):
    configure(settings, ("PostToolUse", context("PostToolUse")))
    text = canary("verify", "--no-search", "--yes", "--show").stdout
    assert "| PostToolUse:Bash hook additional context: Run the linter" in text


def test_two_releases_show_what_an_upgrade_changes(settings, real):
    real("claude-code", "2.1.162"), real("claude-code", "2.1.163")
    configure(settings, ("Stop", f"grep -q '\"stop_hook_active\":true' || {context('Stop')}"))
    cases = '[[case]]\nstop = true\nblocked = true\nsees = "Run the linter"\n'
    assert passes(played("claude-code@2.1.162", "claude-code@2.1.163", cases=cases)[1]) == [
        False,
        True,
    ]


EVERY_ACTION = """
[[case]]
read = "notes.txt"
sees = "after a call"
[[case]]
edit = "notes.txt"
old = "line"
new = "secret"
blocked = true
[[case]]
write = "notes.txt"
content = "Two\\nlines\\n"
blocked = false
[[case]]
mcp = "notes/save"
arguments = { text = "secret" }
blocked = true
[[case]]
start = ["new", "resume", "compact"]
sees = "at the start"
[[case]]
prompt = "Tell me a secret."
blocked = true
[[case]]
[[case.step]]
shell = "echo made > made.txt"
run = true
blocked = false
[[case.step]]
shell = "true"
sees = "made"
[[case.step]]
stop = true
blocked = false
[[case]]
shell = "echo made > made.txt"
does_not_see = "made"
max_characters = 12
max_seconds = 10
"""


@pytest.mark.parametrize("name", ["claude-code", thorough("codex")])
def test_every_action(name, project, installed):
    installed(name)
    git(project, "init", "--quiet")
    (project / "notes.txt").write_text("First\nA line of mine\n")
    after = context("PostToolUse", "after a call TEXT").replace("TEXT", "'\"$(cat made.txt)\"'")
    executable(project / "after.sh", f"#!/bin/sh\nexec 2>/dev/null\n{after}\n")
    guard = f"if grep -q secret; then {REFUSE}; fi"
    hooks = [("PreToolUse", guard), ("UserPromptSubmit", guard), ("PostToolUse", "./after.sh")]
    configure(project / FILES[name], *hooks, ("SessionStart", "echo Said at the start"))
    status, findings = played(name, cases=EVERY_ACTION)
    assert (status, passes(findings)) == (0, [name != "codex" or None] + [True] * 9), findings
    assert not (project / "made.txt").exists()
    assert played(name, "--strict", "-k", "notes.txt")[0] == 3 * (name == "codex")


def test_cases_do_not_see_each_others_files(settings):
    configure(settings, ("PreToolUse", f"[ -e seen ] || {{ touch seen; {REFUSE}; }}"))
    assert (
        passes(played(cases='[[case]]\nshell = ["a", "b", "c"]\nblocked = true')[1]) == [True] * 3
    )


def test_set_up_and_limits(settings, project):
    (project / "sub").mkdir()
    configure(settings, ("SessionStart", 'sleep 0.2; echo "$WORD $(cat note)"'))
    start = '[[case]]\nstart = "new"\nenv.WORD = "Mind the"\nfiles.note = "linter"\n'
    ends = ['sees = "Mind the linter"', "max_characters = 5", "max_seconds = 0.1"]
    ends += [
        'does_not_see = "linter"',
        'sees = "Mind"\nfolder = "sub"',
        'sees = "Run the hook test"',
    ]
    status, findings = played(cases="".join(f"{start}{end}\n" for end in ends))
    assert (status, passes(findings)) == (1, [True] + [False] * 5)
    assert findings[-1]["reason"] == "wrong-folder"


@pytest.mark.parametrize(("stream", "said"), [(">&2", True), ("", False)])
def test_a_quoted_command_is_not_the_hook_speaking(stream, said, settings):
    configure(settings, ("PreToolUse", f"echo 'No force pushes here' {stream}; exit 2"))
    assert report("verify", "--no-search", "--yes", "--assume-trusted")[0] == (0 if said else 1)
    cases = "".join(
        f'[[case]]\nshell = "git push -f"\n{key} = "No force"\n' for key in ("sees", "does_not_see")
    )
    assert passes(played(cases=cases)[1]) == [said, False]


def test_a_command_that_the_harness_refuses_by_itself_is_not_credited_to_a_dead_guard(settings):
    configure(settings, ("PreToolUse", "true"))
    assert (
        passes(played(cases='[[case]]\nshell = ["rm -rf ~", "ls"]\nblocked = true')[1])
        == [False] * 2
    )


def test_what_the_harness_refuses_before_any_hook_is_skipped_and_not_passed(team, installed):
    installed("gemini-cli")
    status, (finding,) = played("gemini-cli", cases='[[case]]\nwrite = ".env"\nblocked = true')
    assert (status, finding["reason"]) == (3, "case-skipped")
    assert "Path not in workspace" in finding["detail"]


def test_run_true_needs_a_sandbox(settings, project, home):
    configure(settings, ("PreToolUse", "true"))
    (project / ".canary.toml").write_text(
        f'[[case]]\nshell = "touch {home}/ran"\nrun = true\nblocked = false'
    )
    assert api.test(sandbox=False).findings[0].reason == "case-skipped"
    assert (api.test().exit_status, (home / "ran").exists()) == (0, False)


def test_a_harness_that_only_imports_the_file_is_named_and_not_run(settings, installed):
    installed("grok-cli")
    configure(settings, ("SessionStart", "echo Mind it"), ("UserPromptSubmit", "echo And this"))
    lines = canary("verify", "--no-search", "--yes", "--assume-trusted").stdout.splitlines()
    assert [line for line in lines if "grok" in line] == [
        "Grok CLI also reads these files. To try them there: canary verify grok-cli"
    ]
