"""Release numbers."""

import re
from collections.abc import Iterable

VERSION = re.compile(r"\d+\.\d+\.\d+(?:-[0-9A-Za-z][0-9A-Za-z.-]*)?")


def version_key(version: str) -> tuple[tuple[int, ...], bool, str]:
    """Sorts by number, with a pre-release before its release."""
    release, _, suffix = version.partition("-")
    return tuple(int(part) for part in re.findall(r"\d{1,18}", release)), not suffix, suffix


def within(version: str | None, since: str | None, before: str | None) -> bool:
    """An unknown version is taken for the newest, as most people's is."""
    if version is None:
        return before is None
    key = version_key(version)
    return (not since or key >= version_key(since)) and (not before or key < version_key(before))


def nearest(version: str | None, measured: Iterable[str]) -> str | None:
    """The measured release that `version` rests on: the last up to it, or else the first."""
    ordered = sorted(measured, key=version_key)
    earlier = [each for each in ordered if not version or version_key(each) <= version_key(version)]
    return earlier[-1] if earlier else next(iter(ordered), None)
