"""Remembers which of a project's cases did not pass, for `canary test --last-failed`."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from canary.base.errors import UsageError
from canary.base.files import write_whole
from canary.core.findings import Finding
from canary.core.folders import user_folder
from canary.hook.folders import short_hash


class _Kept(msgspec.Struct):
    format: Literal[1]
    cases: list[str]


def last_failed(root: Path) -> set[str]:
    """The names of the cases. A file that cannot be read only means that all are played."""
    try:
        return set(msgspec.json.decode(_path(root).read_bytes(), type=_Kept).cases)
    except (OSError, msgspec.DecodeError):
        return set()


def remember(root: Path, findings: Iterable[Finding]) -> None:
    """A case that was not played keeps its place."""
    played = [each for each in findings if "case" in each.extra and not each.minor]
    failed = {each.extra["case"] for each in played if not each.extra["passed"]}
    before = last_failed(root)
    if (now := before - {each.extra["case"] for each in played} | failed) != before:
        with suppress(UsageError):  # a cache that is read-only spoils no result
            write_whole(_path(root), msgspec.json.encode(_Kept(1, sorted(now))))


def _path(root: Path) -> Path:
    return Path(user_folder("cache"), "last-failed", f"{short_hash(str(root.resolve()))}.json")
