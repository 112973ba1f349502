"""Release numbers. A hook loads this, so it does without `re`."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

VERSION_PATTERN = r"\d+\.\d+\.\d+(?:-[0-9A-Za-z][0-9A-Za-z.-]*)?"


def version_key(version: str) -> tuple[tuple[int, ...], bool, str]:
    """Sorts by number, with a pre-release before its release."""
    release, _, suffix = version.partition("-")
    numbers = "".join(c if c in "0123456789" else " " for c in release).split()
    return tuple(int(number[:18]) for number in numbers), not suffix, suffix


def within(version: str | None, since: str | None, before: str | None) -> bool:
    """Tells whether the version is in the range. An unknown one is taken for the newest."""
    if version is None:
        return before is None
    key = version_key(version)
    return (not since or key >= version_key(since)) and (not before or key < version_key(before))


def nearest(version: str | None, measured: "Iterable[str]") -> str | None:
    """Returns the last measured release up to `version`, or else the first."""
    ordered = list(measured)
    if version in ordered:
        return version
    ordered.sort(key=version_key)
    limit = version_key(version) if version else None
    earlier = [each for each in ordered if not limit or version_key(each) <= limit]
    return earlier[-1] if earlier else next(iter(ordered), None)
