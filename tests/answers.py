"""Constructed Agent Gate Contract answers and hook payloads, for the tests of `say` and `gate`."""

import json
import os
from pathlib import Path

import pytest

REMEDIES = {
    "rewrite": {"input": {"command": "pnpm install"}, "applied": True},
    "generate": {"tool": "make schema", "applied": True},
    "patch": {"edits": [{"path": "a.py", "find": "tabs", "replace": ""}]},
    "command": {"run": "make format"},
    "delegate": {"role": "the author", "authority": "rule 4"},
    "decide": {"ask": "Release desk", "options": ["Ship", "Wait"]},
}
# What identifies each harness, by the payloads that it really sends.
SIGNS = {
    "claude-code": {"transcript_path": "/h/.claude/projects/p/s.jsonl"},
    "codex": {"transcript_path": "/h/.codex/sessions/rollout-1.jsonl"},
    "copilot-cli": {"transcript_path": "/h/.copilot/session-state/s/events.jsonl"},
    "droid": {"transcript_path": "/h/.factory/sessions/s.jsonl"},
    "gemini-cli": {"transcript_path": "/h/.gemini/tmp/p/chats/session-1.jsonl"},
    "qwen-code": {"transcript_path": "/h/.qwen/projects/p/chats/s.jsonl"},
    "grok-cli": {"hookEventName": "", "sessionId": "s", "workspaceRoot": "", "permissionMode": ""},
    "kimi-code": {"client_type": "kimi_code_cli"},
    "mistral-vibe": {"parent_session_id": None, "transcript_path": "/h/.vibe/logs/session/s"},
    "cline": {"clineVersion": "", "hookName": ""},
    "pi": {"pi_extension": 1},
    "opencode": {"opencode_plugin": 1},
    "cursor": {"cursor_version": "3.20.0"},
    "antigravity": {"conversationId": "s", "workspacePaths": []},
    "generic": {},
}


@pytest.fixture(autouse=True)
def warm_cache(home, tmp_path_factory, monkeypatch):
    """Compiling the harness files anew would take most of each test's time."""
    for kind in ("cache", "config"):
        monkeypatch.setenv(
            f"CANARY_{kind.upper()}", str(tmp_path_factory.getbasetemp() / f"hook-{kind}")
        )


def payload(harness, event, **more):
    named = {"hookEventName" if harness == "antigravity" else "hook_event_name": event}
    return SIGNS[harness] | {"session_id": "s", "cwd": os.getcwd()} | named | more


def finding(kind="command", remedy_input=None, **changes):
    remedy = {"kind": kind} | REMEDIES[kind] | ({"input": remedy_input} if remedy_input else {})
    return {
        "id": f"style/tools/{kind}",
        "class": "tools",
        "location": "the call",
        "what": "It uses npm.",
        "why": "This project uses pnpm.",
        "severity": "blocking",
        "status": "new",
        "remedy": remedy,
        "check": {"kind": "preview"},
    } | changes


def answer(verdict, *findings, n=1, budget=5, **changes):
    return {
        "agc": "0.1",
        "gate": {"id": "style", "kind": "deterministic"},
        "subject": {"kind": "tool-call", "fingerprint": "12345678"},
        "verdict": verdict,
        "findings": list(findings),
        "coverage": {"complete": True, "classes": ["tools"]},
        "attempt": {"n": n, "budget": budget},
    } | changes


def notes(state=None):
    files = Path(state or Path.home() / ".local/state/hook-canary").glob("projects/*/notes/*")
    return [json.loads(line) for f in files for line in f.read_text().splitlines() if line]
