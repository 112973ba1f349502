"""A throwaway home and project, and an environment that leads nowhere else."""

import errno
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from canary.base.errors import Unavailable

SCRATCH_FOLDERS = "canary-????????0"  # their names, as a glob
# Everything else, keys and tokens included, stays behind.
_INHERITED = ("PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")


@dataclass(frozen=True)
class Scratch:
    root: Path
    proxy: str

    @property
    def home(self) -> Path:
        return self.root / "home"

    @property
    def project(self) -> Path:
        return self.root / "project"

    @property
    def tmp(self) -> Path:
        return self.root / "tmp"

    @property
    def state(self) -> Path:
        return self.root / "state"

    @property
    def env(self) -> dict[str, str]:
        return (
            {name: os.environ[name] for name in _INHERITED if name in os.environ}
            | proxy_variables(self.proxy)
            | dict.fromkeys(("HOME", "USERPROFILE"), str(self.home))
            | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.tmp))
            | {"LANG": "C.UTF-8", "TERM": "dumb", "SHELL": shutil.which("bash") or "/bin/sh"}
            | {"DO_NOT_TRACK": "1", "GIT_CONFIG_NOSYSTEM": "1"}
        )

    def git(self, *arguments: str, cwd: Path | None = None) -> None:
        identity = ["-c", "user.name=canary", "-c", "user.email=canary@example.invalid"]
        command = ["git", *identity, *arguments]
        try:
            done = subprocess.run(
                command, cwd=cwd or self.project, env=self.env, capture_output=True
            )
        except OSError as error:
            message = "git is not on PATH, and the scratch project is a git repository."
            raise Unavailable("no-git", message, "Install git.") from error
        if done.returncode:
            words = done.stderr.decode(errors="replace").strip()
            raise Unavailable(
                "no-git", f"git {arguments[0]} failed in the scratch project: {words}"
            )


def proxy_variables(url: str) -> dict[str, str]:
    network = dict.fromkeys(_PROXIES, url) | {"NO_PROXY": "127.0.0.1,localhost"}
    return network | {name.lower(): value for name, value in network.items()}


def temporary_folders() -> list[Path]:
    usual = ("/tmp", "/var/tmp", tempfile.gettempdir())
    return sorted({Path(each).resolve() for each in usual if os.path.isdir(each)})


@contextmanager
def scratch() -> Iterator[Scratch]:
    """What happened on a full disk is no evidence, so that ends the launch."""
    try:
        with _own_folder() as root, refusing_proxy() as proxy:
            box = Scratch(root, proxy)
            for each in (box.home, box.project, box.tmp):
                each.mkdir()
            yield box
            (root / "room").write_bytes(bytes(4096))
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        message = f"The temporary folder {tempfile.gettempdir()} is full."
        fix = "Make room there, or set TMPDIR to a folder with room for copies of the project."
        raise Unavailable("no-room", message, fix) from error


@contextmanager
def _own_folder() -> Iterator[Path]:
    # With a digit in it, the name is known for a word that differs from launch to launch.
    folder = tempfile.TemporaryDirectory(prefix="canary-", suffix="0")
    try:
        yield Path(folder.name).resolve()
    finally:
        try:
            folder.cleanup()
        except OSError:
            time.sleep(0.2)  # a process that was just ended may finish one last write
            folder.cleanup()


@contextmanager
def refusing_proxy() -> Iterator[str]:
    """A loopback URL that refuses connections: the port is held, and nothing listens on it.

    It is held by one end of a connection. macOS lets a call to a port that is only bound hang.
    """
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            held.connect(listener.getsockname())
            other_end, _ = listener.accept()
        with other_end:
            yield f"http://127.0.0.1:{held.getsockname()[1]}"
