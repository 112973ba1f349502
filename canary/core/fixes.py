"""What to change: in words and, where canary knows them exactly, as edits."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from canary.core.jsondata import JsonPath


@dataclass(frozen=True)
class Edit:
    """One value in a config file."""

    file: Path
    path: JsonPath
    value: Any  # None removes it


class Fix(str):
    """It is a string, because programs read `Finding.fix` as one."""

    edits: tuple[Edit, ...]

    def __new__(cls, text: str, *edits: Edit) -> "Fix":
        fix = super().__new__(cls, text)
        fix.edits = edits
        return fix


def joined(*fixes: str | None) -> Fix | None:
    """Several fixes as one, each on lines of its own."""
    edits = (edit for fix in fixes if isinstance(fix, Fix) for edit in fix.edits)
    return Fix("\n".join(filter(None, fixes)), *edits) if any(fixes) else None
