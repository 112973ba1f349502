import pytest

from tests.support import canary, report

pytestmark = pytest.mark.live
CONTEXT = ("--shape", "nested-context")


@pytest.mark.parametrize("name", ["claude-code", "codex"])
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


def test_a_notification_fires_under_a_pty_and_is_not_sent(installed):
    installed("claude-code")
    status, found = report("probe", "--event", "Notification", "--shape", "stdout")
    assert (status, found["findings"][0]["scenario"]) == (1, "interactive")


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
