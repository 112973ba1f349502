"""Removes old state, in this project's folder and in those of projects that nobody opens."""

from __future__ import annotations

import os
import time

KEEP_SECONDS = 30 * 24 * 3600
_PATIENCE_SECONDS = 0.25  # a hook is waiting, and the rest can go another day
_AGEING = ("runs", "notes", "once", "gates")


def prune(folder: str) -> None:
    """Removes old state from this project's `folder` and from the others. It never raises."""
    oldest, end = time.time() - KEEP_SECONDS, time.monotonic() + _PATIENCE_SECONDS
    for kind in _AGEING:
        _remove_old(os.path.join(folder, kind), oldest)
    for other in _entries(os.path.dirname(folder)):
        if time.monotonic() > end:
            return
        if other.path != folder and _is_state_folder(other):
            _prune_other(other.path, oldest)


def _is_state_folder(entry: os.DirEntry[str]) -> bool:
    """Tells whether canary made this folder, since --state may name one with the person's own."""
    _, dash, digest = entry.name.rpartition("-")
    return bool(dash) and len(digest) == 16 and not digest.strip("0123456789abcdef")


def _prune_other(folder: str, oldest: float) -> None:
    if os.path.islink(folder):
        return
    if sum(_remove_old(os.path.join(folder, kind), oldest) for kind in _AGEING):
        return
    # With every run gone, nothing is known of the shapes that were tried.
    _remove_old(os.path.join(folder, "tried"), oldest)
    for path in [*(os.path.join(folder, kind) for kind in (*_AGEING, "tried")), folder]:
        try:
            os.rmdir(path)  # fails where anything is left, such as `opted-in`
        except OSError:
            pass


def _remove_old(folder: str, oldest: float) -> int:
    """Removes old files and counts those left. Files that share a stem stay or go together."""
    stems = {entry: entry.name.partition(".")[0] for entry in _entries(folder)}
    fresh = {stem for entry, stem in stems.items() if not _is_old(entry, oldest)}
    for entry in (entry for entry, stem in stems.items() if stem not in fresh):
        try:
            os.unlink(entry.path)
        except OSError:
            pass
    return len(fresh)


def _is_old(entry: os.DirEntry[str], oldest: float) -> bool:
    try:
        return entry.stat().st_mtime < oldest
    except OSError:
        return False


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []
