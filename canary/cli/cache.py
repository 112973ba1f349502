import json

import click
from rich.filesize import decimal

from canary.cli import options
from canary.report.as_json import SCHEMA
from canary.report.terminal import say
from canary.session import cache

_LABELS = {
    "leftover": "left by a fetch that was killed",
    "in-use": "a fetch under way",
    "hook-facts": "harness files, compiled for hooks",
    "triggers": "triggers that the search has found",
}


@click.group("cache")
def command() -> None:
    """List or clear the releases that canary fetched.

    \b
    Example:
      canary cache list
    """


@command.command("list")
@options.as_json
def list_entries(as_json: bool) -> None:
    """Show what canary keeps in its cache, with sizes.

    \b
    Example:
      canary cache list --json
    """
    _show(cache.entries(), "{size} in {folder}", "canary keeps nothing in {folder}", as_json)


@command.command("clear")
@options.as_json
def clear(as_json: bool) -> None:
    """Remove what canary put in its cache, and nothing else.

    \b
    Example:
      canary cache clear
    """
    _show(cache.clear(), "Removed {size} from {folder}", "Nothing to remove in {folder}", as_json)


def _show(entries: list[cache.CacheEntry], summary: str, if_empty: str, as_json: bool) -> None:
    folder, total = cache.cache_folder().parent, sum(entry.size for entry in entries)
    if as_json:
        rows = [
            {"kind": each.kind, "harness": each.harness, "version": each.version}
            | {"path": str(each.path), "bytes": each.size}
            for each in entries
        ]
        document = {"schema": SCHEMA, "folder": str(folder), "bytes": total, "entries": rows}
        click.echo(json.dumps(document, indent=2))
        return
    for entry in entries:
        label = _LABELS.get(entry.kind) or f"{entry.harness}@{entry.version}"
        say(f" {decimal(entry.size):>10}  {label}")
    say((summary if entries else if_empty).format(size=decimal(total), folder=folder))
