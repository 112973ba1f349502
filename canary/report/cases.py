"""Prints the results of cases: those that failed in full, and then a grid of all."""

from collections import Counter
from itertools import groupby, zip_longest

import click

from canary.base.wording import count, shortened
from canary.core.findings import Finding, Report
from canary.core.reasons import Reason
from canary.report.columns import TableCell, show_table
from canary.report.runs import show_in_full, words_of
from canary.report.terminal import COLOURS, Advice, printable, say, show_finding, show_notes

_WORDS = ("FAILED", "undecided", "skipped", "passed")  # worst first
_NAME_WIDTH = 60


def result_of(finding: Finding) -> str:
    if finding.reason == Reason.CASE_SKIPPED:
        return "skipped"
    return {True: "passed", False: "FAILED", None: "undecided"}[finding.extra.get("passed")]


def release_of(finding: Finding) -> str:
    return " ".join(filter(None, (finding.harness, finding.version)))


def case_tally(results: list[Finding]) -> str:
    tally = Counter(map(result_of, results))
    parts = (f"{tally[word]:,} {word.lower()}" for word in reversed(_WORDS) if tally[word])
    return f"Cases: {', '.join(parts)}."


def account(finding: Finding) -> list[str]:
    """What the hooks did and what the model got, a line each."""
    lines = []
    for hook in finding.extra.get("hooks", []):
        run, text = hook["runs"][0], shortened(words_of(hook))
        ending = "was ended" if run["exit"] is None else f"exited {run['exit']}"
        said = f"said: {text}" if text else "said nothing."
        lines.append(f"{hook['event']}  {hook['name']}  {ending} and {said}")
    if finding.extra.get("passed") is False:
        got = shortened(finding.extra.get("received") or "", 300)
        lines.append(f"The model got: {got}" if got else "The model got nothing from a hook.")
    return lines


def show_case(finding: Finding, advice: Advice, *, in_full: bool) -> None:
    label = click.style(result_of(finding).upper(), fg=COLOURS[finding.verdict], bold=True)
    parts = (shortened(finding.extra["case"]), release_of(finding), str(finding.where))
    click.echo("  ".join([label, *map(printable, parts)]))
    if not finding.extra["passed"]:
        say(finding.detail, 2)
    lines = account(finding)
    for line, hook in zip_longest(lines, finding.extra["hooks"]):
        say(f" {line}", 1)
        if in_full and hook:
            show_in_full(hook, 4)
    advice.give(finding)
    say()


def show_cases(report: Report, *, in_full: bool = False) -> None:
    results, advice = [each for each in report.findings if "case" in each.extra], Advice()
    for finding in report.findings:
        if "case" not in finding.extra:
            show_finding(finding, finding.harness)
            say()
        elif result_of(finding) in _WORDS[:2] or (in_full and finding.extra["passed"]):
            show_case(finding, advice, in_full=in_full)
    if results:
        _grid(results)
    skipped = Counter(f.detail for f in results if result_of(f) == "skipped")
    for why, number in skipped.items():
        say(f"Skipped {count(number, 'case')}: {why}")
    if any(each.extra["passed"] and each.evidence != "wire" for each in results):
        say("* Predicted: the harness could not be given this action, or the config, as it is.")
    show_notes(report)
    if results:
        say(case_tally(results))


def _grid(results: list[Finding]) -> None:
    releases = list(dict.fromkeys(map(release_of, results)))
    rows: dict[tuple[str, int, str], dict[str, Finding]] = {}
    for each in sorted(results, key=lambda f: (f.extra["file"], f.extra["line"])):
        rows.setdefault((each.extra["file"], each.extra["line"], each.extra["case"]), {})[
            release_of(each)
        ] = each
    named: list[tuple[str, dict[str, Finding]]] = []
    for _, keys in groupby(rows, lambda key: key[:2]):
        own = [(key[2], rows[key]) for key in keys]
        title = next(iter(own[0][1].values())).extra["title"] or f"{own[0][0]} and others"
        well = all(
            f.extra["passed"] and f.evidence == "wire" for _, row in own for f in row.values()
        )
        # The values of one list share a row while all is well.
        named += [(f"{title} ({len(own)} cases)", own[0][1])] if well and len(own) > 1 else own
    table = [
        [TableCell(shortened(name, _NAME_WIDTH)), *(_cell(row.get(each)) for each in releases)]
        for name, row in named
    ]
    show_table([[TableCell(head) for head in ("", *releases)], *table])
    say()


def _cell(finding: Finding | None) -> TableCell:
    if finding is None:
        return TableCell("-")
    is_predicted = finding.extra["passed"] and finding.evidence != "wire"
    word = f"{result_of(finding)}*" if is_predicted else result_of(finding)
    return TableCell(word, COLOURS[finding.verdict])
