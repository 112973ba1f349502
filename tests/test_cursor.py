"""Cursor cannot be installed here. Every payload, file and store below is constructed."""

import json
import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from canary.config.layouts import Hook, hook_document
from canary.core.runs import all_runs
from canary.registry.lookup import Registry
from tests.support import SENTINEL, canary, report, write_lines

PERMISSION_EVENTS = [
    "preToolUse",
    "subagentStart",
    "beforeShellExecution",
    "beforeMCPExecution",
    "beforeReadFile",
    "beforeTabFileRead",
]


def payload(event, chat="chat-1", **more):
    known = {"conversation_id": chat, "session_id": chat, "cursor_version": "3.20.1"}
    known |= {"workspace_roots": [os.getcwd()], "transcript_path": None}
    return known | {"hook_event_name": event} | more


def emit(event, **more):
    return SENTINEL.search(canary("emit", stdin=payload(event, **more)).stdout)[0]


def lets_it_through(done):
    """Plain text, exit status 2 and a deny each block. An allow would answer for the person."""
    answer = json.loads(done.stdout or "{}")
    return done.returncode == 0 and "permission" not in json.dumps(answer)


def context(text):
    return f'<hooks_context description="constructed">\n{text}\n</hooks_context>'


def fill(path, table, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE {table}")
        for key, value in rows.items():
            data = value if isinstance(value, bytes) else json.dumps(value).encode()
            database.execute(f"INSERT INTO {table.split()[0]} VALUES (?, ?)", (key, data))
    return path


def cli_store(home, *messages):
    rows = {"proto": b"\n\xff\0"} | {f"b{number}": each for number, each in enumerate(messages)}
    return fill(home / ".cursor/chats/0af3/chat-1/store.db", "blobs (id TEXT, data BLOB)", rows)


def ide_store(home, rows):
    answer = {"type": 2, "text": "Done.", "createdAt": datetime.now(UTC).isoformat()}
    chats = {"composerData:chat-1": {"lastUpdatedAt": 1}, "bubbleId:chat-1:z": answer}
    chats["composerData:chat-2"] = {"lastUpdatedAt": 2}
    path = home / ".config/Cursor/User/globalStorage/state.vscdb"
    return fill(path, "cursorDiskKV (key TEXT UNIQUE, value BLOB)", chats | rows)


def transcript(home, *texts):
    turns = [*(("user", text) for text in texts), ("assistant", "Done.")]
    records = [{"role": r, "message": {"content": [{"type": "text", "text": t}]}} for r, t in turns]
    return write_lines(home / ".cursor/projects/p/agent-transcripts/chat-1/chat-1.jsonl", *records)


def finding(*arguments):
    (found,) = report("check", *arguments)[1]["findings"]
    assert (found["harness"], found["evidence"]) == ("cursor", "documented")
    return found


def test_a_hook_imported_from_claude_code_is_recognised_and_answers_with_its_event_name(home):
    env = {"CLAUDE_PROJECT_DIR": os.getcwd(), "CLAUDE_CODE_SESSION_ID": "chat-1"}
    flags = ["--event", "PostToolUse", "--shape", "nested-context"]
    done = canary("emit", *flags, stdin=payload("postToolUse"), env=env, cwd=home)
    assert json.loads(done.stdout)["hookSpecificOutput"]["hookEventName"] == "PostToolUse"
    (run,) = all_runs(None)
    assert (run.harness, run.event, run.version) == ("cursor", "postToolUse", "3.20.1")
    assert run.project == os.getcwd()


@pytest.mark.parametrize("event", PERMISSION_EVENTS)
@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--shape stdot",
        "--event postToolUse",
        "--harness generic --event PostToolUse",
        "--harness claude-code --event PostToolUse",
    ],
)
def test_emit_never_blocks_by_accident(event, flags):
    for _ in range(3):  # the shapes take turns, and Claude Code's second is plain text
        assert lets_it_through(canary("emit", *flags.split(), stdin=payload(event)))


@pytest.mark.parametrize("flags", ["", "--harness claude-code --event PreToolUse"])
def test_emit_does_not_block_when_the_payload_is_lost(flags):
    for _ in range(3):
        assert lets_it_through(canary("emit", *flags.split(), env={"CURSOR_VERSION": "3.20.1"}))


def test_plain_text_that_is_insisted_on_blocks_once_whatever_the_flags_say():
    flags = ["--harness", "claude-code", "--event", "PostToolUse", "--shape", "stdout"]
    done = [canary("emit", *flags, stdin=payload("preToolUse")) for _ in range(2)]
    assert [bool(each.stdout) for each in done] == [True, False]


def test_a_follow_up_does_not_loop():
    assert canary("emit", stdin=payload("stop", loop_count=1)).stdout == ""
    assert "followup_message" in canary("emit", stdin=payload("stop", loop_count=0)).stdout


def test_hooks_are_written_flat_with_a_version():
    written = hook_document(Registry().find("cursor").config, [Hook("stop", "true")])
    assert written == {"version": 1, "hooks": {"stop": [{"command": "true"}]}}


def test_context_in_the_transcript_reached(home):
    transcript(home, context(emit("sessionStart")))
    assert finding()["verdict"] == "REACHED"


def test_a_follow_up_reached(home):
    transcript(home, f"<user_query>\n{emit('stop')}\n</user_query>")
    assert finding()["verdict"] == "REACHED"


@pytest.mark.parametrize("event", ["sessionStart", "postToolUse", "stop"])
@pytest.mark.parametrize("text", ["Hello", "Did you see {}?", context("x") + "Did you see {}?"])
def test_absent_or_pasted_text_neither_accuses_nor_counts(home, event, text):
    transcript(home, text.format(emit(event)))
    assert finding()["verdict"] == "CANNOT TELL"


def test_the_cli_store_is_preferred_to_the_transcript_that_lacks_the_text(home):
    named = transcript(home, "Hello")
    sent = {"role": "user", "content": context(emit("sessionStart", transcript_path=str(named)))}
    store = cli_store(home, sent, {"role": "assistant", "content": []})
    named.touch()
    for found in (finding(), finding(store)):
        assert found["verdict"] == "REACHED"
        assert "blobs b0 data.content" in found["where"]
    assert finding(named)["verdict"] == "CANNOT TELL"


def test_a_tool_that_printed_the_sentinel_is_no_delivery(home):
    printed = {"role": "tool", "content": [{"result": context(emit("postToolUse"))}]}
    cli_store(home, printed, {"role": "assistant", "content": []})
    assert finding()["verdict"] == "CANNOT TELL"


@pytest.mark.parametrize("key", ["composerData:chat-1", "agentKv:blob:1"])
def test_the_ide_store_is_read_for_the_chat_in_which_the_hook_ran(home, key):
    text = emit("sessionStart")
    kept = {"hooksAdditionalContext": text}
    row = kept if key.startswith("composer") else {"role": "user", "content": context(text)}
    store = ide_store(home, {key: row})
    for found in (finding(), finding(store)):
        assert found["verdict"] == "REACHED"
        assert f"state.vscdb#chat-1 cursorDiskKV {key} " in found["where"]


def test_absence_from_the_ide_store_does_not_accuse(home):
    emit("sessionStart")
    ide_store(home, {})
    assert finding()["reason"] == "not-recorded"
