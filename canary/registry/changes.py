"""Cells whose answer differs between two releases."""

from msgspec import Struct

from canary.registry.knowledge import Knowledge
from canary.registry.observations import Cell


class Change(Struct, frozen=True):
    old_version: str
    new_version: str
    old: Cell
    new: Cell


def differences(
    old_version: str, old: list[Cell], new_version: str, new: list[Cell]
) -> list[Change]:
    """Returns the cells that were settled on both releases, and whose answers differ."""
    before = {cell.key: cell for cell in old if cell.conclusive}
    return [
        Change(old_version, new_version, before[cell.key], cell)
        for cell in new
        if cell.conclusive and cell.key in before and before[cell.key].answer != cell.answer
    ]


def history(knowledge: Knowledge) -> list[Change]:
    """Compares each cell with the last earlier release on which it was settled."""
    changes = []
    last: dict[tuple[str, ...], tuple[str, Cell]] = {}
    for version in knowledge.measured:
        for cell in knowledge.cells(version, None):
            if cell.key in last:
                old_version, old = last[cell.key]
                changes += differences(old_version, [old], version, [cell])
            if cell.conclusive:
                last[cell.key] = version, cell
    return changes
