"""The adapter of `canary port`, on payloads that real harnesses sent. The hooks are constructed."""

import ast
import json
import os
from itertools import permutations
from pathlib import Path

import pytest

from canary.port import adapter
from canary.port.forms import recorded
from tests.porting import KEEPS, WITH_COMMANDS, Ported

PATCH = """*** Begin Patch
*** Add File: src/new.py
+import os
*** Update File: old.py
@@ def main():
 kept
-before
+after
*** Update File: a.txt
*** Move to: prod.env
@@
-one
+two
*** Delete File: key.pem
*** End Patch
"""
DENY = {"hookEventName": "PreToolUse", "permissionDecision": "deny"}


def printing(answer):
    return f"echo '{json.dumps(answer)}'"


def fact(setup, payload, name):
    return next(payload[key] for key in setup.harness.payload[name] if key in payload)


@pytest.mark.parametrize(("source", "target"), list(permutations(WITH_COMMANDS, 2)))
def test_a_hook_gets_each_call_as_its_own_harness_sent_it(source, target):
    ported = Ported(source, target, "before-tool", KEEPS)
    for kind in ("shell", "write", "edit"):
        sent = ported.sample(kind)
        (got,) = ported.calls(sent)
        real = next(p.payload for p in recorded(ported.source, ported.hook.event) if p.kind == kind)
        assert real.keys() <= got.keys() <= real.keys() | {"tool_target_is_remote"}
        assert fact(ported.source, got, "tool") == fact(ported.source, real, "tool")
        assert fact(ported.source, got, "session") == fact(ported.target, sent, "session")
        given = json.dumps(fact(ported.source, got, "input")).replace(os.getcwd(), "/project")
        for key, value in fact(ported.source, real, "input").items():
            if kind == "shell" and key == "command":
                assert "touch ran-" in json.loads(given)[key]
            elif "line" in str(value) or "/project" in str(value):
                assert json.loads(given)[key] == value


@pytest.mark.parametrize(
    ("source", "target"), [("claude-code", "kimi-code"), ("kimi-code", "codex")]
)
def test_a_prompt_is_a_text_or_a_list_as_the_source_has_it(source, target):
    ported = Ported(source, target, "prompt", KEEPS)
    (got,) = ported.calls(ported.sample())
    text = got["prompt"][0]["text"] if source == "kimi-code" else got["prompt"]
    assert text.startswith("Run the hook test")


def test_a_patch_becomes_one_call_for_each_file():
    def calls(role, matcher):
        ported = Ported("claude-code", "codex", role, KEEPS, matcher)
        found = ported.calls(ported.sample("write") | {"tool_input": {"command": PATCH}})
        assert all(os.path.isabs(each["tool_input"]["file_path"]) for each in found)
        return found, [
            (c["tool_name"], os.path.relpath(c["tool_input"]["file_path"])) for c in found
        ]

    found, names = calls("before-tool", "Edit|Write")
    written, changed = [("Write", "src/new.py"), ("Write", "prod.env")], ("Edit", "old.py")
    assert names == [written[0], changed, ("Edit", "a.txt"), written[1], ("Edit", "key.pem")]
    assert found[0]["tool_input"]["content"] == "import os\n"
    assert found[1]["tool_input"]["old_string"] == "kept\nbefore"
    assert found[1]["tool_input"]["new_string"] == "kept\nafter"
    assert calls("before-tool", "Write")[1] == written
    found, names = calls("after-tool", "Edit|Write")
    assert names == [written[0], changed, written[1]]
    assert found[0]["tool_response"]["filePath"] == os.path.abspath("src/new.py")


def test_one_refused_file_refuses_the_patch_and_notes_stay_with_the_reason():
    note = printing({"hookSpecificOutput": {"additionalContext": "Mind the tests."}})
    guard = f"if grep -q prod.env; then echo Secret >&2; exit 2; fi; {note}"
    ported = Ported("claude-code", "codex", "before-tool", guard, "Write")
    done = ported.run(ported.sample("write") | {"tool_input": {"command": PATCH}})
    reason = {"permissionDecisionReason": "Secret\nMind the tests."}
    assert (done.returncode, json.loads(done.stdout)) == (0, {"hookSpecificOutput": DENY | reason})


def test_a_patch_that_outlasts_the_guards_time_is_refused():
    ported = Ported("claude-code", "codex", "before-tool", "sleep 0.4", "Edit", True, timeout=1)
    done = ported.run(ported.sample("write") | {"tool_input": {"command": PATCH}})
    assert json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo No >&2; exit 2", "No"),
        ("exit 2", "A hook said no."),
        (printing({"hookSpecificOutput": DENY | {"permissionDecisionReason": "No"}}), "No"),
        (printing({"decision": "block", "reason": "No"}), "No"),
        (printing({"hookSpecificOutput": {"permissionDecision": "ask"}}), "A hook said no."),
        (printing({"continue": False, "stopReason": "No"}), "No"),
        (printing({"hookSpecificOutput": {"permissionDecision": "allow"}}), None),
        ("echo Oops >&2; exit 1", None),
        ("echo A line for the log", None),
        ("kill -9 $$", None),
    ],
)
def test_what_stops_a_call_on_the_source_stops_it_on_the_target_and_nothing_else(command, expected):
    ported = Ported("claude-code", "copilot-cli", "before-tool", command, "Bash", guard=True)
    done = ported.run(ported.sample("shell"))
    refusal = {"permissionDecision": "deny", "permissionDecisionReason": expected}
    assert (done.returncode, json.loads(done.stdout or "{}")) == (0, refusal if expected else {})


def test_any_failure_refuses_where_the_source_takes_it_so():
    ported = Ported("copilot-cli", "gemini-cli", "before-tool", "echo No >&2; exit 1")
    assert json.loads(ported.run(ported.sample()).stdout) == {"decision": "block", "reason": "No"}


@pytest.mark.parametrize("target", [each for each in WITH_COMMANDS if each != "claude-code"])
@pytest.mark.parametrize("damage", ["adapter.py", "{}.json", "payload"])
def test_when_the_adapter_fails_a_guard_refuses_and_a_note_is_silent(target, damage):
    for role, is_a_guard in (("before-tool", True), ("turn-end", False)):
        ported = Ported("claude-code", target, role, "true", guard=is_a_guard)
        (ported.folder / damage.format(target)).unlink(missing_ok=True)
        done = ported.run("{" if damage == "payload" else ported.sample())
        assert done.returncode == 0
        assert ("adapter of the guard it failed" in done.stdout) if is_a_guard else not done.stdout


def test_a_new_command_is_given_in_the_targets_form_or_else_refused():
    rewrite = printing({"hookSpecificOutput": {"updatedInput": {"command": "rtk ls"}}})
    ported = Ported("claude-code", "copilot-cli", "before-tool", rewrite, "Bash")
    new = {"command": "rtk ls", "description": "canary"}
    assert json.loads(ported.run(ported.sample("shell")).stdout) == {"modifiedArgs": new}
    ported = Ported("claude-code", "qwen-code", "before-tool", rewrite, "Bash")
    assert '"deny"' in ported.run(ported.sample("shell")).stdout


def test_a_matcher_for_a_servers_tools_holds_whatever_the_target_calls_them():
    ported = Ported("claude-code", "gemini-cli", "before-tool", KEEPS, "mcp__my_hub__.*")
    assert ported.entry["matcher"] == "mcp_.+_.+"
    (got,) = ported.calls(ported.sample("mcp") | {"tool_name": "mcp_my_hub_open_issue"})
    assert got["tool_name"] == "mcp__my_hub__open_issue"
    assert ported.calls(ported.sample("mcp")) == []


def test_a_start_hook_runs_for_the_sessions_that_its_matcher_names():
    ported = Ported("claude-code", "copilot-cli", "session-start", KEEPS, "startup")
    assert [each["source"] for each in ported.calls(ported.sample())] == ["startup"]
    assert ported.calls(ported.sample() | {"source": "resume"}) == []


def test_a_script_sees_the_sources_variables_in_a_folder_with_odd_characters(monkeypatch, project):
    (folder := project / "my $(app) {root} é").mkdir()
    monkeypatch.chdir(folder)
    command = 'echo "$CLAUDE_PROJECT_DIR ${COPILOT_CLI:-unset} ☃"'
    ported = Ported("claude-code", "copilot-cli", "session-start", command)
    done = ported.run(ported.sample())
    assert json.loads(done.stdout) == {"additionalContext": f"{folder} unset ☃"}


def test_a_line_in_the_home_does_nothing_in_another_project(monkeypatch, home):
    ported = Ported("claude-code", "kimi-code", "before-tool", "exit 2", guard=True)
    payload = ported.sample()
    assert "deny" in ported.run(payload).stdout
    monkeypatch.chdir(home)
    assert ported.run(payload).stdout == ""


def test_the_adapter_needs_only_an_old_python_and_its_standard_library():
    tree = ast.parse(Path(adapter.__file__).read_text(), feature_version=(3, 8))
    loaded = {
        each.name for node in tree.body if isinstance(node, ast.Import) for each in node.names
    }
    assert loaded == {"json", "os", "re", "subprocess", "sys", "time"}
