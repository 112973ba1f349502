from functools import partial
from typing import Any

import click

from canary.base.wording import count
from canary.cli import options, publishing, running
from canary.config.writing import ChangedFile
from canary.port.command import port
from canary.report.ports import show_files, show_port
from canary.report.progress import showing_progress


@click.command("port")
@click.argument("targets", metavar="TARGET[@VERSION]...", nargs=-1, required=True)
@click.option(
    "--from", "source", metavar="HARNESS", help="The harness that the hooks were written for."
)
@click.option(
    "--scope",
    type=click.Choice(["user"]),
    help="Let it write in your home, for a target that reads no project's hooks.",
)
@options.dry_run
@running.options_without("--strict", "--show")
@options.as_json
def command(yes: bool, dry_run: bool, as_json: bool, **rest: Any) -> int:
    """Port your hooks to other harnesses, and prove each one there.

    It plays each hook's triggers on the source and on each target, and offers only what does the
    same on both. Your scripts stay unchanged. It shows a diff, and asks before it writes. Exits 0
    when every hook is proved on every target, and otherwise as verify does.

    \b
    Example:
      canary port codex gemini-cli --dry-run
    """

    def accept(files: list[ChangedFile]) -> bool:
        if yes or dry_run:
            return not dry_run
        show_files(files, err=True)
        return click.confirm(f"Write {count(len(files), 'file')}?", err=True)

    with showing_progress() as progress:
        report = port(confirm=running.asking(yes=yes), accept=accept, progress=progress, **rest)
    report.extra["cases"] = [
        {"harness": each.harness, "case": each.extra["case"], "passed": each.extra["passed"]}
        for each in report.cases
    ]
    report.extra["changes"] = [
        {"file": str(f.path), "diff": f.diff, "written": f.written} for f in report.files
    ]
    return publishing.publish(report, as_json, partial(show_port, with_diffs=yes or dry_run), None)
