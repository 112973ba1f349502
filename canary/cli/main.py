"""The command group, and the one place where failures become messages and exit statuses."""

import os
import signal
import sys
import traceback
from importlib import import_module

import click

from canary import __version__
from canary.base.errors import INTERNAL_EXIT, USAGE_EXIT, CanaryError
from canary.base.wording import unknown
from canary.report.terminal import say

INTERRUPTED_EXIT = 130
SECTIONS = {
    "Does my hook work?": ("verify", "fix", "test", "doctor"),
    "What gets past my guard?": ("guards",),
    "Did my instructions arrive?": ("context",),
    "Does it work on the other harnesses?": ("port", "table"),
    "What happened in my real sessions?": ("audit", "install", "status", "check", "uninstall"),
    "What does a harness do with a hook?": ("probe", "worktree", "bisect"),
    "For use inside a hook:": ("say", "gate", "emit"),
    "Other:": ("cache", "demo"),
}


class Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in SECTIONS.values() for name in names]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in (known := self.list_commands(ctx)):
            if ctx.resilient_parsing:
                return None
            ctx.fail(unknown("command", name, known))
        command: click.Command = import_module(f"canary.cli.{name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            formatter.write_paragraph()
            formatter.write(f"{title}\n")  # a section would put a colon after the question
            with formatter.indentation():
                formatter.write_dl([(n, c.get_short_help_str(66)) for n, c in commands if c])


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="canary %(version)s")
@click.pass_context
def group(ctx: click.Context) -> None:
    """Does the hook reach the model?

    \b
    Exit status: 0 REACHED, 1 DID NOT REACH, 2 NEVER RAN, 3 CANNOT TELL,
    64 usage error, 70 internal error.

    \b
    Example:
      canary verify
    """
    if os.environ.get("NO_COLOR"):
        ctx.color = False


def run(arguments: list[str]) -> int:
    # Being ended must clean up as Ctrl-C does.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        return int(group.main(arguments, prog_name="canary", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return USAGE_EXIT
    except CanaryError as error:
        say(f"Error: {error}", err=True)
        return USAGE_EXIT
    except (click.Abort, KeyboardInterrupt):
        say("Interrupted.", err=True)
        return INTERRUPTED_EXIT
    except SystemExit as stop:
        # click exits 1 when stdout is closed early, which would read as a verdict.
        return INTERNAL_EXIT if stop.code else 0
    except Exception:
        say(f"{traceback.format_exc()}\nThis is a bug in canary {__version__}.", err=True)
        return INTERNAL_EXIT
