"""From the paths in a harness's data to files on this machine."""

import os
from fnmatch import fnmatchcase
from glob import escape, glob
from pathlib import Path

from canary.base.drafts import draft_of, drafts_in_force
from canary.registry.harness import Harness


def matching_files(base: Path, pattern: str, *, hidden: bool = False) -> list[Path]:
    whole = os.path.join(escape(str(base)), pattern.lstrip("/"))
    found = glob(whole, recursive=True, include_hidden=hidden)
    new = (p for p in drafts_in_force() if fnmatchcase(str(p), whole) and not p.exists())
    paths = (*map(Path, found), *new)
    return sorted(p for p in paths if not (draft := draft_of(p)) or draft.content is not None)


def system_root() -> Path:
    """CANARY_SYSTEM_ROOT stands in for the root folder, where machine-wide settings are."""
    return Path(os.environ.get("CANARY_SYSTEM_ROOT") or os.sep)


def user_place(harness: Harness, path: str) -> tuple[Path, str]:
    """A path from the home folder, split where one of the harness's variables moves it."""
    for variable, prefix in harness.config.home_variables.items():
        if (moved := os.environ.get(variable)) and (not prefix or path.startswith(f"{prefix}/")):
            return Path(moved).expanduser().absolute(), path.removeprefix(prefix).lstrip("/")
    return Path.home(), path


def user_path(harness: Harness, path: str) -> Path:
    base, rest = user_place(harness, path)
    return base / rest
