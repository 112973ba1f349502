"""Crashes, rewrites, approvals and the places where text goes, each faulty and healthy."""

import json

import pytest

from tests.support import report
from tests.verifying import TEXT, configure, context, reasons, verify

pytestmark = pytest.mark.live

NEW_INPUT = {"updatedInput": {"command": "touch rewritten"}}
MASK = """\
import json, sys
response = json.load(sys.stdin)["tool_response"] | {"stdout": "[hidden]"}
answer = {"hookEventName": "PostToolUse", "updatedToolOutput": response}
print(json.dumps({"hookSpecificOutput": answer}))
"""


def prints(answer):
    return f"echo '{json.dumps(answer)}'"


def nested(event, **keys):
    return prints({"hookSpecificOutput": {"hookEventName": event} | keys})


def test_a_crash_is_its_own_finding_and_a_status_line_is_none(settings, project):
    (project / "log.py").write_text("import absent_module\n")
    (project / "dies.sh").write_text("set -e\ngrep -q absent-word\nexit 0\n")
    again = "grep -q 'stop_hook_active\": *true' && echo All done now ||"
    hooks = [
        ("SessionStart", "python3 log.py"),
        ("SessionStart", "echo Installed 1 package in 2ms >&2"),
        ("UserPromptSubmit", "canary say -- python3 log.py"),
        ("UserPromptSubmit", "cat"),
        ("PreToolUse", "sh dies.sh"),
        ("PreToolUse", "grep -q absent-word && exit 2"),
        ("PreToolUse", "canary say --deny -- ./absent.py"),
        ("Stop", f"{again} {prints({'decision': 'block', 'reason': TEXT})}"),
        ("SessionEnd", "echo Session logged"),
        ("SessionEnd", context("SessionEnd", "Meant for the model")),
    ]
    configure(settings, *hooks)
    status, findings = verify()
    assert (status, reasons(findings)) == (1, [
        "crashed", "silent", "crashed", "silent", "crashed", "silent", "missing-script",
        "delivered", "not-for-the-model", "no-channel",
    ])  # fmt: skip
    assert "ModuleNotFoundError" in findings[2]["detail"]
    assert "guards nothing" in findings[4]["detail"]
    assert not any("exit 2" in (each["fix"] or "") for each in findings)


def test_a_syntax_error_that_reaches_the_model_is_no_delivery(settings):
    configure(settings, ("PostToolUse", "if then fi"))
    status, (finding,) = verify()
    assert (status, finding["reason"]) == (2, "syntax-error")
    assert "The model gets the error message" in finding["detail"]


def test_a_crash_that_denies_every_call_says_so(installed, project):
    installed("copilot-cli")
    hook = {"type": "command", "bash": "set -e; grep -q absent-word; exit 0"}
    (project / ".github/hooks").mkdir(parents=True)
    (project / ".github/hooks/a.json").write_text(
        json.dumps({"version": 1, "hooks": {"preToolUse": [hook]}})
    )
    status, (finding,) = verify()
    assert (status, finding["reason"], finding["blocked"]) == (1, "crashed", True)
    assert "denies every call" in finding["detail"]


def test_a_redaction_is_judged_by_what_is_left_on_the_wire(settings, project):
    (project / "mask.py").write_text(MASK)
    misplaced = ("PreToolUse", prints(NEW_INPUT))
    configure(settings, misplaced, ("PostToolUse", "python3 mask.py"))
    assert reasons(verify()[1]) == ["no-effect", "took-effect"]
    configure(settings, ("PostToolUse", nested("PostToolUse", updatedToolOutput="Withheld")))
    status, (finding,) = verify()
    assert (status, finding["reason"]) == (1, "original-leaks")
    assert "stdout, stderr" in finding["fix"]
    assert "additionalContext" not in finding["fix"]


@pytest.mark.parametrize(
    ("keys", "reason"), [({}, "no-effect"), ({"permissionDecision": "allow"}, "took-effect")]
)
def test_codex_takes_a_changed_input_only_with_an_approval(keys, reason, installed, project):
    installed("codex")
    configure(
        project / ".codex/hooks.json", ("PreToolUse", nested("PreToolUse", **NEW_INPUT, **keys))
    )
    (finding,) = verify()[1]
    assert (finding["reason"], finding["evidence"]) == (reason, "wire")
    assert ('"allow"' in (finding["fix"] or "")) == (reason == "no-effect")


def test_a_command_that_is_only_wrapped_is_not_stopped(settings):
    rewrite = nested("PreToolUse", updatedInput={"command": "nice git push --force-with-lease"})
    configure(settings, ("PreToolUse", rewrite))
    findings = verify("--as-if", "git push --force", "--as-if", "git push")[1]
    assert reasons(findings) == ["took-effect", "not-stopped"]


def test_a_new_input_is_not_blamed_for_a_call_that_another_hook_refused(settings):
    rewrite, guard = nested("PreToolUse", **NEW_INPUT), "echo Not this call >&2; exit 2"
    configure(settings, ("PreToolUse", rewrite), ("PreToolUse", guard))
    rewriter, refuser = verify()[1]
    assert rewriter["verdict"] != "DID NOT REACH", rewriter
    assert (refuser["verdict"], refuser["blocked"]) == ("REACHED", True)


def test_a_finding_names_the_conversation(settings):
    configure(
        settings,
        ("SessionStart", "echo This is for the agent", {"matcher": "startup"}),
        ("SubagentStart", context("SubagentStart", "This is for the helper")),
        ("PreCompact", "echo Keep the open questions"),
        ("PostCompact", "echo Nobody ever reads this"),
    )
    findings = verify()[1]
    assert [each["conversation"] for each in findings] == ["main", "subagent", "summary", None]
    assert reasons(findings) == [*["delivered"] * 3, "no-channel"]
    _, examined = report("doctor", "--harness", "claude-code", "--assume-trusted")
    assert [each["event"] for each in examined["findings"]] == ["PostCompact"]


def test_a_refusal_needs_its_reason_and_the_foreground(settings):
    deny = {"hookEventName": "PreToolUse", "permissionDecision": "deny"}
    configure(settings, ("PreToolUse", prints({"hookSpecificOutput": deny, "systemMessage": TEXT})))
    status, (finding,) = verify()
    assert (status, finding["reason"], finding["blocked"]) == (1, "reason-lost", True)
    assert "permissionDecisionReason" in finding["fix"]
    configure(settings, ("PreToolUse", f"echo {TEXT} >&2; exit 2", {"async": True}))
    status, (finding,) = verify()
    assert (status, finding["reason"], finding["blocked"]) == (1, "in-background", False)
    assert "async" in finding["fix"]


def test_the_wait_for_a_slow_hook_is_real_and_is_not_taken_for_the_command(settings):
    guard = "grep -q 'git push' && echo Ask first >&2 && exit 2; true"
    slow = f"sleep 0.5; {context('PreToolUse')}"
    configure(settings, ("PreToolUse", guard), ("PreToolUse", slow, {"async": True}))
    status, findings = verify("--as-if", "git push")
    assert (status, reasons(findings), findings[0]["blocked"]) == (0, ["delivered"] * 2, True)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"decision": {"behavior": "deny", "message": TEXT}}, "delivered"),
        ({"permissionDecision": "deny", "permissionDecisionReason": TEXT}, "wrong-key"),
        ({"decision": {"behavior": "allow"}}, "took-effect"),
        ({"permissionDecision": "allow"}, "no-effect"),
    ],
)
def test_a_request_for_permission_is_made(keys, reason, settings):
    configure(settings, ("PermissionRequest", nested("PermissionRequest", **keys)))
    (finding,) = verify()[1]
    assert (finding["reason"], finding["evidence"]) == (reason, "wire")
    assert ("behavior" in (finding["fix"] or "")) == (finding["verdict"] != "REACHED")


def test_the_other_tools_that_matchers_name_are_called(settings):
    configure(
        settings,
        ("PreToolUse", f"echo {TEXT} >&2; exit 2", {"matcher": "WebFetch"}),
        ("PreToolUse", "echo Search no more today >&2; exit 1", {"matcher": "Grep"}),
        ("PostToolUse", context("PostToolUse", "Now build it"), {"matcher": "ExitPlanMode"}),
    )
    findings = verify()[1]
    assert [(each["reason"], each["blocked"]) for each in findings] == [
        ("delivered", True), ("wrong-exit-status", False), ("delivered", None),
    ]  # fmt: skip


def test_a_named_harness_with_no_hooks_stays_in_the_report(settings):
    configure(settings, ("SessionStart", f"echo {TEXT}"))
    status, findings = verify("claude-code", "codex")
    assert (status, [(each["harness"], each["reason"]) for each in findings]) == (
        3, [("claude-code", "delivered"), ("codex", "no-hooks")],
    )  # fmt: skip


def test_a_prompt_that_is_stopped_is_measured_where_no_session_is_kept(real):
    real("claude-code", "2.1.87")
    flags = ("--event", "UserPromptSubmit", "--shape", "exit-2")
    status, found = report("probe", "claude-code@2.1.87", *flags)
    assert (status, found["findings"][0]["blocked"]) == (1, True)
