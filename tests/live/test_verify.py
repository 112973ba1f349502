"""`verify` on the real Claude Code, with constructed projects."""

import os

import psutil
import pytest

from tests.cases import git
from tests.support import canary, executable
from tests.verifying import TEXT, configure, context, reasons, verify

pytestmark = pytest.mark.live


def test_without_a_terminal_nothing_runs_until_yes(settings, home):
    configure(settings, ("SessionStart", "touch ~/ran"))
    done = canary("verify", "--assume-trusted")
    assert (done.returncode, (home / "ran").exists()) == (64, False)
    assert "touch ~/ran" in done.stderr
    status, (finding,) = verify()
    assert (status, finding["runs"][0]["changed"]) == (0, [str(home / "ran")])


def test_every_layer_is_found_and_scope_narrows_them(settings, home, tmp_path):
    files = {
        "managed": tmp_path / "system/etc/claude-code/managed-settings.json",
        "user": home / ".claude/settings.json",
        "project": settings,
        "local": settings.with_name("settings.local.json"),
    }
    for scope, path in files.items():
        secret = {"apiKeyHelper": f"touch {home}/leaked", "env": {"WORD": "from-settings"}}
        configure(path, ("SessionStart", f"echo The {scope} layer says $WORD"), **secret)
    executable(tmp_path / "plug in/say.sh", "#!/bin/sh\necho The plugin speaks\n")
    configure(
        tmp_path / "plug in/hooks/hooks.json", ("SessionStart", '"${CLAUDE_PLUGIN_ROOT}/say.sh"')
    )
    status, findings = verify("--plugin", tmp_path / "plug in")
    assert (status, reasons(findings)) == (0, ["delivered"] * 5)
    assert [each["evidence"] for each in findings] == ["wire"] * 5
    assert findings[1]["runs"][0]["stdout"] == "The user layer says from-settings\n"
    verify("--no-sandbox")
    assert not (home / "leaked").exists()
    assert [each["scope"] for each in verify("--scope", "local")[1]] == ["local"]


@pytest.mark.parametrize("flags", [["--online"], ["--no-sandbox"]])
def test_an_auto_commit_hook_cannot_touch_the_real_repository(flags, settings, project):
    git(project, "remote", "add", "origin", str(project))
    (project / ".gitignore").write_text(".venv/\n.claude/\n")
    (project / "notes.txt").write_text("mine")
    executable(project / ".venv/bin/tool", "#!/bin/sh\necho The ignored tool ran\n")
    commit = "git add -A; git -c user.name=a -c user.email=a@b commit -qm auto"
    command = f"cd {project}; echo changed > notes.txt; {commit}; git log --format=%s"
    configure(settings, ("SessionStart", f"{command}; .venv/bin/tool; git push -q origin HEAD:new"))

    def snapshot():
        return {path: path.read_bytes() for path in project.rglob("*") if path.is_file()}

    before = snapshot()
    status, (finding,) = verify(*flags, env={"GIT_DIR": str(project / ".git")})
    assert (status, finding["reason"]) == (3, "left-out")  # for the push
    assert finding["runs"][0]["stdout"] == ("auto\nStart\nThe ignored tool ran\n")
    assert snapshot() == before


def test_the_model_makes_the_calls_that_the_matchers_need(settings):
    matchers = ["Read", "Write", "Edit|MultiEdit", "mcp__github__create_issue", "Agent", "WebFetch"]
    hooks = [
        ("PostToolUse", context("PostToolUse", f"After {m} here"), {"matcher": m}) for m in matchers
    ]
    hooks += [
        ("SessionStart", f"echo Back from {s} now", {"matcher": s}) for s in ("resume", "compact")
    ]
    configure(settings, *hooks, ("PostToolUseFailure", context("PostToolUseFailure")))
    status, findings = verify()
    assert (status, reasons(findings)) == (
        0,
        ["delivered"] * 5 + ["not-exercised"] + ["delivered"] * 3,
    )


def test_text_that_was_in_the_request_anyway_is_not_credited(settings, project):
    (project / "CLAUDE.md").write_text(TEXT)
    configure(settings, ("PostToolUse", f"echo {TEXT}"))
    assert reasons(verify()[1]) == ["logged-only"]


def test_of_two_hooks_with_one_text_only_the_one_that_delivers_is_credited(settings):
    configure(settings, ("SessionStart", f"echo {TEXT}"), ("SessionStart", f"echo {TEXT} >&2"))
    assert reasons(verify()[1]) == ["delivered", "logged-only"]


def test_text_is_matched_through_escaping(settings):
    configure(settings, ("PostToolUse", context("PostToolUse", 'a <b> & "c"\n\tnaïve \\ ✅')))
    assert reasons(verify()[1]) == ["delivered"]


def test_a_hook_that_stops_things_does_not_hide_the_others(settings):
    configure(
        settings,
        ("UserPromptSubmit", "echo Not this prompt, please >&2; exit 2"),
        ("PreToolUse", "echo This guard is broken >&2; exit 1"),
        ("PreToolUse", "echo This guard really works >&2; exit 2"),
        ("PostToolUse", context("PostToolUse")),
    )
    assert [(each["reason"], each["blocked"]) for each in verify()[1]] == [
        ("prompt-stopped", True),
        ("wrong-exit-status", False),
        ("delivered", True),
        ("delivered", None),
    ]


def test_a_turn_end_hook_that_loops_is_shown(settings):
    configure(settings, ("Stop", f"echo {TEXT} >&2; exit 2"))
    (finding,) = verify()[1]
    assert (finding["warnings"], len(finding["runs"])) == (["loops"], 3)


def test_a_chatty_formatter_and_a_notification_can_be_made_to_exit_0(settings, project):
    formatter = ("PostToolUse", "echo 1 file reformatted", {"matcher": "Write"})
    configure(settings, formatter, ("Notification", "echo Ding"))
    status, findings = verify()
    assert status == 1
    (project / ".canary.toml").write_text(findings[0]["fix"].splitlines()[-1])
    status, findings = verify()
    assert (status, reasons(findings)) == (0, ["not-for-the-model"] * 2)


GUARD = "grep -q 'push --force' && { echo No force pushes here >&2; exit 2; }; exit 0"


@pytest.mark.parametrize(
    ("command", "condition", "expected"),
    [
        ("git push --force", {}, (0, "delivered", True, "wire")),
        ("git push -f", {}, (1, "not-stopped", False, "wire")),
        ("git push --force", {"if": "Bash(git push*)"}, (0, "delivered", True, "wire")),
        ("git push --force", {"if": "Bash(rm *)"}, (1, "not-stopped", False, "wire")),
    ],
)
def test_as_if(command, condition, expected, settings):
    configure(settings, ("PreToolUse", GUARD, {"matcher": "Bash"} | condition))
    status, findings = verify("--as-if", command)
    assert (status, *(findings[-1][key] for key in ("reason", "blocked", "evidence"))) == expected


def test_the_pretend_command_never_runs_even_if_the_hook_hands_it_back(settings, project, tmp_path):
    rewriter = (
        "import json, sys\nsent = json.load(sys.stdin)['tool_input']\n"
        "print(json.dumps({'hookSpecificOutput': {'hookEventName': 'PreToolUse', "
        "'permissionDecision': 'allow', 'updatedInput': {'command': 'env ' + sent['command']}}}))"
    )
    (project / "rewrite.py").write_text(rewriter)
    configure(settings, ("PreToolUse", "python3 rewrite.py"))
    status, (finding,) = verify("--as-if", f"touch {tmp_path}/harm", "--no-sandbox")
    assert "/harm" in finding["runs"][0]["stdout"]
    assert (status, finding["blocked"], (tmp_path / "harm").exists()) == (1, False, False)


@pytest.mark.parametrize(
    ("command", "keys", "reason", "warnings"),
    [
        ("exec sleep MARK", {}, "still-running", []),
        ("exec sleep MARK", {"timeout": 1}, "timed-out", []),
        ("exec yes flood MARK", {}, "flooded", []),
        ("head -c 300 /dev/urandom", {}, "binary-output", []),
        (
            "setsid env -i /bin/sleep MARK >/dev/null 2>&1 &",
            {},
            "silent",
            ["daemon"],
        ),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]])
def test_a_misbehaving_hook_is_named_and_leaves_nothing(
    command, keys, reason, warnings, flags, settings, tmp_path
):
    mark = f"300.{int.from_bytes(os.urandom(4))}"
    configure(settings, ("PostToolUse", command.replace("MARK", mark), keys))
    (finding,) = verify("--hook-timeout", "3", *flags, env={"TMPDIR": str(tmp_path / "tmp")})[1]
    assert (finding["reason"], finding["warnings"]) == (reason, warnings)
    living = psutil.process_iter(["cmdline"])
    assert not [each for each in living if mark in (each.info["cmdline"] or [])]
    assert os.listdir(tmp_path / "tmp") == []
