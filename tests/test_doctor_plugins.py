"""What doctor finds in mods, plugins and marketplaces, and what it has to pass over. Constructed."""
# A constructed hook stands on one line, so that its line is known.
# ruff: noqa: E501

from pathlib import Path

import pytest

from tests.doctoring import CLAUDE, handler, hooks, write
from tests.plugins import marketplace, mod, plugin
from tests.support import canary, report

PASSES = "($, e, next) => next(e)"


def doctor(*flags, **options):
    status, found = report("doctor", "--assume-trusted", *flags, **options)
    return (
        status,
        found["findings"],
        [each for each in found["advice"] if each["family"] != "style"],
    )


@pytest.mark.parametrize(
    ("hook", "reason", "fix"),
    [
        (f"on('tool.cal', {PASSES})", "unknown-event", '"tool.call"'),
        (f"on('PreToolUse', {PASSES})", "unknown-event", '"classic.PreToolUse"'),
        (f"on('tool.call', 'Bash', {PASSES})", "invalid-entry", "{ tool: 'Bash' }"),
        (f"on('tool.call', {PASSES}); on('tool.call', {PASSES})", "invalid-entry", "Join"),
        (f"on('tool.call', {{ tool: 'bash' }}, {PASSES})", "dead-matcher", '"Bash"'),
        (f"on('tool.call', {{ tool: 'mcp__*' }}, {PASSES})", "dead-matcher", "/mcp__.*/"),
        (f"on('tool.call', {{ tool_name: 'Bash' }}, {PASSES})", "dead-matcher", "field tool"),
        ("on('tool.call', ($, ev, next) => ev.tool_input.command ? { deny: 'x' } : next(ev))", "never-sent", "e.command"),
        ("on('tool.call', () => ({ decision: 'deny', reason: 'x' }))", "wrong-key", "deny:"),
        ("on('prompt.submit', ($, e, next) => next({ ...e, additionalContext: 'x' }))", "wrong-key", "context:"),
    ],
)  # fmt: skip
def test_a_mistake_in_a_mod(hook, reason, fix):
    _, (finding,), _ = doctor("--plugin", mod(hook))
    assert (finding["reason"], finding["line"], fix in finding["fix"]) == (reason, 2, True)


def test_a_sound_mod_has_no_finding_however_it_is_saved():
    sound = (
        "on('tool.call', { tool: /^mcp__/ }, ($, e, next) => (e.command ?? e.tool_input?.command) ? { deny: 'é' } : next(e))",
        "on('tool.check', () => ({ decision: 'deny', reason: 'x' })); emitter.on('exit', () => {})",
        f"on('classic.*', {PASSES}); on('ui.render', {PASSES})",
    )
    folder = mod(*sound, top="import type { Stats } from 'node:fs'; ")
    module = Path(folder, "hooks/register.ts")
    for content in (
        module.read_bytes(),
        b"\xef\xbb\xbf" + module.read_bytes().replace(b"\n", b"\r\n"),
    ):
        module.write_bytes(content)
        status, found = report("doctor", "--plugin", folder)
        assert (status, found["advice"], sum(each["hooks"] for each in found["files"])) == (
            0,
            [],
            4,
        )


@pytest.mark.parametrize(
    ("hook_file", "reason"),
    [
        ({"modules": "./register.ts"}, "invalid-entry"),
        ({"modules": ["./gone.ts"]}, "missing-hook-file"),
        ({"hooks": {}}, "wrong-file"),
        ({"hooks": {"modules": ["./register.ts"]}}, "wrong-file"),
    ],
)
def test_a_module_that_is_not_named_rightly(hook_file, reason):
    write(f"{(folder := mod(f'on(`tool.call`, {PASSES})'))}/hooks/hooks.json", hook_file)
    status, findings, _ = doctor("--plugin", folder)
    assert (status, findings[0]["reason"]) == (2, reason)


def test_a_hook_that_opencode_never_calls():
    write(
        ".opencode/plugins/a.js",
        'export const A = async () => ({ "permission.ask": async () => {} })',
    )
    write(
        ".opencode/plugins/b.js",
        'export const B = async () => ({ event: (e) => e.type === "permission.ask" })',
    )
    _, (finding,), _ = doctor()
    assert (finding["reason"], finding["where"]) == ("unknown-event", ".opencode/plugins/a.js:1")


def test_a_plugin_or_a_marketplace_needs_no_flag(project):
    plugin("a", hooks("echo Unused import", "PostToolUse"), "a")
    assert doctor()[0] == 0
    assert doctor("a")[1][0]["reason"] == "logged-only"
    marketplace(".", "a", {"name": "b", "source": "./a", "hooks": hooks()["hooks"]})
    status, (finding,), (entry,) = doctor()
    assert (status, finding["where"].partition(":")[0]) == (1, "a/hooks/hooks.json")
    assert (entry["reason"], "marketplace's entry" in entry["detail"]) == ("not-examined", True)
    write(".claude-plugin/marketplace.json", '{"plugins": [')
    assert "This marketplace cannot be read" in canary("doctor").stderr


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        (CLAUDE, hooks(when="always"), "the key when"),
        (CLAUDE, {"hooks": {"include": "more.json"}}, "hooks.include"),
        (".codex/hooks.json", {"hooks": {"Imports": ["more.json"]}}, "hooks.Imports"),
        (".github/extensions/guard/extension.mjs", "export default {}", "An extension"),
        ("hooks/more.json", hooks(), "no manifest of kit names it"),
        ("~/.claude/remote-settings.json", {"disableAllHooks": True}, "This policy"),
        ("../system/etc/claude-code/managed-settings.json", "{ broken", "This policy"),
    ],
)
def test_what_canary_passes_over_is_listed(file, content, words):
    plugin(".", hooks(description="Says nothing") | {"description": "A kit", "$schema": "x"})
    assert doctor()[2] == []
    write(file, content)
    _, _, (listed,) = doctor()
    assert (listed["reason"], words in listed["detail"]) == ("not-examined", True)


@pytest.mark.parametrize(
    "content",
    [
        {"Hooks": hooks()["hooks"]},
        {"hooks": hooks()},
        {"permissions": hooks()},
        {"sessionstart": hooks()["hooks"]["SessionStart"]},
        {"BeforeCommit": [handler()]},
    ],
)
def test_hooks_under_another_key_never_run(content):
    write(CLAUDE, content)
    status, findings, _ = doctor()
    assert (status, findings[0]["reason"], "hooks" in findings[0]["fix"]) == (
        2,
        "invalid-entry",
        True,
    )


def test_another_list_of_commands_is_no_hook():
    write(CLAUDE, {"tasks": [{"command": "make"}], "env": {"Stop": "1"}})
    assert doctor() == (0, [], [])


@pytest.mark.parametrize(
    ("policy", "stopped"),
    [
        ({"strictPluginOnlyCustomization": ["hooks"]}, 1),
        ({"strictPluginOnlyCustomization": ["skills"]}, 0),
        ({"allowManagedHooksOnly": True}, 2),
        ({"allowManagedHooksOnly": True, "enabledPlugins": {"kit@skills-dir": True}}, 1),
    ],
)
def test_a_policy_stops_some_layers(policy, stopped):
    write(CLAUDE, hooks())
    plugin("~/.claude/skills/kit", hooks())
    write("../system/etc/claude-code/managed-settings.json", policy)
    assert sum(len(each["hooks"]) for each in doctor()[1]) == stopped


def test_a_variable_moves_geminis_trust_file(project):
    write(".gemini/settings.json", hooks())
    env = {
        "GEMINI_CLI_TRUSTED_FOLDERS_PATH": str(
            write("~/trust.json", {str(project): "TRUST_FOLDER"})
        )
    }
    assert (report("doctor")[0], report("doctor", env=env)[0]) == (2, 0)


@pytest.mark.parametrize(
    ("second", "is_twice"),
    [("bash ./note.sh", True), ("sh copy/note.sh", True), ("sh note.sh --other", False), ("MODE=x sh note.sh", False)],
)  # fmt: skip
def test_one_script_under_two_spellings(second, is_twice):
    write("note.sh", "true"), write("copy/note.sh", "true")
    write(CLAUDE, hooks('sh "$CLAUDE_PROJECT_DIR/note.sh"'))
    write(".claude/settings.local.json", hooks(second))
    assert any(each["reason"] == "duplicate" for each in doctor()[2]) == is_twice


def test_the_table_has_a_snippet_for_a_mod():
    assert (
        'on("tool.call", async ($, e, next) => ({ deny: "..." }))'
        in canary("table", "--mods").stdout
    )
    assert "No mod was measured" in canary("table", "claude-code@2.1.163", "--mods").stdout
