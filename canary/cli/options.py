"""Options and output that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from canary.core.findings import Report
from canary.core.folders import registries
from canary.registry.lookup import Registry
from canary.report.as_json import report_json

AnyReport = TypeVar("AnyReport", bound=Report)


def _save_folder(ctx: click.Context, param: click.Parameter, value: str | None) -> Path | None:
    if value is None:
        return None
    if Registry().get(value.partition("@")[0]) and not Path(value).is_dir():
        raise click.BadParameter(f"{value} is a harness. Name it before --save.")
    if Path(value).is_file():
        raise click.BadParameter(f"{value} is a file, not a folder.")
    return Path(value or registries()[1])


as_json = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
event = click.option("--event", metavar="EVENT", help="One event, by the harness's own name.")
shape = click.option("--shape", metavar="SHAPE", help="One shape, such as nested-context.")
harness = click.option("--harness", metavar="HARNESS", help="The harness, if not recognised.")
state = click.option("--state", metavar="DIR", help="The state folder. Also CANARY_STATE.")
releases = click.argument("harnesses", metavar="[HARNESS[@VERSION]]...", nargs=-1)
harnesses = click.argument("harnesses", metavar="[HARNESS]...", nargs=-1)
scope = click.option("--scope", type=click.Choice(["local", "project", "user"]), help="Which file.")
dry_run = click.option("--dry-run", is_flag=True, help="Show the diff, and write nothing.")
opt_in = click.option(
    "--opt-in", is_flag=True, help="Do nothing in a project that has not opted in."
)
save = click.option(
    "--save",
    metavar="[DIR]",
    is_flag=False,
    flag_value="",
    callback=_save_folder,
    help="Keep the observations in DIR, or else with your own, which canary table shows.",
)


def finish(report: AnyReport, as_json: bool, show: Callable[[AnyReport], None]) -> int:
    if as_json:
        click.echo(report_json(report))
    else:
        show(report)
    return report.exit_status
