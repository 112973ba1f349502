from typing import Any

import click

from canary.cli import options
from canary.report.audit import show_audit
from canary.report.progress import showing_progress
from canary.transcripts.audit.command import audit


@click.command("audit")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@click.option("--harness", metavar="HARNESS", help="Only this harness's transcripts.")
@click.option("--all", "all_projects", is_flag=True, help="Every project's, not only this one's.")
@click.option("--since", metavar="DATE", help="From a date like 2026-11-30, or a span like 7d.")
@options.as_json
def command(as_json: bool, **choices: Any) -> int:
    """Count what became of each hook's output in past sessions.

    Needs no set-up. Reads this project's transcripts, or each PATH: a file, a folder, or - for
    stdin. Changes nothing, and prints no text of a conversation or of a hook's output.

    \b
    Example:
      canary audit --all --since 30d
    """
    with showing_progress() as progress:
        report = audit(**choices, progress=progress)
    return options.finish(report, as_json, show_audit)
