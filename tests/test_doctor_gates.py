"""Switches, trust and plugins."""

import textwrap
from pathlib import Path

import pytest

from canary.base.errors import UsageError
from canary.config.discovery import discover
from canary.registry.rulebook import load_rulebook
from tests.doctoring import (
    CLAUDE,
    CODEX,
    REGISTRY,
    commands,
    examined,
    faults,
    handler,
    hooks,
    write,
)

GEMINI = ".gemini/settings.json"


def test_a_switch_stops_every_layer_but_the_managed_one(tmp_path):
    write(tmp_path / "system/etc/claude-code/managed-settings.json", hooks("true managed"))
    write(f"~/{CLAUDE}", hooks("true user"))
    write(CLAUDE, hooks("true project"))
    local = write(".claude/settings.local.json", {"theme": "dark", "disableAllHooks": True})
    (found,) = examined()
    assert (found.reason, found.extra["file"], found.extra["line"]) == (
        "switched-off",
        str(local),
        3,
    )
    assert commands(found) == ["true user", "true project"]
    write(local, {"disableAllHooks": False})
    assert examined() == []


def test_a_project_cannot_turn_hooks_back_on():
    write(f"~/{CLAUDE}", {"disableAllHooks": True})
    write(CLAUDE, hooks() | {"disableAllHooks": False})
    assert faults() == ["switched-off"]
    write(".claude/settings.local.json", {"disableAllHooks": False})
    assert faults() == []


def test_a_switch_in_a_file_that_is_dropped_is_off():
    write(CLAUDE, hooks())
    write(".claude/settings.local.json", '// mine\n{"disableAllHooks": true}')
    assert examined() == []


def test_what_was_only_read_is_labelled(tmp_path):
    write(tmp_path / "system/etc/codex/requirements.toml", {"allow_managed_hooks_only": True})
    write(CODEX, hooks())
    write(".cursor/hooks.json", {"hooks": {"stop": [{"command": "true"}]}})
    assert [d.evidence for name in ("codex", "cursor") for d in examined(name)] == [
        "documented"
    ] * 2


def test_a_variable_as_a_switch(monkeypatch):
    write(CLAUDE, hooks())
    for value, expected in (("1", ["switched-off"]), ("0", [])):
        monkeypatch.setenv("CLAUDE_CODE_SIMPLE", value)
        assert faults() == expected


def test_a_hook_turned_off_by_name():
    listed = [handler("true a", name="lint"), handler("true b")]
    write(GEMINI, {"hooks": {"SessionStart": [{"hooks": listed}]}})
    write(f"~/{GEMINI}", {"hooksConfig": {"disabled": ["lint", "gone"]}})
    (found,) = examined("gemini")
    assert (found.reason, commands(found)) == ("hook-disabled", ["true a"])


def by_file(harness):
    setup = discover(REGISTRY.find(harness), Path())
    return [(each.reason, setup.source_of(each)) for each in examined(harness)]


def paste_into(path, found):
    lines = [line for each in found for line in each.fix.splitlines() if line.startswith("  ")]
    write(path, textwrap.dedent("\n".join(lines)))


def test_approval_is_of_one_definition_in_one_place():
    write(CODEX, hooks())
    found = examined("codex", trusted=False)
    assert [each.reason for each in found] == ["untrusted-folder", "not-approved"]
    paste_into("~/.codex/config.toml", found)
    assert examined("codex", trusted=False) == []
    write(CODEX, hooks(timeout=600, note="neither is a change"))
    assert examined("codex", trusted=False) == []
    write(CODEX, hooks("true edited"))
    assert faults("codex", trusted=False) == ["changed-since-approval"]
    assert faults("codex", trusted=True) == []


def test_assuming_trust_does_not_turn_a_hook_back_on(project):
    write(CODEX, hooks())
    state = {f"{project / CODEX}:session_start:0:0": {"enabled": False}}
    write("~/.codex/config.toml", {"hooks": {"state": state}})
    assert faults("codex", trusted=True) == ["hook-disabled"]


def test_the_nearest_record_of_trust_decides(project, tmp_path):
    write(f"~/{GEMINI}", hooks())
    for records, trusted in (
        ({}, False),
        ({tmp_path: "TRUST_FOLDER"}, True),
        ({tmp_path / "sibling": "TRUST_PARENT"}, True),
        ({tmp_path: "TRUST_FOLDER", project: "DO_NOT_TRUST"}, False),
    ):
        write("~/.gemini/trustedFolders.json", {str(k): v for k, v in records.items()})
        assert faults("gemini", trusted=False) == ([] if trusted else ["untrusted-folder"])
    write(f"~/{GEMINI}", hooks() | {"security": {"folderTrust": {"enabled": False}}})
    assert faults("gemini", trusted=False) == []


def test_only_enabled_plugins_count_with_the_files_that_their_manifests_name(home):
    for name in ("on", "off", "unlisted"):
        write(home / name / ".claude-plugin/plugin.json", {"name": name, "hooks": "./more.json"})
        write(home / name / "hooks/hooks.json", hooks("${CLAUDE_PLUGIN_ROOT}/usual.sh"))
        write(home / name / "more.json", hooks("${CLAUDE_PLUGIN_ROOT}/named.sh"))
    index = {f"{n}@m": [{"installPath": str(home / n)}] for n in ("on", "off", "unlisted")}
    write("~/.claude/plugins/installed_plugins.json", {"version": 2, "plugins": index})
    write(f"~/{CLAUDE}", {"enabledPlugins": {"on@m": True, "off@m": True}})
    write(CLAUDE, {"enabledPlugins": {"off@m": False}})
    found = [(reason, source.plugin_id, source.path.name) for reason, source in by_file("claude")]
    assert found == [("missing-script", "on@m", name) for name in ("more.json", "hooks.json")]


def test_a_plugin_under_development():
    write("p/.claude-plugin/plugin.json", {"name": "p", "hooks": "./absent.json"})
    write("p/.claude-plugin/hooks.json", hooks())
    assert faults(plugins=["p"]) == ["missing-hook-file", "wrong-file"]
    write("p/.claude-plugin/plugin.json", {"name": "p", "hooks": "./.claude-plugin/hooks.json"})
    assert faults(plugins=["p"]) == []


def test_a_plugin_needs_its_manifest():
    write("p/hooks/hooks.json", hooks())
    (found,) = examined("gemini", plugins=["p"])
    write("p/gemini-extension.json", found.fix.splitlines()[-1])
    assert (found.reason, faults("gemini", plugins=["p"])) == ("no-manifest", [])


def test_a_harness_that_runs_no_plugins_hooks():
    write("p/hooks/hooks.json", hooks("exit 0"))
    assert (faults("grok", plugins=["p"]), faults(plugins=["p"])) == (["plugin-hooks"], [])


def test_a_list_of_installed_plugins(home):
    for name in ("on", "off"):
        write(home / name / "kimi.plugin.json", {"hooks": [{"event": "Stop", "command": "./a.sh"}]})
    listed = [{"id": n, "root": str(home / n), "enabled": n == "on"} for n in ("on", "off")]
    write("~/.kimi-code/plugins/installed.json", {"plugins": listed})
    assert [source.plugin_id for _, source in by_file("kimi")] == ["on"]


@pytest.mark.parametrize("versions", [("1.9.0", "1.10.0-rc.1", "1.10.0"), ("2.0.0", "local")])
def test_the_newest_cached_copy_of_a_plugin_is_the_one_that_is_read(versions):
    for version in versions:
        write(f"~/.codex/plugins/cache/m/p/{version}/.codex-plugin/plugin.json", {"name": "p"})
        write(f"~/.codex/plugins/cache/m/p/{version}/hooks/hooks.json", hooks("./absent.sh"))
    write("~/.codex/config.toml", {"plugins": {"p@m": {"enabled": True}}})
    assert [source.base.name for _, source in by_file("codex")] == [versions[-1]]


def test_every_harness_has_rules_that_load():
    for harness in REGISTRY.harnesses:
        assert (REGISTRY.folders[0] / harness.id / "rules.toml").is_file()
        assert load_rulebook(harness.id).entries.loses


def test_the_persons_rules_are_laid_over_canarys():
    own = "~/.config/hook-canary/harnesses/claude-code/rules.toml"
    write(CLAUDE, hooks() | {"quiet": True})
    write(own, {"format": 1, "switches": [{"key": ["quiet"]}]})
    assert faults() == ["switched-off"]
    for content, complaint in (({"format": 2}, "format 2"), ({"swiches": []}, "swiches")):
        write(own, content)
        with pytest.raises(UsageError, match=complaint):
            faults()
