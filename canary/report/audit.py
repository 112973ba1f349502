"""Prints an audit: for each hook what became of its output, what it costs, and the fix."""

from datetime import datetime
from typing import Any

from canary.base.wording import count
from canary.core.findings import Finding, Report
from canary.core.reasons import Verdict
from canary.report.terminal import headline, say, show_finding, show_notes
from canary.scripts.files import SCRIPT_NAME

_LONGEST_NAME = 60


def show_audit(report: Report) -> None:
    several = len({finding.harness for finding in report.findings} - {None}) > 1
    for finding in report.findings:
        if "hook" in finding.extra:
            _show_hook(finding, several)
        else:
            show_finding(finding, finding.harness)
        say()
    show_notes(report)
    say()
    if report.nothing_was_sent:
        say("No hook had anything to send.")
    else:
        say(f"Overall: {report.verdict}")


def _show_hook(finding: Finding, with_harness: bool) -> None:
    figures = finding.extra
    hook = " ".join(figures["hook"].split())
    if len(hook) > _LONGEST_NAME:
        hook = f"{hook[: _LONGEST_NAME // 3]}...{hook[-_LONGEST_NAME * 2 // 3 :]}"
    headline(finding.verdict, finding.harness if with_harness else None, finding.event, hook)
    script = SCRIPT_NAME.search(figures["command"] or "")
    say(f"{script[0]}: {finding.detail}" if script else finding.detail, 2)
    say(" ".join(filter(None, [_runs(figures), _costs(figures)])), 2)
    if finding.verdict == Verdict.DID_NOT_REACH:
        say(f" {finding.where}", 1)
    if finding.fix:
        say(finding.fix, 2)


def _runs(figures: dict[str, Any]) -> str:
    first, last = (_day(figures[key]) for key in ("first_run", "last_run"))
    period = "" if not first else f" on {first}" if first == last else f" from {first} to {last}"
    kinds = {outcome: figures["counts"][outcome] for outcome in ("silent", "repeated")}
    kinds["failed"] = figures["failed"]
    among = ", ".join(f"{number:,} {kind}" for kind, number in kinds.items() if number)
    return f"{count(figures['runs'], 'run')}{period}{f' ({among})' if among else ''}."


def _costs(figures: dict[str, Any]) -> str:
    costs = []
    if characters := figures["context_characters"]:
        costs.append(f"Context: {count(characters, 'character')}.")
    if timed := figures["timed_runs"]:
        total, whose = figures["total_ms"], " of the whole event" if figures["shared_time"] else ""
        spread = f", {_span(total / timed)} a run, {_span(figures['slowest_ms'])} at most"
        costs.append(f"Time{whose}: {_span(total)}{spread if timed > 1 else ''}.")
    return " ".join(costs)


def _span(milliseconds: float) -> str:
    for unit, length, least in (("h", 3_600_000, 2), ("min", 60_000, 2), ("s", 1000, 1)):
        if milliseconds >= length * least:
            return f"{milliseconds / length:,.1f} {unit}"
    return f"{milliseconds:.0f} ms"


def _day(stamp: str | None) -> str | None:
    return datetime.fromisoformat(stamp).astimezone().date().isoformat() if stamp else None
