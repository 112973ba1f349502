"""Sessions kept in SQLite. The path `STORE#SESSION` names one of a store's many."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from msgspec import Struct

from canary.core.jsondata import loads
from canary.registry.harness import Harness
from canary.registry.transcript_format import Store
from canary.transcripts.lines import Unreadable
from canary.transcripts.sqlite import is_sqlite, reading
from canary.transcripts.unpacking import spooled


class StoredSession(Struct, frozen=True):
    store: Path
    id: str
    cwd: str | None
    time: float
    parent: str | None  # set for a subagent's

    @property
    def path(self) -> Path:
        return self.store.with_name(f"{self.store.name}#{self.id}")


def split(path: Path) -> tuple[Path, str | None] | None:
    """Returns the store and the session that `path` names, or None if it names no store."""
    if is_sqlite(path):
        return path, None
    name, _, session = path.name.rpartition("#")
    if name and session and is_sqlite(store := path.parent / name):
        return store, session
    return None


def sessions(store: Path, harnesses: list[Harness]) -> list[StoredSession]:
    """Lists the store's sessions, newest first. Raises Unreadable."""
    with _recognised(store, harnesses) as (_, _, listed):
        return listed


def export(store: Path, session: str | None, harnesses: list[Harness]) -> BinaryIO:
    """Writes a session's rows, or the newest session's, to a temporary JSON Lines file."""
    with _recognised(store, harnesses) as (database, form, listed):
        fitting = (s for s in listed if (s.id == session if session else not s.parent))
        if (chosen := next(fitting, None)) is None:
            raise Unreadable(f"the store has no session {session or 'in it'}")
        records = map(_record, database.execute(form.records, {"session": chosen.id}))
        return spooled(json.dumps(each, separators=(",", ":")).encode() + b"\n" for each in records)


@contextmanager
def _recognised(
    store: Path, harnesses: list[Harness]
) -> Iterator[tuple[sqlite3.Connection, Store, list[StoredSession]]]:
    """Opens the store in the first form whose two queries fit its tables."""
    with reading(store) as database:
        for form in (form for harness in harnesses for form in harness.transcript.stores):
            try:
                database.execute(f"EXPLAIN {form.records}", {"session": ""})
                rows = database.execute(form.sessions, {"folder": store.resolve().parent.name})
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
                    raise
                continue
            written = _last_written(store)
            listed = [_session(store, dict(row), written) for row in rows]
            yield database, form, sorted(listed, key=lambda each: each.time, reverse=True)
            return
    raise Unreadable("it is a SQLite database, and no harness's transcript.stores fits its tables")


def _session(store: Path, row: dict[str, Any], written: float) -> StoredSession:
    if "id" not in row:
        raise Unreadable("the `sessions` query in the harness file has no column `id`")
    time = row["time"] if isinstance(row.get("time"), int | float) else written
    cwd = row["cwd"] if isinstance(row.get("cwd"), str) else None
    return StoredSession(store, str(row["id"]), cwd, time, row.get("parent"))


def _last_written(store: Path) -> float:
    log = Path(f"{store.resolve()}-wal")
    return max(each.stat().st_mtime for each in (store, log) if each.exists())


def _record(row: sqlite3.Row) -> dict[str, Any]:
    record = {
        name: value.decode(errors="replace") if isinstance(value, bytes) else value
        for name, value in dict(row).items()
        if value is not None
    }
    if isinstance(data := record.get("data"), str):
        with suppress(ValueError):
            record["data"] = loads(data.encode())
    return record
