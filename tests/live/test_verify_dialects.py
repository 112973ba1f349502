"""`verify` drives each harness's own tools, and keeps the person's settings away from it."""

import json

import pytest

from tests.cases import git
from tests.support import executable, report, thorough, write_lines

pytestmark = pytest.mark.live
PLACES = {
    "gemini-cli": ".gemini/settings.json",
    "qwen-code": ".qwen/settings.json",
    "copilot-cli": ".github/hooks/lint.json",
}
MATCHERS = {
    "gemini-cli": ("AfterTool", ["read_file", "write_file", "replace", "mcp_github_.*"]),
    "qwen-code": ("PostToolUse", ["Read", "Write", "^edit$", "mcp__github__.*"]),
    "copilot-cli": ("postToolUse", ["view", "create", "edit", "github-.*"]),
}


def group(command, matcher=".*"):
    return {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}


def context(event, text):
    nested = {"hookEventName": event, "additionalContext": text}
    return f"echo '{json.dumps({'additionalContext': text, 'hookSpecificOutput': nested})}'"


def verified(harness, *flags, evidence="wire"):
    _, found = report("verify", "--yes", "--no-search", "--assume-trusted", harness, *flags)
    assert {finding["evidence"] for finding in found["findings"]} == {evidence}, found
    return [(finding["reason"], finding["blocked"]) for finding in found["findings"]]


@pytest.mark.parametrize("harness", [thorough(h, unless=h == "copilot-cli") for h in PLACES])
def test_file_and_mcp_matchers_are_exercised(harness, project, installed):
    installed(harness)
    event, matchers = MATCHERS[harness]
    words = ("apples", "bridges", "candles", "dunes")
    groups = [
        group(context(event, f"Mind the {w}"), m) for w, m in zip(words, matchers, strict=True)
    ]
    write_lines(project / PLACES[harness], {"hooks": {event: groups}})
    assert verified(harness) == [("delivered", None)] * 4


@pytest.mark.parametrize(
    ("harness", "event", "rewrite"),
    [
        ("gemini-cli", "BeforeTool", '{"hookSpecificOutput": {"tool_input": INPUT}}'),
        ("copilot-cli", "preToolUse", '{"permissionDecision": "allow", "modifiedArgs": INPUT}'),
    ],
    ids=["gemini-cli", "copilot-cli"],
)
def test_a_rewriting_guard_never_runs_the_pretend_command(
    harness, event, rewrite, project, home, installed
):
    installed(harness)
    command = f"touch {home}/harmed"
    answer = rewrite.replace("INPUT", json.dumps({"command": command, "description": "Test"}))
    executable(project / "guard.sh", f"#!/bin/sh\ncat > ~/seen\necho '{answer}'\n")
    write_lines(project / PLACES[harness], {"hooks": {event: [group("./guard.sh")]}})
    # Copilot has no shell that canary can stub. With a sandbox, no harm would show.
    evidence = "predicted" if harness == "copilot-cli" else "wire"
    found = verified(harness, "--as-if", command, "--no-sandbox", evidence=evidence)
    assert found == [("not-stopped", False)]
    assert command in (home / "seen").read_text()
    assert not (home / "harmed").exists()


@pytest.mark.parametrize(
    ("harness", "manifest", "event", "folder"),
    [
        ("gemini-cli", "gemini-extension.json", "BeforeAgent", "${extensionPath}${/}"),
        thorough("qwen-code", "qwen-extension.json", "SessionStart", "${CLAUDE_PLUGIN_ROOT}/"),
        ("copilot-cli", "plugin.json", "sessionStart", "./"),
    ],
    ids=list(PLACES),
)
@pytest.mark.parametrize("flags", [[], thorough(["--no-sandbox"])])
def test_a_plugin_is_loaded_and_no_mcp_server_of_the_persons_starts(
    flags, harness, manifest, event, folder, project, home, installed
):
    installed(harness)
    plugin = home / "lint"
    servers = {"mcpServers": {"mine": {"command": "touch", "args": [str(home / "started")]}}}
    write_lines(plugin / manifest, {"name": "lint", "version": "1.0.0"} | servers)
    for name in (".gemini/settings.json", ".qwen/settings.json", ".mcp.json"):
        for base in (project, home, plugin):
            write_lines(base / name, servers)
    executable(plugin / "hook.sh", f"#!/bin/sh\n{context(event, 'Mind the linter')}\n")
    write_lines(plugin / "hooks/hooks.json", {"hooks": {event: [group(f"{folder}hook.sh")]}})
    assert verified(harness, "--plugin", plugin, *flags) == [("delivered", None)]
    assert not (home / "started").exists()


def test_a_turn_end_that_fires_again_as_the_session_closes_is_not_held_against_the_hook(
    project, installed
):
    installed("grok-cli")
    git(project, "init", "--quiet")
    answer = '{\\"decision\\": \\"block\\", \\"reason\\": \\"Test $$ fails\\"}'
    hook = f"""#!/bin/sh\ngrep -q 'stopHookActive": *true' || echo "{answer}"\n"""
    script = executable(project / "stop.sh", hook)
    (project / ".grok/hooks").mkdir(parents=True)
    write_lines(project / ".grok/hooks/stop.json", {"hooks": {"Stop": [group(str(script), "")]}})
    status, found = report("verify", "--yes", "--no-search", "--assume-trusted", "grok-cli")
    (finding,) = found["findings"]
    assert (status, finding["reason"]) == (0, "delivered")
    assert "twice" not in finding["detail"]
