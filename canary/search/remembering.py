"""Keeps a hook's triggers in the cache, for as long as all that it read stays the same.

They are still played in the harness each time, so no verdict is ever kept.
"""

import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from canary import __version__
from canary.base.errors import UsageError
from canary.base.files import write_whole
from canary.config.setup import ConfiguredHook, Setup
from canary.scripts.printing import head
from canary.search.outcome import Outcome
from canary.session.cache import triggers_folder

FORMAT = 1
_MOST_KEPT, _LONGEST_FILE = 500, 5_000_000


class Remembered(msgspec.Struct):
    format: int
    digests: dict[str, str]  # by a path, by $ and a variable's name, or by a program's name
    outcome: Outcome


class TriggerCache:
    def __init__(self, setup: Setup, label: str) -> None:
        """`label` names the harness and its release."""
        hooks = [(hook.id, hook.event, hook.group, hook.handler) for hook in setup.hooks]
        self._setting = (__version__, label, setup.start, setup.configured_variables, hooks)

    def recall(self, hook: ConfiguredHook) -> Outcome | None:
        """A file that cannot be read only costs a search."""
        try:
            content = self._file(hook).read_bytes()
            kept = msgspec.json.decode(content, type=Remembered, dec_hook=lambda kind, v: kind(v))
        except (OSError, msgspec.DecodeError):
            return None
        is_current = kept.format == FORMAT and kept.digests == _digests(kept.digests)
        return kept.outcome if is_current else None

    def keep(self, hook: ConfiguredHook, outcome: Outcome, read: Iterable[str]) -> None:
        kept = Remembered(FORMAT, _digests(read), outcome)
        with suppress(OSError, UsageError, UnicodeError):
            write_whole(self._file(hook), msgspec.json.encode(kept, enc_hook=str))
            for old in sorted(triggers_folder().iterdir(), key=os.path.getmtime)[:-_MOST_KEPT]:
                old.unlink()

    def forget(self, hook: ConfiguredHook) -> None:
        with suppress(OSError):
            self._file(hook).unlink()

    def _file(self, hook: ConfiguredHook) -> Path:
        return triggers_folder() / f"{_digest(ascii((self._setting, hook.id)).encode())}.json"


def _digests(names: Iterable[str]) -> dict[str, str]:
    return {name: _digest(_state_of(name)) for name in names}


def _state_of(name: str) -> bytes:
    if name.startswith("$"):
        return ascii(os.environ.get(name[1:])).encode()
    if not os.path.isabs(name):
        return ascii(shutil.which(name)).encode()
    if os.path.isdir(name) and os.access(name, os.R_OK):
        return ascii(sorted(os.listdir(name))).encode()
    return bytes([os.path.exists(name)]) + head(Path(name), _LONGEST_FILE)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
