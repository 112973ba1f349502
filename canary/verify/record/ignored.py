"""The files of a project that git ignores, and that a fresh clone therefore lacks."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from canary.core.git import git_output

# Each clone installs these again.
_INSTALLED = ("node_modules", ".venv", "venv", "__pycache__")


def ignored_paths(root: Path) -> list[Path]:
    """A folder stands for all that is in it. Installed packages and programs are not listed."""
    flags = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    names = os.fsdecode(git_output(root, "ls-files", *flags) or b"").split("\0")
    paths = {root / name for name in names if name}
    installed = set(filter(_is_installed, paths))
    topmost = (path for path in sorted(paths) if paths.isdisjoint(path.parents))
    return list(all_but(topmost, installed))


def all_but(paths: Iterable[Path], kept: Collection[Path]) -> Iterator[Path]:
    """A folder that holds a kept path gives way to its other contents."""
    for path in (path for path in paths if path not in kept):
        if any(path in each.parents for each in kept) and not path.is_symlink():
            yield from all_but(sorted(path.iterdir()), kept)
        else:
            yield path


def is_among(path: Path, paths: Collection[Path]) -> bool:
    places = {path, path.resolve()}
    return any(place.is_relative_to(each) for place in places for each in paths)


def _is_installed(path: Path) -> bool:
    on_path = any(Path(folder).is_relative_to(path) for folder in os.get_exec_path())
    return on_path or path.name in _INSTALLED or os.path.exists(path / "pyvenv.cfg")
