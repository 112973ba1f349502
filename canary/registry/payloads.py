"""The payloads that real runs of each harness recorded."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from canary.base.errors import UsageError
from canary.registry.harness import Harness

PAYLOADS_FILE = "payloads.json"
Stored = TypeVar("Stored")


class Payload(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one hook got on stdin or, in a plugin, as its arguments."""

    event: str
    kind: str | None = None  # of the tool: shell, read, write, edit, mcp, subagent
    tool: str | None = None  # its name in the payload
    scenario: str
    variables: list[str] = []  # those that the harness added to the hook's environment
    payload: dict[str, Any]


class Received(Struct, frozen=True, kw_only=True):
    """The form of payloads.json. Paths and ids are placeholders, and prose is `[removed]`."""

    format: Literal[1] = 1
    version: str
    date: str
    variables: dict[str, str]  # with one value that each had
    payloads: list[Payload]

    def of(self, event: str) -> list[Payload]:
        return [each for each in self.payloads if each.event == event]


def received(harness: Harness, folders: Iterable[Path]) -> Received | None:
    """Returns the recorded payloads, or None for a harness that was never run."""
    return stored([each / harness.id / PAYLOADS_FILE for each in folders], Received)


def stored(paths: list[Path], form: type[Stored]) -> Stored | None:
    """Reads the last file that exists, so that the person's takes the place of canary's."""
    for path in filter(Path.is_file, reversed(paths)):
        try:
            return msgspec.json.decode(path.read_bytes(), type=form)
        except (OSError, msgspec.DecodeError) as error:
            raise UsageError(f"Cannot read {path}: {error}.") from error
    return None
