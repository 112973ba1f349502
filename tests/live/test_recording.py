"""`test --record` writes a file that is fit to commit. Every hook and secret is constructed."""

import json
import re
import time
import tomllib
from pathlib import Path

import pytest

from canary.core.git import git_output
from tests.cases import git
from tests.support import report, thorough
from tests.verifying import configure, context

pytestmark = [pytest.mark.live, pytest.mark.usefixtures("hook_tools")]

TOKEN = "ghp_" + "madeUp9f8e7d6c5b4a39281706f5e4d3c2b1a0ZZ"
BASH = {"matcher": "Bash"}


def refuses(text):
    return f"{{ echo {text} >&2; exit 2; }}; exit 0"


def record(project, *flags):
    """The cases, and the part, line and cause of each thing that was left out."""
    _, found = report("test", "--record", "--yes", "--assume-trusted", *flags)
    file = project / ".canary.toml"
    cases = tomllib.loads(file.read_text())["case"] if file.exists() else []
    assert all(each["passed"] for each in found["findings"]) or not cases, found
    assert sum(note.startswith("Left out") for note in found["notes"]) == len(found["left_out"])
    return cases, {(each["part"], each["cause"]) for each in found["left_out"]}


def at_the_start(settings, *commands):
    configure(settings, *(("SessionStart", command) for command in commands))


def test_the_case_for_a_date_passes_on_the_next_day(settings, project, monkeypatch):
    (project / "date.sh").write_text('echo "Current date: $(date)"')
    at_the_start(settings, "sh date.sh")
    monkeypatch.setenv("TZ", "AAA+12")
    (case,), left_out = record(project)
    assert (case["sees"], left_out) == ("Current date:", {("text", "time")})
    monkeypatch.setenv("TZ", "BBB-14")
    assert report("test", "--yes", "--assume-trusted")[0] == 0


@pytest.mark.parametrize(
    "sandbox", ["overlay", thorough("bound-copy"), thorough("landlock")], indirect=True
)
def test_words_of_the_user_and_the_checkout_are_not_expected(
    settings, project, monkeypatch, sandbox
):
    monkeypatch.setenv("TEAM", "platform")
    git(project, "checkout", "--quiet", "-b", "feature")
    (Path.home() / "notes").write_text("buy milk")
    says = {
        "The branch is": "$(git branch --show-current)",
        "The last commit is": "$(git log -1 --format=%s)",
        "The folder is": '$(basename "$PWD")',
        "The team is": "$TEAM",
        "The shouted user is": "$(id -un | tr a-z A-Z)",
    }
    at_the_start(settings, "sh hello.sh", *(f'echo "{k} {v}"' for k, v in says.items()))
    (project / "hello.sh").write_text('echo "Your notes: $(cat ~/notes 2>/dev/null)"')
    (case,), left_out = record(project)
    assert case["sees"] == ["Your notes:", "The branch is", "The last commit is", *list(says)[2:]]
    causes = ("home", "branch", "commit", "machine", "variable", "user")
    assert left_out == {("text", cause) for cause in causes}
    assert git_output(project, "log", "--all", "--format=%s") == b"Start\n"


def test_a_refusal_states_its_branch_and_one_by_weekday_is_left_out(settings, project):
    git(project, "checkout", "--quiet", "-B", "trunk")
    on_trunk = "grep -q 'git commit' && [ $(git branch --show-current) = trunk ] &&"
    today = time.strftime("%u")
    configure(
        settings,
        ("PreToolUse", f"{on_trunk} {refuses('Make a branch first')}", BASH),
        ("PreToolUse", f"grep -q 'npm publish' && [ $(date +%u) = {today} ] && exit 2; true", BASH),
    )
    (case,), left_out = record(project)
    assert (case["branch"], case["blocked"], left_out) == ("trunk", True, {("case", "time")})
    assert case["name"] == f"{case['shell']} is stopped on trunk"


@pytest.mark.parametrize(
    "sandbox", ["overlay", thorough("bound-copy"), thorough("landlock")], indirect=True
)
def test_no_secret_and_nothing_of_an_ignored_file_is_written(
    settings, project, monkeypatch, sandbox
):
    monkeypatch.setenv("DB_PASSWORD", "purple-monkey-dishwasher")
    files = {
        ".gitignore": "blocklist.txt\nlocal/\n",
        "blocklist.txt": "project-nightingale\n",
        "local/plan.md": "Acquire the neighbours\n",
        "leaked.txt": f"{TOKEN}\n",
        "db.sh": 'echo "Local database: user app, password $DB_PASSWORD"',
        "plan.sh": 'echo "The plan so far: $(cat local/* 2>/dev/null)"',
        "names.sh": f"grep -qFf blocklist.txt && {refuses('That name is private')}",
        "tokens.sh": f"grep -qFf leaked.txt && {refuses('That token has leaked')}",
    }
    for name, text in files.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text)
    configure(
        settings,
        *(("SessionStart", f"sh {name}.sh") for name in ("db", "plan")),
        *(("PreToolUse", f"sh {name}.sh", BASH) for name in ("names", "tokens")),
    )
    (case,), left_out = record(project)
    assert case["sees"] == ["Local database: user app, password", "The plan so far:"]
    assert left_out == {(p, c) for p in ("text", "case") for c in ("secret", "ignored-file")}
    assert all((project / name).read_text() == text for name, text in files.items())


def test_a_personal_hook_is_recorded_only_when_asked_for(settings, project):
    (project / ".gitignore").write_text("settings.local.json\n")
    at_the_start(settings, "echo Read the guide")
    at_the_start(settings.with_name("settings.local.json"), "echo Mind my fork")
    at_the_start(Path.home() / ".claude/settings.json", "echo Call me captain")
    (case,), left_out = record(project)
    assert (case["sees"], left_out) == ("Read the guide", {("hook", "scope")})
    assert report("test", "--yes", "--assume-trusted", "--scope", "user")[0] == 1
    (project / ".canary.toml").unlink()
    (case,), left_out = record(project, "--scope", "user,local")
    assert ({*case["sees"]}, left_out) == ({"Mind my fork", "Call me captain"}, set())
    # The case that is there still has its hooks while the project's own are recorded.
    assert record(project)[0] == [case]


def test_cases_have_names_and_no_placeholder(settings, project):
    configure(
        settings,
        ("PostToolUse", context("PostToolUse", "Run the formatter"), {"matcher": "Write"}),
        ("PostToolUse", context("PostToolUse", "Check the import"), {"matcher": "Edit"}),
        ("PreToolUse", context("PreToolUse", "Prefer the task runner"), BASH),
        ("PreToolUse", f"grep -Eq 'AKIA[A-Z0-9]{{16}}' && {refuses('No keys, please')}"),
        ("UserPromptSubmit", "echo Answer in English"),
        ("Stop", f"git status --short | grep -qv '[.]claude' && {refuses('Commit your work')}"),
    )
    cases, left_out = record(project)
    assert (len(cases), left_out) == (6, set()), cases
    assert not re.search("(?i)canary", json.dumps(cases))
    assert {"ls gets a note", "writing example.txt gets a note"} < {c["name"] for c in cases}
    assert record(project)[0] == cases
