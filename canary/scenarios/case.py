"""A case, as docs/how-to/write-cases.md describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec import Struct

from canary.session.plan import Action
from canary.session.scene import Scene


class Expected(Struct, frozen=True):
    blocked: bool | None = None
    sees: tuple[str, ...] = ()
    gets: tuple[str, ...] = ()
    does_not_see: tuple[str, ...] = ()
    max_characters: int | None = None
    max_seconds: float | None = None

    @property
    def needs_taps(self) -> bool:
        return self.max_characters is not None or self.max_seconds is not None


def last_step(written: Mapping[str, Any]) -> Mapping[str, Any]:
    """Of a trigger in the form of a case. Its first key is its action."""
    last: Mapping[str, Any] = written.get("step", [written])[-1]
    return last


@dataclass(frozen=True)
class CaseStep:
    action: Action
    expected: Expected
    written: dict[str, Any]  # the action as the file has it


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    steps: tuple[CaseStep, ...]
    file: Path
    line: int
    scene: Scene = field(default_factory=Scene)
    folder: Path | None = None
    harnesses: tuple[str, ...] = ()  # by id; none means all
    title: str = ""  # the name that it shares with the other values of its list
