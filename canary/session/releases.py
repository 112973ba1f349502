"""Fetches harness releases with npm into canary's cache."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from canary.base.errors import Unavailable
from canary.base.templates import fill
from canary.base.versions import VERSION_PATTERN, version_key
from canary.core.reasons import Reason
from canary.registry.harness import Harness
from canary.registry.launching import Npm
from canary.sandbox import process
from canary.session.cache import cache_folder, mark_as_release, scratch_folder
from canary.session.parallel import Progress, unreported
from canary.session.shims import interpreter_folders
from canary.session.version_flag import ask_version

_FETCH_SECONDS = 900
# A shell gives these for a program that it cannot start, and so does a placeholder.
_CANNOT_START = (126, 127)
_UNPACK = (
    "const fs = require('fs'), [from, to] = process.argv.slice(1);"
    "fs.writeFileSync(to, require('zlib').brotliDecompressSync(fs.readFileSync(from)));"
)


def exact(harness: Harness, release: str) -> str:
    """The version that `pinned` or `latest` stands for."""
    npm = _package(harness)
    if release == "latest":
        return _view(npm, "dist-tags.latest")[0]
    return npm.pinned if release == "pinned" else release


def fetch(harness: Harness, release: str, progress: Progress = unreported) -> tuple[str, Path]:
    """The exact version and its program. A release enters the cache whole, by one rename."""
    npm, version = _package(harness), exact(harness, release)
    folder = cache_folder() / harness.id / version
    if not folder.is_dir():
        progress(f"Fetching {harness.name} {version}", 0, 0)
        with _scratch() as scratch:
            staged = scratch / "release"
            staged.mkdir()
            # Install scripts stay off: they may write anywhere.
            arguments = ["install", "--ignore-scripts", "--no-audit", "--no-fund"]
            # The program is in an optional package, which the person's settings may leave out.
            arguments.append("--include=optional")
            _npm([*arguments, "--prefix", str(staged), f"{npm.package}@{version}"], scratch)
            _unpack(npm, staged, scratch)
            _keep_what_runs(harness, staged, version)
            mark_as_release(staged)
            folder.parent.mkdir(exist_ok=True)
            try:
                staged.rename(folder)
            except OSError:
                if not folder.is_dir():  # otherwise another canary got there first
                    raise
    return version, _program(npm, folder, version)


def published(harness: Harness) -> list[str]:
    """Every release without a pre-release tag, oldest first."""
    return sorted(
        (v for v in _view(_package(harness), "versions") if "-" not in v), key=version_key
    )


def _package(harness: Harness) -> Npm:
    if harness.npm is None:
        raise Unavailable(Reason.FETCH_FAILED, f"{harness.name} is not published on npm.")
    return harness.npm


def _view(npm: Npm, field: str) -> list[str]:
    with _scratch() as scratch:
        printed = _npm(["view", npm.package, field, "--json"], scratch)
    try:
        value = json.loads(printed)
    except ValueError:
        value = []
    listed = value if isinstance(value, list) else [value]
    if not (versions := [each for each in listed if re.fullmatch(VERSION_PATTERN, str(each))]):
        raise Unavailable(Reason.FETCH_FAILED, f"npm lists no release of {npm.package}.")
    return versions


def _npm(arguments: list[str], scratch: Path) -> str:
    if (program := shutil.which("npm")) is None:
        fix = "Install Node.js and npm, or put the harness on PATH and leave out @VERSION."
        raise Unavailable(Reason.NO_NPM, "npm is not on PATH, so no release can be fetched.", fix)
    # The person's registry settings apply, but npm's cache, logs and temporary files stay here.
    env = dict(os.environ, TMPDIR=str(scratch), npm_config_update_notifier="false")
    env["npm_config_logs_dir"] = str(scratch / "logs")
    command = [program, *arguments, "--cache", str(scratch / "npm"), "--loglevel", "error"]
    outcome = process.run(command, scratch, env, _FETCH_SECONDS)
    if outcome.status == 0:
        return outcome.stdout
    if "ETARGET" in outcome.stderr or "E404" in outcome.stderr:
        wanted = arguments[-1] if arguments[0] == "install" else arguments[1]
        fix = f"List the releases: npm view {wanted.rpartition('@')[0] or wanted} versions"
        raise Unavailable(Reason.NO_SUCH_VERSION, f"npm has no {wanted}.", fix)
    raise Unavailable(Reason.FETCH_FAILED, f"npm {arguments[0]} {outcome.account}")


@contextmanager
def _scratch() -> Iterator[Path]:
    try:
        with scratch_folder() as folder:
            yield folder
    except OSError as error:
        message = f"Cannot write to the cache in {cache_folder()}: {error.strerror}."
        raise Unavailable(Reason.FETCH_FAILED, message, "CANARY_CACHE moves the cache.") from error


def _matches(folder: Path, name: str) -> list[Path]:
    """npm chooses the platform's package by Node's system, processor and libc, so any one counts.

    The plain build comes before variants such as `-musl`.
    """
    found = (folder / "node_modules").glob(fill(name, {"os": "*", "arch": "*"}))
    return sorted(filter(Path.is_file, found), key=lambda path: (len(str(path)), path))


def _candidates(npm: Npm, folder: Path) -> list[Path]:
    return [path for name in npm.programs for path in _matches(folder, name)]


def _unpack(npm: Npm, folder: Path, scratch: Path) -> None:
    """Does what the skipped install script would: unpacks a Brotli-packed program."""
    for packed in (path for name in npm.programs for path in _matches(folder, f"{name}.br")):
        if not (path := packed.with_suffix("")).exists():
            command = ["node", "-e", _UNPACK, str(packed), str(path)]
            outcome = process.run(command, scratch, dict(os.environ), _FETCH_SECONDS)
            if outcome.status != 0:
                raise Unavailable(
                    Reason.FETCH_FAILED, f"Unpacking {packed.name}, node {outcome.account}"
                )
            packed.unlink()
    for path in _candidates(npm, folder):
        path.chmod(0o755)


def _keep_what_runs(harness: Harness, folder: Path, version: str) -> None:
    """Leaves a program that runs here as the first candidate, or raises Unavailable.

    npm may install builds for several systems. With none, it still installs a placeholder.
    """
    npm = _package(harness)
    candidates, why = _candidates(npm, folder), ""
    for number, path in enumerate(candidates):
        try:
            outcome = ask_version(harness.launch, path, interpreter_folders(path))
        except Unavailable:
            why = why or f" The system cannot start {path.relative_to(folder)}."
            continue
        # A release that is whole may still fail, as on an old Node. Its launch will say so.
        whole = len(candidates) == 1 and not _lacks_its_platform(npm, folder)
        if outcome.status == 0 or (whole and outcome.status not in _CANNOT_START):
            for passed_over in candidates[:number]:
                passed_over.unlink()
            return
        why = why or f" {path.relative_to(folder)} {outcome.account}"
    raise _no_program(npm, version, why)


def _lacks_its_platform(npm: Npm, folder: Path) -> bool:
    """The platforms' packages are optional, so npm succeeds though it installed none of them."""
    modules = folder / "node_modules"
    try:
        manifest = json.loads((modules / npm.package / "package.json").read_bytes())
    except (OSError, ValueError):
        return False
    optional = manifest.get("optionalDependencies") or {}
    return bool(optional) and not any((modules / name).is_dir() for name in optional)


def _program(npm: Npm, folder: Path, version: str) -> Path:
    if candidates := _candidates(npm, folder):
        return candidates[0]
    raise _no_program(npm, version)


def _no_program(npm: Npm, version: str, why: str = "") -> Unavailable:
    message = f"{npm.package}@{version} has no program for this system.{why}"
    return Unavailable(Reason.FETCH_FAILED, message)
