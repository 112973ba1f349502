"""Prints what `fix` offers, and what it did."""

import click

from canary.base.wording import count
from canary.config.writing import ChangedFile
from canary.fix.fix import FixReport
from canary.report.hooks import show_verify
from canary.report.terminal import printable, say

_COLOURS = {"+": "green", "-": "red"}


def show_file(file: ChangedFile, *, err: bool = False) -> None:
    say(f"A repair to {file.name}, proved in the real harness:", err=err)
    show_diff(file, err=err)


def show_diff(file: ChangedFile, *, err: bool = False) -> None:
    for sentence in file.about:
        say(sentence, 2, err=err)
    for line in file.diff.split("\n"):
        shown = "\t".join(map(printable, line.split("\t")))
        click.echo(click.style(shown, fg=_COLOURS.get(line[:1])), err=err)
    say(err=err)


def show_fix(report: FixReport, *, with_diffs: bool, in_full: bool) -> None:
    for file in report.files if with_diffs else ():
        show_file(file)
    show_verify(report, in_full=in_full)
    written = [each.name for each in report.files if each.written]
    if written:
        say(f"Repaired: {', '.join(written)}")
    if left := len(report.files) - len(written):
        say(f"Not written: the repairs to {count(left, 'file')}.")
    elif report.exit_status in (1, 2):
        say("What is listed above was not repaired.")
    elif not written:
        say("Nothing to repair.")
