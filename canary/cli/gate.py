import sys

import click

from canary.cli import options
from canary.hook.failopen import run_hook


@click.command("gate")
@click.option("--budget", metavar="N", help="The agent may stop at the Nth failure. Default: 3.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    help="How long COMMAND may run. Default: a little under the harness's limit for a hook.",
)
@click.option("--preview", is_flag=True, help="Only show the result. Writes no state.")
@click.option(
    "--exit-code", is_flag=True, help="Exit 0 if clean, 1 if failing, 2 if it cannot run."
)
@click.option("--json", is_flag=True, help="Print the answer as an Agent Gate Contract object.")
@options.opt_in
@options.harness
@options.event
@options.state
@click.argument("words", metavar="-- COMMAND...", nargs=-1)
def command(**_: object) -> int:
    """Send the agent back until a check passes.

    Run it as a turn-end hook's command. A pass is silent. A failure gives the model the failing
    lines and the path of the full output. Before a tool, a failure refuses the call. COMMAND gets
    the hook's payload, and may answer with an Agent Gate Contract 0.1 object.

    \b
    Examples:
      canary gate -- make test
      canary gate --exit-code -- 'ruff check && pytest -q'
    """
    return run_hook("gate", sys.argv[sys.argv.index("gate") + 1 :])
