"""Prints what `canary doctor` found: the files, the faults, then the advice."""

from itertools import groupby

import click

from canary.base.wording import count
from canary.core.findings import Finding
from canary.doctor.run import DoctorReport
from canary.report.terminal import Advice, headline, printable, say, show_notes

_LONGEST_COMMAND = 60


def show_doctor(report: DoctorReport) -> None:
    for harness, files in groupby(report.extra["files"], lambda file: file["harness"]):
        say(harness)
        for file in files:
            facts = [file["scope"], count(file["hooks"], "hook")]
            if file["ignored"]:
                facts = [file["scope"], file["ignored"].replace("-", " ")]
            if file["imported_from"]:
                facts.append(f"{file['imported_from']}'s file")
            verb = "reads  " if file["read"] else "ignores"
            say(f"  {verb}  {file['where']}  ({', '.join(facts)})")
        say()
    advice = Advice()
    for finding in report.findings:
        headline(finding.verdict, *_labels(finding), f"({finding.evidence})")
        _body(finding, advice)
    for finding in report.advice:
        labels = "  ".join(printable(label).replace("\n", " ") for label in _labels(finding))
        click.echo(f"{click.style('advice', fg='cyan')}  {labels}")
        _body(finding, advice)
    hooks = count(sum(file["hooks"] for file in report.extra["files"] if file["read"]), "hook")
    say(
        f"Overall: {report.verdict}"
        + (f". No rule failed, and that leaves {hooks} unproved." if not report.findings else "")
    )
    show_notes(report)


def _labels(finding: Finding) -> list[str]:
    return list(filter(None, (finding.harness, finding.event, finding.where, finding.reason)))


def _body(finding: Finding, advice: Advice) -> None:
    hooks = finding.extra["hooks"]
    if len(hooks) == 1 and (command := hooks[0]["command"]):
        shown = command.replace("\n", " ")
        say(f"  $ {shown[:_LONGEST_COMMAND]}{'...' if len(shown) > _LONGEST_COMMAND else ''}")
    reach = f" This affects {count(len(hooks), 'hook')}." if len(hooks) > 1 else ""
    say(finding.detail + reach, 2)
    advice.give(finding)
    say()
