from functools import partial
from typing import Any

import click

from canary.cli import options, publishing, running
from canary.config.writing import ChangedFile
from canary.fix.fix import fix
from canary.report.progress import showing_progress
from canary.report.repairs import show_file, show_fix
from canary.report.terminal import printable
from canary.verify.preparing import SCOPES


@click.command("fix")
@options.releases
@click.option(
    "--scope", "scopes", metavar="SCOPE", multiple=True, help=f"Only: {', '.join(SCOPES)}."
)
@click.option(
    "--guard",
    "guards",
    metavar="TEXT",
    multiple=True,
    help="Hooks with TEXT in their event, name or command are meant to refuse. Repeatable.",
)
@options.dry_run
@running.options
@options.as_json
def command(scopes: tuple[str, ...], yes: bool, dry_run: bool, as_json: bool, **rest: Any) -> int:
    """Repair your hooks, and prove each repair in the real harness.

    It tries the repairs in a sandbox, shows those that work as a diff, and asks before it writes a
    file. It changes files in your home only with --scope user. Exits 0 when nothing is left wrong,
    and otherwise as verify does.

    \b
    Example:
      canary fix --dry-run
    """

    def ask(where: str, question: str) -> bool | None:
        return None if yes else click.confirm(printable(f"{where}: {question}"), None, err=True)

    def accept(file: ChangedFile) -> bool:
        if yes or dry_run:
            return not dry_run
        show_file(file, err=True)
        return click.confirm(printable(f"Write {file.name}?"), err=True)

    named = [scope for stated in scopes for scope in stated.split(",")]
    confirm = running.asking(yes=yes, dead_too=True)
    with showing_progress() as progress:
        report = fix(
            scopes=named, confirm=confirm, ask=ask, accept=accept, progress=progress, **rest
        )
    report.extra["changes"] = [
        {"file": str(f.path), "repairs": f.about, "diff": f.diff, "written": f.written}
        for f in report.files
    ]
    show = partial(show_fix, with_diffs=yes or dry_run, in_full=rest["show"])
    return publishing.publish(report, as_json, show, None)
