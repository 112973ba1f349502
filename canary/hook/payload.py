"""Reads the harness's JSON from stdin without ever waiting long for it."""

from __future__ import annotations

import _thread
import os

from canary.hook.failopen import warn
from canary.hook.lightjson import loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PATIENCE_SECONDS = 1.0


def read_payload() -> dict[str, Any]:
    """Returns the payload, or {} when stdin is a terminal, empty, broken or silent."""
    payload = parse_payload(data := read_input())
    if payload is None and data.strip():
        warn("The payload on stdin is not one whole JSON object, so it was left unread.")
    return payload or {}


def read_input() -> bytes:
    if os.isatty(0):
        return b""
    chunks: list[bytes] = []
    finished = _thread.allocate_lock()
    finished.acquire()

    def read() -> None:
        try:
            while chunk := os.read(0, 1 << 20):
                chunks.append(chunk)
                # Some harnesses never close stdin, so a whole object ends the wait.
                if chunk.rstrip().endswith(b"}") and parse_payload(b"".join(chunks)) is not None:
                    break
        except OSError:
            pass
        finished.release()

    # A thread, since select() cannot wait on a pipe on Windows.
    _thread.start_new_thread(read, ())
    finished.acquire(timeout=PATIENCE_SECONDS)
    return b"".join(chunks)


def parse_payload(data: bytes) -> dict[str, Any] | None:
    encoding = "utf-8"
    if b"\0" in data[:4]:  # JSON in UTF-8 has no zeros, and `json` is slow to import
        from json import detect_encoding

        encoding = detect_encoding(data)
    try:
        value = loads(data.decode(encoding, "replace").lstrip("\ufeff"))
    except ValueError:
        return None
    return value if isinstance(value, dict) else None
