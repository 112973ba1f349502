import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from canary.base.errors import UsageError
from canary.base.files import locking
from canary.config.discovery import discover
from canary.core.runs import all_runs
from canary.install import changes
from canary.registry.lookup import Registry
from tests.cases import git
from tests.support import ClaudeSession, canary, executable, report

LOCAL = ".claude/settings.local.json"
EVERY = [harness.id for harness in Registry(shipped_only=True).harnesses]


@pytest.fixture(autouse=True)
def repository(project):
    git(project, "init", "--quiet")


def commands(project, name="claude-code"):
    return {hook.event: hook.command for hook in discover(Registry().find(name), project).hooks}


def fire(command, payload, **options):
    given = {"input": json.dumps(payload), "capture_output": True, "text": True}
    return subprocess.run(["/bin/sh", "-c", command], **given, **options)


def tree(*folders):
    found = (path for folder in folders for path in folder.rglob("*"))
    own = (path for path in found if not {".git", ".local", ".cache"} & set(path.parts))
    return {path: path.is_file() and path.read_bytes() for path in own}


def states(*arguments):
    status, found = report("status", *arguments)
    return status, {finding["event"]: finding["reason"] for finding in found["findings"]}


@pytest.mark.parametrize("name", EVERY)
def test_install_twice_changes_nothing_and_uninstall_leaves_nothing(name, project, home):
    flags = [name] + ["--scope", "user"] * (name == "kimi-code")
    before = tree(project, home)
    assert canary("install", *flags).returncode == 0
    installed = tree(project, home)
    assert installed != before
    assert "Nothing to change" in canary("install", *flags).stdout
    assert tree(project, home) == installed
    assert states(name)[0] == 0
    assert report("doctor", "--assume-trusted", "--harness", name)[0] == 0
    assert canary("uninstall", *flags).returncode == 0
    assert tree(project, home) == before


def test_the_home_is_written_only_when_asked(home):
    done = canary("install", "kimi-code")
    assert (done.returncode, tree(home)) == (64, {})
    assert "--scope user" in done.stderr


def test_dry_run_shows_the_diff_and_writes_nothing(project):
    assert '+    "PostToolUse": [' in canary("install", "claude", "--dry-run").stdout
    assert tree(project) == {}


def test_an_untracked_line_needs_no_path_and_goes_quiet(project):
    canary("install", "claude")
    command, payload = commands(project)["PostToolUse"], ClaudeSession().payload("PostToolUse")
    harmless = Registry().find("claude").events["PostToolUse"].harmless
    bare = {"HOME": os.environ["HOME"], "PATH": "/nowhere"}
    done = [fire(command, payload, env=bare) for _ in range(len(harmless) + 1)]
    assert [run.shape for run in all_runs(None)] == [*harmless, None]
    assert (done[harmless.index("exit-1")].returncode, done[-1].stdout + done[-1].stderr) == (1, "")
    assert "CANARY-" in done[harmless.index("stderr")].stderr


def test_a_refusal_gets_through_the_wrapper(project):
    canary("install", "claude", "--event", "PreToolUse", "--shape", "exit-2")
    done = fire(commands(project)["PreToolUse"], ClaudeSession().payload("PreToolUse"))
    assert (done.returncode, "CANARY-" in done.stderr) == (2, True)


def test_a_shared_line_holds_no_machine_path_and_fails_open(project, tmp_path):
    canary("install", "codex")
    assert " /" not in (project / ".codex/hooks.json").read_text()
    command = commands(project, "codex")["PreToolUse"]
    assert fire(command, {}, env={"PATH": "/nowhere"}).returncode == 0
    (tmp_path / "bin/canary").write_text("#!/bin/sh\nexit 70\n")
    (tmp_path / "bin/canary").chmod(0o755)
    assert fire(command, {}).returncode == 0


def test_a_user_line_is_silent_in_a_project_that_did_not_opt_in(project, tmp_path):
    canary("install", "claude", "--scope", "user")
    command, session = commands(project)["PostToolUse"], ClaudeSession()
    assert fire(command, session.payload("PostToolUse", cwd=str(tmp_path / "tmp"))).stdout == ""
    assert all_runs(None) == []
    assert "CANARY-" in fire(command, session.payload("PostToolUse")).stdout


def test_in_a_worktree_it_writes_the_file_that_is_read(project, tmp_path):
    git(project, "commit", "--quiet", "--allow-empty", "--message", "Start")
    git(project, "worktree", "add", "--quiet", str(tmp_path / "linked"))
    done = canary("install", "codex", cwd=tmp_path / "linked")
    assert (project / ".codex/hooks.json").is_file()
    assert (tmp_path / "linked/.codex").is_dir()
    assert "/hooks" in done.stdout


def test_status_tells_the_four_states_apart_and_install_mends_what_is_its_own(project):
    canary("install", "claude")
    fire(commands(project)["PreToolUse"], ClaudeSession().payload("PreToolUse"))
    settings = json.loads((project / LOCAL).read_text())
    del settings["hooks"]["SessionEnd"]
    for event, old, new in (("Stop", " v1 ", " v0 "), ("PostToolUse", " emit ", " emit  ")):
        handler = settings["hooks"][event][0]["hooks"][0]
        handler["command"] = handler["command"].replace(old, new)
    (project / LOCAL).write_text(json.dumps(settings))
    wanted = {
        "PreToolUse": "current",
        "Stop": "stale",
        "PostToolUse": "edited",
        "SessionEnd": "missing",
    }
    status, found = states("claude")
    assert (status, {event: found[event] for event in wanted}) == (1, wanted)
    assert "fired" in canary("status").stdout.split("PreToolUse")[1].split("\n")[0]
    canary("install", "claude")
    assert sorted(states("claude")[1].values()) == ["current"] * 5 + ["edited"]


def test_mode_and_symlink_are_kept_and_later_edits_survive_uninstall(project, tmp_path):
    real = tmp_path / "dotfiles.json"
    real.write_text('{"model": "x"}')
    real.chmod(0o640)
    (project / ".claude").mkdir()
    (project / LOCAL).symlink_to(real)
    canary("install", "claude")
    settings = json.loads(real.read_text())
    settings["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "mine"})
    real.write_text(json.dumps(settings))
    canary("uninstall")
    mine = {"Stop": [{"hooks": [{"type": "command", "command": "mine"}]}]}
    assert json.loads(real.read_text()) == {"model": "x", "hooks": mine}
    assert ((project / LOCAL).is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)


@pytest.mark.parametrize(
    ("text", "place"), [('{\n  "a": 1 "b"', ":2:10:"), ('{"hooks": []}', ":1: hooks is not")]
)
def test_a_file_that_cannot_take_a_line_is_refused_and_nothing_is_written(text, place, project):
    (project / ".claude").mkdir()
    (project / LOCAL).write_text(text)
    before = tree(project)
    done = canary("install", "codex", "claude")
    assert (done.returncode, tree(project)) == (64, before)
    assert place in " ".join(done.stderr.split())


@pytest.mark.parametrize(("name", "timeout"), [("claude-code", 600), ("gemini-cli", 600_000)])
def test_a_gate_keeps_its_command_and_gets_a_timeout_in_the_harnesss_unit(name, timeout, project):
    check = """echo "it's $((1 + 1))"; exit 1"""
    canary("install", name, "--gate", check)
    (hook,) = discover(Registry().find(name), project).hooks
    assert (hook.role, hook.handler["timeout"]) == ("turn-end", timeout)
    assert [(f["reason"], f["gate"]) for f in report("status")[1]["findings"]] == [
        ("current", check)
    ]


def test_check_reports_an_installed_event_that_should_have_fired(project):
    earlier = ClaudeSession("earlier", age=60)
    earlier.answer()
    canary("install", "claude")
    assert report("check")[0] == 3
    session = ClaudeSession()
    session.delivered(session.emit("SessionStart", "nested-context"), "SessionStart")
    session.answer()
    status, found = report("check")
    verdicts = {finding["event"]: finding["reason"] for finding in found["findings"]}
    assert (status, verdicts["UserPromptSubmit"]) == (2, "no-run-recorded")
    assert (verdicts["SessionStart"], verdicts["PreToolUse"]) == ("delivered", "not-exercised")


def test_installs_at_the_same_time_keep_every_line(project):
    events = ["SubagentStart", "SubagentStop", "PreCompact", "Notification"]
    with ThreadPoolExecutor(len(events)) as pool:
        runs = pool.map(lambda e: canary("install", "claude", "--event", e, fresh=True), events)
        assert [done.returncode for done in runs] == [0] * len(events)
    assert set(events) <= commands(project).keys()


def test_an_install_that_cannot_have_its_turn_says_so(project, monkeypatch):
    monkeypatch.setattr(changes, "_PATIENCE_SECONDS", 0.05)
    with locking(project), pytest.raises(UsageError, match="locked"):
        changes.install(["claude"])
    assert not (project / LOCAL).exists()


def test_what_another_program_writes_meanwhile_is_not_lost(project):
    plan = changes.install(["claude"], dry_run=True)
    executable(project / LOCAL, '{"model": "x"}')
    with pytest.raises(UsageError, match="has just changed"):
        plan.apply(dry_run=False)
    assert (project / LOCAL).read_text() == '{"model": "x"}'


def installed_file(name):
    flags = [name] + ["--scope", "user"] * (name == "kimi-code")
    return flags, Path(report("install", *flags)[1]["changes"][0]["file"])


@pytest.mark.parametrize("name", ["claude-code", "kimi-code", "opencode"])
def test_uninstall_keeps_an_edited_line_unless_forced(name):
    flags, file = installed_file(name)
    file.write_text(file.read_text().replace("|| exit 0;", "|| exit 0; my-step;", 1))
    done = canary("uninstall", *flags)
    assert done.returncode == 0 and "was edited, so it is kept" in " ".join(done.stdout.split())
    assert "my-step" in file.read_text() and file.read_text().count("# hook-canary v") == 1
    assert "edited" in states(*flags)[1].values()
    canary("uninstall", "--force", *flags)
    assert not file.exists() or "hook-canary" not in file.read_text()


def test_uninstall_names_a_line_with_words_after_its_marker():
    flags, file = installed_file("claude-code")
    file.write_text(re.sub(r'(# hook-canary v[^"]*)', r"\1 mine", file.read_text(), count=1))
    assert "Remove it by hand" in report("uninstall", *flags)[1]["notes"][0]
    assert " mine" in file.read_text()


def test_code_that_the_person_added_to_a_plugin_is_kept():
    flags, file = installed_file("opencode")
    file.write_text(mine := file.read_text() + "console.log('mine')\n")
    assert "was edited" in report("uninstall", *flags)[1]["notes"][0]
    canary("install", *flags, "--shape", next(iter(Registry().find("opencode").shapes)))
    assert file.read_text() == mine


def test_a_plugin_with_no_checksum_is_still_removed():
    flags, file = installed_file("opencode")
    file.write_text(file.read_text().rpartition("// hook-canary checksum")[0])
    assert canary("uninstall", *flags).returncode == 0 and not file.exists()


@pytest.mark.parametrize(
    "arguments", [("install", "codex", "claude", "--gate", "x"), ("uninstall",)]
)
def test_a_read_only_file_stops_every_write(arguments, project):
    installed_file("claude-code")[1].chmod(0o444)
    before = tree(project)
    done = canary(*arguments)
    assert done.returncode == 64 and "read-only" in done.stderr and tree(project) == before
    assert "read-only" in canary(*arguments, "--dry-run").stdout
