"""Verdicts that are predicted, from a vendor's docs or from the table. All is constructed."""

import json

import pytest

from canary.doctor.run import run_doctor
from canary.verify.verify import verify
from tests.cases import lay_out, load_cases, repaired
from tests.support import executable, write_lines

LAYERS = load_cases("layers")
EVIDENT = [case for case in LAYERS if case["expect"]["verdict"] != "DID NOT REACH"]
FILES = {
    "cursor": ".cursor/hooks.json",
    "antigravity": ".agents/hooks.json",
    "copilot-cli": ".github/hooks/lint.json",
}


def says(**answer):
    return f"echo '{json.dumps(answer)}'"


def nested(event):
    return says(hookSpecificOutput={"hookEventName": event, "additionalContext": "Lint it"})


def configure(folder, harness, event, script, **handler):
    path = folder / FILES[harness]
    entry = {"command": str(executable(folder / "hook.sh", f"#!/bin/sh\n{script}\n"))} | handler
    if harness != "antigravity":
        return write_lines(path, {"version": 1, "hooks": {event: [entry]}})
    grouped = {"matcher": entry.pop("matcher", "*"), "hooks": [entry]}
    return write_lines(path, {"lint": {event: [grouped if "Tool" in event else entry]}})


def predicted(harness, **choices):
    findings = verify([harness], assume_trusted=True, **choices).findings
    assert {finding.evidence for finding in findings} == {"predicted"}
    return findings[0].reason, findings[0].blocked


@pytest.mark.parametrize(
    ("harness", "event", "script", "expected"),
    [
        ("cursor", "sessionStart", says(additional_context="Lint it"), ("delivered", None)),
        ("cursor", "sessionStart", "echo Lint it", ("logged-only", None)),
        ("cursor", "postToolUse", nested("PostToolUse"), ("delivered", None)),
        ("cursor", "postToolUse", nested("postToolUse"), ("wrong-event-name", None)),
        ("cursor", "afterFileEdit", says(additional_context="Lint it"), ("wrong-key", None)),
        ("cursor", "stop", says(followup_message="Lint it"), ("delivered", None)),
        ("cursor", "preToolUse", "echo checking", ("logged-only", True)),
        ("cursor", "preToolUse", "echo No >&2; exit 2", ("unmeasured", True)),
        # The docs give it no output, and people report that it arrives.
        ("cursor", "beforeSubmitPrompt", says(additional_context="Hi"), ("unmeasured", None)),
        (
            "antigravity",
            "PreInvocation",
            says(injectSteps=[{"ephemeralMessage": "Lint it"}]),
            ("delivered", None),
        ),
        ("antigravity", "PreInvocation", "echo Lint it", ("logged-only", None)),
        ("antigravity", "PreInvocation", nested("PreInvocation"), ("wrong-key", None)),
        ("antigravity", "PreToolUse", says(decision="deny", reason="No"), ("delivered", True)),
        (
            "antigravity",
            "PreToolUse",
            says(decision="deny", reason="No", note=1),
            ("unknown-keys", True),
        ),
        ("copilot-cli", "PreToolUse", nested("PreToolUse"), ("delivered", None)),
        ("copilot-cli", "preToolUse", nested("PreToolUse"), ("wrong-key", None)),
        ("copilot-cli", "PostToolUse", nested("PostToolUse"), ("wrong-key", None)),
    ],
)
def test_what_an_output_comes_to(harness, event, script, expected, project):
    configure(project, harness, event, script)
    assert predicted(harness) == expected


@pytest.mark.parametrize(
    ("harness", "event", "matcher", "key", "refusal"),
    [
        (
            "cursor",
            "beforeShellExecution",
            "git",
            "command",
            says(permission="deny", agent_message="No"),
        ),
        ("cursor", "preToolUse", "Shell", "command", says(permission="deny", agent_message="No")),
        (
            "antigravity",
            "PreToolUse",
            "run_command",
            "CommandLine",
            says(decision="deny", reason="No"),
        ),
        (
            "copilot-cli",
            "preToolUse",
            "bash",
            "command",
            says(permissionDecision="deny", permissionDecisionReason="No"),
        ),
    ],
)
def test_a_guard_finds_the_command_where_its_harness_puts_it(
    harness, event, matcher, key, refusal, project
):
    script = f"""if grep -q '"{key}": "git push'; then {refusal}; fi"""
    configure(project, harness, event, script, matcher=matcher)
    assert predicted(harness, as_if="git push --force") == ("delivered", True)
    assert predicted(harness, as_if="git status") == ("not-stopped", False)


@pytest.mark.parametrize(
    ("harness", "event", "matcher", "right"),
    [
        ("cursor", "postToolUse", "Bash", "Shell"),
        ("antigravity", "PreToolUse", "Bash", "run_command"),
        ("copilot-cli", "postToolUse", "mcp__github__.*", "github-.*"),
    ],
)
def test_a_borrowed_tool_name_matches_nothing(harness, event, matcher, right, project):
    configure(project, harness, event, "true", matcher=matcher)
    (finding,) = run_doctor(project, harness, [], assume_trusted=True).findings
    assert (finding.reason, f'"{right}"' in finding.fix) == ("dead-matcher", True)


def test_cursor_translates_an_imported_hook(project):
    handler = {"type": "command", "command": nested("PostToolUse")}
    hooks = {"PostToolUse": [{"matcher": "Bash", "hooks": [handler]}]}
    write_lines(project / ".claude/settings.json", {"hooks": hooks})
    assert predicted("cursor") == ("delivered", None)


@pytest.mark.parametrize(
    ("command", "reason"), [("../hook.sh", "delivered"), ("./hook.sh", "relative-path")]
)
def test_antigravity_starts_a_hook_beside_its_file(command, reason, project):
    configure(
        project, "antigravity", "Stop", says(decision="continue", reason="Go"), command=command
    )
    assert predicted("antigravity")[0] == reason


@pytest.mark.parametrize("case", EVIDENT, ids=lambda case: case["name"])
def test_doctor_says_what_the_real_harness_did(case, project):
    report = run_doctor(lay_out(case, project), case["harness"], [], assume_trusted=True)
    expected = [case["expect"]["reason"]] if case["cause"] else []
    assert [finding.reason for finding in report.findings] == expected
    assert all(case["fix_has"] in finding.fix for finding in report.findings)


@pytest.mark.parametrize("case", LAYERS, ids=lambda case: case["name"])
def test_a_working_hook_is_predicted_to_work(case, project):
    start = lay_out(repaired(case) if case["cause"] else case, project)
    assert predicted(case["harness"], project=start)[0] == "delivered"


@pytest.mark.parametrize(
    ("harness", "event", "script", "expected"),
    [
        ("cursor", "beforeShellExecution", "exit 2", ("silent", True)),
        ("cursor", "beforeShellExecution", says(permission="deny"), ("unmeasured", None)),
        ("copilot-cli", "preToolUse", "exit 1", ("silent", True)),
    ],
)
def test_a_guard_that_gives_no_reason_is_not_accused(harness, event, script, expected, project):
    configure(project, harness, event, script)
    findings = verify([harness], assume_trusted=True, as_if="git push").findings
    assert [(finding.reason, finding.blocked) for finding in findings] == [expected]
