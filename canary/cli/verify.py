from functools import partial
from pathlib import Path
from typing import Any

import click

from canary.cli import options, publishing, running
from canary.report.hooks import show_verify
from canary.report.progress import showing_progress
from canary.verify.preparing import SCOPES
from canary.verify.verify import verify


@click.command("verify")
@options.releases
@click.option(
    "--scope", "scopes", metavar="SCOPE", multiple=True, help=f"Only: {', '.join(SCOPES)}."
)
@click.option(
    "--as-if",
    metavar="COMMAND",
    multiple=True,
    help="Test the guards on a command that is never run. Repeatable.",
)
@click.option(
    "-k",
    "select",
    metavar="TEXT",
    default="",
    help="Only hooks with TEXT in their event, name or command.",
)
@running.turning_off("--no-search", "search", "Do not look for what makes each hook speak.")
@running.options
@publishing.sarif
@publishing.markdown
@options.as_json
def command(
    scopes: tuple[str, ...],
    yes: bool,
    sarif: Path | None,
    markdown: Path | None,
    as_json: bool,
    **rest: Any,
) -> int:
    """Run your hooks in the real harness, and see what the model got.

    The model is scripted: no account, no key, no tokens. The hooks really run, in a sandbox that
    throws their writes away. It also plays the cases in .canary.toml. With no HARNESS it takes
    each one that has hooks here.

    \b
    Example:
      canary verify --as-if 'git push --force'
    """
    named = [scope for stated in scopes for scope in stated.split(",")]
    with showing_progress() as progress:
        report = verify(scopes=named, confirm=running.asking(yes=yes), progress=progress, **rest)
    return publishing.publish(
        report, as_json, partial(show_verify, in_full=rest["show"]), sarif, markdown_file=markdown
    )
