from pathlib import Path

import click

from canary.report.table import publish
from canary.report.terminal import say

STALE_EXIT = 1


@click.command("table")
@click.option("--output", metavar="FILE", type=click.Path(path_type=Path), help="Write FILE.")
@click.option("--format", "form", type=click.Choice(list(publish.FORMATS)), default="markdown")
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the file is stale.")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
def command(output: Path | None, form: str, check: bool, as_json: bool) -> int:
    """Show which shape reaches the model on each harness and event.

    Prints canary's measurements, merged with those that you saved. Where TABLE.md carries canary's
    marker, it regenerates that file instead. It overwrites no file that lacks the marker.

    \b
    Example:
      canary table --format html --output hooks.html
    """
    form = "json" if as_json else form
    if output is None and form == "markdown":
        default = publish.DEFAULT_FILE
        output = default if check or (default.is_file() and publish.is_generated(default)) else None
    if output is None or str(output) == "-":
        if check:
            raise click.UsageError("--check needs the file to compare: add --output FILE.")
        click.echo(publish.render(form), nl=False)
    elif not check:
        publish.write(form, output)
        say(f"Wrote {output}")
    elif publish.is_current(form, output):
        say(f"{output} is up to date.")
    else:
        state = "stale" if output.exists() else "missing"
        say(f"{output} is {state}. Run the same command without --check.", err=True)
        return STALE_EXIT
    return 0
