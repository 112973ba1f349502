"""What the commands that run the person's hooks share: their options, and asking first."""

import sys
from collections.abc import Callable
from contextlib import redirect_stderr
from io import StringIO
from typing import Any

import click

from canary.base.errors import UsageError
from canary.cli.publishing import in_ci
from canary.config.secrets import Secrets
from canary.report.annotations import commands_stopped
from canary.report.hooks import show_commands
from canary.session.plan import HOOK_LIMIT_SECONDS
from canary.verify.inspection import Inspection
from canary.verify.preparing import Confirm


def turning_off(flag: str, name: str, help: str) -> Callable[..., Any]:
    """click 8.3.0 to 8.3.2 take a flag whose value is False for given, so this one is negated."""
    return click.option(flag, name, is_flag=True, callback=lambda _, __, on: not on, help=help)


_OPTIONS = {
    "--plugin": click.option(
        "--plugin", "plugins", metavar="DIR", multiple=True, help="A plugin under development."
    ),
    "--yes": click.option("--yes", "-y", is_flag=True, help="Go ahead without asking."),
    "--assume-trusted": click.option(
        "--assume-trusted", is_flag=True, help="Set approval aside, for CI and fresh clones."
    ),
    "--strict": click.option(
        "--strict", is_flag=True, help="Exit 3 where something was skipped or not proved."
    ),
    "--show": click.option(
        "--show", is_flag=True, help="Print each payload and answer, and what the model got."
    ),
    "--hook-timeout": click.option(
        "--hook-timeout",
        metavar="SECONDS",
        type=click.FloatRange(0, min_open=True),
        default=HOOK_LIMIT_SECONDS,
        show_default=True,
        help="How long to wait for one hook.",
    ),
    "--no-sandbox": turning_off(
        "--no-sandbox",
        "sandbox",
        "Run hooks unconfined: with the network, and free to write anywhere.",
    ),
    "--offline": click.option(
        "--offline/--online",
        default=None,
        help="Keep the network and the machine's sockets from hooks, or not.  [default: offline]",
    ),
}


def options_without(*flags: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """All but `yes` have the names of the Python API's arguments."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed([each for flag, each in _OPTIONS.items() if flag not in flags]):
            command = option(command)
        return command

    return decorate


options = options_without()


def asking(*, yes: bool, dead_too: bool = False) -> Confirm:
    def confirm(inspections: list[Inspection]) -> None:
        (_log_commands if in_ci() else show_commands)(inspections, dead_too=dead_too)
        if not yes and not sys.stdin.isatty():
            raise UsageError("There is no terminal to ask on. Add --yes to run these commands.")
        if not yes:
            click.confirm("Run them?", abort=True, err=True)

    return confirm


def _log_commands(inspections: list[Inspection], *, dead_too: bool) -> None:
    secrets = Secrets(source.document for each in inspections for source in each.setup.sources)
    with redirect_stderr(StringIO()) as listed:
        show_commands(inspections, dead_too=dead_too)
    with commands_stopped(err=True):
        click.echo(secrets.hide(listed.getvalue()), err=True, nl=False)
