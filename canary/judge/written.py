"""Tells the files that hooks changed from those that the harness wrote meanwhile."""

import os
import re
from collections.abc import Sequence

from canary.session.trace import Trace

_DRAFT = re.compile(r"\b(tmp|lock|journal|wal|shm)\b[^/]*$")  # gone by the end of the control


def by_hooks(paths: Sequence[str] | None, control: Trace | None) -> list[str] | None:
    """What the harness writes, it also writes in the control."""
    if paths is None:
        return None
    usual = {_kind(path) for path in (control and control.written) or ()}
    folders = set(map(os.path.dirname, usual))
    drafts = {p for p in paths if _DRAFT.search(p) and os.path.dirname(_kind(p)) in folders}
    own = (path for path in paths if not path.endswith(".pyc"))  # Python's doing, not the hook's
    return [path for path in own if _kind(path) not in usual and path not in drafts]


def _kind(path: str) -> str:
    return re.sub(r"[\w-]*\d[\w-]*", "*", path)
