from pathlib import Path
from typing import Any

import click

from canary.cli import options, publishing, running
from canary.guards.command import guards
from canary.report.guards import show_guards
from canary.report.progress import showing_progress


@click.command("guards")
@options.releases
@click.option(
    "-k",
    "select",
    metavar="TEXT",
    default="",
    help="Only guards with TEXT in their name or command.",
)
@click.option(
    "--history",
    "with_history",
    is_flag=True,
    help="List what the guards would refuse of past sessions.",
)
@click.option("--record", is_flag=True, help="Add a case for each gap to .canary.toml.")
@running.options_without("--strict", "--show")
@publishing.sarif
@publishing.markdown
@options.as_json
def command(
    yes: bool, sarif: Path | None, markdown: Path | None, as_json: bool, **rest: Any
) -> int:
    """Find what gets past your guards, and what they stop by mistake.

    For each action that a guard refuses, it tries the same act in other spellings, with other tools
    and in other situations. No such command is ever executed. Exits 0 with no gap, 1 with a gap
    that .canary.toml does not accept, and 3 if no guard could be made to refuse.

    \b
    Example:
      canary guards --markdown gaps.md
    """
    with showing_progress() as progress:
        report = guards(confirm=running.asking(yes=yes), progress=progress, **rest)
    return publishing.publish(report, as_json, show_guards, sarif, markdown_file=markdown)
