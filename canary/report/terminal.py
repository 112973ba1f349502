"""Prints findings: the verdict first, then the evidence, then the fix."""

import re
import shutil
import textwrap

import click

from canary.base.wording import count
from canary.core.findings import Finding, Report
from canary.core.reasons import Verdict
from canary.hook import failopen

COLOURS = {
    Verdict.REACHED: "green",
    Verdict.DID_NOT_REACH: "red",
    Verdict.NEVER_RAN: "magenta",
    Verdict.CANNOT_TELL: "yellow",
}


def printable(text: str) -> str:
    """Spells out control characters, so that nobody's text can drive the terminal."""
    return failopen.printable(text, keep="\n")


def say(text: str = "", indent: int = 0, *, err: bool = False) -> None:
    """Wraps sentences. A line that starts with a space is for pasting, and stays whole."""
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    margin = " " * indent
    for line in printable(text).split("\n"):
        lines = textwrap.wrap(
            line, max(width - indent, 20), break_long_words=False, break_on_hyphens=False
        )
        for each in [line] if line.startswith(" ") or not lines else lines:
            click.echo((margin + each).rstrip(), err=err)


def headline(verdict: Verdict, *parts: str | None) -> None:
    label = click.style(verdict.value, fg=COLOURS[verdict], bold=True)
    click.echo("  ".join([label, *(printable(part).replace("\n", " ") for part in parts if part)]))


def show_finding(
    finding: Finding, *labels: str | None, fix: bool = True, place: bool = True
) -> None:
    weak = f"({finding.evidence})" if finding.evidence in ("predicted", "documented") else None
    headline(finding.verdict, *labels, weak)
    say(finding.detail, 2)
    if finding.blocked is not None:
        say("The action was stopped." if finding.blocked else "The action was NOT stopped.", 2)
    if finding.where and place:
        say(f" {finding.where}", 1)
    if finding.fix and fix:
        say(finding.fix, 2)


class Advice:
    """Says each piece of advice once in a report."""

    def __init__(self) -> None:
        self._given: dict[str, str] = {}  # with the place that it was given for

    def give(self, finding: Finding) -> None:
        # A piece is a sentence with the indented lines that follow it.
        pieces = re.split(r"\n(?! )", finding.fix) if finding.fix else []
        if pieces and self._given.get(pieces[0], finding.where) != finding.where:
            say(f"The fix is the same as for {self._given[pieces[0]]}.", 2)
        for piece in (each for each in pieces if each not in self._given):
            title, _, lines = piece.partition("\n")
            # Only the line to paste differs from one hook to the next.
            again = lines and title in self._given and piece != pieces[0]
            say(f"Or, for this hook:\n{lines}" if again else piece, 2)
            self._given |= dict.fromkeys((piece, title), finding.where or "the one above")


def show_notes(report: Report) -> None:
    for note in report.notes:
        say(note)


def show_check(report: Report) -> None:
    show_notes(report)
    alike: dict[tuple[object, ...], list[Finding]] = {}
    for finding in report.findings:
        kind = (finding.harness, finding.event, finding.shape, finding.reason)
        alike.setdefault(kind, []).append(finding)
    events = list(dict.fromkeys(key[:2] for key in alike))
    advised = set()
    for number, key in enumerate(sorted(alike, key=lambda key: events.index(key[:2]))):
        finding, times = alike[key][-1], len(alike[key])
        if number or report.notes:
            say()
        repeats = count(times, "time") if times > 1 else None
        show_finding(finding, finding.event, finding.shape, repeats, fix=finding.fix not in advised)
        advised.add(finding.fix)
    say()
    for entry in report.extra.get("events", []):
        lists = [("reached", "reached"), ("lost", "lost"), ("not_tried", "not yet tried")]
        parts = [f"{label}: {', '.join(entry[key])}" for key, label in lists if entry[key]]
        if parts:
            say(f"{entry['event'] or 'No event'}. {'; '.join(parts).capitalize()}.")
    if report.nothing_was_sent:
        say("Every hook fired, and none had anything to send.")
    else:
        say(f"Overall: {report.verdict}")


def show_worktree(report: Report) -> None:
    for decisive in report.counted or []:
        if "layout" not in decisive.extra:
            show_finding(decisive, decisive.harness)
            say()
            continue
        fired = decisive.extra["fired"]
        label = click.style(
            "NO TRAP" if fired else decisive.verdict, COLOURS[decisive.verdict], bold=True
        )
        click.echo(f"{label}  {printable(f'{decisive.harness} {decisive.version}')}")
        for finding in report.findings:
            if (finding.harness, finding.version) == (decisive.harness, decisive.version):
                say(finding.detail, 2)
        if decisive.fix:
            say(decisive.fix, 2)
        labels = {True: "reads", False: "ignores", None: "not measured:"}
        for file in report.extra.get("files", []):
            if file["harness"] == decisive.harness:
                say(f" From here, {labels[file['read']]} {file['file']}", 1)
        say()
    show_notes(report)
