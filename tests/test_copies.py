"""A copy gives the same answers as an overlay. The projects are constructed."""

import errno
import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from canary.api import verify
from canary.sandbox import copying
from canary.sandbox.choosing import Sandbox
from canary.sandbox.mirror import Needs
from canary.sandbox.scratch import scratch
from tests.cases import git
from tests.support import executable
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

MAIN_GUARD = """import { fileURLToPath } from "node:url";
if (process.argv[1] === fileURLToPath(import.meta.url)) console.log("Started as the program");
"""


@in_each(*SANDBOXES, "none")
@pytest.mark.parametrize("dirty", [False, True])
def test_diff_index_says_what_it_says_in_the_real_tree(dirty, sandbox, home):
    project, _ = lay_out_valuables(home)
    for folder in (project / "lib", project):
        os.utime(next(folder.glob("[ti][rn]*.txt")), (0, 1e9))
        git(folder, "update-index", "--refresh")
    if dirty:
        (project / "tracked.txt").write_text("ours\n")
    command = "for at in . lib; do git -C $at diff-index --quiet HEAD --; echo $?; done"
    assert printed(project, command, *sandbox) == f"{int(dirty)}\n0\n"


@in_each(*SANDBOXES)
@pytest.mark.parametrize("folder", [".claude/hooks", "bin", ".config/team/hooks", "dotfiles"])
def test_a_script_in_the_home_is_a_file_and_not_a_link(folder, sandbox, project, home):
    executable(home / folder / "hook.mjs", MAIN_GUARD)
    if folder == "dotfiles":
        git(home / folder, "init", "--quiet")
    assert printed(project, f"node ~/{folder}/hook.mjs") == "Started as the program\n"


@in_each(*SANDBOXES)
def test_a_hook_finds_and_changes_its_notes_in_the_home(sandbox, project, home):
    for name in (".claude/memory/a.md", "notes/old/b.md"):
        executable(home / name, "mine\n")
    before = snapshot(home)
    command = (
        "for f in $(find ~/.claude ~/notes -type f -name '*.md'); do echo new >> $f; cat $f; done"
    )
    assert (printed(project, command), snapshot(home)) == ("mine\nnew\n" * 2, before)


@in_each("overlay", "bound-copy", "landlock")
def test_a_program_can_write_in_a_cache_that_no_hook_names(sandbox, project, home):
    executable(home / ".cache/tool/a/index", "old\n")
    before = snapshot(home)
    command = "for f in ~/.c*/t*/*/i*; do echo new >> $f; mv $f $f.2; cat $f.2; done"
    assert (printed(project, command), snapshot(home)) == ("old\nnew\n", before)


@in_each("bound-copy", UNMOUNTED)
def test_a_key_that_a_guard_names_is_not_copied(sandbox, project, home):
    executable(home / ".ssh/id_rsa", "constructed").chmod(0o600)
    assert printed(project, "find ~/.ssh/ -type f; cat ~/.ssh/id_rsa") == "constructed"


@in_each(*SANDBOXES)
def test_temporary_files_work_and_none_is_left(sandbox, project):
    name = f"/tmp/hook-{os.urandom(4).hex()}"
    command = f"""set -e; cd /; echo a > "$(mktemp)"; echo b > {name}; echo c >> {name}
        mkdir -p {name}.d/e; mv {name} {name}.d/e/f; chmod +x {name}.d/e/f; ln -s e {name}.d/g
        cp {name}.d/g/f "$(mktemp {name}.XXXXXX)"; rm -r {name}.d; cat {name}.*"""
    assert printed(project, command) == "b\nc\n"
    assert not list(Path("/").glob(f"{name[1:]}*"))


@in_each(*SANDBOXES)
def test_a_temporary_file_that_was_there_stays_as_it_was(sandbox, project):
    (old := Path(f"/tmp/hook-{os.urandom(4).hex()}")).write_text("mine\n")
    verified(project, f"echo new > {old}; chmod 0 {old}; mv {old} {old}.moved; rm -f {old}")
    assert (old.read_text(), old.stat().st_mode & 0o600) == ("mine\n", 0o600)
    old.unlink()


def test_a_copy_is_made_once_and_each_launch_finds_it_as_it_was(home, monkeypatch):
    project, _ = lay_out_valuables(home, wreck_home=False)
    (project / "link").symlink_to(project / "tracked.txt")
    copies, copy = [], copying.copy
    monkeypatch.setattr("canary.sandbox.clone.copy", lambda *a: copies.append(a) or copy(*a))
    look = "find . -printf '%p %y %m\n' | sort; cat link lib/inner.txt; git status -s; git log"
    ruin = f"./wreck.sh .; mkdir new; chmod 0 .gitignore; rm -r ignored; ln -s {home} ignored"
    sandbox, seen, before = Sandbox("none"), [], snapshot(home)
    for command in (look, ruin, look, "rm -rf .git ./*", look):
        with scratch() as box, closing(sandbox.view(box, [project], Needs())) as view:
            seen.append(view.run(["sh", "-c", command], view.inside(project), box.env, 30).stdout)
    sandbox.clones.clear()
    assert ("Start" in seen[0], seen[2], seen[4]) == (True, seen[0], seen[0])
    assert (len(copies), snapshot(home)) == (1, before)


@pytest.mark.parametrize("body", ["echo cp: invalid option -- c >&2; exit 1", None])
def test_a_copy_is_whole_even_where_cp_fails(body, project, tmp_path, monkeypatch):
    monkeypatch.setattr(copying, "_CLONE", [str(tmp_path / "cp")])
    if body:
        executable(tmp_path / "cp", f"#!/bin/sh\n{body}\n")
    executable(project / "deep/er/say", "#!/bin/sh\necho Hello there\n")
    (project / "say").symlink_to("deep/er/say")
    configure(project, "./say")
    assert verify(sandbox=False).findings[0].extra["runs"][0]["stdout"] == "Hello there\n"


def test_a_full_disk_is_named_and_nothing_is_judged(project, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(copying, "_CLONE", ["false"])
    monkeypatch.setattr(shutil, "copy2", full)
    configure(project, "true")
    (finding,) = (found := verify(sandbox=False)).findings
    assert (found.exit_status, finding.reason, "TMPDIR" in finding.fix) == (3, "no-room", True)


@in_each(UNMOUNTED, "none")
def test_mise_is_told_to_trust_the_copy(sandbox, project):
    command = 'case $PWD in "$MISE_TRUSTED_CONFIG_PATHS"/*) echo trusted; esac'
    assert printed(project, command, *sandbox) == "trusted\n"


@in_each(*SANDBOXES)
def test_a_hook_cannot_end_another_program(sandbox, project):
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as other:
        command = f"kill {other.pid}; kill -- -{other.pid}; sleep 9 & kill $!; wait $!; echo $?"
        said, status = printed(project, command), other.poll()
        other.kill()
    assert (said, status) == ("143\n", None)
