import pytest

from tests.support import canary, report, thorough

pytestmark = pytest.mark.live
CONTEXT = ("--shape", "nested-context")


@pytest.mark.parametrize("name", ["claude-code", thorough("codex")])
@pytest.mark.parametrize(
    ("scenario", "event", "fields"),
    [
        ("mcp-tool", "PostToolUse", {}),
        ("subagent", "SubagentStart", {"context": "subagent"}),
        ("resume", "SessionStart", {}),
        ("compaction", "SessionStart", {}),
        ("timing", "PostToolUse", {"later": False}),
        ("two-hooks", "PostToolUse", {"pair": "both"}),
        ("interactive", "PostToolUse", {"mode": "interactive"}),
    ],
)
def test_context_arrives(name, scenario, event, fields, installed):
    installed(name)
    status, found = report("probe", "--scenario", scenario, "--event", event, *CONTEXT)
    (finding,) = found["findings"]
    assert (status, found["changes"]) == (0, []), finding
    assert {key: finding[key] for key in fields} == fields


def test_a_failing_tool_fires_another_event(installed):
    installed("claude-code")
    _, found = report("probe", "--scenario", "failing-tool", *CONTEXT)
    verdicts = {finding["event"]: finding["verdict"] for finding in found["findings"]}
    assert verdicts == {"PostToolUse": "NEVER RAN", "PostToolUseFailure": "REACHED"}


@pytest.mark.thorough
def test_a_notification_fires_under_a_pty_and_is_not_sent(installed):
    installed("claude-code")
    status, found = report("probe", "--event", "Notification", "--shape", "stdout")
    assert (status, found["findings"][0]["scenario"]) == (1, "interactive")


@pytest.mark.parametrize(
    ("name", "event", "shape", "scenario", "verdict", "effect"),
    [
        ("claude-code", "TaskCompleted", "exit-2", "task-list", "REACHED", "tool-stopped"),
        ("grok-cli", "StopFailure", "stdout", "model-error", "DID NOT REACH", None),
        thorough(
            "claude-code",
            "UserPromptExpansion",
            "block",
            "slash-command",
            "DID NOT REACH",
            "prompt-stopped",
        ),
        thorough(
            "claude-code", "ElicitationResult", "stdout", "elicitation", "DID NOT REACH", None
        ),
        thorough("claude-code", "PostModelSwitch", "stdout", "model-switch", "REACHED", None),
        thorough("codex", "Interrupt", "stdout", "interrupt", "DID NOT REACH", None),
        thorough("grok-cli", "PostToolUseFailure", "nested-context", "tool-error", "REACHED", None),
        thorough(
            "droid", "PreCompact", "nested-context", "manual-compaction", "DID NOT REACH", None
        ),
    ],
)
def test_a_trigger_makes_its_event_fire(name, event, shape, scenario, verdict, effect, installed):
    installed(name)
    _, found = report("probe", "--event", event, "--shape", shape)
    (finding,) = found["findings"]
    assert [finding[key] for key in ("scenario", "verdict", "effect")] == [
        scenario,
        verdict,
        effect,
    ]
    assert found["changes"] == []


def test_the_size_limit_is_found_exactly(installed):
    installed("claude-code")
    _, found = report("probe", "--scenario", "size", "--event", "SessionStart", *CONTEXT)
    size = found["findings"][0]["size"]
    assert (size["whole"], size["cut"], size["kept"]) == (10_000, 10_001, "head")


def test_an_event_that_the_scenario_does_not_trigger_is_not_exercised(installed):
    installed("claude-code")
    status, found = report("probe", "--scenario", "basic", "--event", "TeammateIdle", *CONTEXT)
    assert (status, found["findings"][0]["reason"]) == (3, "not-exercised")


def test_a_changed_cell_is_pointed_out(real, tmp_path):
    # A constructed release: the real 2.1.162 behind a version number that follows 2.1.358.
    old = real("claude-code", "2.1.162").path
    shim = tmp_path / "bin/claude"
    shim.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo 9.0.0 && exit\nexec {old} "$@"\n')
    shim.chmod(0o755)
    done = canary("probe", "--event", "Stop", *CONTEXT)
    assert done.returncode == 1
    assert "On 2.1.358: yes, continues. On 9.0.0: no." in " ".join(done.stdout.split())
