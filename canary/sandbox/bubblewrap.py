"""Runs a program under bubblewrap, on a machine that is read-only but for the given mounts."""

import os
import re
import shutil
import socket
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from canary.sandbox import listener, process
from canary.sandbox.view import Service, View

_NETWORK_ERRORS = re.compile(
    r"(?i)network is unreachable|could(n't| not) (resolve|connect)|name resolution|dns error"
    r"|connection refused|cannot connect|failed to connect|\b(ENOTFOUND|EAI_AGAIN|ECONNREFUSED)"
)
_DENIALS = {
    "Read-only file system|EROFS": "a place to write that the sandbox keeps read-only",
    # An overlay renames no folder that it was given, and nothing is renamed between two mounts.
    "(?i)cross-device link|EXDEV": "to rename or link a file, which the sandbox cannot do there",
    # A user namespace knows one user and one group.
    "Value too large for defined data type|EOVERFLOW": (
        "to change a file of another user or group, which the sandbox cannot do"
    ),
}
# root keeps its power over files, and loses that over mounts.
_ROOTS_POWERS = ("CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_CHOWN")


class BubblewrapView(View):
    has_own_pids = True
    offline = False

    def mounts(self) -> list[str]:
        raise NotImplementedError

    def lay(self, path: Path, content: bytes) -> None:
        copy = self.box.root / "laid" / Path(os.path.realpath(path)).relative_to("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)
        copy.chmod(0o644)

    def sockets_need_a_mount(self, path: Path) -> bool:
        return False

    def lacked(self, complaint: str) -> str | None:
        for words, denied in _DENIALS.items():
            if re.search(words, complaint):
                return denied
        return super().lacked(complaint) or (lacked_network(complaint) if self.offline else None)

    def run(
        self,
        command: list[str],
        cwd: Path,
        env: dict[str, str],
        seconds: float,
        service: Service | None = None,
        until: Callable[[], bool] = lambda: False,
    ) -> process.Outcome:
        while True:
            outcome = self._run(command, cwd, env, seconds, service, until)
            # A socket that went away since it was listed cannot be covered, and nothing has run.
            refused = outcome.status == 1 and outcome.stderr.startswith("bwrap: ")
            gone = (path for path in self._sockets if not path.exists())
            if not (refused and any(str(path) in outcome.stderr for path in gone)):
                return outcome
            del self._sockets

    def _run(
        self,
        command: list[str],
        cwd: Path,
        env: dict[str, str],
        seconds: float,
        service: Service | None,
        until: Callable[[], bool],
    ) -> process.Outcome:
        words = [shutil.which("bwrap") or "bwrap", "--unshare-pid", "--unshare-ipc"]
        words += ["--die-with-parent", "--cap-drop", "ALL"]
        words += [w for power in _ROOTS_POWERS if os.getuid() == 0 for w in ("--cap-add", power)]
        words += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", *self.mounts()]
        words += _laid_over(self.box.root / "laid", Path("/"))
        words += [*self._network, "--chdir", str(cwd), "--"]
        if not (self.offline and service):
            return process.run([*words, *command], self.box.root, env, seconds, until)
        ours, theirs = socket.socketpair()
        with ours, theirs:
            done = threading.Event()
            threading.Thread(target=_serve, args=(ours, service[1], done), daemon=True).start()
            words += [sys.executable, "-I", "-S", listener.__file__]
            words += [str(service[0]), str(theirs.fileno()), *command]
            try:
                return process.run(words, self.box.root, env, seconds, until, [theirs.fileno()])
            finally:
                done.set()

    @cached_property
    def _sockets(self) -> list[Path]:
        return _machines_sockets(everywhere=self.offline)

    @property
    def _network(self) -> list[str]:
        words = ["--unshare-net"] * self.offline
        for path in self._sockets:
            if not self.offline and self.sockets_need_a_mount(path):
                words += ["--ro-bind-try", str(path), str(path)]
            elif self.offline and not self.sockets_need_a_mount(path):
                words += [w for at in self.places_of(path) for w in ("--ro-bind", os.devnull, at)]
        return words

    def places_of(self, real: Path) -> list[str]:
        """Where the launch can find a real file that no mount covers."""
        return [str(real)]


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
    return words + inner + ["--remount-ro", str(real)] * bool(words)


def lacked_network(complaint: str) -> str | None:
    return "the network, which --offline turns off" if _NETWORK_ERRORS.search(complaint) else None


def _machines_sockets(*, everywhere: bool) -> list[Path]:
    """One that a container was lent is in no list, so /run is searched too."""
    names = set(_listed_sockets())
    if everywhere:
        names |= {each.removeprefix("unix://") for each in os.environ.values() if len(each) < 120}
        names |= {f"{top}/{name}" for top, _, files in _shallow_walk("/run") for name in files}
    found = set()
    for name in (name for name in names if name.startswith("/")):
        with suppress(OSError):
            if stat.S_ISSOCK(os.stat(name).st_mode):
                found.add(Path(os.path.realpath(name)))
    return sorted(found)


def _listed_sockets() -> Iterator[str]:
    with suppress(OSError):
        for line in Path("/proc/net/unix").read_bytes().splitlines():
            yield from map(os.fsdecode, line.split(maxsplit=7)[7:])


def _shallow_walk(folder: str) -> Iterator[tuple[str, list[str], list[str]]]:
    for top, folders, files in os.walk(folder):
        yield top, folders, files
        folders[:] = folders if top.count("/") < 4 else []


def _serve(
    line: socket.socket, serve: Callable[[socket.socket, object], None], done: threading.Event
) -> None:
    """Accepts connections on a socket that was made inside the sandbox's own network."""
    with (
        suppress(OSError, IndexError),
        socket.socket(fileno=socket.recv_fds(line, 1, 1)[1][0]) as s,
    ):
        s.settimeout(0.1)
        while not done.is_set():
            with suppress(TimeoutError):
                serve(*s.accept())
