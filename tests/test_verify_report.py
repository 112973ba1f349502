"""What `verify` prints and how it adds up, on constructed hooks that are run by themselves."""

import pytest

from tests.support import canary, report
from tests.verifying import configure, context


@pytest.fixture
def settings(project):
    return project / ".claude/settings.json"


def test_faults_come_first_and_the_same_advice_once(settings):
    lost = [("PostToolUse", f"echo Lost number {n}") for n in range(3)]
    configure(
        settings, ("SessionStart", context("SessionStart", "Mind it")), ("Stop", "true"), *lost
    )
    text = canary("verify", "--yes").stdout
    lines = text.splitlines()
    assert lines[0].startswith("DID NOT REACH")
    assert text.count("Print this instead") == text.count("meant for the person alone") == 1
    (healthy,) = (n for n, line in enumerate(lines) if line.startswith("REACHED"))
    assert '"Mind it"' in lines[healthy] and not lines[healthy + 1].startswith(" ")
    assert lines[-1] == "0 of 5 hooks proved; 3 failed; 1 never spoke; 1 only predicted."


def test_an_unproved_hook_gets_no_all_clear(settings, project):
    configure(settings, ("Stop", "true"))
    for command in (["verify", "--yes"], ["doctor"]):
        done = canary(*command)
        assert (done.returncode, "fault" in done.stdout) == (0, False)
    assert "1 hook unproved" in done.stdout
    assert canary("verify", "--yes", "--strict").returncode == 3
    (project / ".canary.toml").write_text('not_for_the_model = ["true"]')
    assert canary("verify", "--yes", "--strict").returncode == 0


def test_each_as_if_command_counts(settings):
    configure(settings, ("PreToolUse", "grep -q -e --force && { echo No >&2; exit 2; }; exit 0"))
    status, found = report(
        "verify", "--yes", "--as-if", "git push +a", "--as-if", "git push --force"
    )
    assert status == 1
    assert [(f["trigger"]["shell"], f["blocked"]) for f in found["findings"]] == [
        ("git push +a", False),
        ("git push --force", True),
    ]


def test_status_says_in_one_line_that_nothing_is_installed():
    assert canary("status", "claude-code").stdout.count("\n") == 1
