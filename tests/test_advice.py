"""Advice on constructed hooks that several harnesses run, and on guards that fail open."""

import shutil
from pathlib import Path

import pytest

from canary.advice.outputs import for_every_reader
from canary.config.discovery import discover
from canary.core.findings import found
from canary.core.reasons import Reason
from canary.outputs.reading import read_output
from canary.outputs.rewriting import how_to_rewrite
from tests.doctoring import CLAUDE, CODEX, REGISTRY, examined, hooks, pasted, write
from tests.support import canary, executable, report
from tests.verifying import verify

DENY = (
    '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny",'
    '"permissionDecisionReason":"..."}}'
)
MANIFESTS = {
    "claude-code": ".claude-plugin/plugin.json",
    "gemini-cli": "gemini-extension.json",
}


def finding_on(name, reason=None, **settings):
    (finding,) = [
        each
        for each in examined(name, **settings)
        if (each.reason == reason if reason else not each.advice)
    ]
    return finding


def plugin(content, *names, file="hooks/hooks.json"):
    for name in names:
        write(MANIFESTS[name], {"name": "guard", "version": "1.0.0"})
    write(file, content)


@pytest.fixture
def with_copilot(tmp_path):
    """A constructed program, which only has to be on PATH."""
    executable(tmp_path / "bin/copilot", "#!/bin/sh\n")


def test_an_importer_gets_the_refusal_that_the_owner_obeys_too():
    write(CLAUDE, hooks("""echo '{"decision":"block","reason":"No"}'""", "PreToolUse"))
    finding = finding_on("copilot-cli")
    assert pasted(finding) == DENY and "Copilot CLI and Claude Code" in finding.fix


def test_an_importer_counts_once_it_is_installed(request):
    write(CLAUDE, hooks("echo No >&2; exit 1", "PreToolUse"))
    assert pasted(finding_on("claude-code")) == "echo ... >&2; exit 2"
    request.getfixturevalue("with_copilot")
    assert pasted(finding_on("claude-code")) == DENY


def test_where_no_form_serves_all_the_way_out_is_given():
    write(CLAUDE, hooks("echo Mind the linter", "PostToolUse"))
    finding = finding_on("copilot-cli")
    assert finding.fix.startswith("No one form")
    assert pasted(finding) == "canary say -- echo Mind the linter"


def test_a_harness_on_which_nothing_works_is_named_with_other_events():
    write(CLAUDE, hooks("echo Use pnpm"))
    fix = finding_on("grok-cli").fix
    assert "On Grok CLI, no form is known" in fix and "in its own file" in fix


def test_a_script_that_two_configs_name_gets_a_form_for_both(project):
    answer = '{"permission":"deny","agent_message":"No"}'
    executable(project / "guard.sh", f"#!/bin/sh\necho '{answer}'\n")
    write(CODEX, hooks("./guard.sh", "PreToolUse"))
    assert pasted(finding_on("codex")) == DENY
    write(".gemini/settings.json", hooks("./guard.sh", "BeforeTool"))
    assert pasted(finding_on("codex")) == '{"decision":"block","reason":"..."}'


def test_a_rewrite_for_an_importer_does_not_replace_the_owners():
    write(CLAUDE, hooks("true", "PreToolUse"))
    setup = discover(REGISTRY.find("copilot-cli"), Path.cwd())
    answer = '{"hookSpecificOutput":{"hookEventName":"PreToolUse","updatedInput":{"command":"ls"}}}'
    spoken = read_output(setup.harness, answer, "", 0)
    lost = found(
        Reason.NO_EFFECT, "", fix=how_to_rewrite(setup.knowledge, "preToolUse", spoken, {})
    )
    opening, copilot, claude = for_every_reader(setup, setup.hooks[0], lost).fix.split("\n")
    assert opening.startswith("No one form") and copilot == '  Copilot CLI: {"modifiedArgs":INPUT}'
    assert claude.startswith("  Claude Code: ") and '"updatedInput":INPUT' in claude


def test_a_hook_that_refuses_too_is_never_put_behind_say():
    write(CLAUDE, hooks("grep -q rm && exit 2; echo Mind the linter", "PostToolUse"))
    _, (finding,) = verify("copilot-cli")
    assert finding["fix"].startswith("No one form") and "canary say" not in finding["fix"]
    assert '\n  Copilot CLI: {"additionalContext":"..."}' in finding["fix"]


@pytest.mark.parametrize(
    ("name", "other", "content", "reason"),
    [
        ("gemini-cli", "claude-code", hooks(event="PreToolUse"), "unknown-event"),
        ("claude-code", "gemini-cli", hooks(event="BeforeTool"), "unknown-event"),
        ("gemini-cli", "claude-code", hooks(timeout=30), "timeout-unit"),
        ("claude-code", "gemini-cli", hooks(timeout=30000), "timeout-unit"),
    ],
)
def test_an_edit_that_breaks_another_reader_is_withdrawn(name, other, content, reason):
    plugin(content, name)
    assert finding_on(name, reason, plugins=["."]).edits
    plugin(content, name, other)
    finding = finding_on(name, reason, plugins=["."])
    assert finding.fix.startswith("Leave this file as it is.") and not finding.edits
    assert "a plugin folder of its own" in finding.fix


def test_a_folder_for_each_harness_ends_the_faults_of_both(project):
    plugin(hooks(event="PreToolUse"), "claude-code", "gemini-cli")
    right = pasted(finding_on("gemini-cli", "unknown-event", plugins=["."])).strip('"')
    write("own/hooks/hooks.json", hooks(event=right))
    shutil.move(MANIFESTS["gemini-cli"], "own")
    status, seen = report("doctor", "--assume-trusted", "--plugin", ".", "--plugin", "own")
    assert (status, seen["findings"]) == (0, [])
    assert {each["harness"] for each in seen["files"]} == {"claude-code", "gemini-cli"}


def test_an_edit_that_harms_nobody_stays(with_copilot):
    write(CLAUDE, hooks(event="SessionStrat"))
    finding = finding_on("claude-code", "unknown-event")
    assert (finding.fix, bool(finding.edits)) == ('Rename it:\n  "SessionStart"', True)


def test_a_file_that_another_harness_reads_is_not_moved():
    plugin(hooks(), "claude-code", file="hooks.json")
    assert " mv " in finding_on("claude-code", "wrong-file", plugins=["."]).fix
    write(".plugin/plugin.json", {"name": "guard"})
    fix = finding_on("claude-code", "wrong-file", plugins=["."]).fix
    assert fix.startswith("Leave this file where it is, since it is read by Copilot CLI.")


@pytest.mark.parametrize(
    "command",
    [
        "echo No pushes >&2; exit 1",
        "echo No pushes; exit 1",
        "echo 'BLOCKED: a push'",
        """echo '{"block": true, "reason": "No pushes"}'""",
    ],
)
@pytest.mark.parametrize(
    ("name", "file", "event"),
    [
        ("claude-code", CLAUDE, "PreToolUse"),
        ("codex", CODEX, "PreToolUse"),
        ("gemini-cli", ".gemini/settings.json", "BeforeTool"),
    ],
)
def test_a_guard_that_fails_open_is_told_only_how_to_refuse(name, file, event, command):
    write(file, hooks(command, event))
    _, (finding,) = verify(name)
    assert finding["fix"].startswith("To refuse, print this") and finding["fix"].count("\n") == 1


def test_a_guard_on_an_event_that_cannot_refuse_is_sent_to_one_that_can():
    write(".factory/hooks.json", hooks("echo No >&2; exit 2", "UserPromptSubmit")["hooks"])
    fix = verify("droid")[1][0]["fix"]
    assert fix.startswith("No form is known to refuse") and "PreToolUse" in fix


def test_a_hook_that_lets_an_as_if_command_through_is_told_how_to_refuse():
    write(CLAUDE, hooks("echo Leave pushes to a person", "PreToolUse"))
    done = canary("verify", "--yes", "--as-if", "git push")
    assert "To refuse, print this" in done.stdout and "additionalContext" not in done.stdout
