"""Prints what `port` offers, and a grid of hooks by harnesses."""

from canary.base.wording import count
from canary.config.port_lines import ADAPTER
from canary.config.writing import ChangedFile
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.port.command import PortReport
from canary.report.cases import case_tally, release_of, show_case
from canary.report.columns import TableCell, show_table
from canary.report.repairs import show_diff
from canary.report.terminal import COLOURS, Advice, headline, say, show_finding, show_notes

_WORDS = {
    Reason.PORTED: "proved",
    Reason.ALREADY_RUNS: "proved as it is",
    Reason.PARTLY_PORTED: "partly proved",
}


def show_files(files: list[ChangedFile], *, err: bool = False) -> None:
    for file in files:
        say(f"{file.name}:", err=err)
        if file.before.content is None and file.path.name in _generated(files):
            lines = count((file.after.content or b"").count(b"\n"), "line")
            say(f"{' '.join(file.about)} It is new, and --json shows its {lines}.\n", 2, err=err)
        else:
            show_diff(file, err=err)


def _generated(files: list[ChangedFile]) -> set[str]:
    """Returns the names of the adapter and its records, which are long and the same for all."""
    records = (each for each in files if b'"source_hooks"' in (each.after.content or b""))
    return {ADAPTER, *(each.path.name for each in records)}


def show_port(report: PortReport, *, with_diffs: bool) -> None:
    show_files(report.files if with_diffs else [])
    hooks = [each for each in report.findings if "hook" in each.extra]
    alike: dict[tuple[object, ...], list[Finding]] = {}
    for each in (each for each in hooks if each.reason not in (Reason.PORTED, Reason.ALREADY_RUNS)):
        alike.setdefault((each.verdict, each.detail, each.fix), []).append(each)
    for same in alike.values():
        _show_alike(same)
    advice = Advice()
    for each in (each for each in report.findings if each not in hooks):
        if "case" in each.extra:
            show_case(each, advice, in_full=False)
        else:
            show_finding(each, each.harness)
    if hooks:
        _show_grid(hooks)
    for release in dict.fromkeys(map(release_of, report.cases)):
        say(f"{release}. {case_tally([e for e in report.cases if release_of(e) == release])}")
    show_notes(report)
    if written := [each.name for each in report.files if each.written]:
        say(f"Written: {', '.join(written)}")
    else:
        left = count(len(report.files), "file")
        say(f"Not written: {left}." if report.files else "No file needs a change.")


def _show_alike(same: list[Finding]) -> None:
    first = same[0]
    names = ", ".join(dict.fromkeys(each.extra["hook"] for each in same))
    targets = ", ".join(dict.fromkeys(str(each.harness) for each in same))
    is_one = len({each.where for each in same}) == 1
    headline(first.verdict, names, first.where if is_one else None, f"on {targets}")
    say(first.detail, 2)
    if first.fix:
        say(first.fix, 2)
    say()


def _show_grid(hooks: list[Finding]) -> None:
    releases = list(dict.fromkeys(map(release_of, hooks)))
    rows: dict[tuple[str, str], list[TableCell]] = {}
    for each in hooks:
        word = _WORDS.get(each.reason, "kept" if each.extra["in_force"] else "not ported")
        word += "*" if each.reason in _WORDS and each.evidence != "wire" else ""
        cell = TableCell(word, COLOURS[each.verdict])
        rows.setdefault((each.extra["hook"], each.extra["source_event"]), []).append(cell)
    table = [[*map(TableCell, names), *cells] for names, cells in rows.items()]
    show_table([[TableCell(head) for head in ("", "", *releases)], *table])
    if any(cell.text.endswith("*") for cells in rows.values() for cell in cells):
        say("* A part of this was shown only behind canary's recorder. --json says which.")
    say()
