"""Prints a probe: a grid for a sweep, findings for a few cells."""

import shutil

from canary.core.reasons import Verdict
from canary.probe.survey import ProbeReport
from canary.registry.cell_words import LEGEND, cell_words, change_words, in_order
from canary.registry.harness import Harness
from canary.registry.observations import Cell
from canary.report.columns import GAP, TableCell, show_table
from canary.report.terminal import COLOURS, say, show_finding, show_notes


def show_probe(report: ProbeReport) -> None:
    used: set[str] = set()
    for harness, observations in [] if report.narrowed else report.measured:
        for scenario in dict.fromkeys(cell.scenario for cell in observations.cells):
            cells = [cell for cell in observations.cells if cell.scenario == scenario]
            if any(cell.reason != "control-failed" for cell in cells):
                say(f"{harness.name} {observations.version}, {scenario} scenario, {cells[0].mode}")
                _show_grid(harness, cells)
                used.update(word for cell in cells for word in cell_words(harness, cell))
    for word, meaning in LEGEND.items():
        if word in used:
            say(f"{word}: {meaning}")
    if used:
        say()
    for harness, change in report.changes:
        before, after = change_words(harness, change)
        cell_name = f"{harness.name} {change.new.event} {change.new.shape} ({change.new.scenario})"
        say(f"CHANGED  {cell_name}. On {before}. On {after}.")
    told = set()
    for finding in report.findings:
        failed = finding.verdict == Verdict.CANNOT_TELL and not report.complete
        if report.narrowed or (failed and (finding.harness, finding.reason) not in told):
            told.add((finding.harness, finding.reason))
            release = " ".join(filter(None, (finding.harness, finding.version)))
            cell = (finding.event, finding.shape) if report.narrowed else ()
            show_finding(finding, *cell, release)
            say()
    show_notes(report)


def _show_grid(harness: Harness, cells: list[Cell]) -> None:
    """Prints a row for each shape, and a column for each event."""
    shapes = in_order((cell.shape for cell in cells), harness.shapes)
    by_place = {(cell.event, cell.shape): cell for cell in cells}
    columns = {
        event: [_table_cell(harness, by_place.get((event, shape))) for shape in shapes]
        for event in in_order((cell.event for cell in cells), harness.events)
    }
    for events in _split_to_fit(columns, margin=max(map(len, shapes))):
        rows = zip(map(TableCell, shapes), *(columns[event] for event in events), strict=True)
        show_table([[TableCell(head) for head in ("", *events)], *rows])
        say()


def _table_cell(harness: Harness, cell: Cell | None) -> TableCell:
    text = ", ".join(cell_words(harness, cell))
    return TableCell(text, COLOURS[cell.verdict] if cell and text != "no" else None)


def _split_to_fit(columns: dict[str, list[TableCell]], margin: int) -> list[list[str]]:
    """Splits the columns' heads into groups that each fit the terminal."""
    room = shutil.get_terminal_size((120, 24)).columns - margin
    groups: list[list[str]] = []
    left = 0
    for head, column in columns.items():
        width = GAP + max(len(head), *(len(cell.text) for cell in column))
        if width > left:
            groups.append([])
            left = room
        groups[-1].append(head)
        left -= width
    return groups
