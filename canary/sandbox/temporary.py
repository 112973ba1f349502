"""The files that a launch with no mounts makes in the machine's own temporary folders."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from canary.sandbox.view import remove

SHARED_FOLDERS = tuple(map(os.path.realpath, ("/tmp", "/var/tmp", "/dev/shm")))
_TURN = threading.Lock()


class TemporaryFiles:
    """They are in place only while a program of the launch runs, and wait in `store` meanwhile."""

    def __init__(self, store: Path, *, takes_turns: bool) -> None:
        """Launches whose hooks name such a folder take turns, or each would find the others'."""
        self._store, self._turn = store, _TURN if takes_turns else nullcontext()
        self._claimed: set[str] = set()

    def is_free(self, path: str) -> bool:
        return os.path.dirname(path) in SHARED_FOLDERS and not os.path.lexists(path)

    def claim(self, path: str) -> None:
        """For one that was free just now."""
        if os.path.lexists(path):
            self._claimed.add(path)
            if not os.path.islink(path):
                os.chmod(path, os.stat(path).st_mode & 0o700)

    def holds(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{each}/") for each in self._claimed)

    def release(self) -> None:
        """Another program may take a name once its file is gone."""
        self._claimed = set(filter(os.path.lexists, self._claimed))

    def forget(self) -> None:
        remove(self._store)

    @contextmanager
    def in_place(self) -> Iterator[None]:
        with self._turn:
            try:
                for folder in SHARED_FOLDERS:
                    for kept in self._store.glob(f"{folder[1:]}/*"):
                        if self.is_free(path := f"{folder}/{kept.name}"):
                            self._claimed.add(path)
                            shutil.move(kept, path)
                self.forget()
                yield
            finally:
                while self._claimed:
                    if os.path.lexists(path := self._claimed.pop()):
                        (kept := self._store / path[1:]).parent.mkdir(parents=True, exist_ok=True)
                        shutil.move(path, kept)
