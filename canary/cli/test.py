import time
from functools import partial
from pathlib import Path
from typing import Any

import click

from canary.base.files import write_whole
from canary.cli import options, publishing, running
from canary.report.cases import show_cases
from canary.report.junit import junit
from canary.report.progress import showing_progress
from canary.verify.preparing import SCOPES
from canary.verify.testing import test


@click.command("test")
@options.releases
@click.option(
    "--scope", "scopes", metavar="SCOPE", multiple=True, help=f"Only: {', '.join(SCOPES)}."
)
@click.option("--cases", metavar="FILE", multiple=True, help="Read the cases from FILE instead.")
@click.option("-k", "select", metavar="TEXT", default="", help="Only cases with TEXT in the name.")
@click.option("--last-failed", is_flag=True, help="Only the cases that did not pass last time.")
@click.option("--record", is_flag=True, help="First add a case for each trigger that works.")
@running.options
@click.option(
    "--junit",
    "junit_file",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Also write the results to FILE as JUnit XML.",
)
@publishing.markdown
@options.as_json
def command(
    scopes: tuple[str, ...],
    yes: bool,
    junit_file: Path | None,
    markdown: Path | None,
    as_json: bool,
    **rest: Any,
) -> int:
    """Play the cases in .canary.toml in the real harnesses.

    A case is an action and what must follow it. With no HARNESS it takes each one that has hooks
    here. Exits 0 when every case that ran passed, 1 when one failed, and 3 when one could not be
    decided or none ran.

    \b
    Example:
      canary test -k 'force push' --show
    """
    started = time.monotonic()
    named = [scope for stated in scopes for scope in stated.split(",")]
    with showing_progress() as progress:
        report = test(scopes=named, confirm=running.asking(yes=yes), progress=progress, **rest)
    status = publishing.publish(
        report, as_json, partial(show_cases, in_full=rest["show"]), None, markdown_file=markdown
    )
    if junit_file:
        write_whole(junit_file, junit(report, time.monotonic() - started))
    return status
