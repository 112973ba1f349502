"""Fetches harness releases into canary's cache, from the registry that publishes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from canary.base.errors import Unavailable
from canary.base.versions import version_key
from canary.core.reasons import Reason
from canary.registry.harness import Harness
from canary.registry.launching import Package
from canary.session import npm, pypi
from canary.session.cache import cache_folder, mark_as_release, scratch_folder
from canary.session.parallel import Progress, unreported
from canary.session.shims import interpreter_folders
from canary.session.version_flag import ask_version

# A shell gives these for a program that it cannot start, and so does a placeholder.
_CANNOT_START = (126, 127)


class _Client(Protocol):
    """A module that speaks to one registry. It may use `scratch` for files of its own."""

    def versions(self, package: Package, scratch: Path, /) -> list[str]: ...

    def latest(self, package: Package, scratch: Path, /) -> str: ...

    def install(self, package: Package, version: str, folder: Path, scratch: Path, /) -> None: ...

    def programs(self, package: Package, folder: Path, /) -> list[Path]: ...


def exact(harness: Harness, release: str) -> str:
    """The version that `pinned` or `latest` stands for."""
    client, package = _published(harness)
    if release == "latest":
        with _scratch() as scratch:
            return client.latest(package, scratch)
    return package.pinned if release == "pinned" else release


def fetch(harness: Harness, release: str, progress: Progress = unreported) -> tuple[str, Path]:
    """The exact version and its program. A release enters the cache whole, by one rename."""
    (client, package), version = _published(harness), exact(harness, release)
    folder = cache_folder() / harness.id / version
    if not folder.is_dir():
        progress(f"Fetching {harness.name} {version}", 0, 0)
        with _scratch() as scratch:
            staged = scratch / "release"
            staged.mkdir()
            client.install(package, version, staged, scratch)
            _keep_what_runs(harness, staged, version)
            mark_as_release(staged)
            folder.parent.mkdir(exist_ok=True)
            try:
                staged.rename(folder)
            except OSError:
                if not folder.is_dir():  # otherwise another canary got there first
                    raise
    if not (programs := client.programs(package, folder)):
        raise _no_program(package, version)
    return version, programs[0]


def published(harness: Harness) -> list[str]:
    """Every release without a pre-release tag, oldest first."""
    client, package = _published(harness)
    with _scratch() as scratch:
        listed = client.versions(package, scratch)
    return sorted((each for each in listed if "-" not in each), key=version_key)


def _published(harness: Harness) -> tuple[_Client, Package]:
    if harness.package is None:
        raise Unavailable(Reason.FETCH_FAILED, f"{harness.name} is not published on npm or PyPI.")
    if harness.npm:
        return npm, harness.package
    return pypi, harness.package


@contextmanager
def _scratch() -> Iterator[Path]:
    try:
        with scratch_folder() as folder:
            yield folder
    except OSError as error:
        message = f"Cannot write to the cache in {cache_folder()}: {error.strerror}."
        raise Unavailable(Reason.FETCH_FAILED, message, "CANARY_CACHE moves the cache.") from error


def _keep_what_runs(harness: Harness, folder: Path, version: str) -> None:
    """Leaves a program that runs here as the first candidate, or raises Unavailable.

    npm may install builds for several systems. With none, it still installs a placeholder.
    """
    client, package = _published(harness)
    is_complete = not (harness.npm and npm.lacks_its_platform(package, folder))
    candidates, why = client.programs(package, folder), ""
    for number, path in enumerate(candidates):
        try:
            outcome = ask_version(harness.launch, path, interpreter_folders(path))
        except Unavailable:
            why = why or f" The system cannot start {path.relative_to(folder)}."
            continue
        # A release that is whole may still fail, as on an old Node. Its launch will say so.
        whole = len(candidates) == 1 and is_complete
        if outcome.status == 0 or (whole and outcome.status not in _CANNOT_START):
            for passed_over in candidates[:number]:
                passed_over.unlink()
            return
        why = why or f" {path.relative_to(folder)} {outcome.account}"
    raise _no_program(package, version, why)


def _no_program(package: Package, version: str, why: str = "") -> Unavailable:
    message = f"{package.package}@{version} has no program for this system.{why}"
    return Unavailable(Reason.FETCH_FAILED, message)
