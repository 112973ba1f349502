from typing import Any

import click

from canary.cli import options
from canary.install.changes import install
from canary.report.installs import show_plan


@click.command("install")
@options.harnesses
@options.scope
@click.option("--event", "events", metavar="EVENT", multiple=True, help="Also this event.")
@click.option("--shape", "shapes", metavar="SHAPE", multiple=True, help="Also this shape, once.")
@click.option("--gate", metavar="COMMAND", help="Instead, make the turn's end pass COMMAND.")
@options.dry_run
@options.as_json
def command(gate: str | None, dry_run: bool, as_json: bool, **choices: Any) -> None:
    """Wire the canary, or a gate, into your real sessions.

    Adds one marked line on each core event, which goes quiet once its shapes are tried. With no
    HARNESS it takes each one on PATH. It writes the untracked local file where the harness has
    one, and your home only with --scope user.

    \b
    Example:
      canary install claude-code --gate 'make test'
    """
    plan = install(**choices, gate=gate, dry_run=dry_run)
    afterwards = f"Start a new session, then run: canary {'status' if gate else 'check'}"
    show_plan(plan, dry_run=dry_run, as_json=as_json, afterwards=afterwards)
