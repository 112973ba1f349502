"""A copy of the project at another path, for a machine on which canary can mount nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from canary.sandbox import process
from canary.sandbox.copy import ConfinedCopy
from canary.sandbox.temporary import TemporaryFiles


class MovedCopy(ConfinedCopy):
    """A subclass has the system deny each write but to `writable` and to new temporary files."""

    def run(
        self,
        command: list[str],
        cwd: Path,
        env: dict[str, str],
        seconds: float,
        until: Callable[[], bool] = lambda: False,
    ) -> process.Outcome:
        with self.temporary.in_place():
            return self.run_confined(command, cwd, env | {"PWD": str(cwd)}, seconds, until)

    def run_confined(
        self,
        command: list[str],
        cwd: Path,
        env: dict[str, str],
        seconds: float,
        until: Callable[[], bool],
    ) -> process.Outcome:
        raise NotImplementedError

    @property
    def writable(self) -> list[str]:
        return list(map(str, self._lasting))

    @cached_property
    def temporary(self) -> TemporaryFiles:
        store = self.box.root / "temporary"
        return TemporaryFiles(store, takes_turns=self._needs.shared_temporary)

    @contextmanager
    def for_a_while(self) -> Iterator[None]:
        with super().for_a_while():
            yield
        self.temporary.forget()
