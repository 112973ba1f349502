"""Prints what `verify` is about to run, and what it found."""

import re
from collections import Counter
from itertools import groupby
from pathlib import Path

from canary.core.findings import Finding, Report
from canary.core.reasons import Verdict
from canary.report.terminal import say, show_finding, show_notes
from canary.verify.inspection import Inspection

_SHOWN, _SHOWN_FILES = 100, 5


def show_commands(inspections: list[Inspection]) -> None:
    for each in inspections:
        if each.to_run:
            say(f"{each.setup.harness.name} hooks:", err=True)
        for hook in each.to_run:
            command = str(hook.command).replace("\n", "\\n")
            say(f" {hook.event}  {each.setup.spell(hook.source.path)}  {command}", 1, err=True)
    sandbox = next(each.sandbox for each in inspections if each.to_run)
    if sandbox.kind == "none":
        where = "There is NO SANDBOX: they start in a copy of the project, and whatever they write "
        where += f"elsewhere, as in your home, stays. {sandbox.why_none}"
    else:
        network = "off" if sandbox.offline else "on, unless you add --offline"
        where = f"A sandbox throws their writes away. The network is {network}."
    say(f"These commands will really run, several times, with your environment. {where}", err=True)


def show_verify(report: Report) -> None:
    for release, findings in groupby(report.findings, lambda f: (f.harness, f.version)):
        say(" ".join(filter(None, release)))
        for finding in findings:
            command = _shortened(finding.extra.get("command") or "")
            show_finding(finding, finding.event, finding.where, command, fix=False, place=False)
            _show_output(finding)
            _show_changes(finding)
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


def _show_changes(finding: Finding) -> None:
    lists = [run["changed"] for run in finding.extra.get("runs", [])]
    paths = [_spelled(path) for each in lists for path in each or ()]
    if names := list(dict.fromkeys(re.sub(r"(^|/)\.git/.*", r"\1.git/", each) for each in paths)):
        more = f" and {len(names) - _SHOWN_FILES:,} more" if len(names) > _SHOWN_FILES else ""
        say(f"It tried to change: {', '.join(names[:_SHOWN_FILES])}{more}", 2)
    elif None in lists:
        say("There were too many files to tell which it tried to change.", 2)


def _spelled(path: str) -> str:
    for folder, name in ((Path.cwd(), ""), (Path.home().resolve(), "~/")):
        if Path(path).is_relative_to(folder):
            return f"{name}{Path(path).relative_to(folder)}"
    return path


def _shortened(text: str) -> str:
    flat = " ".join(text.split())
    return flat if len(flat) <= _SHOWN else f"{flat[: _SHOWN - 3]}..."
