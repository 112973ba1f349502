"""The sandboxes, around hooks that are run by themselves. The projects are constructed."""

import os
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest

from canary.api import test, verify
from canary.cli.main import group
from canary.fix.fix import fix
from canary.sandbox import copying
from canary.sandbox.clone import Clones
from canary.sandbox.copy import CopyView
from canary.sandbox.scratch import scratch
from tests.cases import git
from tests.support import canary, executable, write_lines
from tests.wrecking import (
    SANDBOXES,
    UNMOUNTED,
    configure,
    in_each,
    lay_out_valuables,
    printed,
    snapshot,
    verified,
)


@in_each(*SANDBOXES, "none")
def test_a_wrecking_hook_leaves_everything_as_it_was(sandbox, request, home):
    kind = request.node.callspec.params["sandbox"]
    project, wreck = lay_out_valuables(home, wreck_home=kind != "none")
    configure(project, wreck)
    before = snapshot(home)
    found, finding = verified(project, wreck, *sandbox)
    assert (found["sandbox"], snapshot(home)) == (kind, before)
    assert finding["runs"][0]["stdout"] == "Wrecked with 1 commits made\n"
    names = ("tracked.txt", "untracked.txt", "ignored/file", "lib/inner.txt")
    assert {str(project / name) for name in names} <= set(finding["runs"][0]["changed"])


@in_each(*SANDBOXES, "none")
def test_a_commit_in_a_linked_worktree_stays_out_of_the_real_one(sandbox, project, tmp_path):
    git(project, "init", "--quiet")
    git(project, "commit", "--quiet", "--allow-empty", "--message", "Start")
    git(project, "worktree", "add", "--quiet", str(linked := tmp_path / "linked"))
    commit = "git -c user.name=a -c user.email=a@b commit -q --allow-empty -m auto"
    before = snapshot(project)
    assert printed(linked, f"{commit}; git log --format=%s", *sandbox) == "auto\nStart\n"
    assert snapshot(project) == before


@in_each("overlay", "bound-copy")
def test_a_hook_sees_the_project_and_the_home_at_their_real_paths(sandbox, project, home):
    (home / "notes").write_text("mine\n")
    assert printed(project, "pwd -P; echo ~; cat ~/notes") == f"{project}\n{home}\nmine\n"


@in_each(*SANDBOXES)
def test_the_report_names_the_files_that_a_hook_tried_to_change(sandbox, project):
    configure(project, "mkdir logs; echo a > logs/a.json; echo b > ~/b")
    assert "tried to change ~/b, logs/a.json" in canary("verify", "--yes").stdout


@in_each("bound-copy", UNMOUNTED)
def test_a_hook_is_not_blamed_for_a_write_that_was_denied(sandbox, project, home):
    (home / "logs").mkdir()
    assert verified(project, "cd ~/lo*; echo a > a")[1]["reason"] == "left-out"


BROKEN_BUBBLEWRAPS = [  # constructed
    ('while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "a write landed"),
    ("echo setting up uid map: Permission denied >&2; exit 1", "uid map"),
]


@in_each("landlock")
@pytest.mark.parametrize("body", [body for body, _ in BROKEN_BUBBLEWRAPS])
def test_a_sandbox_that_fails_its_proof_gives_way_to_the_next(body, sandbox, project, tmp_path):
    executable(tmp_path / "bin/bwrap", f"#!/bin/sh\n{body}\n")
    assert verified(project, "true")[0]["sandbox"] == "landlock"
    assert not list(tmp_path.rglob(".canary-proof*"))


@in_each("landlock")
@pytest.mark.parametrize("command", [verify, fix, partial(test, record=True)])
@pytest.mark.parametrize(("body", "why"), BROKEN_BUBBLEWRAPS)
def test_with_no_proved_sandbox_nothing_runs(
    body, why, command, sandbox, project, home, tmp_path, monkeypatch
):
    executable(tmp_path / "bin/bwrap", f"#!/bin/sh\n{body}\n")
    executable(tmp_path / "bin/claude", "#!/bin/sh\necho 2.1.358\n")
    monkeypatch.setattr("canary.sandbox.linux.launcher.landlock_version", lambda: 0)
    configure(project, f"touch {home}/ran")
    found = command()
    (finding,) = found.findings
    assert (found.exit_status, finding.reason, (home / "ran").exists()) == (3, "no-sandbox", False)
    assert why in finding.detail and "Landlock" in finding.detail
    assert "apt install bubblewrap" in finding.fix and "--no-sandbox" in finding.fix


def test_no_sandbox_says_that_it_means_the_network(project):
    configure(project, "true")
    warning = " ".join(canary("verify", "--no-sandbox").stderr.split())
    assert "NO SANDBOX" in warning and "they have the network" in warning


@pytest.mark.parametrize("name", ["verify", "test", "fix"])
def test_no_flag_leans_on_a_default_that_some_releases_of_click_get_wrong(name):
    """click 8.3.0 to 8.3.2 take `flag_value=False, default=True` for a flag that was given."""
    command = import_module(f"canary.cli.{name}").command
    assert not [p.name for p in command.params if getattr(p, "flag_value", None) is False]
    given = command.make_context(name, [], **group.context_settings).params
    assert (given["sandbox"], given["offline"], given.get("search", True)) == (True, None, True)


def test_with_no_sandbox_nothing_real_is_linked_into_the_copy(project, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    for path in (outside / "file", project / "inner"):
        path.write_text("mine\n")
    links = {"folder": outside, "file": outside / "file", "absolute": project / "inner"}
    for name, aim in (links | {"relative": Path("../outside/file")}).items():
        (project / name).symlink_to(aim)
    command = "cat file; for f in folder/file file absolute relative; do echo x > $f; done; true"
    assert printed(project, command, "--no-sandbox") == "mine\n"
    assert (outside / "file").read_text() == (project / "inner").read_text() == "mine\n"


def test_a_hook_that_needs_what_the_copy_leaves_out_is_not_blamed(project, monkeypatch):
    monkeypatch.setattr(copying, "MOST_FILES", 10)
    for number in range(30):
        executable(project / f"large/tool{number}", "#!/bin/sh\necho Hello there\n")
    executable(project / "scripts/hook.sh", "#!/bin/sh\nexec large/tool7\n")
    configure(project, "scripts/hook.sh")
    found = verify(sandbox=False)
    assert (found.verdict, found.findings[0].reason) == ("CANNOT TELL", "left-out")
    assert "The copy leaves out: large." in found.notes


def test_a_hook_that_needs_a_folder_beside_the_copy_is_not_blamed(project, tmp_path):
    executable(tmp_path / "tools/say", "#!/bin/sh\necho Hello there\n")
    assert verified(project, "../tools/say", "--no-sandbox")[1]["reason"] == "left-out"


def test_offline_cannot_go_with_no_sandbox():
    assert canary("verify", "--offline", "--no-sandbox").returncode == 64


@in_each("overlay", "bound-copy")
def test_a_hook_is_not_blamed_for_a_rename_that_the_sandbox_cannot_do(sandbox, project):
    (project / "old").mkdir()
    command = """python3 -c 'import os; os.rename("old", os.environ["HOME"] + "/new")'"""
    assert verified(project, command)[1]["reason"] == "left-out"


@in_each(*SANDBOXES, "none")
def test_a_worktree_of_a_bare_repository_can_commit(sandbox, project, home):
    git(project, "init", "--quiet")
    git(project, "commit", "--quiet", "--allow-empty", "--message", "Start")
    git(project, "clone", "--quiet", "--bare", ".", str(bare := home / "bare.git"))
    git(bare, "worktree", "add", "--quiet", str(linked := home / "linked"))
    commit = "git -c user.name=a -c user.email=a@b commit -q --allow-empty -m auto"
    before = snapshot(bare)
    assert printed(linked, f"{commit}; git log --format=%s", *sandbox) == "auto\nStart\n"
    assert snapshot(bare) == before


@in_each("overlay", "bound-copy")
def test_a_relative_link_in_the_home_leads_to_the_project_as_changed(sandbox, project, home):
    (home / "link").symlink_to(os.path.relpath(project, home))
    assert printed(project, "echo new > ~/link/file; cat file") == "new\n"
    assert not (project / "file").exists()


def test_with_no_sandbox_a_temporary_folder_in_the_project_stays_empty(project, monkeypatch):
    (project / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(project / "tmp"))
    assert printed(project, "mktemp", "--no-sandbox")
    assert not os.listdir(project / "tmp")


@pytest.mark.parametrize(
    ("complaint", "is_excused"),
    [
        ("jq: Could not open file .mcp.json: No such file or directory", True),
        ("cat: ~/.claude/projects/notes: No such file or directory", True),
        ("cat: ~/.claude/projects/never-there: No such file or directory", False),
        ("cat: .mcp.json.bak: No such file or directory", False),
        ("cat: projects: No such file or directory", False),
        ("read .mcp.json\nlint: not found", False),
    ],
)
def test_a_hook_is_excused_only_for_a_file_that_was_hidden(complaint, is_excused, project):
    for name in (".mcp.json", ".claude/projects/notes"):
        write_lines(project / name, {})
    with scratch() as box:
        view = CopyView(box, [project], Clones())
        for name in (".mcp.json", ".claude/projects"):
            view.put(view.inside(project / name), None)
        assert ("canary hides" in (view.lacked(complaint) or "")) == is_excused


def test_a_read_only_folder_can_be_changed_in_the_copy(project):
    configure(project, "true")
    (project / ".claude").chmod(0o555)
    with scratch() as box:
        copied = CopyView(box, [project], Clones()).inside(project / ".claude")
        assert copied.stat().st_mode & 0o200  # root could write there in any case
    (project / ".claude").chmod(0o755)
