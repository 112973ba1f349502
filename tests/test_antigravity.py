"""Payloads and transcripts here are constructed from public descriptions. None is a recording."""

import json
import os
from pathlib import Path

import pytest

from canary.core.runs import all_runs
from tests.support import SENTINEL, canary, outcome, report, write_lines

TOOL = {"toolCall": {"name": "run_command", "args": {"CommandLine": "ls"}}, "stepIdx": 3}
INVOCATION = {"invocationNum": 0, "initialNumSteps": 1}
FIELDS = {
    "SessionStart": {},
    "PreInvocation": INVOCATION,
    "PostInvocation": INVOCATION,
    "PreToolUse": TOOL,
    "PostToolUse": TOOL | {"error": ""},
    "Stop": {"executionNum": 0, "terminationReason": "NO_TOOL_CALL", "error": ""},
}
ASK = {"decision": "ask"}


class Conversation:
    def __init__(self):
        logs = Path.home() / ".gemini/antigravity-cli/brain/c-1/.system_generated/logs"
        self.path, self.steps = logs / "transcript_full.jsonl", []
        self.add("USER_EXPLICIT", "USER_INPUT", "Hello")

    def add(self, source, kind, content, status="DONE"):
        step = {"step_index": len(self.steps), "source": source, "type": kind, "status": status}
        self.steps.append(step | {"created_at": "2026-01-01T00:00:00Z", "content": content})
        write_lines(self.path, *self.steps)

    def answer(self):
        self.add("MODEL", "PLANNER_RESPONSE", "Done.")

    def fire(self, event, *flags, named=True, **more):
        payload = {"conversationId": "c-1", "workspacePaths": [os.getcwd()]}
        payload["transcriptPath"] = str(self.path.with_name("transcript.jsonl"))
        payload |= FIELDS[event] | ({"hookEventName": event} if named else {}) | more
        # A hook runs in the folder of its hooks.json.
        return canary("emit", *flags, stdin=payload, cwd=Path.home())

    def emit(self, event, *flags):
        return SENTINEL.search(self.fire(event, *flags).stdout)[0]


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("flags", [[], ["--shape", "stdout"], ["--harness", "nobody"], ["--oops"]])
def test_before_a_tool_emit_neither_denies_nor_approves(named, flags):
    done = Conversation().fire("PreToolUse", *flags, named=named)
    assert (done.returncode, json.loads(done.stdout)) == (0, ASK)


def test_a_refusal_that_was_asked_for_is_printed_once():
    talk = Conversation()
    first, second = (talk.fire("PreToolUse", "--shape", "decision-deny").stdout for _ in range(2))
    assert json.loads(first) == {"decision": "deny", "reason": SENTINEL.search(first)[0]}
    assert json.loads(second) == ASK


@pytest.mark.parametrize(
    ("event", "recorded"),
    [("PostToolUse", "PostToolUse"), ("Stop", "Stop"), ("PreInvocation", None)],
)
def test_an_event_without_a_name_is_known_by_its_keys_or_not_guessed(event, recorded, project):
    done = Conversation().fire(event, named=False)
    (run,) = all_runs(None)
    assert (done.returncode, done.stdout) == (0, "")
    assert (run.harness, run.event, run.project) == ("antigravity", recorded, str(project))


def test_bare_emit_goes_through_the_injected_steps():
    talk = Conversation()
    replies = [talk.fire("PreInvocation", "--event", "PreInvocation", named=False) for _ in "123"]
    first, second, third = (run.sentinel for run in all_runs(None))
    assert [json.loads(reply.stdout) for reply in replies] == [
        {"injectSteps": [{"ephemeralMessage": first}]},
        {"injectSteps": [{"systemMessage": {"systemMessage": second}}]},
        {"injectSteps": [{"userMessage": third}]},
    ]


def test_a_continued_turn_is_not_continued_again():
    assert Conversation().fire("Stop", "--shape", "decision-continue", executionNum=1).stdout == ""


STOPPED = "<SYSTEM_MESSAGE>\nStop hook blocked termination: {}\n</SYSTEM_MESSAGE>"
DENIED = "tool call denied by pre-tool hook: {}"


@pytest.mark.parametrize(
    ("event", "shape", "step"),
    [
        ("PreInvocation", "inject-ephemeral", ("SYSTEM_SDK", "EPHEMERAL_MESSAGE", "{}", "DONE")),
        ("SessionStart", "inject-system", ("SYSTEM_SDK", "SYSTEM_MESSAGE", "{}", "DONE")),
        ("PreInvocation", "inject-user", ("SYSTEM_SDK", "USER_INPUT", "{}", "DONE")),
        ("Stop", "decision-continue", ("SYSTEM", "SYSTEM_MESSAGE", STOPPED, "DONE")),
        ("PreToolUse", "decision-deny", ("MODEL", "GENERIC", DENIED, "ERROR")),
    ],
)
def test_injected_text_has_reached_once_the_model_answers(event, shape, step):
    talk, (source, kind, content, status) = Conversation(), step
    talk.add(source, kind, content.format(talk.emit(event, "--shape", shape)), status)
    assert outcome("check") == (3, "no-model-turn")
    talk.answer()
    status, found = report("check")
    (finding,) = found["findings"]
    assert (status, finding["reason"], finding["evidence"]) == (0, "delivered", "documented")


@pytest.mark.parametrize(
    "road",
    [None, ("USER_EXPLICIT", "USER_INPUT"), ("MODEL", "GENERIC"), ("MODEL", "PLANNER_RESPONSE")],
)
def test_absence_and_other_roads_prove_nothing(road):
    talk = Conversation()
    sentinel = talk.emit("PreInvocation")
    if road:
        talk.add(*road, DENIED.format(sentinel))
    talk.answer()
    assert outcome("check") == (3, "not-recorded")


@pytest.mark.parametrize(
    ("flags", "version"), [([], "unknown"), (["--harness=agy@1.5.4"], "1.5.4")]
)
def test_a_saved_session_fills_a_row_that_is_no_measurement(flags, version):
    talk = Conversation()
    talk.add("SYSTEM_SDK", "EPHEMERAL_MESSAGE", talk.emit("PreInvocation"))
    talk.answer()
    status, found = report("check", *flags, "--save")
    assert (status, [Path(path).name for path in found["saved"]]) == (0, [f"{version}.json"])
    table = canary("table").stdout
    assert f"### Antigravity {version}, real-session: read from the transcript" in table
    listed = json.loads(canary("table", "--json").stdout)["harnesses"]
    assert [h["status"] for h in listed if h["id"] == "antigravity"] == ["documented, not measured"]
