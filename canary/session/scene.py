"""The state of the project in which a plan is played."""

import os
import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from canary.sandbox import process
from canary.sandbox.view import View

SLOW_SECONDS = 15
FAILURE = "FAILED: 1 error. This check fails on purpose during a hook test."


@dataclass(frozen=True)
class Scene:
    files: dict[Path, str] = field(default_factory=dict)  # laid over the project
    env: dict[str, str] = field(default_factory=dict)
    failing: tuple[str, ...] = ()  # commands, by their first words, that a stand-in makes fail
    branch: str = ""
    staged: bool = False  # the files are added to git's index
    missing: tuple[str, ...] = ()  # programs that are not on PATH
    slow: tuple[str, ...] = ()  # programs whose stand-in hangs
    links: dict[Path, Path] = field(default_factory=dict)  # each with its target
    worktree: str = ""  # a branch that is checked out in a folder of its own
    permission_mode: str = ""

    def worktree_in(self, root: Path) -> Path:
        return root / ".worktrees" / self.worktree

    @property
    def changes_path(self) -> bool:
        return bool(self.failing or self.missing or self.slow)

    def joined(self, other: "Scene") -> "Scene":
        return Scene(
            self.files | other.files,
            self.env | other.env,
            tuple(dict.fromkeys(self.failing + other.failing)),
            self.branch or other.branch,
            self.staged or other.staged,
        )

    def lay_files(self, view: View) -> None:
        for path, text in self.files.items():
            view.put(view.inside(path), text.encode())

    def set_up_git(self, view: View, root: Path) -> None:
        """It makes the links too, since only a command inside the view can."""
        git, lines = "git -c core.hooksPath=/dev/null", []
        if self.branch:
            branch = shlex.quote(f"refs/heads/{self.branch}")
            lines += [f"{git} update-ref {branch} HEAD", f"{git} symbolic-ref HEAD {branch}"]
        if self.staged:
            paths = (str(view.inside(each)) for each in self.files if each.is_relative_to(root))
            lines.append(f"{git} --literal-pathspecs add --force -- {shlex.join(paths)}")
        if self.worktree:
            folder, branch = map(
                shlex.quote, (str(view.inside(self.worktree_in(root))), self.worktree)
            )
            lines += [f"{git} branch {branch}", f"{git} worktree add --force {folder} {branch}"]
        for link, target in self.links.items():
            lines.append(
                shlex.join(["ln", "-sf", str(view.inside(target)), str(view.inside(link))])
            )
        if lines:
            command, env = ["/bin/sh", "-c", "\n".join(lines)], view.box.env | view.hooks_env
            view.run(command, view.inside(root), env, process.deadline())

    def search_path(self, folder: Path, path: str) -> str:
        """`path` behind the stand-ins, which it writes in `folder`."""
        for program in self.missing:
            path = _without(program, path, folder.with_name("programs"))
        if not (self.failing or self.slow):
            return path
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        commands = [each.split() for each in self.failing]
        for name in {words[0] for words in commands}:
            lines = ["#!/bin/sh"]
            for words in (words for words in commands if words[0] == name):
                opening = shlex.quote("".join(f"{word} " for word in words[1:]))
                lines.append(f'case "$* " in {opening}*) echo "{FAILURE}"; exit 1;; esac')
            real = shutil.which(name, path=path)
            missing = f"echo {shlex.quote(name)}: command not found >&2; exit 127"
            lines.append(f'exec {shlex.quote(real)} "$@"\n' if real else f"{missing}\n")
            (folder / name).write_text("\n".join(lines))
            (folder / name).chmod(0o755)
        for name in self.slow:
            (folder / name).write_text(f"#!/bin/sh\nexec sleep {SLOW_SECONDS}\n")
            (folder / name).chmod(0o755)
        return f"{folder}{os.pathsep}{path}"


def _without(program: str, path: str, folder: Path) -> str:
    """Each folder that has the program gives way to one with links to all its other files."""
    folders = []
    for number, real in enumerate(path.split(os.pathsep)):
        if os.path.lexists(os.path.join(real, program)):
            (links := folder / program / str(number)).mkdir(parents=True, exist_ok=True)
            for name in {*os.listdir(real)} - {program, *os.listdir(links)}:
                (links / name).symlink_to(os.path.abspath(os.path.join(real, name)))
            real = str(links)
        folders.append(real)
    return os.pathsep.join(folders)
