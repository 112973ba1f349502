import click

from canary.cli import options
from canary.probe.bisect import BisectReport, bisect
from canary.report.progress import showing_progress
from canary.report.terminal import say, show_finding, show_notes


@click.command("bisect")
@click.argument("harness")
@click.option("--event", metavar="EVENT", required=True, help="By the harness's own name.")
@click.option("--shape", metavar="SHAPE", required=True, help="Such as nested-context.")
@click.option("--from", "start", metavar="VERSION", required=True, help="The older release.")
@click.option("--to", "end", metavar="VERSION", required=True, help="The newer one, or latest.")
@click.option("--scenario", metavar="NAME", help="The situation, as for canary probe.")
@options.as_json
def command(harness: str, scenario: str | None, as_json: bool, **question: str) -> int:
    """Find the release at which a shape's answer changed.

    Fetches releases and probes them, halving the range each time. It steps over those
    that will not install or start. Exits 0 once the change is found, and 3 otherwise.

    \b
    Example:
      canary bisect claude-code --event Stop --shape nested-context \\
        --from 2.1.150 --to 2.1.170
    """
    with showing_progress() as progress:
        report = bisect(harness, scenario=scenario, progress=progress, **question)
    return options.finish(report, as_json, _show)


def _show(report: BisectReport) -> None:
    width = max(map(len, report.steps), default=0)
    for version, step in report.steps.items():
        say(f" {version:<{width}}  {step.words if step.cell else 'skipped'}")
        if not step.cell:
            say(step.finding.detail, 5)
    if report.steps:
        say()
    for finding in report.findings[len(report.steps) :]:
        show_finding(finding, finding.harness)
    if report.last_old and report.first_new:
        for label, version in (
            ("Last with the old answer: ", report.last_old),
            ("First with the new answer:", report.first_new),
        ):
            step = report.steps[version]
            say(f"{label} {version}  {step.finding.verdict} ({step.words})")
    show_notes(report)
