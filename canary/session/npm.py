"""Lists and installs the releases of a harness that is published on npm."""

import json
import os
import re
import shutil
from pathlib import Path

from canary.base.errors import Unavailable
from canary.base.templates import fill
from canary.base.versions import VERSION_PATTERN
from canary.core.reasons import Reason
from canary.registry.launching import Package
from canary.sandbox import process

_FETCH_SECONDS = 900
_UNPACK = (
    "const fs = require('fs'), [from, to] = process.argv.slice(1);"
    "fs.writeFileSync(to, require('zlib').brotliDecompressSync(fs.readFileSync(from)));"
)


def versions(npm: Package, scratch: Path) -> list[str]:
    return _view(npm, "versions", scratch)


def latest(npm: Package, scratch: Path) -> str:
    return _view(npm, "dist-tags.latest", scratch)[0]


def install(npm: Package, version: str, folder: Path, scratch: Path) -> None:
    # Install scripts stay off: they may write anywhere.
    arguments = ["install", "--ignore-scripts", "--no-audit", "--no-fund"]
    # The program is in an optional package, which the person's settings may leave out.
    arguments.append("--include=optional")
    _npm([*arguments, "--prefix", str(folder), f"{npm.package}@{version}"], scratch)
    _unpack(npm, folder, scratch)


def programs(npm: Package, folder: Path) -> list[Path]:
    return [path for name in npm.programs for path in _matches(folder, name)]


def lacks_its_platform(npm: Package, folder: Path) -> bool:
    """The platforms' packages are optional, so npm succeeds though it installed none of them."""
    modules = folder / "node_modules"
    try:
        manifest = json.loads((modules / npm.package / "package.json").read_bytes())
    except (OSError, ValueError):
        return False
    optional = manifest.get("optionalDependencies") or {}
    return bool(optional) and not any((modules / name).is_dir() for name in optional)


def _view(npm: Package, field: str, scratch: Path) -> list[str]:
    printed = _npm(["view", npm.package, field, "--json"], scratch)
    try:
        value = json.loads(printed)
    except ValueError:
        value = []
    listed = value if isinstance(value, list) else [value]
    if not (found := [each for each in listed if re.fullmatch(VERSION_PATTERN, str(each))]):
        raise Unavailable(Reason.FETCH_FAILED, f"npm lists no release of {npm.package}.")
    return found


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


def _matches(folder: Path, name: str) -> list[Path]:
    """npm chooses the platform's package by Node's system, processor and libc, so any one counts.

    The plain build comes before variants such as `-musl`.
    """
    found = (folder / "node_modules").glob(fill(name, {"os": "*", "arch": "*"}))
    return sorted(filter(Path.is_file, found), key=lambda path: (len(str(path)), path))


def _unpack(npm: Package, folder: Path, scratch: Path) -> None:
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
    for path in programs(npm, folder):
        path.chmod(0o755)
