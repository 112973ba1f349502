"""The sandboxes, around hooks that are run by themselves. The projects are constructed."""

import os
import shutil
import socket
import tempfile
from pathlib import Path

import pytest

from canary.api import verify
from canary.sandbox import copying
from canary.sandbox.copy import CopyView
from canary.sandbox.scratch import scratch
from tests.cases import git
from tests.support import canary, executable, report, write_lines
from tests.wrecking import SANDBOXES, in_each, lay_out_valuables, snapshot


def configure(project, command):
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}
    write_lines(project / ".claude/settings.json", {"hooks": hooks})


def verified(project, command, *flags):
    configure(project, command)
    _, found = report("verify", "--yes", *flags, cwd=project)
    (finding,) = found["findings"]
    return found, finding


def printed(project, command, *flags):
    return verified(project, command, *flags)[1]["runs"][0]["stdout"]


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


@in_each("overlay")
def test_the_report_names_the_files_that_a_hook_tried_to_change(sandbox, project):
    configure(project, "mkdir logs; echo a > logs/a.json; echo b > ~/b")
    assert "tried to change ~/b, logs/a.json" in canary("verify", "--yes").stdout


@in_each("bound-copy", "seatbelt")
def test_a_hook_is_not_blamed_for_a_write_that_was_denied(sandbox, project, home):
    (home / "logs").mkdir()
    assert verified(project, "echo a > ~/logs/a")[1]["reason"] == "left-out"


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ('while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "a write landed"),
        ("echo setting up uid map: Permission denied >&2; exit 1", "uid map"),
    ],
)
def test_a_sandbox_that_fails_its_proof_is_not_used(body, why, project, home, tmp_path):
    executable(tmp_path / "bin/bwrap", f"#!/bin/sh\n{body}\n")  # constructed
    configure(project, "touch ran")
    done = canary("verify")
    warning = " ".join(done.stderr.split())
    assert done.returncode == 64
    assert all(words in warning for words in ("NO SANDBOX", why, "apt install bubblewrap"))
    assert not [*project.glob(".canary-proof*"), *home.glob(".canary-proof*")]
    status, found = report("verify", "--yes", "--offline")
    assert (status, found["findings"][0]["reason"]) == (3, "no-sandbox")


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


@in_each(*SANDBOXES)
@pytest.mark.parametrize(("flags", "right"), [([], "0 0\n"), (["--offline"], "1 1\n")])
def test_offline_cuts_the_network_and_the_machines_sockets(flags, right, sandbox, project):
    folder = tempfile.mkdtemp(dir="/tmp")
    with (
        socket.create_server(("127.0.0.1", 0)) as port,
        socket.create_server(f"{folder}/s", family=socket.AF_UNIX),
    ):
        tries = (
            f"socket().connect_ex({port.getsockname()}), socket(AF_UNIX).connect_ex('{folder}/s')"
        )
        (project / "try.py").write_text(
            f"from socket import *\nprint(*(+(n > 0) for n in ({tries})))"
        )
        output = printed(project, "python3 try.py", *flags)
    shutil.rmtree(folder)
    assert output == right


@pytest.mark.parametrize("sandbox", ["bound-copy"], indirect=True)
def test_a_socket_that_goes_away_as_the_sandbox_starts_does_not_stop_it(sandbox, project, tmp_path):
    wrapper = tmp_path / "bin/bwrap"
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        wrapper.write_text(wrapper.read_text().replace("exec ", f"rm -f {folder}/s; exec "))
        with socket.create_server(f"{folder}/s", family=socket.AF_UNIX):
            assert printed(project, "echo Hello there", "--offline") == "Hello there\n"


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
        view = CopyView(box, [project])
        for name in (".mcp.json", ".claude/projects"):
            view.put(view.inside(project / name), None)
        assert ("canary hides" in (view.lacked(complaint) or "")) == is_excused


def test_a_read_only_folder_can_be_changed_in_the_copy(project):
    configure(project, "true")
    (project / ".claude").chmod(0o555)
    with scratch() as box:
        copied = CopyView(box, [project]).inside(project / ".claude")
        assert copied.stat().st_mode & 0o200  # root could write there in any case
    (project / ".claude").chmod(0o755)
