"""A project's record of hook runs. docs/reference/formats.md describes the folder."""

from __future__ import annotations

import os
import time

from canary.hook.folders import short_hash, user_folder
from canary.hook.lightjson import dumps

FORMAT = 1


def projects_folder(state: str | None) -> str:
    return os.path.join(os.path.expanduser(state) if state else user_folder("state"), "projects")


def project_folder(state: str | None, project: str) -> str:
    name = "".join(c for c in os.path.basename(project)[:40] if c.isascii() and c.isalnum())
    return os.path.join(projects_folder(state), f"{name}-{short_hash(project)}")


class ProjectState:
    """Lock-free: a record is one append, and a claim is one exclusive create."""

    def __init__(self, state: str | None, project: str) -> None:
        self.folder = project_folder(state, project)

    @property
    def opted_in(self) -> bool:
        """Tells whether lines in the person's own config should speak in this project."""
        return os.path.exists(os.path.join(self.folder, "opted-in"))

    def record(self, fields: dict[str, object]) -> None:
        """Records one run of `emit`."""
        self._append("runs", fields)

    def note(self, fields: dict[str, object]) -> None:
        """Records one call of `say` or `gate`."""
        self._append("notes", fields)

    def _append(self, kind: str, fields: dict[str, object]) -> None:
        day = time.strftime("%Y-%m-%d", time.gmtime())
        path = os.path.join(self.folder, kind, f"{day}.jsonl")
        first_today = not os.path.exists(path)
        # The leading newline parts this record from one that was cut off in mid-write.
        line = f"\n{dumps({'format': FORMAT} | fields)}\n".encode()
        descriptor = create(path, os.O_APPEND)
        try:
            if os.write(descriptor, line) < len(line):
                raise OSError("the disk took only part of the record")
        finally:
            os.close(descriptor)
        if first_today:
            from canary.hook.pruning import prune

            prune(self.folder)

    def claim(self, kind: str, *key: str) -> bool:
        """Returns True only to the first caller with this key. Raises OSError if it cannot."""
        path = os.path.join(self.folder, kind, short_hash("\n".join(key)))
        if os.path.exists(path):
            return False
        try:
            os.close(create(path, os.O_EXCL))
        except FileExistsError:
            return False
        return True


def create(path: str, mode: int) -> int:
    flags = os.O_WRONLY | os.O_CREAT | mode | getattr(os, "O_BINARY", 0)
    try:
        return os.open(path, flags, 0o600)
    except FileNotFoundError:
        # makedirs gives its mode to the last folder only.
        previous = os.umask(0o077)
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
        finally:
            os.umask(previous)
        return os.open(path, flags, 0o600)


def replace_file(path: str, content: bytes) -> None:
    """Writes it whole, or raises OSError and leaves no part of it."""
    draft = f"{path}.{os.urandom(4).hex()}"
    try:
        with open(create(draft, os.O_TRUNC), "wb") as file:
            file.write(content)
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.unlink(draft)
