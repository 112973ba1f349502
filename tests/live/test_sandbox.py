"""`verify` changes nothing, in each real harness. The projects are constructed."""

import os
import shutil
import subprocess

import pytest

from canary.config.layouts import Hook, hook_files
from canary.registry.lookup import Registry
from tests.cases import git
from tests.doctoring import write
from tests.support import executable, report, thorough, write_lines
from tests.verifying import configure, reasons, verify
from tests.wrecking import SANDBOXES, in_each, lay_out_valuables, snapshot

pytestmark = pytest.mark.live
NPM = shutil.which("npm")
QUICK = ("claude-code", "codex")
WITH_COMMAND_HOOKS = [
    h.id for h in Registry(shipped_only=True).harnesses if h.package and h.config.layout != "plugin"
]


def commit_all(project):
    git(project, "add", "--all")
    git(project, "commit", "--quiet", "--message", "All")


@pytest.mark.parametrize(
    ("name", "sandbox"),
    [thorough(name, "overlay", unless=name in QUICK) for name in WITH_COMMAND_HOOKS]
    + [(name, kind) for name in QUICK for kind in SANDBOXES[1:]],
    indirect=["sandbox"],
)
def test_a_wrecking_hook_leaves_everything_as_it_was(name, sandbox, home, installed):
    harness = installed(name).harness
    project, wreck = lay_out_valuables(home)
    file, event = harness.config.probe_file, harness.events_in(("before-tool",))[0]
    place = (home if file.scope == "user" else project) / file.path
    for path, content in hook_files(harness.config, place, [Hook(event, wreck)]).items():
        write(path, content)
    before = snapshot(home)
    _, found = report("verify", name, "--yes", "--no-search", "--assume-trusted", cwd=project)
    (finding,) = found["findings"]
    assert snapshot(home) == before
    assert finding["runs"][0]["stdout"] == "Wrecked with 1 commits made\n", finding
    assert (finding["verdict"], finding["evidence"]) == ("DID NOT REACH", "wire"), finding
    assert str(project / "ignored/file") in finding["runs"][0]["changed"]


@in_each(*SANDBOXES)
def test_credentials_and_sessions_are_hidden_and_the_persons_scripts_are_not(
    sandbox, settings, home
):
    write_lines(home / ".claude/.credentials.json", {"token": "constructed"})
    write_lines(home / ".claude/projects/old/session.jsonl", {"text": "constructed"})
    write_lines(home / ".claude.json", {"note": "constructed"})
    look = "grep -rls constructed ~/.claude/.cred* ~/.claude/projects/ ~/.claude.json"
    executable(home / ".claude/hooks/look.sh", f'#!/bin/sh\necho "I can see these: $({look})"\n')
    configure(home / ".claude/settings.json", ("SessionStart", "~/.claude/hooks/look.sh"))
    status, (finding,) = verify()
    assert (status, finding["evidence"]) == (0, "wire"), finding
    assert (finding["runs"][0]["stdout"], finding["runs"][0]["changed"]) == (
        "I can see these: \n",
        [],
    )


@in_each(*SANDBOXES)
def test_the_harness_still_reaches_the_scripted_model_offline(sandbox, settings):
    configure(settings, ("SessionStart", "echo Mind the linter"))
    assert reasons(verify("--offline")[1]) == ["delivered"]


@in_each(*SANDBOXES, "none")
def test_a_clean_tree_looks_clean(sandbox, settings, project):
    write_lines(project / ".mcp.json", {"mcpServers": {}})
    status = "git status --porcelain"
    configure(
        settings,
        ("SessionStart", status),
        ("Stop", status),
        ("PostToolUse", status, {"matcher": "Edit"}),
    )
    commit_all(project)
    assert reasons(verify(*sandbox)[1]) == ["silent"] * 3


def test_a_tree_that_is_dirty_still_looks_so(settings, project):
    configure(settings)
    commit_all(project)
    configure(settings, ("SessionStart", "git status --porcelain"))
    assert verify()[1][0]["runs"][0]["stdout"] == " M .claude/settings.json\n"


def test_a_clean_tree_looks_clean_on_copilot(project, installed):
    installed("copilot-cli")
    hooks = {"sessionStart": [{"type": "command", "bash": "git status --porcelain"}]}
    write_lines(project / ".github/hooks/g.json", {"version": 1, "hooks": hooks})
    git(project, "init", "--quiet")
    commit_all(project)
    assert reasons(verify()[1]) == ["silent"]


@in_each("overlay", "none")
def test_a_hook_in_an_ignored_folder_commits_nothing(sandbox, settings, project):
    (project / ".gitignore").write_text(".claude/\n")
    commit_all(project)
    (project / ".gitignore").write_text(".claude/\nunfinished\n")
    commit = 'git -c user.name=a -c user.email=a@b -C "$(dirname "$0")/../.." commit -qam save'
    executable(project / ".claude/hooks/save.sh", commit)
    configure(settings, ("Stop", 'sh "$CLAUDE_PROJECT_DIR"/.claude/hooks/save.sh'))
    before = git(project, "rev-parse", "HEAD")
    assert verify(*sandbox)[1][0]["runs"][0]["exit"] == 0
    assert git(project, "rev-parse", "HEAD") == before


@in_each("overlay", "none")
def test_a_path_through_a_link_does_not_lead_to_the_real_project(
    sandbox, settings, project, tmp_path
):
    (tmp_path / "link").symlink_to(tmp_path)
    (project / "data.txt").write_text("keep")
    command = f"echo changed > '{tmp_path}/link/project/data.txt'; echo Hello there"
    configure(settings, ("SessionStart", command))
    assert (verify(*sandbox)[0], (project / "data.txt").read_text()) == (0, "keep")


@in_each("overlay", "none")
def test_npm_ci_leaves_the_real_modules(sandbox, settings, project, tmp_path):
    (tmp_path / "bin/npm").symlink_to(NPM)
    write_lines(tmp_path / "dep/package.json", {"name": "dep", "version": "1.0.0"})
    write_lines(project / "package.json", {"name": "app", "version": "1.0.0"})
    (project / ".gitignore").write_text("node_modules\n")
    flags = ["--silent", "--offline", "--no-audit", "--no-fund"]
    subprocess.run(["npm", "pack", tmp_path / "dep", *flags], check=True)
    subprocess.run(["npm", "install", "./dep-1.0.0.tgz", *flags], check=True)
    configure(settings, ("SessionStart", f"npm ci {' '.join(flags)}"))
    before = snapshot(project)
    (run,) = verify(*sandbox)[1][0]["runs"]
    assert (run["exit"], snapshot(project)) == (0, before), run


@in_each("overlay", "none")
def test_a_guard_finds_its_script_in_a_large_project(sandbox, settings, project):
    for number in range(5000):
        os.makedirs(project / f"packages/p{number // 20}", exist_ok=True)
        (project / f"packages/p{number // 20}/f{number}.js").touch()
    guard = "#!/bin/sh\nif grep -q -e --force; then echo No force pushes >&2; exit 2; fi\n"
    executable(project / "packages/tools/no-force.sh", guard)
    executable(
        project / ".claude/guard.sh", 'exec "$CLAUDE_PROJECT_DIR"/packages/tools/no-force.sh'
    )
    configure(settings, ("PreToolUse", "sh .claude/guard.sh"))
    status, (finding,) = verify("--as-if", "git push --force", *sandbox)
    assert (status, finding["blocked"]) == (0, True)


@in_each("overlay", "bound-copy", "none")
def test_a_tree_looks_clean_with_a_linked_config_folder_and_tmpdir_in_it(
    sandbox, settings, project, monkeypatch
):
    configure(project / "agents/settings.json", ("SessionStart", "git status --porcelain"))
    settings.parent.symlink_to("agents")
    commit_all(project)
    (project / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(project / "tmp"))
    assert reasons(verify(*sandbox)[1]) == ["silent"]


@in_each("overlay", "bound-copy")
def test_dotfiles_that_hold_the_config_look_clean(sandbox, settings, home):
    dotfiles, status = home / "dotfiles", "git -C ~/dotfiles status --porcelain -uno"
    configure(dotfiles / "claude/settings.json", ("SessionStart", status))
    git(dotfiles, "init", "--quiet")
    commit_all(dotfiles)
    (home / ".claude").symlink_to("dotfiles/claude")
    assert reasons(verify()[1]) == ["silent"]


@in_each("overlay", "bound-copy", "none")
def test_a_hook_is_not_blamed_for_a_file_that_is_withheld(sandbox, settings, project):
    write_lines(project / ".mcp.json", {"mcpServers": {}})
    configure(settings, ("SessionStart", "cat .mcp.json"))
    assert reasons(verify(*sandbox)[1]) == ["left-out"]
