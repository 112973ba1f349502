from pathlib import Path

import click

from canary.cli import options, publishing
from canary.doctor.run import run_doctor
from canary.report.doctor import show_doctor

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command("doctor")
@click.argument("path", default=".", type=_FOLDER)
@click.option("--harness", metavar="HARNESS", help="One harness, not each that has hooks here.")
@click.option(
    "--plugin", metavar="DIR", type=_FOLDER, multiple=True, help="Also a plugin under development."
)
@click.option(
    "--assume-trusted", is_flag=True, help="Set trust and approval aside, as for a fresh clone."
)
@publishing.sarif
@options.as_json
def command(
    path: Path,
    harness: str | None,
    plugin: tuple[Path, ...],
    assume_trusted: bool,
    sarif: Path | None,
    as_json: bool,
) -> int:
    """Find why a hook will not fire or deliver, without running it.

    PATH is the folder in which the harness starts. Exits 2 when a hook cannot fire, 1 when one
    cannot deliver, and 0 otherwise. Advice never fails the run. Only canary verify proves
    delivery.

    \b
    Example:
      canary doctor --assume-trusted --sarif hooks.sarif
    """
    report = run_doctor(path, harness, plugin, assume_trusted=assume_trusted)
    return publishing.publish(report, as_json, show_doctor, sarif, path, report.advice)
