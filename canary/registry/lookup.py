"""Finds harnesses by name."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from canary.base.errors import UsageError
from canary.base.templates import merge
from canary.base.wording import unknown
from canary.hook.documents import merged_documents, read_data_file
from canary.hook.facts import GENERIC, harness_files
from canary.hook.folders import is_shipped, registries
from canary.registry.harness import Harness
from canary.registry.transcript_format import validating

Data = TypeVar("Data")
_KEY_LISTS = ("REACHING_KEYS", "LOGGING_KEYS", "OTHER_ROAD_KEYS")


class Registry:
    """Every harness that canary or the person describes. `shipped_only` leaves theirs out."""

    def __init__(self, *, shipped_only: bool = False) -> None:
        self.folders = [Path(folder) for folder in registries()[: 1 if shipped_only else 2]]
        files = [path for path in harness_files() if not shipped_only or is_shipped(path)]
        self._harnesses = {}
        for name, document in merged_documents(files).items():
            for keys in _KEY_LISTS:
                if isinstance(listed := document.get(keys), list):
                    document[keys] = [{"path": k} if isinstance(k, str) else k for k in listed]
            sources = [
                path for path in files if path.endswith(f"{os.sep}{name}{os.sep}harness.toml")
            ]
            earlier = validating.set(shipped_only or not is_shipped(sources[-1]))
            try:
                self._harnesses[name] = msgspec.convert(document, Harness)
            except msgspec.ValidationError as error:
                raise UsageError(f"{sources[-1]} is not a valid harness file: {error}") from error
            finally:
                validating.reset(earlier)

    @property
    def generic(self) -> Harness:
        return self._harnesses[GENERIC]

    @property
    def harnesses(self) -> list[Harness]:
        return [harness for harness in self._harnesses.values() if harness.id != GENERIC]

    def get(self, name: str | None) -> Harness | None:
        named = (h for h in self._harnesses.values() if name == h.id or name in h.programs)
        return next(named, None)

    def find(self, name: str) -> Harness:
        if harness := self.get(name):
            return harness
        raise UsageError(unknown("harness", name, list(self._harnesses)))

    def require_known(self, event: str | None, shape: str | None) -> None:
        """Rejects an event or a shape that no harness has."""
        everything = self._harnesses.values()
        events = sorted({name for harness in everything for name in harness.events})
        shapes = sorted({name for harness in everything for name in harness.shapes})
        for kind, name, known in (("event", event, events), ("shape", shape, shapes)):
            if name is not None and name not in known:
                raise UsageError(unknown(kind, name, known))


def on_path(harness: Harness) -> Path | None:
    found = (shutil.which(program) for program in harness.programs)
    return next((Path(path).absolute() for path in found if path), None)


def own_harness_file(harness: Harness) -> Path:
    return Path(registries()[1], harness.id, "harness.toml")


def layered(paths: Iterable[Path], form: type[Data]) -> Data:
    """Each file that exists, laid over those before it. A mistake is blamed on its own file."""
    document: dict[str, Any] = {}
    data = form()
    for path in filter(Path.is_file, paths):
        document = merge(document, read_data_file(str(path)))
        try:
            data = msgspec.convert(document, form)
        except msgspec.ValidationError as error:
            raise UsageError(f"{path} is not a valid {path.stem} file: {error}") from error
    return data
