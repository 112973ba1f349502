"""The part of the harness files that a hook needs, cached so that no hook parses TOML twice."""

from __future__ import annotations

import marshal
import os
import sys

from canary import __version__
from canary.hook.folders import registries, short_hash, user_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Facts = dict[str, Any]

GENERIC = "generic"
_NEEDED = ("id", "name", "programs", "signs", "payload", "events", "shapes")


def harness_files() -> list[str]:
    found = []
    for registry in registries():
        names = sorted(os.listdir(registry)) if os.path.isdir(registry) else []
        found += [os.path.join(registry, name, "harness.toml") for name in names]
    return [path for path in found if os.path.isfile(path)]


def load() -> dict[str, Facts]:
    """Facts by harness id."""
    files = harness_files()
    return cached("facts", files, lambda: _compile(files))


def cached(name: str, files: list[str], compiler: Callable[[], tuple[Facts, bool]]) -> Facts:
    """What `compiler` made of `files` as they are now. It also says whether that may be kept."""
    stamp = [(path, (stat := os.stat(path)).st_mtime_ns, stat.st_size) for path in files]
    key = short_hash(f"{sys.version}{__version__}{registries()}")
    cache = os.path.join(user_folder("cache"), f"hook-{name}-{key}")
    try:
        with open(cache, "rb") as file:
            cached_stamp, facts = marshal.loads(file.read())
        if cached_stamp == stamp:
            return dict(facts)
    except (OSError, EOFError, ValueError, TypeError):
        pass
    facts, whole = compiler()
    if whole:
        keep(cache, (stamp, facts))
    return facts


def _compile(files: list[str]) -> tuple[dict[str, Facts], bool]:
    from canary.base.errors import CanaryError
    from canary.hook.failopen import warn
    from canary.registry.documents import merged_documents

    whole = True
    try:
        documents = merged_documents(files)
    except CanaryError as error:
        warn(f"{error} Going on without your harness files.")
        documents = merged_documents([path for path in files if path.startswith(registries()[0])])
        whole = False
    needed = {name: {key: data[key] for key in _NEEDED} for name, data in documents.items()}
    return needed, whole


def keep(path: str, value: Any) -> None:
    """Writes a cache file whole, or not at all."""
    draft = f"{path}.{int.from_bytes(os.urandom(4))}"
    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        with open(draft, "wb") as file:
            file.write(marshal.dumps(value))
        os.replace(draft, path)
    except (OSError, ValueError):
        if os.path.exists(draft):
            os.unlink(draft)
