"""A fix that is a value to write or a key to remove carries that edit."""

import json

import pytest

from canary.core.fixes import Edit
from tests.doctoring import CLAUDE, CODEX, apply, examined, handler, hooks, write
from tests.support import executable

GEMINI, KIMI = ".gemini/settings.json", "~/.kimi-code/config.toml"
STOP = hooks("true a", "Stop")


@pytest.mark.parametrize(
    ("harness", "path", "config", "reason"),
    [
        ("claude", CLAUDE, hooks(event="PreToolUse", matcher="bash"), "dead-matcher"),
        ("claude", CLAUDE, hooks(matcher="Bash"), "dead-matcher"),
        ("claude", CLAUDE, hooks(event="Stop", **{"if": "Bash(git *)"}), "dead-filter"),
        ("claude", CLAUDE, hooks(event="posttooluse"), "unknown-event"),
        ("claude", CLAUDE, hooks(timeout="30"), "invalid-entry"),
        ("claude", CLAUDE, {"hooks": {"Stop": [handler()]}}, "invalid-entry"),
        (
            "claude",
            CLAUDE,
            {"hooks": {"Stop": [{"hooks": [{"command": "true"}]}]}},
            "invalid-entry",
        ),
        ("claude", CLAUDE, hooks(event="PreToolUse", matcher=["Edit", "Write"]), "voided-file"),
        ("claude", CLAUDE, hooks() | {"disableAllHooks": True}, "switched-off"),
        ("claude", CLAUDE, hooks('"$GEMINI_PROJECT_DIR"/hook.sh'), "unset-variable"),
        ("codex", CODEX, hooks() | {"$schema": "x"}, "voided-file"),
        ("gemini", GEMINI, hooks(timeout=30), "timeout-unit"),
        ("gemini", GEMINI, hooks() | {"hooksConfig": {"disabled": ["true"]}}, "hook-disabled"),
        ("cursor", ".cursor/hooks.json", {"hooks": {"stop": [{"command": "true"}]}}, "voided-file"),
    ],
)
def test_applying_the_edits_clears_the_fault(harness, path, config, reason, project):
    executable(project / "hook.sh", "#!/bin/sh\n")
    write(path, config)
    (found,) = examined(harness)
    assert (found.reason, found.advice) == (reason, False)
    apply(found.edits)
    assert examined(harness) == []
    assert "command" in (project / path).read_text()


def test_a_renamed_event_joins_the_hooks_that_are_already_there(project):
    write(CLAUDE, {"hooks": STOP["hooks"] | hooks("true b", "stop")["hooks"]})
    (found,) = examined()
    apply(found.edits)
    both = [{"hooks": [handler(command)]} for command in ("true a", "true b")]
    assert json.loads((project / CLAUDE).read_text()) == {"hooks": {"Stop": both}}


def test_an_event_that_the_hook_names_itself_is_renamed_there():
    file = write(KIMI, {"hooks": [{"event": "stop", "command": "true"}]})
    assert examined("kimi")[0].edits == (Edit(file, ("hooks", 0, "event"), "Stop"),)


def test_trust_the_machines_settings_and_a_stand_in_are_never_edits(tmp_path):
    write(tmp_path / "system/etc/claude-code/managed-settings.json", {"disableAllHooks": True})
    write(CLAUDE, {"hooks": {"Stop": [{"hooks": [{"type": "command"}]}]}})
    write(CODEX, hooks())
    assert {
        each.reason: each.edits for each in examined() + examined("codex", trusted=False)
    } == dict.fromkeys(("invalid-entry", "switched-off", "untrusted-folder", "not-approved"), ())


def test_a_table_of_commands_by_tool_becomes_groups():
    write(CLAUDE, {"hooks": {"PostToolUse": {"Write": "true", "Edit": "false"}}})
    (edit,) = next(each for each in examined() if "is not a list" in each.detail).edits
    assert edit.value == [
        {"matcher": "Write", "hooks": [handler("true")]},
        {"matcher": "Edit", "hooks": [handler("false")]},
    ]
