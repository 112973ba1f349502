"""A report as Markdown, for a pull request. No word of a hook's can become markup."""

import re
from collections.abc import Iterator

from canary.base.wording import shortened
from canary.core.findings import Finding, Report
from canary.core.reasons import Reason
from canary.guards.reports import GuardsReport
from canary.report import guards
from canary.report.cases import case_tally, release_of, result_of
from canary.report.context import cell_of, cost_lines, rows_of
from canary.report.hooks import proof_tally
from canary.report.table.markup import code, fenced, folded, grid, text
from canary.verify.reports import VerifyReport

_LONGEST = 2000  # characters of one finding, since a job's summary has a limit


def markdown(report: Report, command: str) -> str:
    blocks = [f"## canary {command}: {report.verdict}"]
    blocks += _sources(report) if "costs" in report.extra else []
    blocks += _guards(report) if isinstance(report, GuardsReport) else _results(report)
    blocks += folded("Notes", [fenced("\n".join(report.notes))] if report.notes else [])
    return "\n\n".join(blocks) + "\n"


def _results(report: Report) -> Iterator[str]:
    cases = (
        report.cases
        if isinstance(report, VerifyReport)
        else [f for f in report.findings if "case" in f.extra]
    )
    others = [each for each in report.findings if not each.extra.keys() & {"case", "tokens"}]
    if isinstance(report, VerifyReport) and report.hooks:
        yield text(proof_tally(report))
    if others:
        rows = (
            [
                f.verdict,
                *map(_quoted, (release_of(f), f.event, f.where, f.extra.get("name"))),
                f.reason,
            ]
            for f in others
        )
        yield grid(["Verdict", "Harness", "Event", "Where", "Hook", "Reason"], rows)
    if cases:
        yield text(case_tally(cases))
        rows = ([result_of(f), _quoted(release_of(f)), _quoted(f.extra["case"])] for f in cases)
        yield from folded("Every case", [grid(["Result", "Harness", "Case"], rows)])
    for each in report.findings:
        if (
            each.verdict.exit_status * (not (each.minor or each.advice))
            or each.extra.get("warnings")
            or each.reason == Reason.NOT_EXAMINED
        ):
            yield from _in_full(each, each.extra.get("case") or each.extra.get("name"))


def _sources(report: Report) -> Iterator[str]:
    harnesses = list(dict.fromkeys(filter(None, (each.harness for each in report.findings))))
    rows = [
        [_quoted(name), *(text(cell_of([f for f in own if f.harness == h])) for h in harnesses)]
        for name, own in rows_of([f for f in report.findings if "arrived" in f.extra]).items()
    ]
    yield from (
        [grid(["Source", *harnesses], rows), fenced("\n".join(cost_lines(report)))] if rows else []
    )


def _guards(report: GuardsReport) -> Iterator[str]:
    """What past sessions hold goes into no file."""
    yield text(guards.tally(report))
    for guard, rules, roads in guards.grids(report):
        yield f"### {_quoted(guard)}"
        yield "\n".join(f"{number}. {_quoted(rule)}" for number, rule in enumerate(rules, 1))
        rows = ([road, *(guards.SIGNS.get(c, "") for c in cells)] for road, cells in roads.items())
        yield grid(["Road", *map(str, range(1, len(rules) + 1))], rows)
    yield from [text(guards.KEY)] if report.rules else []
    for finding, _ in guards.gaps_once(report):
        yield from _in_full(finding, finding.extra["road"])
    for finding in (each for each in report.findings if each.reason != Reason.GAP):
        yield from _in_full(finding, finding.extra.get("name"))


def _in_full(finding: Finding, name: str | None) -> list[str]:
    title = " ".join(map(_quoted, filter(None, (finding.where, name)))) or text(finding.reason)
    words = "\n".join(filter(None, (finding.detail, finding.fix)))
    return [f"### {title}", fenced(words[:_LONGEST])]


def _quoted(words: str | None) -> str:
    """As code, so that a forge makes no link and no mention of it either."""
    return code(shortened(re.sub(r"\\(?=\|)", r"\\ ", words), 120)) if words else ""
