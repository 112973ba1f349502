"""Reads back what `emit`, `say` and `gate` recorded."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from canary.base.errors import UsageError
from canary.core.jsondata import loads
from canary.hook.state import FORMAT, project_folder, projects_folder


class Run(Struct, frozen=True, kw_only=True):
    """One call of the hook. Without a sentinel, `silence` says why nothing was printed."""

    format: int = FORMAT
    time: float
    harness: str
    version: str | None = None
    event: str | None = None
    shape: str | None = None
    sentinel: str | None = None
    silence: str | None = None
    session: str | None = None
    agent: str | None = None
    transcript: str | None = None
    cwd: str = ""
    project: str = ""


def project_runs(state: str | None, project: Path) -> list[Run]:
    """Oldest first."""
    return _read(Path(project_folder(state, str(project))).glob("runs/*.jsonl"))


def all_runs(state: str | None) -> list[Run]:
    return _read(Path(projects_folder(state)).glob("*/runs/*.jsonl"))


def project_notes(state: str | None, project: Path) -> list[dict[str, Any]]:
    """What `say` and `gate` recorded, oldest first."""
    notes = _records(Path(project_folder(state, str(project))).glob("notes/*.jsonl"))
    return sorted((n for n in notes if isinstance(n.get("time"), float)), key=lambda n: n["time"])


def _read(files: Iterable[Path]) -> list[Run]:
    runs = []
    for record in _records(files):
        with suppress(msgspec.ValidationError):
            runs.append(msgspec.convert(record, Run))
    return sorted(runs, key=lambda run: run.time)


def _records(files: Iterable[Path]) -> Iterator[dict[str, Any]]:
    for path in files:
        try:
            lines = path.read_bytes().split(b"\n")
        except FileNotFoundError:
            continue  # pruned a moment ago
        except OSError as error:
            raise UsageError(f"Cannot read canary's state in {path}: {error.strerror}.") from error
        for line in filter(None, lines):
            try:
                record = loads(line)
                if record["format"] > FORMAT:
                    raise UsageError(f"{path} was written by a newer canary. Upgrade this one.")
            except (ValueError, KeyError, TypeError):
                continue  # cut off in mid-write
            yield record
