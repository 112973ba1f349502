import sys
from pathlib import Path

import click

from canary.base.errors import UsageError
from canary.cli import options, publishing
from canary.report.hooks import show_commands, show_verify
from canary.report.progress import showing_progress
from canary.session.plan import HOOK_LIMIT_SECONDS
from canary.verify.inspection import Inspection
from canary.verify.verify import SCOPES, verify


@click.command("verify")
@options.releases
@click.option(
    "--scope", "scopes", metavar="SCOPE", multiple=True, help=f"Only: {', '.join(SCOPES)}."
)
@click.option(
    "--plugin", "plugins", metavar="DIR", multiple=True, help="A plugin under development."
)
@click.option("--yes", "-y", is_flag=True, help="Run the hooks without asking.")
@click.option("--assume-trusted", is_flag=True, help="Set approval aside, for CI and fresh clones.")
@click.option("--as-if", metavar="COMMAND", help="Test the guards on a command that is never run.")
@click.option(
    "--hook-timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, min_open=True),
    default=HOOK_LIMIT_SECONDS,
    show_default=True,
    help="How long to wait for one hook.",
)
@click.option("--no-sandbox", is_flag=True, help="Work on a copy, and let hooks write elsewhere.")
@click.option(
    "--offline", is_flag=True, help="Keep the network and the machine's sockets from hooks."
)
@publishing.sarif
@options.as_json
def command(
    harnesses: tuple[str, ...],
    scopes: tuple[str, ...],
    plugins: tuple[str, ...],
    yes: bool,
    assume_trusted: bool,
    as_if: str | None,
    hook_timeout: float,
    no_sandbox: bool,
    offline: bool,
    sarif: Path | None,
    as_json: bool,
) -> int:
    """Run your hooks in the real harness, and see what the model got.

    The model is scripted: no account, no key, no tokens. The hooks really run, in a sandbox that
    throws their writes away. With no HARNESS it takes each one that has hooks here.

    \b
    Example:
      canary verify --as-if 'git push --force'
    """

    def confirm(inspections: list[Inspection]) -> None:
        show_commands(inspections)
        if not yes and not sys.stdin.isatty():
            raise UsageError("There is no terminal to ask on. Add --yes to run these commands.")
        if not yes:
            click.confirm("Run them?", abort=True, err=True)

    with showing_progress() as progress:
        report = verify(
            harnesses,
            scopes=[scope for stated in scopes for scope in stated.split(",")],
            plugins=plugins,
            assume_trusted=assume_trusted,
            as_if=as_if,
            hook_timeout=hook_timeout,
            sandbox=not no_sandbox,
            offline=offline,
            confirm=confirm,
            progress=progress,
        )
    return publishing.publish(report, as_json, show_verify, sarif)
