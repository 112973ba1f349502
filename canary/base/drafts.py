"""Changes to people's files that are being tried, and are not written.

While they are in force, whatever reads a config file or a script gets the draft, and so does
every launch.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Draft(NamedTuple):
    content: bytes | None  # None for a file that is not there
    executable: bool = False
    link: str | None = None  # it is to be a link to this file, which has that content


Drafts = Mapping[Path, Draft]  # by real path, or by that of a link which is to go
_in_force: dict[Path, Draft] = {}


@contextmanager
def trying(drafts: Drafts) -> Iterator[None]:
    before = dict(_in_force)
    _in_force.clear()
    _in_force.update(drafts)
    try:
        yield
    finally:
        _in_force.clear()
        _in_force.update(before)


def drafts_in_force() -> Drafts:
    return _in_force


def draft_of(path: Path) -> Draft | None:
    if not _in_force:
        return None
    return _in_force.get(own_path(path)) or _in_force.get(Path(os.path.realpath(path)))


def is_file(path: Path) -> bool:
    return draft.content is not None if (draft := draft_of(path)) else os.path.isfile(path)


def own_path(path: Path) -> Path:
    """Returns the real path of a link itself, and not that of its target."""
    return Path(os.path.realpath(path.parent), path.name)


def on_disk(path: Path) -> Draft:
    readable = path.is_file() and os.access(path, os.R_OK)
    return Draft(path.read_bytes(), os.access(path, os.X_OK)) if readable else Draft(None)


def current(path: Path) -> Draft:
    return draft_of(path) or on_disk(path)
