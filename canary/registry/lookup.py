"""Finds harnesses by name."""

import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from canary.base.errors import UsageError
from canary.base.templates import merge
from canary.base.wording import unknown
from canary.core.folders import registries
from canary.hook.documents import merged_documents, read_data_file
from canary.hook.facts import GENERIC, harness_files
from canary.hook.folders import is_shipped
from canary.registry.expressions import validating
from canary.registry.harness import Harness

Data = TypeVar("Data")
_KEY_LISTS = ("REACHING_KEYS", "LOGGING_KEYS", "OTHER_ROAD_KEYS")


class Registry:
    """Every harness that canary or the person describes. `shipped_only` leaves theirs out."""

    def __init__(self, *, shipped_only: bool = False) -> None:
        self.folders = [Path(folder) for folder in registries()[: 1 if shipped_only else 2]]
        files = [
            path for path in harness_files(registries()) if not shipped_only or is_shipped(path)
        ]
        if all(map(is_shipped, files)):
            self._harnesses = _shipped_harnesses(tuple(files), shipped_only)
        else:
            self._harnesses = _harnesses_in(files, validate_shipped=False)

    @property
    def generic(self) -> Harness:
        return self._harnesses[GENERIC]

    @cached_property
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


def _harnesses_in(files: Sequence[str], validate_shipped: bool) -> dict[str, Harness]:
    harnesses = {}
    last_file = {os.path.basename(os.path.dirname(path)): path for path in files}
    for name, document in merged_documents(files).items():
        for keys in _KEY_LISTS:
            if isinstance(listed := document.get(keys), list):
                document[keys] = [{"path": k} if isinstance(k, str) else k for k in listed]
        harnesses[name] = _converted(document, Harness, last_file[name], validate_shipped)
    return harnesses


def on_path(harness: Harness) -> Path | None:
    found = (shutil.which(program) for program in harness.programs)
    return next((Path(path).absolute() for path in found if path), None)


def own_harness_file(harness: Harness) -> Path:
    return Path(registries()[1], harness.id, "harness.toml")


def layered(paths: Iterable[Path], form: type[Data]) -> Data:
    """Reads each file that exists over those before it. A mistake is blamed on its own file."""
    files = tuple(str(path) for path in paths if path.is_file())
    read: Callable[..., Data] = _shipped_layers if all(map(is_shipped, files)) else _layers
    return read(files, form)


def _layers(files: Sequence[str], form: type[Data]) -> Data:
    document: dict[str, Any] = {}
    data = form()
    for path in files:
        document = merge(document, read_data_file(path))
        data = _converted(document, form, path, validate_shipped=False)
    return data


def _converted(document: Any, form: type[Data], path: str, validate_shipped: bool) -> Data:
    earlier = validating.set(validate_shipped or not is_shipped(path))
    try:
        return msgspec.convert(document, form)
    except msgspec.ValidationError as error:
        raise UsageError(f"{path} is not a valid {Path(path).stem} file: {error}") from error
    finally:
        validating.reset(earlier)


# Like its modules, canary's own files are read once in a process. The person's may change.
_shipped_harnesses, _shipped_layers = cache(_harnesses_in), cache(_layers)
