"""Prints what `canary context` found: sources by harnesses, what is lost, and the cost."""

import re
from collections.abc import Iterator
from typing import Any

from canary.base.wording import count, shortened
from canary.core.findings import Finding, Report
from canary.core.reasons import Reason, Verdict
from canary.report.columns import TableCell, show_table
from canary.report.terminal import say, show_finding, show_notes

_WORDS = {
    Reason.SOURCE_WHOLE: "whole",
    Reason.SOURCE_CUT: "cut",
    Reason.SOURCE_REPEATS: "same",
    Reason.SOURCE_UNREAD: "unread",
    Reason.NO_INSTRUCTIONS: "unread",
    Reason.SOURCE_HELD_BACK: "held",
}
_BY_VERDICT = {Verdict.REACHED: "whole", Verdict.CANNOT_TELL: "?"}
_BAR, _MOST_OF_A_KIND, _NAME_WIDTH = 10, 5, 40


def rows_of(findings: list[Finding]) -> dict[str, list[Finding]]:
    """Many sources of one kind share a row, so that all fit on one screen."""
    groups: dict[str, list[Finding]] = {}
    for each in (f for f in findings if "kind" in f.extra and f.reason != Reason.DEAD_IMPORT):
        groups.setdefault(_group_of(each), []).append(each)
    rows: dict[str, list[Finding]] = {}
    for group, own in groups.items():
        names = [_name_of(each) for each in own]
        is_one_row = len(set(names)) > _MOST_OF_A_KIND or group.endswith(("descriptions", "bodies"))
        for name, each in zip(names, own, strict=True):
            rows.setdefault(f"{group} ({len(set(names))})" if is_one_row else name, []).append(each)
    return rows


def cell_of(findings: list[Finding]) -> str:
    words = [_WORDS.get(f.reason) or _BY_VERDICT.get(f.verdict, "absent") for f in findings]
    if len(set(words)) != 1:
        return ", ".join(f"{words.count(each)} {each}" for each in dict.fromkeys(words))
    line = findings[0].extra["cut_at_line"] if len(findings) == 1 else None
    is_later = all(each.extra["trigger"] and each.extra["arrived"] for each in findings)
    return f"cut at {line}" if line else words[0] + "*" * is_later


def cost_lines(report: Report) -> Iterator[str]:
    for cost in report.extra["costs"]:
        parts = [f"{_size(cost['start'])} at the start"]
        for key, moment in (("prompt", "a prompt"), ("tool_call", "a tool call")):
            if cost[key]["characters"] or cost[key]["seconds"]:
                parts.append(
                    f"hooks add {_size(cost[key])} and {cost[key]['seconds']} s to {moment}"
                )
        model = " ".join(filter(None, (cost["model"], f"({cost['model_from']})")))
        yield f"{cost['harness']}: {'; '.join(parts)}. Model: {model}."


def show_context(report: Report) -> None:
    if rows := rows_of([each for each in report.findings if "arrived" in each.extra]):
        _show_grid(rows)
    alike: dict[object, list[Finding]] = {}
    for each in report.findings:
        key = (each.harness, each.reason, each.fix, each.detail.rpartition(". ")[2])
        is_plain = each.verdict == Verdict.REACHED and "arrived" in each.extra
        # Which skills and rules another harness lacks shows in the grid.
        is_of_another = each.reason == Reason.SOURCE_UNREAD and _group_of(each) != "instructions"
        if not (is_plain or is_of_another or each.reason == Reason.SOURCE_HELD_BACK):
            alike.setdefault(key, []).append(each)
    for first, *others in alike.values():
        _show_loss(first, others)
    for each in report.findings:
        for words in each.extra.get("warning_texts", {}).values():
            say(f"Warning  {each.harness}  {_name_of(each)}: {words}")
    for line in (*_later_losses(report), *(cost_lines(report) if rows else ())):
        say(line)
    show_notes(report)


def _show_grid(rows: dict[str, list[Finding]]) -> None:
    columns = list(dict.fromkeys((f.harness, f.version) for own in rows.values() for f in own))
    sizes = {
        name: sum({_name_of(f): f.extra["characters"] or 0 for f in own}.values())
        for name, own in rows.items()
    }
    heads = ["", "characters", *(str(harness) for harness, _ in columns)]
    table = [[TableCell(each, "bold") for each in heads]]
    for name, own in rows.items():
        bar = "#" * -(-sizes[name] * _BAR // max(*sizes.values(), 1))
        line = [TableCell(shortened(name, _NAME_WIDTH)), TableCell(f"{sizes[name]:>7,} {bar}")]
        for cell in ([f for f in own if (f.harness, f.version) == each] for each in columns):
            is_lost = any(each.verdict == Verdict.DID_NOT_REACH for each in cell)
            line.append(TableCell(cell_of(cell), "red" if is_lost else None))
        table.append(line)
    show_table(table)
    if any("*" in cell.text for line in table for cell in line[2:]):
        say("* Only once the agent works on a file that it is for, or loads it.")
    say()


def _show_loss(first: Finding, others: list[Finding]) -> None:
    if "part" not in first.extra:
        show_finding(first, first.harness, first.extra.get("name"))
        return
    if first.reason == Reason.SOURCE_UNTRIED:
        say(f"Not tried  {first.harness}  {_listed([first, *others], 1)}: {first.detail}")
        return
    label = "Unread" if first.advice else first.verdict
    say(f"{label}  {first.harness}  {_listed([first, *others])}")
    lost = first.extra["first_lost"]
    say(first.detail + (f" The first thing lost: {lost}" if lost else ""), 2)
    if first.fix:
        say(first.fix, 2)


def _later_losses(report: Report) -> Iterator[str]:
    phrases = {
        "after_compaction": "gone after a compaction",
        "in_subagent": "not given to a subagent",
    }
    for harness in dict.fromkeys(each.harness for each in report.findings):
        for key, phrase in phrases.items():
            own = [f for f in report.findings if f.harness == harness and f.extra.get(key) is False]
            yield from [f"{harness}, {phrase}: {_listed(own)}"] if own else []


def _listed(findings: list[Finding], most: int = 2) -> str:
    names = [
        _name_of(each) + " (description)" * (each.extra.get("part") == "description")
        for each in findings
    ]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def _group_of(finding: Finding) -> str:
    kind, part = finding.extra["kind"], finding.extra.get("part")
    if kind in ("skill", "subagent"):
        return f"{kind}s' {'bodies' if part == 'body' else 'descriptions'}"
    is_nested = re.match(r"[^.~/].*/", str(finding.where))
    return f"{kind}s" if kind != "instructions" else "nested instructions" if is_nested else kind


def _name_of(finding: Finding) -> str:
    is_a_hook = finding.extra.get("kind") == "hook"
    return f"{finding.event} {finding.extra['name']}" if is_a_hook else str(finding.where)


def _size(cost: dict[str, Any]) -> str:
    return f"{count(cost['characters'], 'character')} (about {count(cost['tokens'], 'token')})"
