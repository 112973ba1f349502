"""Output for CI, shared by the commands whose findings have a file and a line."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from canary.base.files import write_whole
from canary.cli.options import AnyReport, finish
from canary.core.findings import Finding
from canary.hook.folders import project_root
from canary.report.annotations import annotation
from canary.report.located import located
from canary.report.sarif import sarif as as_sarif

sarif = click.option(
    "--sarif",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Also write the findings to FILE as SARIF.",
)


def publish(
    report: AnyReport,
    as_json: bool,
    show: Callable[[AnyReport], None],
    sarif_file: Path | None,
    start: Path = Path(),
    advice: Sequence[Finding] = (),
) -> int:
    """Prints the report, annotates it under GitHub Actions, and writes it as SARIF if asked."""
    root, results = Path(project_root(str(start))), list(located(report, advice))
    if os.environ.get("GITHUB_ACTIONS") != "true":
        status = finish(report, as_json, show)
    else:
        # The runner reads commands on both streams, so --json keeps stdout to itself. It is told
        # to read none in the report, which quotes people's files.
        token = os.urandom(16).hex()
        if not as_json:
            click.echo(f"::stop-commands::{token}")
        try:
            status = finish(report, as_json, show)
        finally:
            if not as_json:
                click.echo(f"::{token}::")
        workspace = Path(os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or root))
        for each in results:
            click.echo(annotation(each, workspace), err=as_json)
    if sarif_file:
        write_whole(sarif_file, as_sarif(results, root).encode())
    return status
