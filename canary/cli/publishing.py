"""Output for CI, shared by the commands whose findings have a file and a line."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import click

from canary.base.files import write_whole
from canary.cli.options import AnyReport, finish
from canary.config.gathering_secrets import secrets_around
from canary.core.findings import Finding
from canary.hook.folders import project_root
from canary.report.annotations import annotation, commands_stopped, inert_json, on_actions
from canary.report.as_json import report_json
from canary.report.hiding import hide_in, without_secrets
from canary.report.located import located
from canary.report.sarif import sarif as as_sarif

sarif = click.option(
    "--sarif",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Also write the findings to FILE as SARIF.",
)
markdown = click.option(
    "--markdown",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Also write a summary for a pull request to FILE.",
)


def publish(
    report: AnyReport,
    as_json: bool,
    show: Callable[[AnyReport], None],
    sarif_file: Path | None,
    start: Path = Path(),
    advice: Sequence[Finding] = (),
    markdown_file: Path | None = None,
) -> int:
    """Prints the report, annotates it under GitHub Actions, and writes it as SARIF if asked."""
    root, shown, results = Path(project_root(str(start))), report, []
    if sarif_file or markdown_file or in_ci():
        secrets = secrets_around(start, [*report.findings, *advice])
        hidden = without_secrets(report, secrets)
        public = replace(
            hidden, findings=[f for f in hidden.findings if not f.extra.get("private")]
        )
        results = list(located(public, hide_in(list(advice), secrets)))
        if markdown_file:
            from canary.report.markdown import markdown as as_markdown  # doctor must start quickly

            command = click.get_current_context().command.name or ""
            write_whole(markdown_file, as_markdown(public, command).encode())
        # In the person's own terminal, a fix must stay fit to paste.
        shown = hidden if in_ci() else report
    if not on_actions():
        finish(shown, as_json, show)
    else:
        # The runner reads commands on both streams, so --json keeps stdout to itself.
        if as_json:
            click.echo(inert_json(report_json(shown)))
        else:
            with commands_stopped():
                show(shown)
        workspace = Path(os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or root))
        for each in results:
            click.echo(annotation(each, workspace), err=as_json)
    if sarif_file:
        write_whole(sarif_file, as_sarif(results, root).encode())
    return report.exit_status


def in_ci() -> bool:
    """There, whatever is printed is kept in a log that others read."""
    return on_actions() or os.environ.get("CI", "").lower() in ("true", "1")
