"""Prints what `install`, `uninstall` and `status` did or found."""

import json

import click

from canary.base.wording import ago
from canary.config.secrets import Secrets
from canary.core.findings import Report
from canary.core.reasons import Reason
from canary.install.changes import ChangeSet
from canary.report.as_json import SCHEMA
from canary.report.terminal import printable, say, show_notes

_COLOURS = {"current": "green", "missing": "red"}


def show_plan(plan: ChangeSet, *, dry_run: bool, as_json: bool, afterwards: str = "") -> None:
    changes = [change for change in plan.changes.values() if change.matters]
    secrets = Secrets(each.document for c in plan.changes.values() for each in c.setup.sources)
    notes = list(map(secrets.hide, plan.notes))
    if as_json:
        listed = [
            {"harness": c.setup.harness.id, "file": str(c.path), "diff": c.diff} for c in changes
        ]
        whole = {"schema": SCHEMA, "dry_run": dry_run, "changes": listed, "notes": notes}
        click.echo(json.dumps(whole, indent=2))
        return
    for change in changes:
        if dry_run:
            click.echo("\t".join(map(printable, change.diff.split("\t"))))
        else:
            done = "Removed" if change.editor.content is None else "Wrote"
            say(f"{done} {change.setup.spell(change.path)} ({change.setup.harness.name})")
    if not changes:
        say("Nothing to change.")
    for note in dict.fromkeys(notes):
        say(note)
    if changes and afterwards and not dry_run:
        say(afterwards)


def show_status(report: Report) -> None:
    width = max((len(finding.event or "") for finding in report.findings), default=0)
    nothing = all(finding.reason == Reason.MISSING for finding in report.findings)
    for harness in () if nothing else dict.fromkeys(finding.harness for finding in report.findings):
        say(str(harness))
        own = [finding for finding in report.findings if finding.harness == harness]
        for finding in own:
            last, gate = finding.extra.get("last_fired"), finding.extra.get("gate")
            fired = f"fired {ago(last)}" if last else "not seen to fire" if finding.where else ""
            parts = [(finding.event or finding.detail).ljust(width), finding.where, finding.shape]
            rest = "  ".join(filter(None, [*parts, gate and f"gate: {gate}", fired]))
            state = click.style(finding.reason.ljust(7), fg=_COLOURS.get(finding.reason, "yellow"))
            click.echo(f"  {state}  {printable(rest)}".replace("\n", " ").rstrip())
        for fix in dict.fromkeys(finding.fix for finding in own if finding.fix):
            say(fix, 2)
    if nothing:
        say("Nothing is installed here. Run: canary install HARNESS")
    show_notes(report)
