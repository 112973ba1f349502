import os
from dataclasses import replace

import click

from canary.cli import options
from canary.core.findings import Report
from canary.report.as_json import report_json
from canary.report.terminal import say, show_finding
from canary.transcripts.recordings import demo_folders, read_recording, replay


@click.command("demo")
@options.as_json
def command(as_json: bool) -> int:
    """Show the four verdicts on recorded sessions. Needs no harness.

    \b
    Example:
      canary demo
    """
    replays = [
        (folder, finding) for folder in demo_folders() for finding in replay(folder).findings
    ]
    if as_json:
        click.echo(report_json(Report([finding for _, finding in replays])))
        return 0
    for folder, finding in replays:
        recording = read_recording(folder)
        say(f"{recording.about} ({recording.harness} {recording.version}, {recording.date})")
        where = finding.where and finding.where.rpartition(os.sep)[2]
        detail = finding.detail.replace(f"{folder}{os.sep}", "")
        show_finding(replace(finding, where=where, detail=detail), finding.event, finding.shape)
        say()
    say("That was canary check on recordings. To measure a harness of yours: canary probe")
    return 0
