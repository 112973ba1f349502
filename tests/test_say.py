import json
import marshal
import os
import subprocess
import sys
from pathlib import Path

import pytest

from canary.hook import standalone
from tests.answers import SIGNS, notes, payload, warm_cache  # noqa: F401
from tests.support import canary, write_lines


def say(harness, event, *arguments, env=None, **more):
    return canary("say", *arguments, stdin=payload(harness, event, **more), env=env)


def nested(event, text="hi"):
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def context(done):
    return json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def outcomes():
    return [note["outcome"] for note in notes()]


BLOCK = {"decision": "block", "reason": "hi"}
DENY = {
    "hookEventName": "PreToolUse",
    "permissionDecision": "deny",
    "permissionDecisionReason": "hi",
}


@pytest.mark.parametrize(
    ("harness", "event", "printed"),
    [
        ("claude-code", "PostToolUse", nested("PostToolUse")),
        ("codex", "Stop", BLOCK),
        ("copilot-cli", "PreToolUse", {"additionalContext": "hi"}),
        ("droid", "UserPromptSubmit", nested("UserPromptSubmit")),
        ("gemini-cli", "AfterTool", nested("AfterTool")),
        ("grok-cli", "Stop", nested("Stop")),
        ("kimi-code", "UserPromptSubmit", {"message": "hi"}),
        ("opencode", "tool.execute.after", {"output": "hi"}),
        ("qwen-code", "SessionStart", nested("SessionStart")),
        ("cursor", "postToolUse", {"additional_context": "hi"}),
        ("cursor", "stop", {"followup_message": "hi"}),
        ("antigravity", "PreInvocation", {"injectSteps": [{"ephemeralMessage": "hi"}]}),
    ],
)
def test_each_harness_is_answered_in_its_dialect(harness, event, printed):
    done = say(harness, event, "hi")
    assert (done.returncode, json.loads(done.stdout), done.stderr) == (0, printed, "")
    (note,) = notes()
    assert list(note) == "format time command harness event session outcome problem".split()  # noqa: SIM905
    assert (note["harness"], note["outcome"], note["problem"]) == (harness, "said", None)


@pytest.mark.parametrize(
    ("harness", "event", "printed"),
    [
        ("claude-code", "PreToolUse", {"hookSpecificOutput": DENY}),
        ("claude-code", "UserPromptSubmit", BLOCK),
        ("grok-cli", "PreToolUse", {"decision": "deny", "reason": "hi"}),
        ("cursor", "beforeShellExecution", {"permission": "deny", "agent_message": "hi"}),
        ("cursor", "beforeSubmitPrompt", {"continue": False, "user_message": "hi"}),
        ("antigravity", "PreToolUse", {"decision": "deny", "reason": "hi"}),
        ("opencode", "tool.execute.before", {"throw": "hi"}),
    ],
)
def test_deny_uses_the_refusal_that_stops(harness, event, printed):
    done = say(harness, event, "--deny", "hi")
    assert (done.returncode, json.loads(done.stdout), outcomes()) == (0, printed, ["denied"])


def test_deny_after_the_fact_says_the_text_and_admits_that_it_stopped_nothing():
    done = say("claude-code", "PostToolUse", "--deny", "hi")
    assert context(done) == "hi" and "No refusal" in json.loads(done.stdout)["systemMessage"]
    assert outcomes() == ["cannot-deny"]


def test_deny_needs_no_reason_but_a_silent_command_refuses_nothing():
    assert '"deny"' in say("claude-code", "PreToolUse", "--deny").stdout
    assert say("claude-code", "PreToolUse", "--deny", "--", "true").stdout == ""


@pytest.mark.parametrize(
    ("harness", "event"),
    [
        ("gemini-cli", "BeforeTool"),
        ("qwen-code", "PreToolUse"),
        ("kimi-code", "PreToolUse"),
        ("grok-cli", "SessionStart"),
        ("cursor", "preToolUse"),
        ("claude-code", "SessionEnd"),
        ("opencode", "session.compacted"),  # arrives later only
        ("generic", "PreToolUse"),
    ],
)
def test_with_no_channel_nothing_is_stopped_and_the_person_is_told(harness, event):
    done = say(harness, event, "secret words", env={"CLAUDE_PROJECT_DIR": os.getcwd()})
    (note,) = notes()
    assert done.returncode == 0 and set(json.loads(done.stdout or "{}")) <= {"systemMessage"}
    assert (note["harness"], note["outcome"]) == (harness, "no-channel")
    assert note["problem"] in done.stderr and "secret" not in json.dumps(note)


@pytest.mark.parametrize("harness", SIGNS)
def test_plain_say_never_refuses_before_a_tool(harness):
    own = {"gemini-cli": "BeforeTool", "opencode": "tool.execute.before"}
    done = say(harness, own.get(harness, "PreToolUse"), "hi")
    assert done.returncode == (1 if harness == "droid" else 0)
    assert not any(word in done.stdout for word in ('"deny"', '"block"', '"throw"', '"allow"'))


@pytest.mark.parametrize(
    "text",
    [
        '{"decision":"block","reason":"x"}',
        'it\'s "quoted" \\ $(touch pwned) `touch pwned`',
        "\x1b[31mred\x1b[0m\x07\nnext line\u2028é😀",
        "- item",
        "-n",
        "--force is not allowed",
        "--force",
        "{event}",
    ],
)
def test_text_stays_text(text):
    assert json.loads(say("codex", "PostToolUse", text).stdout) == nested("PostToolUse", text)
    piped = canary("say", "--harness", "codex", "--event", "PostToolUse", stdin=text + "\n")
    assert json.loads(piped.stdout) == nested("PostToolUse", text)
    assert not Path("pwned").exists()


def test_bytes_that_are_no_text_do_not_spoil_the_answer():
    assert context(say("codex", "PostToolUse", "a\udcffb")) == "a?b"


def test_a_pipe_is_read_to_its_end_however_slow():
    line = "(echo one; sleep 1.3; echo two) | canary say --harness codex --event PostToolUse"
    assert context(subprocess.run(line, shell=True, capture_output=True)) == "one\ntwo"


def test_a_pipe_without_flags_is_explained():
    done = canary("say", stdin="hello")
    assert (done.returncode, done.stdout) == (0, "") and "--harness and --event" in done.stderr


def test_a_command_gets_the_payload_and_its_output_is_said():
    assert json.loads(context(say("codex", "PostToolUse", "--", "cat", n=7)))["n"] == 7
    assert context(say("codex", "PostToolUse", "--", "echo a | tr a b; exit 1")) == "b"


@pytest.mark.parametrize(
    "arguments",
    [
        ("--", "no-such-program"),
        ("--timeout", "0.2", "--", "sleep", "9"),
        ("--", "cat /no/such"),
        ("--", "kill -SEGV $$"),
    ],
)
def test_a_command_that_fails_is_reported_to_the_person(arguments):
    done = say("codex", "PreToolUse", "--deny", *arguments)
    assert (done.returncode, list(json.loads(done.stdout))) == (0, ["systemMessage"])
    assert outcomes() == ["could-not-run"]


@pytest.mark.parametrize(
    ("guard", "reason"),
    [
        ("echo frozen >&2; exit 2", "frozen"),
        ("echo checking; echo frozen >&2; exit 2", "checking\nfrozen"),
        ("exit 2", "A hook refused this."),
    ],
)
def test_deny_refuses_where_the_bare_guard_would(guard, reason):
    done = say("codex", "PreToolUse", "--deny", "--", guard)
    refusal = DENY | {"permissionDecisionReason": reason}
    assert (json.loads(done.stdout), outcomes()) == ({"hookSpecificOutput": refusal}, ["denied"])


def test_status_2_refuses_nothing_without_deny():
    done = say("codex", "PreToolUse", "--", "echo broken >&2; exit 2")
    assert (list(json.loads(done.stdout)), outcomes()) == (["systemMessage"], ["could-not-run"])


@pytest.mark.parametrize("wrapper", ["say", "gate"])
@pytest.mark.parametrize(
    ("arguments", "result"),
    [
        (("--", "echo $CANARY_TAP_REPORT a; echo b >&2; exit 3"), (3, b"a\n", b"b\n")),
        (("--", "./absent"), (127, b"", b"./absent: No such file or directory\n")),
        (("--", "/"), (126, b"", b"/: Permission denied\n")),
        (("--", "kill -9 $$"), (137, b"", b"")),
        (("--timeout", "0.05", "--", "sleep", "9"), (124, b"", b"")),
        (("--", "echo start; yes | head -c 20000"), (0, b"y\n" * 10_000, b"")),
    ],
    ids=["fails", "missing", "not-executable", "killed", "timed-out", "long"],
)
def test_verify_is_told_the_commands_own_result(wrapper, arguments, result, tmp_path):
    env = {"CANARY_TAP_REPORT": tmp_path / "report"}
    done = canary(wrapper, *arguments, stdin=payload("codex", "PostToolUse"), env=env)
    told = marshal.loads((tmp_path / "report").read_bytes())
    assert (done.returncode, told) == (
        0,
        dict(zip(("status", "stdout", "stderr"), result, strict=True)),
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--dney", "hi"), "Did you mean --deny?"),
        (("--harness", "codx", "hi"), "Did you mean codex?"),
        (("hi", "--", "true"), "either TEXT or"),
        (("--timeout", "soon", "hi"), "needs a number"),
        ((), "nothing to say"),
    ],
)
def test_mistakes_fail_open(arguments, words):
    done = say("codex", "PreToolUse", *arguments)
    assert (done.returncode, outcomes()) == (0, ["bad-flags"]) and words in done.stderr


@pytest.mark.parametrize(
    ("harness", "letter", "fits"),
    [("claude-code", "é", 10000), ("claude-code", "😀", 5000), ("codex", "é", 5000)],
)
def test_a_text_over_the_size_is_cut_and_reported(harness, letter, fits):
    assert context(say(harness, "PostToolUse", letter * fits)) == letter * fits
    done = say(harness, "PostToolUse", letter * (fits + 1))
    assert len(context(done)) < fits + 60 and "canary cut" in context(done)
    assert "10,000 arrive whole" in json.loads(done.stdout)["systemMessage"]
    assert outcomes() == ["said", "too-long"]


def test_a_turn_end_is_continued_once_and_again_in_the_next_turn():
    flags = (False, True, True, False)
    spoke = [bool(say("codex", "Stop", "hi", stop_hook_active=flag).stdout) for flag in flags]
    assert spoke == [True, False, False, True]


def test_a_turn_ends_even_if_the_flag_is_always_false():
    assert [bool(say("codex", "Stop", "hi").stdout) for _ in range(3)] == [True, False, True]
    assert not all(say("codex", "Stop", f"text {n}").stdout for n in range(9))


def test_two_texts_on_one_turn_end_are_both_said():
    assert say("codex", "Stop", "one").stdout and say("codex", "Stop", "two").stdout


def test_a_turn_end_stays_silent_if_nothing_can_be_remembered(tmp_path):
    (tmp_path / "file").touch()
    assert "block" not in say("codex", "Stop", "--state", tmp_path / "file", "hi").stdout
    assert context(say("codex", "PostToolUse", "--state", tmp_path / "file", "hi")) == "hi"


@pytest.mark.parametrize(
    ("variable", "session", "transcript", "feedback"),
    [
        ("2-1-163", "s", None, True),
        ("2-1-999", "s", None, True),
        ("2-1-162", "s", None, False),
        ("2-1-358", "outer", None, False),
        ("2-1-358", "outer", "2.1.87", False),
        ("2-1-358", "s", "2.1.87", False),
        ("", "", "2.1.200", True),
        ("", "", None, False),
    ],
)
@pytest.mark.parametrize("event", ["Stop", "SubagentStop"])
def test_the_release_decides_the_shape(event, variable, session, transcript, feedback, home):
    path = home / ".claude/projects/p/s.jsonl"
    if transcript:
        path.parent.mkdir(parents=True)
        path.write_text(f'{{"version":"{transcript}"}}\n')
    env = {"AI_AGENT": f"claude-code_{variable}_harness", "CLAUDE_CODE_SESSION_ID": session}
    done = say("claude-code", event, "hi", env=env, transcript_path=str(path))
    assert json.loads(done.stdout) == (nested(event) if feedback else BLOCK)


def test_a_harness_that_borrows_the_config_gets_its_own_dialect():
    flags = ("--harness", "claude-code", "--event", "PostToolUse")
    assert json.loads(say("cursor", "postToolUse", *flags, "hi").stdout) == {
        "additional_context": "hi"
    }


def test_the_persons_observations_take_effect_at_once(home, monkeypatch):
    monkeypatch.delenv("CANARY_CONFIG")
    assert context(say("codex", "PostToolUse", "hi")) == "hi"
    cell = {"scenario": "basic", "mode": "headless", "event": "PostToolUse", "evidence": "wire"}
    cell |= {"date": "2099-01-01"}
    cells = [
        cell | {"shape": "nested-context", "verdict": "DID NOT REACH"},
        cell | {"shape": "top-context", "verdict": "REACHED"},
    ]
    path = home / ".config/hook-canary/harnesses/codex/observations/9.0.0.json"
    write_lines(path, {"format": 1, "harness": "codex", "version": "9.0.0", "cells": cells})
    assert json.loads(say("codex", "PostToolUse", "hi").stdout) == {"additionalContext": "hi"}
    path.write_text("{")
    done = say("codex", "PostToolUse", "hi")
    assert context(done) == "hi" and str(path) in done.stderr


def test_the_persons_replies_take_effect_and_a_bad_key_is_named(home, monkeypatch):
    monkeypatch.delenv("CANARY_CONFIG")
    path = home / ".config/hook-canary/harnesses/cursor/replies.toml"
    path.parent.mkdir(parents=True)
    path.write_text("size = 100")
    assert "canary cut" in say("cursor", "postToolUse", "x" * 101).stdout
    path.write_text("sise = 100")
    assert "sise" in say("cursor", "postToolUse", "hi").stderr


def test_say_imports_nothing_slow_once_the_cache_is_warm():
    command = [sys.executable, "-I", "-S", "-X", "importtime", standalone.__file__, "say", "hi"]
    sent = json.dumps(payload("claude-code", "Stop"))
    for _ in range(2):
        done = subprocess.run(command, input=sent, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "canary.hook.reply" in imported and outcomes() == ["said", "already-continued"]
    assert not imported & {"json", "re", "typing", "tomllib", "subprocess", "pathlib", "enum"}
