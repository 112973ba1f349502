import click

from canary.cli import options
from canary.hook.failopen import run_hook


@click.command("emit")
@options.event
@options.shape
@options.harness
@options.state
@click.option("--until-tried", is_flag=True, help="Print nothing once each shape has been tried.")
@click.option("--record-only", is_flag=True, help="Record the run, and print nothing.")
@options.opt_in
def command(**flags: str | bool | None) -> int:
    """Record that the hook ran, and print a new sentinel.

    Run it as a hook's command, then run canary check. Without --shape, successive firings go
    through the event's harmless shapes. A refusing shape is printed once in a session. It never
    fails the turn: mistakes go to stderr, with exit status 0.

    \b
    Example:
      canary emit --shape nested-context
    """
    given = {name.replace("_", "-"): value for name, value in flags.items() if value}
    return run_hook("emit", [f"--{n}" if v is True else f"--{n}={v}" for n, v in given.items()])
