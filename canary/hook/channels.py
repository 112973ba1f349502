"""Which shape to print on this event of this release, from the compiled observations."""

from __future__ import annotations

import os

from canary.hook import facts
from canary.hook.folders import observation_files, registries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from canary.hook.facts import Facts
    from canary.hook.firing import Firing

_CHOOSER = os.path.join(os.path.dirname(__file__), "choice.py")
_TAIL_BYTES = 1 << 16
_UNKNOWN = {"inform": None, "refuse": None, "size": None, "unknown": True}


def load(harness: Facts) -> Facts:
    def compiler(files: list[str]) -> Facts:
        from canary.hook.compiling import compile_channels

        return compile_channels(harness, files)

    files = [_CHOOSER]
    for registry in registries():
        folder = os.path.join(registry, harness["id"])
        files.append(os.path.join(registry, facts.GENERIC, "harness.toml"))
        files += [os.path.join(folder, name) for name in ("harness.toml", "replies.toml")]
        files += observation_files(folder)
    present = [path for path in dict.fromkeys(files) if os.path.isfile(path)]
    return facts.cached(f"channels-{harness['id']}", present, compiler)


def choose(compiled: Facts, firing: Firing) -> Facts:
    """Returns the channels to `inform` and to `refuse`, if any, and the `size` that arrives."""
    if firing.event not in compiled["events"]:
        return _UNKNOWN
    releases: dict[str, Facts] = dict(compiled["events"][firing.event]["releases"])
    safest = releases.pop("")
    if all(choice == safest for choice in releases.values()):
        return safest

    from canary.base.versions import nearest, version_key

    hinted = _version_hints(firing, compiled["replies"].get("version", {}))
    numbers = [version_key(each)[0][:3] for each in hinted if each[:1].isdigit()]
    shown = [".".join(map(str, each)) for each in numbers if len(each) == 3]
    # Where the hints differ, the lowest release is the safe guess.
    return releases[nearest(min(shown, key=version_key), releases) or ""] if shown else safest


def _version_hints(firing: Firing, hints: Facts) -> list[str]:
    """Texts that may start with the release's number."""
    found = [firing.text("version")]
    # An agent started by another inherits its variables, with a session id that is not its own.
    if "variable" in hints and os.environ.get(hints.get("session_variable", "")) == firing.session:
        found.append(os.environ.get(hints["variable"], "").partition(hints.get("after", "="))[2])
    if marker := hints.get("transcript_after"):
        _, seen, rest = _tail(firing.text("transcript")).rpartition(marker)
        found.append(rest if seen else "")
    paths = (os.path.expanduser(os.path.expandvars(each)) for each in hints.get("files", ()))
    found.append(_tail(next(filter(os.path.isfile, paths), "")))
    # A variable spells it 2-1-358, and in a file anything may follow it.
    return [each[:24].replace("-", ".") for each in found]


def _tail(path: str) -> str:
    try:
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
            return file.read(_TAIL_BYTES).decode("utf-8", "replace")
    except OSError:
        return ""
