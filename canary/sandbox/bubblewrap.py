"""Runs a program under bubblewrap, on a machine that is read-only but for the given mounts."""

import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from canary.sandbox import process
from canary.sandbox.linux.connections import Connections
from canary.sandbox.linux.lookups import NameServer
from canary.sandbox.linux.supervisor import Rules, Supervisor
from canary.sandbox.linux.syscalls import filter_refusing_sockets
from canary.sandbox.view import DENIED_WRITES, View

# root keeps its power over files, and loses that over mounts.
_ROOTS_POWERS = ("CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_CHOWN")


class BubblewrapView(View):
    sees_contacts = True
    denials: ClassVar[dict[str, str]] = DENIED_WRITES | {
        # A user namespace knows one user and one group.
        "Value too large for defined data type|EOVERFLOW": (
            "to change a file of another user or group, which the sandbox cannot do"
        )
    }

    def mounts(self) -> list[str]:
        raise NotImplementedError

    def lay(self, path: Path, content: bytes) -> None:
        copy = self.box.root / "laid" / Path(os.path.realpath(path)).relative_to("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)
        copy.chmod(0o644)

    def rules(self) -> Rules:
        """For the system calls that it wants held, beside connections."""
        return {}

    def sockets_need_a_mount(self, path: Path) -> bool:
        return False

    def run(
        self,
        command: list[str],
        cwd: Path,
        env: dict[str, str],
        seconds: float,
        until: Callable[[], bool] = lambda: False,
    ) -> process.Outcome:
        words = [shutil.which("bwrap") or "bwrap", "--unshare-pid", "--unshare-ipc"]
        words += ["--die-with-parent", "--cap-drop", "ALL"]
        words += [w for power in _ROOTS_POWERS if os.getuid() == 0 for w in ("--cap-add", power)]
        words += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", *self.mounts()]
        words += _laid_over(self.box.root / "laid", Path("/"))
        words += [*self._network, "--chdir", str(cwd), "--"]
        with NameServer() as names:
            supervisor = Supervisor(
                Connections(self.attempts, self.services, self.offline, names).rules | self.rules(),
                wrapper=words,
                services=self.services if self.offline else {},
                otherwise=filter_refusing_sockets() if self.offline else b"",
                readers={names.fileno(): names.answer_one},
            )
            outcome = supervisor.run(command, self.box.root, env, seconds, until, self.box.root)
        self.sees_contacts = not supervisor.was_blind
        return outcome

    @cached_property
    def _network(self) -> list[str]:
        if self.offline:
            return ["--unshare-net"]
        covered = (str(path) for path in _machines_sockets() if self.sockets_need_a_mount(path))
        return [word for path in covered for word in ("--ro-bind-try", path, path)]


def _laid_over(copy: Path, real: Path) -> list[str]:
    """Mounts each file below `copy` in its real place. A folder that lacks one is made anew."""
    names = os.listdir(copy) if copy.is_dir() else []
    if copy.is_file() or not real.exists():
        return ["--ro-bind", str(copy), str(real)]
    words: list[str] = []
    if not all((real / name).exists() for name in names):
        words += ["--tmpfs", str(real)]
        for each in real.iterdir():
            how = ["--symlink", os.readlink(each)] if each.is_symlink() else None
            words += [*(how or ["--ro-bind-try", str(each)]), str(each)]
    inner = [word for name in names for word in _laid_over(copy / name, real / name)]
    return words + inner + (["--remount-ro", str(real)] if words else [])


def _machines_sockets() -> Iterator[Path]:
    lines = Path("/proc/net/unix").read_bytes().splitlines()
    names = {os.fsdecode(name) for line in lines for name in line.split(maxsplit=7)[7:]}
    for name in sorted(name for name in names if name.startswith("/")):
        with suppress(OSError):
            if stat.S_ISSOCK(os.stat(name).st_mode):
                yield Path(os.path.realpath(name))
