"""How one launch sees the machine."""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from socket import socket
from typing import ClassVar

from canary.sandbox import process
from canary.sandbox.attempts import Attempt
from canary.sandbox.scratch import Scratch
from canary.tap.changes import Files, files_in

# The ports on loopback that the program must reach, and what serves each connection to them.
Services = dict[int, Callable[[socket, object], None]]
THE_NETWORK = "the network, which is off without --online"
DENIED_WRITES = {
    "Read-only file system|EROFS": "a place to write that the sandbox keeps read-only",
    # An overlay renames no folder that it was given, and nothing is renamed between two mounts.
    "(?i)cross-device link|EXDEV": "to rename or link a file, which the sandbox cannot do there",
}
_NETWORK_ERRORS = re.compile(
    r"(?i)network is unreachable|could(n't| not) (resolve|connect)|name resolution|dns error"
    r"|connection refused|cannot connect|failed to connect|network (connectivity is|was) disabled"
    r"|\b(ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ENETUNREACH)"
)
_TOLD_OFFLINE = re.compile(r"(?i)network (connectivity is|was) disabled")
NOT_FOUND = re.compile(r"not found|No such file|[Cc]an(no|')t (open|find)|ENOENT|No module named")


class View:
    """As it is, with a throwaway home. Subclasses show the person's folders too.

    A `real` path is the person's. Any other is as the launch sees it.
    """

    offline = False
    sees_contacts = False
    needs_a_proxy = False  # to learn of contacts offline
    denials: ClassVar[dict[str, str]] = {}  # an error's words, and what was then kept from a hook
    left_out: tuple[str, ...] = ()

    def __init__(self, box: Scratch) -> None:
        self.box, self.home = box, box.home
        self.hooks_env: dict[str, str] = {}  # what must differ from the person's environment
        self.prefix = ""  # what the launch sees in front of a real path
        self.services: Services = {}
        self.attempts: list[Attempt] = []
        self._hidden: set[Path] = set()

    def close(self) -> None:
        """After its last run."""

    def inside(self, real: Path) -> Path:
        return real

    def in_home(self, real: Path) -> Path:
        """For a file of the person's home, which is another folder in some views."""
        home = Path.home()
        return self.home / real.relative_to(home) if home in real.parents else self.inside(real)

    def lay(self, path: Path, content: bytes) -> None:
        """Shows a file among the machine's own, such as in /etc. Only a mount can."""
        raise NotImplementedError

    def moved(self, text: str) -> str:
        """`text` with the project's paths as the launch sees them."""
        return text

    def stored(self, path: Path) -> Path:
        """Where canary finds what the launch wrote at `path`."""
        return path

    def read(self, path: Path) -> bytes:
        """A file as the launch left it. Empty if there is none."""
        place = self.stored(path)
        return place.read_bytes() if place.is_file() else b""

    def put(self, path: Path, content: bytes | None) -> None:
        """Changes a file for this launch alone. With no content, it hides a file or a folder."""
        if content is None:
            self._hidden.add(path)
            self._hide(path)
        else:
            self._hidden.discard(path)
            self._cleared(path).write_bytes(content)

    def link(self, path: Path, target: Path) -> None:
        self._cleared(path).symlink_to(target)

    def show(self, real: Path, at: Path) -> None:
        """Makes a folder appear in a second place. A harness may pass over a link."""
        source, no_git = self.stored(self.inside(real)), shutil.ignore_patterns(".git")
        shutil.copytree(source, self._cleared(at), symlinks=True, ignore=no_git)

    def let_write(self, real: Path) -> None:
        """For a folder of canary's own, whose writes are to last."""

    def borrow(self, real: Path) -> Path:
        """A folder to write in. Where that costs nothing, it starts with the files of `real`."""
        return self.box.tmp

    def watched(self) -> dict[str, str]:
        """The folders in which writes show up, each with the real one that it stands for."""
        return {}

    def files(self) -> Files:
        return files_in(self.watched())

    def is_changeable(self, real: Path) -> bool:
        """Whether a file can be put there, and leave the folders around it as they are."""
        return any(map(real.is_relative_to, self.watched().values()))

    def for_a_while(self) -> AbstractContextManager[None]:
        """Undoes what is put and written meanwhile in the watched folders."""
        raise NotImplementedError

    def lacked(self, complaint: str) -> str | None:
        """What a hook that failed with these words would have had outside this view."""
        for words, denied in self.denials.items():
            if re.search(words, complaint):
                return denied
        lines = "\n".join(filter(NOT_FOUND.search, complaint.splitlines()))
        for path in sorted(self._hidden) if lines else ():
            # A name such as "log" says little without its folder.
            name = path.name if path.name[0] == "." else f"{path.parent.name}/{path.name}"
            for rest in re.findall(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])([^\s'\"`:]*)", lines):
                if os.path.exists(real := f"{path}{rest}".removeprefix(self.prefix)):
                    return f"{real}, which canary hides from the harness"
        # Where contacts are seen, they show who lacked the network, and words do not.
        # uv is told that it is offline, and then tries no contact.
        is_blind = self.offline and (
            not self.sees_contacts or bool(_TOLD_OFFLINE.search(complaint))
        )
        return THE_NETWORK if is_blind and lacks_network(complaint) else None

    def run(
        self,
        command: list[str],
        cwd: Path,
        env: dict[str, str],
        seconds: float,
        until: Callable[[], bool] = lambda: False,
    ) -> process.Outcome:
        return process.run(command, cwd, env, seconds, until)

    def _hide(self, path: Path) -> None:
        self._cleared(path)

    def _cleared(self, path: Path) -> Path:
        """Where to store `path`, with nothing there yet."""
        place = self.stored(path)
        place.parent.mkdir(parents=True, exist_ok=True)
        remove(place)
        return place


def lacks_network(complaint: str) -> bool:
    return bool(_NETWORK_ERRORS.search(complaint))


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
