"""python -m tools.bench [--corpora DIR] [--venv DIR]... [--plugin DIR] [ROW...]"""

import os
import platform
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from tools.bench import audit, check, guards, hooks, launches
from tools.bench.setting import Setting, Skipped, throwaway
from tools.bench.timing import HEADINGS, Result

ROWS: dict[str, Callable[[Setting], Iterator[Result]]] = {
    "emit": hooks.emit,
    "say": hooks.say,
    "check": check.check,
    "text": check.text,
    "audit": audit.audit,
    "probe": launches.probe,
    "verify": launches.verify,
    "copies": launches.copies,
    "search": launches.search,
    "test": launches.cases,
    "guards": guards.roads,
    "history": guards.history,
}


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
@click.option("--corpora", type=Path, help="Keep the constructed transcripts here for next time.")
@click.option("--venv", "venvs", type=Path, multiple=True, help="Time its `canary emit` too.")
@click.option("--plugin", type=Path, help="Search this plugin's hooks, not the constructed ones.")
def main(
    rows: tuple[str, ...], corpora: Path | None, venvs: tuple[Path, ...], plugin: Path | None
) -> None:
    """Measures each ROW, or all, and prints a Markdown table."""
    system = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{system}, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f}.\n")
    _print_row(HEADINGS)
    _print_row(["---"] * len(HEADINGS))
    faults = []
    with throwaway(corpora, venvs) as bare:
        setting = replace(bare, plugin=plugin and plugin.resolve())
        for name in rows or ROWS:
            try:
                for result in ROWS[name](setting):
                    _print_row(result.cells())
                    faults += [] if result.holds else [f"Missed: {result.work}."]
            except Skipped as reason:
                faults.append(f"Not measured: {name}, because {reason}.")
    print("", *faults or ['Every "must reach" above holds.'], sep="\n")


def _print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


main()
