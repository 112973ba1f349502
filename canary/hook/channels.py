"""Which shape to print on this event of this release, from the compiled observations."""

from __future__ import annotations

import os

from canary.hook import facts
from canary.hook.folders import registries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from canary.hook.facts import Facts
    from canary.hook.firing import Firing

_COMPILER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "registry", "channels.py")
_TAIL_BYTES = 1 << 16
_UNKNOWN = {"context": None, "refusal": None, "size": None, "unknown": True}


def load(harness: Facts) -> Facts:
    files = []
    for registry in registries():
        folder = os.path.join(registry, harness["id"])
        observed = os.path.join(folder, "observations")
        names = sorted(os.listdir(observed)) if os.path.isdir(observed) else []
        files += [os.path.join(folder, name) for name in ("harness.toml", "replies.toml")]
        files += [os.path.join(observed, name) for name in names if name.endswith(".json")]
    files += [os.path.join(each, facts.GENERIC, "harness.toml") for each in registries()]
    stamped = [path for path in (*files, _COMPILER) if os.path.isfile(path)]
    own = [path for path in files[: -len(registries())] if path in stamped]
    return facts.cached(f"channels-{harness['id']}", stamped, lambda: _compile(harness, own))


def _compile(harness: Facts, files: list[str]) -> tuple[Facts, bool]:
    from canary.base.errors import CanaryError
    from canary.hook.failopen import warn
    from canary.registry.channels import compile_channels

    try:
        return compile_channels(harness, files), True
    except CanaryError as error:
        warn(f"{error} Going on without your files for {harness['name']}.")
        shipped = [path for path in files if path.startswith(registries()[0])]
        return compile_channels(harness, shipped), False


def choose(compiled: Facts, firing: Firing) -> Facts:
    """The `context` and `refusal` channels, or None for each, and the `size` that arrives."""
    if firing.event not in compiled["events"]:
        return _UNKNOWN
    releases: dict[str, Facts] = dict(compiled["events"][firing.event]["releases"])
    safest = releases.pop("")
    if all(choice == safest for choice in releases.values()):
        return safest
    if not (version := _version(firing, compiled["replies"].get("version", {}))):
        return safest
    earlier = [each for each in releases if _numbers(each) <= version]
    return releases[earlier[-1] if earlier else next(iter(releases))]


def _version(firing: Firing, hints: Facts) -> tuple[int, ...]:
    """The lowest release that anything shows, or () if nothing does."""
    found = [firing.text("version")]
    # An agent started by another inherits its variables, with a session id that is not its own.
    if "variable" in hints and os.environ.get(hints.get("session_variable", "")) == firing.session:
        found.append(os.environ.get(hints["variable"], "").partition(hints.get("after", "="))[2])
    if marker := hints.get("transcript_after"):
        _, seen, rest = _tail(firing.text("transcript")).rpartition(marker)
        found.append(rest if seen else "")
    paths = (os.path.expanduser(os.path.expandvars(each)) for each in hints.get("files", ()))
    found.append(_tail(next(filter(os.path.isfile, paths), "")))
    return min((numbers for each in found if len(numbers := _numbers(each)) == 3), default=())


def _numbers(text: str) -> tuple[int, ...]:
    if not text[:1].isdigit():
        return ()
    digits = "".join(c if c in "0123456789" else " " for c in text[:24])
    return tuple(int(part) for part in digits.split()[:3])


def _tail(path: str) -> str:
    try:
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
            return file.read(_TAIL_BYTES).decode("utf-8", "replace")
    except OSError:
        return ""
