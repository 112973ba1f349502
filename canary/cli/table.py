import json
import sys
from pathlib import Path

import click

from canary.base.errors import UsageError
from canary.cli import options
from canary.registry.lookup import Registry
from canary.report.table import publish, screens
from canary.report.table.publish import DEFAULT_FILE, EVERYTHING, Selection
from canary.report.table.receives import payload_for
from canary.report.terminal import say

STALE_EXIT = 1


@click.command("table")
@click.argument("release", metavar="[HARNESS[@VERSION]]", required=False)
@options.event
@click.option(
    "--payload",
    metavar="[TOOL]",
    is_flag=False,
    flag_value="",
    help="Print the event's recorded payload as JSON, for a tool's name or kind.",
)
@click.option("--mods", is_flag=True, help="What a hook in a mod must answer, on each event.")
@click.option("--output", metavar="FILE", type=click.Path(path_type=Path), help="Write FILE.")
@click.option("--format", "form", type=click.Choice(list(publish.FORMATS)))
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the file is stale.")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
def command(
    release: str | None,
    event: str | None,
    payload: str | None,
    mods: bool,
    output: Path | None,
    form: str | None,
    check: bool,
    as_json: bool,
) -> int:
    """Show what a hook receives, and which shape reaches the model.

    With a HARNESS it shows the config, the tools and the events, and with --event what to print
    there. With neither, it shows an overview on a terminal, and writes every cell to a pipe. The
    measurements are canary's, merged with those that you saved. Where TABLE.md carries canary's
    marker, the bare command regenerates that file. It overwrites no file that lacks the marker.

    \b
    Examples:
      canary table claude-code --event PreToolUse
      canary table codex --event PreToolUse --payload edit
      canary table --format html --output hooks.html
    """
    selection, form = Selection(release, event), "json" if as_json else form
    as_file = bool(form or output or check)
    if mods:
        if as_file or event or payload is not None:
            raise click.UsageError("--mods takes a HARNESS, and no other option.")
        screens.show_mods(selection.entries(Registry()))
    elif payload is not None:
        if as_file or not (release and event):
            raise click.UsageError("--payload takes a HARNESS and --event, and no other option.")
        _print_payload(selection, event, payload)
    elif as_file or (selection == EVERYTHING and not sys.stdout.isatty()):
        return _publish(selection, form or "markdown", output, check)
    else:
        _show(selection)
    return 0


def _print_payload(selection: Selection, event: str, tool: str) -> None:
    (entry,) = selection.entries(registry := Registry())
    asked, recorded = selection.version(registry), entry.recorded_on
    if recorded and asked not in (None, recorded):
        raise UsageError(
            f"No payload was recorded on {asked}. Ask for {entry.harness.id}@{recorded}."
        )
    found = payload_for(entry.harness, entry.received, event, tool)
    if recorded != entry.version:
        say(f"This was recorded on {recorded}.", err=True)
    click.echo(json.dumps(found.payload, indent=2))


def _show(selection: Selection) -> None:
    entries = selection.entries(registry := Registry())
    if selection.release and selection.event:
        screens.show_event(entries[0], selection.version(registry), selection.event)
    elif selection.release:
        screens.show_harness(entries[0], selection.version(registry))
    elif selection.event:
        screens.show_across(entries, selection.event)
    else:
        screens.show_overview(entries)
        if _is_kept_here() and not publish.is_current("markdown", DEFAULT_FILE):
            _publish(selection, "markdown", DEFAULT_FILE, False)


def _is_kept_here() -> bool:
    return DEFAULT_FILE.is_file() and publish.is_generated(DEFAULT_FILE)


def _publish(selection: Selection, form: str, output: Path | None, check: bool) -> int:
    if output is None and form == "markdown" and selection == EVERYTHING:
        output = DEFAULT_FILE if check or _is_kept_here() else None
    if output is None or str(output) == "-":
        if check:
            raise click.UsageError("--check needs the file to compare: add --output FILE.")
        click.echo(publish.render(form, None, selection), nl=False)
    elif not check:
        publish.write(form, output, selection)
        say(f"Wrote {output}")
    elif publish.is_current(form, output, selection):
        say(f"{output} is up to date.")
    else:
        state = "stale" if output.exists() else "missing"
        say(f"{output} is {state}. Run the same command without --check.", err=True)
        return STALE_EXIT
    return 0
