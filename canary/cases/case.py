"""A case, as docs/how-to/write-cases.md describes it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from canary.judge.steps import Expected
from canary.session.plan import Action
from canary.session.scene import Scene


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
