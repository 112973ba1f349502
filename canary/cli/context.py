from pathlib import Path
from typing import Any

import click

from canary.cli import options, publishing, running
from canary.context.command import context
from canary.report.context import show_context
from canary.report.progress import showing_progress


@click.command("context")
@options.releases
@click.option("--text", metavar="STRING", help="Say only whether this sentence is sent.")
@click.option("--model", metavar="NAME", help="The model whose budgets apply.")
@running.options_without("--strict", "--show")
@publishing.sarif
@publishing.markdown
@options.as_json
def command(
    yes: bool, sarif: Path | None, markdown: Path | None, as_json: bool, **rest: Any
) -> int:
    """Say whether your instructions reach the model, and what they cost.

    It looks in the real harness's requests for each instruction file, import, rule, skill, subagent
    and hook's text. With no HARNESS, it takes each one that is installed.

    \b
    Example:
      canary context --text 'Never push to main'
    """
    with showing_progress() as progress:
        report = context(confirm=running.asking(yes=yes), progress=progress, **rest)
    return publishing.publish(report, as_json, show_context, sarif, markdown_file=markdown)
