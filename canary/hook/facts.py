"""The part of the harness files that a hook needs, cached so that no hook parses TOML twice."""

from __future__ import annotations

import marshal
import os
import sys

from canary import __version__
from canary.hook.failopen import warn
from canary.hook.folders import is_shipped, registries, short_hash, user_folder
from canary.hook.state import replace_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    Facts = dict[str, Any]

GENERIC = "generic"


def harness_files(folders: Iterable[str]) -> list[str]:
    found = []
    for registry in folders:
        names = sorted(os.listdir(registry)) if os.path.isdir(registry) else []
        found += [os.path.join(registry, name, "harness.toml") for name in names]
    return [path for path in found if os.path.isfile(path)]


def cached(name: str, files: list[str], compiler: Callable[[list[str]], Facts]) -> Facts:
    """Returns what `compiler` makes of `files`, and runs it only if they have changed."""
    stamp = [(path, (stat := os.stat(path)).st_mtime_ns, stat.st_size) for path in files]
    key = short_hash(f"{sys.version}{__version__}{registries()}")
    cache = os.path.join(user_folder("cache"), f"hook-{name}-{key}")
    if (facts := read_cache(cache, stamp)) is not None:
        return facts

    from canary.base.errors import CanaryError

    try:
        facts = compiler(files)
    except CanaryError as error:
        # It is not kept, so that each call complains until the file is mended.
        warn(f"{error} Going on without your harness files.")
        return compiler(list(filter(is_shipped, files)))
    write_cache(cache, stamp, facts)
    return facts


def read_cache(path: str, stamp: object) -> Facts | None:
    """Returns what `write_cache` stored at `path`, if that was with the same stamp."""
    try:
        with open(path, "rb") as file:
            kept_stamp, facts = marshal.loads(file.read())
        return dict(facts) if kept_stamp == stamp else None
    except (OSError, EOFError, ValueError, TypeError):
        return None


def write_cache(path: str, stamp: Any, facts: Facts) -> None:
    try:
        replace_file(path, marshal.dumps((stamp, facts)))
    except (OSError, ValueError):
        pass  # a cache can be done without
