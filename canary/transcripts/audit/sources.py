"""Finds the files to read."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from canary.base.errors import UsageError
from canary.registry.harness import Harness
from canary.transcripts import stores
from canary.transcripts.find import stored_transcripts
from canary.transcripts.folders import files_in


class InputFile(Struct, frozen=True):
    path: str
    size: int  # -1 for what only this process can read, such as a pipe
    harness: str | None = None  # whose folder it lies in
    named: bool = False
    with_subagents: bool = True


def stored_files(harnesses: list[Harness]) -> list[InputFile]:
    found = {str(path): each.id for each in harnesses for path in stored_transcripts(each)}
    return [InputFile(path, _size(path), harness) for path, harness in sorted(found.items())]


def named_files(paths: Sequence[str | Path], problems: list[tuple[str, str]]) -> list[InputFile]:
    """Lists the files that `paths` stand for. A folder that cannot be read goes in `problems`."""

    def refused(error: OSError) -> None:
        problems.append((str(error.filename), str(error.strerror).lower()))

    found: dict[str, InputFile] = {}
    for path in map(str, paths):
        if os.path.isdir(path):
            for each in files_in(path, refused):
                found.setdefault(each, InputFile(each, _size(each), with_subagents=False))
        elif path == "-" or os.path.lexists(path) or stores.split(Path(path)):
            found[path] = InputFile(path, _size(path), named=True)
        else:
            raise UsageError(f"There is no file or folder {path}.")
    return list(found.values())


def _size(path: str) -> int:
    with suppress(OSError, ValueError):
        if path != "-" and stat.S_ISREG((status := os.stat(path)).st_mode):
            return status.st_size
    return 0 if "#" in path else -1
