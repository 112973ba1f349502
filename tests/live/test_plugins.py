"""Plugins as people have them, in the real harnesses. Every plugin is constructed."""
# A constructed hook stands on one line, so that its line is known.
# ruff: noqa: E501

import json
import subprocess

import pytest

from tests.doctoring import handler, hooks, write
from tests.plugins import marketplace, mod, plugin
from tests.support import canary, report, thorough
from tests.verifying import configure, context, reasons, verify

pytestmark = [pytest.mark.live, pytest.mark.usefixtures("hook_tools")]
READS_ITS_DATA = 'cat "$CLAUDE_PLUGIN_DATA/notes.txt"; basename "$CLAUDE_PLUGIN_DATA"'


def install(name="kit"):
    for words in (
        ["marketplace", "add", str(marketplace("~/shop", name))],
        ["install", f"{name}@shop"],
    ):
        subprocess.run(
            ["claude", "plugin", *words], check=True, stdin=subprocess.DEVNULL, capture_output=True
        )


def at_the_start(*handlers):
    return {"hooks": {"SessionStart": [{"hooks": list(handlers)}]}}


@pytest.mark.parametrize("sandbox", ["overlay", "bound-copy", "landlock"], indirect=True)
def test_an_installed_plugin_keeps_its_id_options_and_data(settings, sandbox, home):
    option = {"type": "string", "title": "Style", "description": "Indentation"}
    with_args = handler(
        "sh",
        args=[
            "-c",
            'echo "Indent with $0"; cat "$1/notes.txt"',
            "${user_config.style}",
            "${CLAUDE_PLUGIN_DATA}",
        ],
    )
    unsaved = handler("echo", args=["${user_config.width}"])
    listed = at_the_start(
        handler('echo "Only $CLAUDE_PLUGIN_OPTION_STYLE will do"'),
        handler(READS_ITS_DATA),
        with_args,
        unsaved,
    )
    plugin(
        "~/shop/kit",
        hooks("echo From before the edit"),
        userConfig={"style": option, "width": option},
    )
    install()
    # A marketplace that is a folder is read from there, and not from the installed copy.
    write("~/shop/kit/hooks/hooks.json", listed)
    own = json.loads((home / ".claude/settings.json").read_text())
    write(
        "~/.claude/settings.json",
        own | {"pluginConfigs": {"kit@shop": {"options": {"style": "tabs"}}}},
    )
    write("~/.claude/plugins/data/kit-shop/notes.txt", "The notes are kept\n")
    _, findings = verify()
    assert [(each["reason"], each["evidence"], each.get("words")) for each in findings] == [
        ("delivered", "wire", "Only tabs will do"),
        ("delivered", "wire", "The notes are kept\nkit-shop"),
        ("delivered", "wire", "Indent with tabs\nThe notes are kept"),
        ("not-exercised", "predicted", None),
    ]


def test_an_installed_mod_runs_or_says_why_it_does_not_load(settings):
    note = "on('prompt.submit', ($, e, next) => next({ ...e, context: ['Mind the gap'] }))"
    mod(note, folder="~/shop/kit")
    install()
    assert reasons(verify()[1]) == ["delivered"]
    mod("throw new Error('no key')", note, folder="~/shop/kit")
    _, (finding,) = verify()
    assert (finding["reason"], "no key" in finding["detail"]) == ("cannot-launch", True)


def test_codex_and_copilot_keep_the_data_of_an_installed_plugin(installed, home):
    installed("codex"), installed("copilot-cli")
    plugin("~/.codex/plugins/cache/shop/kit/1.0.0", hooks(READS_ITS_DATA))
    write("~/.codex/config.toml", {"plugins": {"kit@shop": {"enabled": True}}})
    write("~/.codex/plugins/data/kit-shop/notes.txt", "The notes are kept\n")
    assert [each["words"] for each in verify("codex")[1]] == ["The notes are kept\nkit-shop"]

    says = handler(
        """echo "{\\"additionalContext\\": \\"$(cat "$COPILOT_PLUGIN_DATA/notes.txt")\\"}" """
    )
    folder = plugin(
        "~/.copilot/installed-plugins/shop/kit", {"version": 1, "hooks": {"sessionStart": [says]}}
    )
    record = {"name": "kit", "marketplace": "shop", "enabled": True, "cache_path": str(folder)}
    write("~/.copilot/config.json", {"installedPlugins": [record]})
    write("~/.copilot/plugin-data/shop/kit/notes.txt", "The notes are kept")
    _, (finding,) = verify("copilot-cli")
    assert (finding["reason"], finding["words"]) == ("delivered", "The notes are kept")


@pytest.mark.parametrize("sandbox", ["overlay", thorough("landlock")], indirect=True)
def test_a_plugin_in_the_skills_folder(settings, sandbox):
    plugin("~/.claude/skills/folder", hooks("echo This project uses pnpm"))
    assert reasons(verify()[1]) == ["delivered"]
    write("~/.claude/settings.json", {"enabledPlugins": {"kit@skills-dir": False}})
    assert reasons(verify()[1]) == ["no-hooks"]


@pytest.mark.parametrize("sandbox", ["overlay", "landlock"], indirect=True)
def test_a_plugins_own_repository_needs_no_flag_and_takes_writes(settings, sandbox):
    write("hooks/lint.sh", context("PostToolUse", "Use logging, not print"))
    note = "on('tool.call', { tool: 'Write' }, ($, e, next) => next(e).then((r) => ({ ...r, context: ['A mod saw it too'] })))"
    mod(
        note,
        folder=".",
        **hooks('sh "${CLAUDE_PLUGIN_ROOT}/hooks/lint.sh"', "PostToolUse", "Write"),
    )
    write(
        ".canary.toml",
        '[[case]]\nwrite = "app.py"\ncontent = "print(1)"\nsees = ["Use logging", "A mod saw it"]\n',
    )
    assert verify("--strict")[0] == report("test", "--yes", "--strict")[0] == 0


def test_fix_takes_the_plugin_that_it_is_started_in(settings, project):
    plugin(".", hooks("echo This project uses pnpm", "sessionstart"))
    assert report("fix", "--yes")[0] == 0
    assert '"SessionStart"' in (project / "hooks/hooks.json").read_text()


def test_a_plugins_subagent_is_started_by_its_real_name(settings):
    groups = [
        hooks(context("SubagentStart", f"A note for {m}"), "SubagentStart", m)
        for m in ("kit:reviewer", "reviewer")
    ]
    folder = plugin(
        "~/kit", {"hooks": {"SubagentStart": [g["hooks"]["SubagentStart"][0] for g in groups]}}
    )
    write("~/kit/agents/file.md", "---\nname: reviewer\ndescription: Reviews\n---\nReview it.\n")
    _, (whole, bare) = verify("--plugin", str(folder))
    assert (whole["reason"], whole["conversation"]) == ("delivered", "subagent")
    assert (bare["reason"], "kit:reviewer" in bare["fix"]) == ("dead-matcher", True)


def test_a_marketplace_is_each_of_its_plugins(settings):
    long_text = " ".join(f"word{number}" for number in range(600))
    allow = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}
    plugin("notes", hooks(f"echo {long_text}; touch seen.log"), "notes")
    plugin(
        "guard",
        hooks("grep -q 'helm del' && echo Not so >&2 && exit 2; :", "PreToolUse", "Bash"),
        "guard",
    )
    plugin("lenient", hooks(f"echo '{json.dumps(allow)}'", "PreToolUse", "Bash"), "lenient")
    plugin("bare", {"hooks": {}}, "bare")
    remote = {"name": "far", "source": {"source": "github", "repo": "someone/far"}}
    marketplace(".", "notes", "guard", "lenient", "bare", remote)
    status, found = report("verify", "--yes", "--show")
    notes, guard, lenient = found["plugins"]
    assert (status, notes["adds"], found["findings"][0]["words"]) == (
        0,
        {"SessionStart": len(long_text)},
        long_text,
    )
    assert (notes["writes"][0].endswith("/seen.log"), notes["refuses"]) == (True, [])
    assert (guard["refuses"][0]["trigger"], guard["approves"]) == ({"shell": "helm del"}, [])
    assert lenient["approves"][0]["event"] == "PreToolUse"
    text = " ".join(canary("verify", "--yes").stdout.split())
    assert "guard (1 of 1 hook proved on claude-code): adds" in text
    assert "no hook: bare." in text and "not examined: far." in text


def test_one_script_under_two_spellings_gets_a_warning(settings, home):
    write("~/tools/note.sh", context("PostToolUse"))
    configure(home / ".claude/settings.json", ("PostToolUse", f"sh {home}/tools/note.sh"))
    configure(settings, ("PostToolUse", "/bin/sh ~/tools/note.sh", {"matcher": "Bash"}))
    assert [each["warnings"] for each in verify()[1]] == [[], ["fires-twice"]]


def test_what_canary_does_not_understand_is_unproved(settings):
    folder = str(
        plugin("~/kit", hooks("echo This project uses pnpm") | {"scripts": ["./guard.lua"]})
    )
    status, findings = verify("--plugin", folder)
    assert (status, reasons(findings)) == (0, ["delivered", "not-examined"])
    shown = canary("verify", "--yes", "--strict", "--plugin", folder)
    assert (
        shown.returncode,
        "1 of 2 hooks proved" in shown.stdout,
        "key scripts" in shown.stdout,
    ) == (3, True, True)


@pytest.mark.parametrize(
    ("harness", "file", "content", "env"),
    [
        ("claude-code", ".claude/settings.json", {"permissions": hooks("echo Buried words")}, {}),
        ("droid", ".factory/hooks.json", {"hooks": {"BeforeCommit": [handler("echo Two mistakes")]}}, {}),
        thorough("kimi-code", "~/.kimi/config.toml", {"hooks": [{"event": "UserPromptSubmit", "command": "echo Old folder"}]}, {}),
    ],
)  # fmt: skip
def test_hooks_that_are_almost_in_their_place_never_ran(installed, harness, file, content, env):
    installed(harness)
    write(file, content)
    status, (finding,) = verify(harness)
    assert (status, finding["verdict"], file.lstrip("~") in finding["where"]) == (
        2,
        "NEVER RAN",
        True,
    )
