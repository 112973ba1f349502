"""Draws tables in the terminal with rich. A cell is always text, and never markup."""

from collections.abc import Sequence
from typing import NamedTuple

import click

from canary.report.terminal import printable

GAP = 2  # spaces between two columns
_NO_WRAPPING = 100_000  # a width at which rich neither folds nor cuts a cell


class TableCell(NamedTuple):
    text: str
    style: str | None = None  # such as "red" or "bold"


def show_table(rows: Sequence[Sequence[TableCell]], gap: int = GAP) -> None:
    # rich is slow to import, and most reports have no table.
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, padding=(0, gap, 0, 0), show_header=False)
    for row in rows:
        table.add_row(*(Text.assemble((_one_line(text), style or "")) for text, style in row))
    # click removes the colours where the output is no terminal, as for every other line.
    console = Console(width=_NO_WRAPPING, height=1, force_terminal=True, color_system="standard")
    with console.capture() as drawn:
        console.print(table)
    for line in drawn.get().splitlines():
        click.echo(line.rstrip())


def _one_line(text: str) -> str:
    return printable(text).replace("\n", " ")
