"""Lists and installs the releases of a harness that is published on PyPI."""

import os
import re
import sys
from pathlib import Path

from canary.base.errors import Unavailable
from canary.base.versions import version_key
from canary.core.reasons import Reason
from canary.registry.launching import Package
from canary.sandbox import process

_FETCH_SECONDS = 900
_ENVIRONMENT = "venv"
_ABOUT_ITSELF = "import sys; print('%d.%d' % sys.version_info[:2], sys.executable)"
# pip's own first line names the folder, which moves. To Python, these lines are a mere string.
_LAUNCHER = """\
#!/bin/sh
'''exec' "$(dirname "$(readlink -f "$0")")/python" -I "$0" "$@"
' '''
"""


def versions(pypi: Package, scratch: Path) -> list[str]:
    printed = _pip(pypi, scratch, ["index", "versions", pypi.package], scratch)
    if not (listed := re.search(r"(?m)^Available versions: (.+)", printed)):
        raise Unavailable(Reason.FETCH_FAILED, f"pip lists no release of {pypi.package}.")
    return listed[1].split(", ")


def latest(pypi: Package, scratch: Path) -> str:
    return max(versions(pypi, scratch), key=version_key)


def install(pypi: Package, version: str, folder: Path, scratch: Path) -> None:
    # Only wheels are taken, since the build of anything else may write anywhere.
    _pip(pypi, folder, ["install", "--only-binary", ":all:", f"{pypi.package}=={version}"], scratch)
    # A program may start the others beside it.
    for path in (folder / _ENVIRONMENT / "bin").iterdir():
        if not path.is_symlink() and (text := path.read_bytes()).startswith(b"#!"):
            path.write_bytes(_LAUNCHER.encode() + text)


def programs(pypi: Package, folder: Path) -> list[Path]:
    paths = (folder / _ENVIRONMENT / "bin" / name for name in pypi.programs)
    return list(filter(Path.is_file, paths))


def _pip(pypi: Package, folder: Path, arguments: list[str], scratch: Path) -> str:
    """Runs the pip of a new environment in `folder`, with the person's index settings."""
    env = dict(os.environ, TMPDIR=str(scratch), PIP_NO_CACHE_DIR="1", PIP_USER="0")
    env |= dict.fromkeys(("PIP_DISABLE_PIP_VERSION_CHECK", "PIP_NO_INPUT"), "1")
    making = [_python(pypi, scratch), "-I", "-m", "venv", str(folder / _ENVIRONMENT)]
    if (outcome := process.run(making, scratch, env, _FETCH_SECONDS)).status != 0:
        raise Unavailable(Reason.FETCH_FAILED, f"python -m venv {outcome.account}")
    command = [str(folder / _ENVIRONMENT / "bin/python"), "-I", "-m", "pip", *arguments]
    outcome = process.run(command, scratch, env, _FETCH_SECONDS)
    if outcome.status == 0:
        return outcome.stdout
    # pip ends with the same words when it reached no index at all.
    is_missing = f"No matching distribution found for {arguments[-1]}" in outcome.stderr
    if is_missing and "Retrying" not in outcome.stderr:
        fix = f"List the releases: pip index versions {pypi.package}"
        raise Unavailable(Reason.NO_SUCH_VERSION, f"PyPI has no {arguments[-1]}.", fix)
    raise Unavailable(Reason.FETCH_FAILED, f"pip {arguments[0]} {outcome.account}")


def _python(pypi: Package, scratch: Path) -> str:
    """Returns the oldest Python that will do, which is the likeliest to have every wheel."""
    folders = map(Path, os.get_exec_path())
    named = [p for f in folders for p in f.glob("python3.*") if p.suffix[1:].isdigit()]
    named.sort(key=lambda path: int(path.suffix[1:]))
    least = version_key(pypi.python)
    suitable = [p for p in named if version_key(p.name.removeprefix("python")) >= least]
    for path in [*filter(lambda each: os.access(each, os.X_OK), suitable), Path(sys.executable)]:
        # A version manager's shim may stand for no Python, and works only in the person's home.
        asked = [str(path), "-I", "-c", _ABOUT_ITSELF]
        outcome = process.run(asked, scratch, dict(os.environ), process.deadline())
        version, _, real = outcome.stdout.strip().partition(" ")
        if outcome.status == 0 and version_key(version) >= least:
            return real
    message = f"{pypi.package} needs Python {pypi.python} or later, and none is on PATH."
    fix = "Install one, or put the harness on PATH and leave out @VERSION."
    raise Unavailable(Reason.FETCH_FAILED, message, fix)
