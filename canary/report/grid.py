"""Prints a probe: a grid for a sweep, findings for a few cells."""

import shutil

import click

from canary.core.reasons import Verdict
from canary.probe.survey import ProbeReport
from canary.registry.cell_words import LEGEND, cell_words, change_words, in_order
from canary.registry.harness import Harness
from canary.registry.observations import Cell
from canary.report.terminal import COLOURS, printable, say, show_finding, show_notes


def show_probe(report: ProbeReport) -> None:
    used: set[str] = set()
    for harness, observations in [] if report.narrowed else report.measured:
        for scenario in dict.fromkeys(cell.scenario for cell in observations.cells):
            cells = [cell for cell in observations.cells if cell.scenario == scenario]
            if any(cell.reason != "control-failed" for cell in cells):
                say(f"{harness.name} {observations.version}, {scenario} scenario, {cells[0].mode}")
                _grid(harness, cells)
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


def _grid(harness: Harness, cells: list[Cell]) -> None:
    """Columns that do not fit the terminal go in a further block."""
    shapes = in_order((cell.shape for cell in cells), harness.shapes)
    by_place = {(cell.event, cell.shape): cell for cell in cells}
    margin = max(map(len, shapes))
    room = shutil.get_terminal_size((120, 24)).columns
    blocks: list[list[str]] = []
    used = room
    for event in in_order((cell.event for cell in cells), harness.events):
        column = [by_place.get((event, shape)) for shape in shapes]
        texts = [", ".join(cell_words(harness, cell)) for cell in column]
        width = max(map(len, [event, *texts]))
        if used + 2 + width > room:
            blocks.append([printable(name).ljust(margin) for name in ["", *shapes]])
            used = margin
        used += 2 + width
        blocks[-1][0] += "  " + printable(event).ljust(width)
        for row, (cell, text) in enumerate(zip(column, texts, strict=True), 1):
            colour = COLOURS[cell.verdict] if cell and text != "no" else None
            blocks[-1][row] += "  " + click.style(text, fg=colour) + " " * (width - len(text))
    for block in blocks:
        click.echo("\n".join(line.rstrip() for line in block) + "\n")
