"""A push would outlast any sandbox, so online git is given an address that leads nowhere."""

import os
import string
from pathlib import Path

from canary.core.git import git_output

PUSH_REFUSED = "canary-refuses-to-push"
_IN_AN_ADDRESS = f"{string.ascii_letters}{string.digits}/:@._~-"


def no_push(root: Path) -> dict[str, str]:
    """The variables that add settings to the person's."""
    rule, push_addresses = f"url.{PUSH_REFUSED}::", _stated(root, r"^remote\..*\.pushurl$")
    settings = [(f"{rule}.pushInsteadOf", "")]
    settings += [(f"{rule}.insteadOf", address) for _, address in push_addresses]
    if prefixes := {prefix for _, prefix in _stated(root, r"^url\..*\.pushinsteadof$")}:
        # git takes the longest prefix that fits, and none for a remote with an address to push to.
        longer = (prefix + letter for prefix in sorted(prefixes) for letter in _IN_AN_ADDRESS)
        settings += [(f"{rule}.pushInsteadOf", prefix) for prefix in longer]
        remotes = (key.removesuffix(".url") for key, _ in _stated(root, r"^remote\..*\.url$"))
        settings += [(f"{remote}.pushurl", f"{PUSH_REFUSED}::") for remote in remotes]
    first = int(count) if (count := os.environ.get("GIT_CONFIG_COUNT", "")).isdecimal() else 0
    env = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings, first):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


def _stated(root: Path, pattern: str) -> list[tuple[str, str]]:
    listed = os.fsdecode(git_output(root, "config", "-z", "--get-regexp", pattern) or b"")
    return [entry.partition("\n")[::2] for entry in listed.split("\0")[:-1]]
