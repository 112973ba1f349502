"""Prints what `verify` is about to run, and what it found."""

from collections import Counter
from itertools import groupby

from canary.core.findings import Finding, Report
from canary.core.reasons import Verdict
from canary.report.terminal import say, show_finding, show_notes
from canary.verify.inspection import Inspection

_SHOWN = 100


def show_commands(inspections: list[Inspection]) -> None:
    for each in inspections:
        if each.to_run:
            say(f"{each.setup.harness.name} hooks:", err=True)
        for hook in each.to_run:
            command = str(hook.command).replace("\n", "\\n")
            say(f" {hook.event}  {each.setup.spell(hook.source.path)}  {command}", 1, err=True)
    say(
        "These commands will really run, perhaps more than once, with your HOME and environment "
        "and all their side effects. They start in a scratch copy of the project.",
        err=True,
    )


def show_verify(report: Report) -> None:
    for release, findings in groupby(report.findings, lambda f: (f.harness, f.version)):
        say(" ".join(filter(None, release)))
        for finding in findings:
            command = _shortened(finding.extra.get("command") or "")
            show_finding(finding, finding.event, finding.where, command, fix=False, place=False)
            _show_output(finding)
            if finding.fix:
                say(finding.fix, 2)
            say()
    show_notes(report)
    if report.nothing_was_sent:
        say("No hook had anything to send to the model, and none is at fault.")
    else:
        tally = Counter(f.reason if f.minor else f.verdict.value for f in report.findings)
        say(f"Overall: {report.verdict} ({', '.join(f'{n} {what}' for what, n in tally.items())})")


def _show_output(finding: Finding) -> None:
    printed = (
        run["stdout"].strip() or run["stderr"].strip() for run in finding.extra.get("runs", [])
    )
    if finding.verdict != Verdict.NEVER_RAN and (text := next(filter(None, printed), None)):
        say(f" It printed: {_shortened(text)}", 1)


def _shortened(text: str) -> str:
    flat = " ".join(text.split())
    return flat if len(flat) <= _SHOWN else f"{flat[: _SHOWN - 3]}..."
