"""Which hooks are found in plugins, front matter and modules. The files are constructed.

What each harness reads for each form of a manifest was measured on its pinned release.
"""

import json
from pathlib import Path

import pytest
import yaml

from canary.config import yaml_header
from canary.config.discovery import discover
from canary.config.kinds import described, why_not_run
from tests.doctoring import CLAUDE, REGISTRY, faults, hooks, write
from tests.verifying import verify

MANIFESTS = {
    "claude-code": ".claude-plugin/plugin.json",
    "codex": ".codex-plugin/plugin.json",
    "copilot-cli": "plugin.json",
    "droid": ".factory-plugin/plugin.json",
    "gemini-cli": "gemini-extension.json",
    "qwen-code": "qwen-extension.json",
}
INLINE = hooks("inline")
SKILL = "hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: echo hi\n"


def found(name, *plugins):
    return discover(REGISTRY.find(name), Path(), list(map(Path, plugins)), with_modules=True)


def read(name, *plugins):
    return {hook.command for hook in found(name, *plugins).read_hooks}


@pytest.mark.parametrize(
    ("stated", "by_harness"),
    [
        ({}, ["usual", "", "", "usual", "usual", ""]),
        ([], ["usual", "usual", "usual", "usual", "usual", ""]),
        (None, ["", "usual", "usual", "usual", "usual", "usual"]),
        ("./other.json", ["usual other", "other", "other", "usual", "usual", "other"]),
        ("other.json", ["", "usual", "other", "usual", "usual", "other"]),
        (["./other.json"], ["usual other", "other", "usual", "usual", "usual", ""]),
        ("./absent.json", ["usual", "", "usual", "usual", "usual", "usual"]),
        (INLINE["hooks"], ["usual inline", "usual", "inline", "usual", "usual", "inline"]),
        (INLINE, ["usual", "inline", "", "usual", "usual", ""]),
        ([INLINE["hooks"]], ["usual inline", "usual", "usual", "usual", "usual", ""]),
        ([INLINE], ["usual", "inline", "usual", "usual", "usual", ""]),
    ],
)
def test_the_manifest_decides_what_a_harness_reads(stated, by_harness):
    for (name, manifest), expected in zip(MANIFESTS.items(), by_harness, strict=True):
        write(f"{name}/{manifest}", {"name": "p", "hooks": stated})
        write(f"{name}/hooks/hooks.json", hooks("usual"))
        write(f"{name}/other.json", hooks("other"))
        assert read(name, name) == set(expected.split()), name


def test_what_a_plugin_holds_for_another_harness_is_no_fault():
    write("p/hooks/hooks.json", hooks("true usual"))
    write("p/codex.json", hooks("true own"))
    write("p/.codex-plugin/plugin.json", {"name": "p", "hooks": "./codex.json"})
    assert faults("codex", plugins=["p"]) == ["overridden"]
    write("p/.claude-plugin/plugin.json", {"name": "p", "hooks": hooks("true theirs")["hooks"]})
    assert (faults("codex", plugins=["p"]), read("codex", "p")) == ([], {"true own"})
    write("p/.codex-plugin/plugin.json", {"name": "p", "hooks": {}})
    assert (faults("codex", plugins=["p"]), found("codex", "p").hooks) == ([], [])


def test_every_table_in_a_manifests_list_is_read():
    tables = [hooks("first")["hooks"], hooks("second")["hooks"]]
    write("p/.claude-plugin/plugin.json", {"name": "p", "hooks": tables})
    assert read("claude-code", "p") == {"first", "second"}


def test_installed_plugins_are_found_where_each_installer_leaves_them(home):
    for name in ("on", "off", "live"):
        write(f"~/market/{name}/plugin.json", {"name": name})
        write(f"~/market/{name}/hooks/hooks.json", hooks(name))
    on, off = (str(home / "market" / name) for name in ("on", "off"))
    records = [
        {"name": "on", "marketplace": "", "enabled": True, "cache_path": on},
        {"name": "off", "marketplace": "m", "enabled": False, "cache_path": off},
    ]
    write("~/.copilot/config.json", "// Managed.\n" + json.dumps({"installedPlugins": records}))
    listed = [{"name": "live", "source": "./live"}]
    write("~/market/.claude-plugin/marketplace.json", {"plugins": listed})
    market = {"m": {"source": {"source": "directory", "path": str(home / "market")}}}
    settings = {"extraKnownMarketplaces": market, "enabledPlugins": {"live@m": True}}
    write("~/.copilot/settings.json", settings)
    assert read("copilot-cli") == {"on", "live"}

    for name, path in (("on", on), ("off", off)):
        record = {"pluginId": f"{name}@m", "entry": {"installPath": path}}
        write(f"~/.factory/plugins/installed_plugins/{name}.json", record)
    write("~/.factory/settings.json", {"enabledPlugins": {"on@m": True, "off@m": False}})
    assert read("droid") == {"on"}

    write(
        "~/.grok/installed-plugins/registry.json",
        {"repos": {"on-1": {"path": on, "plugins": {"on": {}}}}},
    )
    write("~/.grok/config.toml", {"plugins": {"enabled": ["on"]}})
    assert read("grok-cli") == {"on"}


@pytest.mark.parametrize(
    "header",
    [SKILL, f"name: a: b\ndescription: Use when: [x\n{SKILL}", SKILL.replace("    - h", "\t\t- h")],
)
def test_front_matter_is_read_as_forgivingly_as_the_harness_reads_it(header):
    path = write(".claude/skills/lint/SKILL.md", f"---\n{header}---\nhooks: none here\n")
    write(".claude/skills/other/SKILL.md", "---\nname: other\n---\nhooks: only in the body\n")
    (hook,) = found("claude-code").hooks
    assert (hook.source.name, hook.event, faults()) == ("lint", "Stop", ["logged-only"])
    assert "echo hi" in path.read_text().splitlines()[hook.line - 1]


@pytest.mark.parametrize("command", ["echo a: b", "[ -d . ] && true", "&a [*a]", "\0"])
def test_hooks_that_are_no_yaml_are_named(command):
    write(".claude/skills/lint/SKILL.md", f"---\n{SKILL.replace('echo hi', command)}---\n")
    assert faults() == ["invalid-syntax"]


def test_a_subagents_stop_is_its_own_end_and_a_plugins_subagent_has_no_hooks():
    write(".claude/agents/deep/file.md", f"---\nname: reviewer\n{SKILL}---\n")
    write("p/agents/a.md", f"---\nname: a\n{SKILL.replace('hi', 'other')}---\n")
    (hook,) = found("claude-code", "p").read_hooks
    assert (hook.source.name, hook.event) == ("reviewer", "SubagentStop")
    assert "wrong-file" in faults(plugins=["p"])


def test_front_matter_is_written_back_without_loss():
    value = {"Stop": [{"matcher": "*", "hooks": [{"command": 'a: "b"\n#é', "args": [], "n": 1}]}]}
    assert yaml.safe_load(yaml_header.entry("hooks", value)) == {"hooks": value}


def test_a_modules_hooks_are_looked_for_in_what_it_imports():
    write(".opencode/plugins/a.ts", 'export { Guard } from "../lib/guard.js"')
    write(".opencode/lib/guard.ts", 'import "./guard"; const h = { "tool.execute.before": f }')
    write("opencode.json", {"plugin": ["a-package@1"]})
    listed = [(hook.event, described(hook)) for hook in found("opencode").hooks]
    assert listed == [
        ("tool.execute.before", "code in a.ts"),
        ("", "code in a.ts"),
        ("", "package: a-package@1"),
    ]


@pytest.mark.parametrize(
    ("url", "is_called"),
    [
        ("http://127.0.0.1:8080/a", True),
        ("http://localhost/a", True),
        ("https://[::1]:8443", True),
        ("https://hooks.example/a", False),
        ("http://localhost.example/", False),
        ("http://127.0.0.1@hooks.example/", False),
        ("http://localhost:$PORT/", False),
        ("http://[", False),
        ("file://localhost/a", False),
    ],
)
def test_only_an_address_on_loopback_would_be_called(url, is_called):
    write(CLAUDE, {"hooks": {"Stop": [{"hooks": [{"type": "http", "url": url}]}]}})
    setup = found("claude-code")
    assert (why_not_run(setup, setup.hooks[0], offline=False) is None) == is_called
    assert why_not_run(setup, setup.hooks[0], offline=True)


def test_a_guard_that_was_not_run_is_listed_and_not_accused():
    guard = {"type": "http", "url": "https://me:hunter2@hooks.example/hunter2?key=hunter2"}
    write(CLAUDE, {"hooks": {"PreToolUse": [{"hooks": [guard]}]}})
    status, (finding,) = verify("claude-code", "--as-if", "git push")
    assert (status, finding["verdict"], finding["unrun"]) == (3, "CANNOT TELL", True)
    assert "not on loopback" in finding["detail"]
    assert "hunter2" not in json.dumps(finding)


def test_a_skills_hook_that_runs_by_itself_is_told_the_skills_folder():
    stated = json.dumps(hooks('cat "$QWEN_SKILL_ROOT/note"', "UserPromptSubmit")["hooks"])
    write(".qwen/skills/lint/SKILL.md", f"---\nname: lint\nhooks: {stated}\n---\n")
    write(".qwen/skills/lint/note", "Mind the linter")
    _, (finding,) = verify("qwen-code")
    assert (finding["evidence"], finding["words"]) == ("predicted", "Mind the linter")
