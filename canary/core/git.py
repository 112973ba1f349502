"""Asks git about the person's repository, changing nothing."""

import os
from dataclasses import dataclass
from pathlib import Path

from canary.hook.folders import project_root


@dataclass(frozen=True)
class Checkout:
    root: Path
    main: Path  # the main checkout, which is `root` unless this is a linked worktree

    @property
    def linked(self) -> bool:
        return self.main != self.root


def locate(folder: Path) -> Checkout | None:
    """Read from git's files, without running it."""
    root = Path(project_root(str(folder)))
    marker = root / ".git"
    if not marker.exists():
        return None
    try:
        own = root / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()
        common = (own / os.fsdecode((own / "commondir").read_bytes()).strip()).resolve()
    except (OSError, ValueError):
        return Checkout(root, root)  # an ordinary checkout, or a submodule
    return Checkout(root, common.parent)


def git_output(folder: Path, *arguments: str, index: str = "", given: bytes = b"") -> bytes | None:
    """Reads the person's repository, taking no lock and starting none of its helpers.

    A command that writes must be given a copy of the `index`.
    """
    import subprocess  # slow, and most commands only locate

    env = {name: value for name, value in os.environ.items() if not is_git_location(name)}
    env |= {"GIT_INDEX_FILE": index} if index else {}
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=env, input=given, capture_output=True)
    except OSError:
        return None
    return None if done.returncode else done.stdout


def git_path(folder: Path, name: str) -> Path | None:
    """One of git's own files, wherever this checkout keeps it."""
    stated = git_output(folder, "rev-parse", "--git-path", name)
    return (folder / os.fsdecode(stated).rstrip("\n")).resolve() if stated else None


def is_git_location(variable: str) -> bool:
    """Set when canary runs inside a git hook, and naming the real repository."""
    names = ("DIR", "WORK_TREE", "INDEX_FILE", "COMMON_DIR", "OBJECT_DIRECTORY", "PREFIX")
    return variable in {f"GIT_{name}" for name in names}
