from typing import Any

import click

from canary.cli import options
from canary.probe.scenarios import SCENARIOS
from canary.probe.survey import probe
from canary.report.grid import show_probe
from canary.report.progress import showing_progress


@click.command("probe")
@options.releases
@options.event
@options.shape
@click.option("--scenario", metavar="NAME", help=f"{', '.join(SCENARIOS)}, or all.")
@options.save
@options.as_json
def command(as_json: bool, **question: Any) -> int:
    """Measure which shapes reach the model, on the real harness.

    Runs the harness in a throwaway home against a scripted model on loopback: no account, no key,
    no tokens. With no HARNESS it probes each one on PATH. @VERSION or @latest fetches that release
    from npm or PyPI; @pinned is the one that canary's tests run. A sweep exits 0 once measured;
    one event and shape exits with its verdict.

    \b
    Example:
      canary probe codex@latest --event PreToolUse --shape dual-deny
    """
    with showing_progress() as progress:
        report = probe(**question, progress=progress)
    return options.finish(report, as_json, show_probe)
