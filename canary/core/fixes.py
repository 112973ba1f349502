"""What to change: in words and, where canary knows them exactly, as edits."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from canary.core.jsondata import JsonPath

# What the output that a fix recommends is to achieve.
Purpose = Literal["inform", "refuse", "rewrite", "replace", "approve"]


@dataclass(frozen=True)
class Edit:
    """One value in a config file."""

    file: Path
    path: JsonPath
    value: Any  # None removes it


class Fix(str):
    """It is a string, because programs read `Finding.fix` as one."""

    edits: tuple[Edit, ...]
    purpose: Purpose | None  # stated where the text says what to print on one harness

    def __new__(cls, text: str, *edits: Edit, purpose: Purpose | None = None) -> "Fix":
        fix = super().__new__(cls, text)
        fix.edits, fix.purpose = edits, purpose
        return fix


def joined(*fixes: str | None) -> Fix | None:
    """Several fixes as one, each on lines of its own."""
    edits = (edit for fix in fixes if isinstance(fix, Fix) for edit in fix.edits)
    return Fix("\n".join(filter(None, fixes)), *edits) if any(fixes) else None
