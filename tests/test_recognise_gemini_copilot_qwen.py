"""fixtures/payloads holds what each real harness gave its hooks: the payload and its variables."""

import json

import pytest

from canary.core.runs import all_runs
from tests.support import ROOT, SENTINEL, ClaudeSession, canary

HARNESSES = ("gemini-cli", "copilot-cli", "qwen-code")
COPILOT_NAMES = {
    "SessionStart": "sessionStart",
    "UserPromptSubmit": "userPromptSubmitted",
    "PreToolUse": "preToolUse",
    "PermissionRequest": "permissionRequest",
    "PostToolUse": "postToolUse",
    "Stop": "agentStop",
    "SessionEnd": "sessionEnd",
}


def recorded(harness):
    lines = (ROOT / "fixtures" / "payloads" / f"{harness}.jsonl").read_text().splitlines()
    return {call["hook"]: call for call in map(json.loads, lines)}


def emit(call, outer=None):
    done = canary("emit", stdin=call["payload"], env=(outer or {}) | call["env"])
    return done, all_runs(None)[-1]


@pytest.mark.parametrize(
    ("harness", "hook"), [(harness, hook) for harness in HARNESSES for hook in recorded(harness)]
)
def test_a_bare_emit_knows_the_harness_and_the_event(harness, hook):
    call = recorded(harness)[hook]
    done, run = emit(call)
    event = hook if call["config"] == "own" else COPILOT_NAMES[hook]
    assert (done.returncode, run.harness, run.event) == (0, harness, event)
    assert run.session == call["payload"].get("session_id", call["payload"].get("sessionId"))


@pytest.mark.parametrize("inner", HARNESSES)
def test_variables_inherited_from_outer_agents_do_not_mislead(inner):
    outer = {"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CODE_SESSION_ID": "outer"}
    for other in set(HARNESSES) - {inner}:
        outer |= recorded(other)["SessionStart"]["env"]
    for hook in ("SessionStart", "AfterAgent" if inner == "gemini-cli" else "Stop"):
        assert emit(recorded(inner)[hook], outer)[1].harness == inner


@pytest.mark.parametrize("outer", HARNESSES)
def test_claude_code_started_from_another_agent_is_still_claude_code(outer):
    call = {"payload": ClaudeSession().payload("PreToolUse"), "env": {}}
    assert emit(call, recorded(outer)["SessionStart"]["env"])[1].harness == "claude-code"


@pytest.mark.parametrize("hook", ["postToolUse", "PostToolUse"])
def test_copilot_gets_top_level_context_first_under_either_name(hook):
    done, run = emit(recorded("copilot-cli")[hook])
    assert json.loads(done.stdout) == {"additionalContext": run.sentinel}
    assert run.version == "1.0.102"


def test_a_bare_emit_never_fails_before_a_copilot_tool_since_that_denies_it():
    call = recorded("copilot-cli")["preToolUse"]
    runs = [emit(call)[0] for _ in range(10)]
    assert all(SENTINEL.search(done.stdout + done.stderr) for done in runs)
    assert {done.returncode for done in runs} == {0}
