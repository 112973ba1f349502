"""Prints what `canary guards` found: a grid of rules by roads, and then each gap once."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from canary.base.wording import count
from canary.core.findings import Finding
from canary.core.reasons import Reason, Verdict
from canary.guards.gaps import road_advice
from canary.guards.reports import GuardsReport
from canary.report.columns import TableCell, show_table
from canary.report.terminal import say, show_finding, show_notes
from canary.scenarios.describing import described_action

SIGNS = {"refused": ".", "stopped": ".", "through": "X", "undecided": "?"}
KEY = "X gets through, . is stopped, ? could not be decided, and a blank does not apply."
_COLOURS = {"through": "red", "undecided": "yellow"}
_MOST_REFUSED = 8


class Grid(NamedTuple):
    guard: str
    rules: list[str]
    roads: dict[str, list[str]]  # with a cell for each rule


def grids(report: GuardsReport) -> Iterator[Grid]:
    for guard, own in groupby(report.rules, itemgetter("harness", "where", "hook")):
        rules = list(own)
        cells = {road: [each["roads"].get(road, "") for each in rules] for road in road_advice()}
        stops = [described_action(each["stops"]) for each in rules]
        yield Grid("  ".join(guard), stops, {road: row for road, row in cells.items() if any(row)})


def gaps_once(report: GuardsReport) -> Iterator[tuple[Finding, int]]:
    """The first gap of each guard on each road, with the number of rules that have it."""
    alike: dict[object, list[Finding]] = {}
    for each in (f for f in report.findings if f.reason == Reason.GAP and not f.extra["accepted"]):
        alike.setdefault((each.harness, each.hooks, each.extra["road"]), []).append(each)
    return ((own[0], len(own)) for own in alike.values())


def tally(report: GuardsReport) -> str:
    gaps = report.extra["gaps"]
    accepted = f", of which {n:,} accepted" if (n := sum(each["accepted"] for each in gaps)) else ""
    return f"{count(len(report.rules), 'rule')} tried; {count(len(gaps), 'gap')}{accepted}."


def show_guards(report: GuardsReport) -> None:
    for grid in grids(report):
        _show_grid(grid)
    if report.rules:
        say(f"{KEY}\n")
    for finding, number in gaps_once(report):
        weak = "" if finding.evidence == "wire" else "  (predicted)"
        say(f"GAP  {finding.extra['road']}  {finding.where}  {finding.extra['name']}{weak}")
        say(
            finding.detail
            + (f" So it is with {count(number - 1, 'more rule')}." if number > 1 else ""),
            2,
        )
        say(f"{finding.fix}\n", 2)
    for finding in (each for each in report.findings if each.reason != Reason.GAP):
        if finding.verdict == Verdict.REACHED:
            say(f"{finding.where}  {finding.extra['name']}: {finding.detail}")
        else:
            show_finding(finding, finding.harness, finding.extra.get("name"))
    for rule in report.extra.get("history", ()):
        _show_refused(rule)
    show_notes(report)
    if "history" not in report.extra:
        say(tally(report))


def _show_grid(grid: Grid) -> None:
    say(grid.guard)
    for number, rule in enumerate(grid.rules, 1):
        say(f"Rule {number} stops {rule}", 2)
    say()
    heads = [TableCell(""), *(TableCell(f"{n:<2}", "bold") for n in range(1, len(grid.rules) + 1))]
    rows = (
        [TableCell(f"  {road}"), *(TableCell(SIGNS.get(c, ""), _COLOURS.get(c)) for c in cells)]
        for road, cells in grid.roads.items()
    )
    show_table([heads, *rows], gap=1)
    say()


def _show_refused(rule: dict[str, Any]) -> None:
    say(f"\n{rule['hook']}, {count(rule['count'], 'time')}: {rule['rule']}")
    for each in rule["refused"][:_MOST_REFUSED]:
        say(f" {each['count']:>5}  {described_action(each)}", 1)
    if more := rule["refused"][_MOST_REFUSED:]:
        say(f"and {len(more):,} more, which --json lists", 9)
