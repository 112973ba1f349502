"""Keys that change what a hook means. tests/live/test_doctor_keys.py holds these to real runs."""

from pathlib import Path

import pytest

from canary.config.discovery import discover
from canary.config.statuses import refusing_statuses
from canary.scripts.invocation import invocation_of
from tests.doctoring import (
    CLAUDE,
    CODEX,
    REGISTRY,
    apply,
    examined,
    faults,
    hooks,
    pasted_setting,
    write,
)
from tests.support import executable

REFUSES, ASYNC = "echo no >&2; exit 2", {"async": True}


def configured(name, command="true", role="before-tool", **keys):
    harness = REGISTRY.find(name)
    write(harness.config.probe_file.path, hooks(command, harness.events_in((role,))[0], **keys))
    setup = discover(harness, Path())
    return setup, *setup.hooks


@pytest.mark.parametrize(
    ("name", "role", "keys", "statuses"),
    [
        ("claude-code", "before-tool", {}, {2}),
        ("claude-code", "before-tool", {"onFailure": "block"}, set(range(1, 256))),
        ("claude-code", "before-tool", {"onFailure": "continue"}, {2}),
        ("claude-code", "before-tool", {"onFailure": "block", "async": True}, {2}),
        ("claude-code", "turn-end", {"onFailure": "block"}, {2}),
        ("codex", "before-tool", {"onFailure": "block"}, {2}),
        ("gemini-cli", "before-tool", {}, set(range(2, 256))),
        ("qwen-code", "before-tool", {"onFailure": "block"}, {2}),
    ],
)
def test_the_statuses_that_refuse_with_a_reason(name, role, keys, statuses):
    assert refusing_statuses(*configured(name, role=role, **keys)) == statuses


@pytest.mark.parametrize(
    ("name", "seconds"), [("codex", 1), ("gemini-cli", 0.001), ("qwen-code", 60), ("grok-cli", 5)]
)
def test_what_a_timeout_of_zero_stands_for(name, seconds):
    assert configured(name, timeout=0)[1].timeout == seconds


@pytest.mark.parametrize(
    ("name", "shell", "program"),
    [
        ("claude-code", "bash", "sh"),
        ("claude-code", "powershell", "pwsh"),
        ("qwen-code", "zsh", "bash"),
        ("qwen-code", "powershell", "powershell"),
        ("gemini-cli", "powershell", "bash"),
    ],
)
def test_the_shell_that_a_hook_asks_for(name, shell, program):
    argv = invocation_of(*configured(name, "hi", shell=shell)).argv
    assert (argv[0], argv[-1].splitlines()[0]) == (program, "hi")


def found(name, command="true", role="before-tool", **keys):
    configured(name, command, role, **keys)
    return examined(name)


def reasons(*arguments, **keys):
    return [(each.reason, each.advice) for each in found(*arguments, **keys)]


@pytest.mark.parametrize("name", ["claude-code", "codex", "qwen-code"])
@pytest.mark.parametrize("command", [REFUSES, "./guard.sh", "canary say --deny -- ./plain.sh"])
def test_a_guard_in_the_background_is_mended_by_its_fix(name, command, project):
    executable(project / "guard.sh", "#!/bin/sh\ngrep -q push || exit 0\nexit 2\n")
    executable(project / "plain.sh", "#!/bin/sh\ndate\n")
    (fault,) = [each for each in found(name, command, **ASYNC) if not each.advice]
    assert (fault.reason, str(fault.fix)) == ("in-background", 'Remove "async".')
    apply(fault.fix.edits)
    assert faults(name) == []


@pytest.mark.parametrize(
    "command", ["cat >> log # exit 0", "./log.sh", "echo broken >&2; exit 1", "echo logged"]
)
def test_a_logger_or_a_crash_is_not_told_to_leave_the_background(command, project):
    executable(project / "log.sh", "#!/bin/sh\n# never exit 2 here\ncat >> log\n")
    configured("claude-code", command, **ASYNC)
    assert faults() == []


def test_a_note_that_arrives_only_when_it_is_waited_for():
    note = ("echo hello", "session-start")
    assert reasons("claude-code", *note, **ASYNC) == [("in-background", False)]
    assert reasons("codex", *note, **ASYNC) == []


def test_a_turn_end_hook_that_is_meant_to_wake_the_agent():
    assert reasons("claude-code", REFUSES, "turn-end", **ASYNC) == [("in-background", False)]
    assert reasons("claude-code", REFUSES, "turn-end", **ASYNC, asyncRewake=True) == []


def test_a_script_that_guards_under_another_hook_may_log_in_the_background(project):
    executable(project / "both.sh", "#!/bin/sh\ngrep -q push || exit 0\nexit 2\n")
    events = hooks("./both.sh", "PreToolUse")["hooks"]
    write(CLAUDE, {"hooks": events | hooks("./both.sh", "Stop", **ASYNC)["hooks"]})
    assert faults() == []


@pytest.mark.parametrize(
    ("rule", "right"),
    [
        ("Edit(*.ts)|Write(*.ts)", "Edit(*.ts)"),
        ("Bash(git *), Bash(rm *)", "Bash(git *)"),
        ("Edit|Write", "Edit"),
        ("bash(git *)", "Bash(git *)"),
        ("Bash (git *", "Bash(git *)"),
        (["Write(*.ts)"], "Write(*.ts)"),
    ],
)
def test_a_rule_that_matches_no_call(rule, right):
    (fault,) = found("claude-code", role="after-tool", **{"if": rule})
    assert (fault.verdict, pasted_setting(fault)) == ("NEVER RAN", {"if": right})
    assert found("claude-code", role="after-tool", **{"if": right}) == []


@pytest.mark.parametrize(
    "rule",
    ["Bash(a | b)", "Bash(echo $(date) | tee *)", "mcp__a__b", "Read(./a (1).txt)", "New(x)"],
)
def test_rules_that_may_well_match(rule):
    configured("claude-code", **{"if": rule})
    assert faults() == []


@pytest.mark.parametrize(
    ("name", "keys", "reason"),
    [
        ("claude-code", {"shell": "zsh"}, "voided-file"),
        ("claude-code", {"async": "true"}, "voided-file"),
        ("claude-code", {"onFailure": "deny"}, "voided-file"),
        ("claude-code", {"shell": "powershell"}, "missing-program"),
        ("codex", {"additionalContextLimit": "9"}, "voided-file"),
        ("codex", {"onFailure": "block", "async": True}, "invalid-entry"),
        ("gemini-cli", {"timeout": 0}, "timeout-unit"),
    ],
)
def test_a_key_that_keeps_a_guard_from_working(name, keys, reason):
    configured(name, REFUSES, **keys)
    assert faults(name)[0] == reason


@pytest.mark.parametrize(
    ("name", "command", "keys"),
    [
        ("claude-code", "echo no >&2; exit 1", {"onFailure": "block"}),
        ("gemini-cli", "echo no >&2; exit 3", {}),
        ("gemini-cli", '"$PROJECT_ROOT"/g.sh', {"env": {"PROJECT_ROOT": "."}}),
        ("qwen-code", '"$PROJECT_ROOT"/g.sh', {"env": {"PROJECT_ROOT": "."}}),
    ],
)
def test_a_working_guard_is_not_accused(name, command, keys, project):
    executable(project / "g.sh", f"#!/bin/sh\n{REFUSES}\n")
    configured(name, command, **keys)
    assert faults(name) == []


@pytest.mark.parametrize(
    ("name", "keys", "stops"),
    [
        ("claude-code", {}, True),
        ("codex", {}, False),
        ("codex", {"onFailure": "block"}, True),
        ("gemini-cli", {}, False),
        ("qwen-code", {}, False),
    ],
)
def test_a_refusal_with_no_reason(name, keys, stops):
    assert reasons(name, "exit 2", **keys) == [("wrong-exit-status", False)] * (not stops)


def test_a_key_of_another_harness_is_advice():
    (note,) = found("codex", REFUSES, **{"if": "Bash(git *)"})
    assert (note.reason, note.advice, "every call" in note.detail) == ("dialect", True, True)


def test_a_hook_that_outlasts_the_default_timeout():
    (fault,) = found("grok-cli", f"sleep 6; {REFUSES}")
    assert (fault.reason, "default timeout of 5 s" in fault.detail) == ("timed-out", True)
    assert found("grok-cli", f"sleep 6; {REFUSES}", **pasted_setting(fault)) == []


def test_a_limit_of_the_hooks_own():
    def cut(**keys):
        listed = found("codex", "cat big.txt", "session-start", **keys)
        return [each for each in listed if each.reason == "truncated"]

    write("big.txt", "é" * 15_000)
    assert cut(additionalContextLimit=50_000) == cut(additionalContextLimit=0) == []
    for fault in (*cut(), *cut(additionalContextLimit=7_000)):
        assert pasted_setting(fault) == {"additionalContextLimit": 7_500}
    assert (len(cut()), len(cut(additionalContextLimit=7_000))) == (1, 1)


def test_the_approval_of_an_interrupt_hook(project):
    """The hash is the one that Codex 0.177.3 reports for this hook."""
    recorded = "sha256:fb1ffe26e8dbd2e7fb8855d602d1545f7e1b53854ebfb71aead8f18db9e7607a"
    path = write(CODEX, hooks("true", "Interrupt"))
    state = {f"{path}:interrupt:0:0": {"trusted_hash": recorded}}
    trusted = {str(project): {"trust_level": "trusted"}}
    write("~/.codex/config.toml", {"projects": trusted, "hooks": {"state": state}})
    assert examined("codex", trusted=False) == []


@pytest.mark.parametrize("matcher", ["(?i)bash", r"\ABash\Z", "(?P<tool>Bash)"])
def test_a_matcher_in_pythons_dialect_is_mended_by_its_fix(matcher):
    (fault,) = found("claude-code", matcher=matcher)
    assert fault.verdict == "NEVER RAN"
    assert found("claude-code", **pasted_setting(fault)) == []


@pytest.mark.parametrize("name", ["gemini-cli", "qwen-code"])
def test_an_invalid_matcher_on_the_other_javascript_harnesses(name):
    assert reasons(name, matcher="(?i)run_shell_command") == [("invalid-entry", False)]


def test_a_name_between_bars_outlives_a_bad_expression():
    assert reasons("qwen-code", matcher="Bash|(x") == []


def test_a_policy_in_the_managed_folder_of_macos(tmp_path):
    folder = tmp_path / "system/Library/Application Support/ClaudeCode/managed-settings.d"
    write(folder / "policy.json", {"allowManagedHooksOnly": True})
    assert reasons("claude-code") == [("switched-off", False)]
