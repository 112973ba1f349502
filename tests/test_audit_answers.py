"""Each kind of answer in constructed transcripts. tests/live/test_audit.py has the real ones."""

import json

import pytest

from canary.transcripts.audit.command import audit
from tests.support import ClaudeSession, canary, outcome, report

TRACEBACK = """\
Traceback (most recent call last):
  File "/project/hook.py", line 1, in <module>
    import absent
ModuleNotFoundError: No module named 'absent'"""
HIDDEN = {"stdout": "It is hidden.", "stderr": ""}


@pytest.fixture
def session():
    return ClaudeSession()


def reasons(session):
    session.answer()
    return [finding.reason for finding in audit().findings]


def prints(session, stdout, event="PostToolUse", command="./hook.py", **more):
    fields = {"stdout": stdout, "command": command, "toolUseID": "call"}
    session.hook("hook_success", event, **fields | more)


def changes(session, event, **keys):
    prints(session, json.dumps({"hookSpecificOutput": {"hookEventName": event} | keys}), event)


def result(session, text, is_error=False, **more):
    block = {"type": "tool_result", "tool_use_id": "call", "content": text, "is_error": is_error}
    session.user([block], **more)


@pytest.mark.parametrize(
    ("status", "stderr", "reason"),
    [
        (1, TRACEBACK, "crashed"),
        (3, "No stderr output", "crashed"),
        (127, "sh: 1: jq: not found", "cannot-launch"),
        (1, "python3: can't open file 'hook.py'", "missing-script"),
        (1, "No stderr output", "silent"),
        (6, "curl: (6) Could not resolve host: example.com", "no-network"),
    ],
)
def test_a_failure_is_named_as_verify_names_it(session, status, stderr, reason):
    stderr = f"Failed with non-blocking status code: {stderr}"
    session.hook("hook_non_blocking_error", command="./hook.py", stderr=stderr, exitCode=status)
    assert reasons(session) == [reason]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("[./guard.sh]: No stderr output", "no-reason"),
        ("Blocked by hook", "no-reason"),
        ("[./guard.sh]: No stderr output is allowed here", "delivered"),
        ("[./guard.sh]: ./guard.sh: 3: Syntax error: word unexpected", "syntax-error"),
    ],
)
def test_a_stand_in_for_a_reason_is_no_delivery(session, text, reason):
    result(session, f"PreToolUse:Bash hook error: {text}", True, toolUseResult="Error")
    assert reasons(session) == [reason]


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        ("Tests failed: getaddrinfo ENOTFOUND db.internal", "delivered"),
        ("jq: error in config.json, fix the file", "delivered"),
        ("npm error Missing script: lint", "delivered"),
        ("python3: can't open file 'tests/run.py'", "delivered"),
        ("python3: can't open file '/project/gate.py'", "missing-script"),
        ("/bin/sh: 1: Bad substitution", "crashed"),
    ],
)
def test_an_error_that_a_refusal_passes_on_is_no_crash(session, said, reason):
    session.user(f"Stop hook feedback:\n[python3 gate.py]: {said}", isMeta=True)
    assert reasons(session) == [reason]


def test_a_hook_without_a_network_is_not_blamed(session):
    said = "curl: (6) Could not resolve host: example.com"
    session.hook("hook_non_blocking_error", command="./hook.py", stderr=said, exitCode=6)
    session.answer()
    status, found = report("audit")
    assert (status, found["findings"][0]["detail"]) == (
        3,
        "It failed for want of a network in 1 run.",
    )


def test_a_launchers_chatter_is_no_lost_output(session):
    prints(session, "", stderr="Installed 1 package in 2ms")
    assert reasons(session) == ["silent"]


def test_the_last_word_of_a_hook_that_sent_the_agent_back_is_for_the_person(session):
    session.user("Stop hook feedback:\n[./hook.py]: Run the tests", isMeta=True)
    session.answer()
    prints(session, "All done now", "Stop", content="All done now")
    session.user("Next")
    assert reasons(session) == ["delivered"]


@pytest.mark.parametrize("same_session", [False, True])
def test_a_delivery_in_an_earlier_turn_excuses_no_lost_output(session, same_session):
    earlier = session if same_session else ClaudeSession("earlier", age=60 * 86400)
    earlier.user("Stop hook feedback:\n[./hook.py]: Run the tests", isMeta=True)
    earlier.answer()
    for turn in range(20):
        session.user("Next")
        session.answer()
        prints(session, "Run the tests", "Stop", content="Run the tests", toolUseID=f"stop-{turn}")
    session.user("Next")
    session.answer()
    status, found = report("audit")
    assert status == 1
    assert "20 of 21 outputs went to the log" in found["findings"][0]["detail"]


@pytest.mark.parametrize(("used", "reason"), [(True, "took-effect"), (False, "effect-unseen")])
def test_a_changed_input_counts_only_where_a_record_shows_its_use(session, used, reason):
    changes(session, "PreToolUse", updatedInput={"command": "touch other"})
    result(session, "", **{"executedInput": {"sources": ["settings-hook"]}} if used else {})
    assert reasons(session) == [reason]
    assert outcome("check", "--text", "touch other") == (3, "effect-unseen")


def test_a_replaced_output_that_was_used(session):
    result(session, HIDDEN["stdout"], toolUseResult=HIDDEN)
    changes(session, "PostToolUse", updatedToolOutput=HIDDEN)
    assert reasons(session) == ["took-effect"]
    assert outcome("check", "--text", HIDDEN["stdout"]) == (0, "took-effect")


def test_a_replaced_output_that_was_ignored(session):
    changes(session, "PostToolUse", updatedToolOutput="It is withheld.")
    ignored = "The form is wrong, so it is using original output."
    session.hook("hook_error_during_execution", toolUseID="call", content=ignored)
    assert reasons(session) == ["no-effect"]
    assert outcome("check", "--text", "It is withheld.")[0] == 3


def test_canarys_own_lines_are_not_blamed_and_the_persons_are(session, project):
    assert canary("install", "claude-code").returncode == 0
    (settings,) = project.glob(".claude/settings*.json")
    line = json.loads(settings.read_text())["hooks"]["PostToolUse"][0]["hooks"][0]["command"]
    prints(session, "A shape that gets lost", command=line)
    prints(session, session.emit(), command="canary emit --shape stdout")
    assert reasons(session) == ["own-line", "own-line"]
    assert canary("audit").returncode == 0
    prints(session, "A warning")
    assert reasons(session)[0] == "logged-only"


@pytest.mark.parametrize(("answered", "status"), [(True, 1), (False, 3)])
def test_a_half_written_last_line_voids_only_what_it_may_deliver(session, answered, status):
    prints(session, "unused import", content="unused import")
    if answered:
        session.answer()
    with session.path.open("a") as file:
        file.write('{"type": "attachment", "attachment": {"type": "hook_add')
    assert report("audit")[0] == report("check", "--text", "unused import")[0] == status


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        ('/bin/sh: 2: Syntax error: "(" unexpected', "syntax-error"),
        ("No stderr output", "no-reason"),
        ("Format the file", "delivered"),
    ],
)
def test_a_command_of_several_lines_is_not_taken_for_its_own_words(session, said, reason):
    command = '# Format\nif [[ "$FILE" =~ \\.(js|ts)$ ]]; then\n  format\nfi'
    text = f"[{command}]: {said}"
    refusal = {"command": command, "blockingError": text}
    session.hook("hook_blocking_error", toolUseID="call", blockingError=refusal)
    result(session, f"PreToolUse:Bash hook error: {text}", True, toolUseResult="Error")
    session.user(f"Stop hook feedback:\n{text}", isMeta=True)
    assert reasons(session) == [reason] * 3
    assert {finding.extra["command"] for finding in audit().findings} == {command}
