"""Finds the files to read."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from canary.base.errors import UsageError
from canary.registry.harness import Harness
from canary.transcripts import stores, unpacking
from canary.transcripts.find import stored_transcripts
from canary.transcripts.lines import Unreadable

_PACKED = ("", *unpacking.SUFFIXES)
_SUFFIXES = (
    *(kind + packing for kind in (".jsonl", ".ndjson", ".json") for packing in _PACKED),
    *(".db", ".sqlite", ".sqlite3"),
)


@dataclass(frozen=True, slots=True)
class Source:
    path: str
    size: int  # -1 for what only this process can read, such as a pipe
    harness: str | None = None  # whose folder it lies in
    named: bool = False
    with_subagents: bool = True


def stored(harnesses: list[Harness]) -> list[Source]:
    found = {str(path): each.id for each in harnesses for path in stored_transcripts(each)}
    return [Source(path, _size(path), harness) for path, harness in sorted(found.items())]


def named(paths: Sequence[str | Path], problems: list[tuple[str, str]]) -> list[Source]:
    """Folders that cannot be listed are added to `problems`."""
    found: dict[str, Source] = {}
    for path in map(str, paths):
        if os.path.isdir(path):
            for each in _walk(path, problems):
                found.setdefault(each, Source(each, _size(each), with_subagents=False))
        elif path == "-" or os.path.lexists(path) or _in_store(path):
            found[path] = Source(path, _size(path), named=True)
        else:
            raise UsageError(f"There is no file or folder {path}.")
    return list(found.values())


def _in_store(path: str) -> bool:
    try:
        return stores.split(Path(path)) is not None
    except Unreadable:
        return False


def _walk(folder: str, problems: list[tuple[str, str]]) -> Iterator[str]:
    def refused(error: OSError) -> None:
        problems.append((str(error.filename), str(error.strerror).lower()))

    for parent, folders, names in os.walk(folder, onerror=refused):
        folders[:] = sorted(set(folders) - {".git", "node_modules"})
        for name in sorted(names):
            path = os.path.join(parent, name)
            # Not a pipe, which would wait for ever.
            if name.lower().endswith(_SUFFIXES) and os.path.isfile(path):
                yield path


def _size(path: str) -> int:
    if path != "-" and os.path.isfile(path):
        return os.path.getsize(path)
    return 0 if "#" in path else -1
