"""Payloads and variables as the real programs gave them, with paths and ids shortened."""

import json
import os

import pytest

from canary.core.runs import all_runs
from tests.support import SENTINEL, canary

OUTER_CLAUDE = {"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CODE_SESSION_ID": "outer"}
OUTER_GROK = {"GROK_SESSION_ID": "outer", "GROK_HOOK_EVENT": "stop"}
OUTER_DROID = {"FACTORY_PROJECT_DIR": "/outer", "session_id": "outer", "hook_event_name": "Stop"}
GROK_EVENTS = {
    "SessionStart": "session_start",
    "PreToolUse": "pre_tool_use",
    "UserPromptSubmit": "user_prompt_submit",
    "Stop": "stop",
}


def grok_1_0_5(event):
    root = f"{os.getcwd()}/"
    payload = {"hookEventName": GROK_EVENTS[event], "sessionId": "s1", "cwd": os.getcwd()}
    payload |= {"workspaceRoot": root, "permissionMode": "default"}
    if event != "SessionStart":
        payload["transcriptPath"] = "/h/.grok/sessions/%2Fproject/s1/updates.jsonl"
    env = {"GROK_SESSION_ID": "s1", "GROK_HOOK_EVENT": GROK_EVENTS[event]}
    return "grok-cli", payload, env | {"GROK_WORKSPACE_ROOT": root, "CLAUDE_PROJECT_DIR": root}


def grok_1_0_41(event):
    name, payload, env = grok_1_0_5(event)
    payload |= {"hook_event_name": event, "session_id": "s1", "permission_mode": "default"}
    if "transcriptPath" in payload:
        payload["transcript_path"] = payload["transcriptPath"]
    return name, payload, env


def kimi(event):
    payload = {"hook_event_name": event, "session_id": "s1", "cwd": os.getcwd()}
    return "kimi-code", payload | {"client_type": "kimi_code_cli"}, {}


def droid(event):
    payload = {"session_id": "s1", "transcript_path": "/h/.factory/sessions/-project/s1.jsonl"}
    payload |= {"cwd": os.getcwd(), "permission_mode": "auto-low", "hook_event_name": event}
    folders = ("FACTORY_PROJECT_DIR", "DROID_PROJECT_DIR", "CLAUDE_PROJECT_DIR")
    return "droid", payload, payload | dict.fromkeys(folders, os.getcwd())


CALLERS = [grok_1_0_5, grok_1_0_41, kimi, droid]


def emit(payload, env):
    done = canary("emit", stdin=payload, env=env)
    (run,) = all_runs(None)
    return done, run


@pytest.mark.parametrize("event", ["SessionStart", "PreToolUse", "Stop"])
@pytest.mark.parametrize("caller", CALLERS)
def test_harness_event_and_session_are_recognised(caller, event, project):
    name, payload, env = caller(event)
    done, run = emit(payload, env)
    assert (run.harness, run.event, run.session, run.project) == (name, event, "s1", str(project))
    assert run.sentinel in done.stdout + done.stderr


@pytest.mark.parametrize("caller", CALLERS)
def test_an_outer_agents_variables_do_not_mislead(caller):
    name, payload, env = caller("PreToolUse")
    _, run = emit(payload, OUTER_CLAUDE | OUTER_GROK | OUTER_DROID | env)
    assert (run.harness, run.event) == (name, "PreToolUse")


def test_their_variables_do_not_claim_an_inner_agent():
    payload = {"session_id": "s1", "transcript_path": "/h/.claude/projects/-p/s1.jsonl"}
    _, run = emit(payload | {"hook_event_name": "Stop"}, OUTER_GROK | OUTER_DROID)
    assert run.harness == "claude-code"


def test_grok_is_answered_with_the_events_own_name():
    done, _ = emit(*grok_1_0_5("PreToolUse")[1:])
    assert json.loads(done.stdout)["hookSpecificOutput"]["hookEventName"] == "PreToolUse"


def test_kimi_is_answered_in_its_own_shape():
    done, _ = emit(*kimi("UserPromptSubmit")[1:])
    assert SENTINEL.fullmatch(json.loads(done.stdout)["message"])
