"""A cell as the page shows it: what became of the action counts for more than the text."""

from typing import Any

from canary.core.reasons import Verdict
from canary.registry.cell_words import LEGEND, cell_words
from canary.registry.harness import Harness
from canary.registry.observations import Cell
from canary.report.table.content import falsifier

_BLOCKS_NOTHING = "blocks nothing"
_CALL_UNSEEN = "call unknown"
PAGE_LEGEND = LEGEND | {
    _BLOCKS_NOTHING: "the prompt or the tool call went ahead",
    _CALL_UNSEEN: "the run does not show whether the call ran before the turn ended",
}
_GUARDING_ROLES = ("prompt", "before-tool", "permission")
_SHOWN = ("event", "shape", "scenario", "mode", "verdict", "reason", "evidence", "date", "platform")


def page_cell(harness: Harness, version: str, cell: Cell) -> dict[str, Any]:
    words = cell_words(harness, cell)
    went_ahead = _went_ahead(harness, cell)
    if went_ahead and cell.verdict == Verdict.REACHED and "runs" not in words:
        words.append(_BLOCKS_NOTHING)
    elif went_ahead and _looks_like_a_guard(harness, cell.shape) and "runs" not in words:
        words.append("runs")
    elif _hides_the_call(harness, cell):
        words.append(_CALL_UNSEEN)
    return {name: getattr(cell, name) for name in _SHOWN} | {
        "version": version,
        "words": words,
        "kind": _kind(harness, cell),
        "falsifier": falsifier(harness, version, cell, narrowed=True),
    }


def guard_shapes(harness: Harness) -> list[str]:
    return [name for name in harness.shapes if _looks_like_a_guard(harness, name)]


def _looks_like_a_guard(harness: Harness, name: str) -> bool:
    """Tells whether people write this shape to refuse, as they do `exit 1`."""
    shape = harness.shapes.get(name)
    return bool(shape and (shape.refuses or shape.halts or shape.exit))


def _went_ahead(harness: Harness, cell: Cell) -> bool:
    """Tells whether a run showed that the hook, at a moment when it could, stopped nothing."""
    if harness.role(cell.event) not in _GUARDING_ROLES or cell.size or cell.pair:
        return False
    ran = cell.evidence == "wire" and cell.verdict in (Verdict.REACHED, Verdict.DID_NOT_REACH)
    return cell.blocked is False or (ran and cell.effect is None)


def _hides_the_call(harness: Harness, cell: Cell) -> bool:
    guards_a_call = harness.role(cell.event) in ("before-tool", "permission")
    return guards_a_call and cell.effect == "turn-ended" and cell.blocked is None


def _kind(harness: Harness, cell: Cell) -> str:
    if cell.effect in ("tool-stopped", "prompt-stopped"):
        return "stops"
    if _went_ahead(harness, cell) and _looks_like_a_guard(harness, cell.shape):
        return "runs"
    if cell.effect == "turn-ended":
        return "ends"
    if cell.pair:
        return {"both": "arrives", "neither": "lost"}.get(cell.pair, "partly")
    if cell.verdict == Verdict.REACHED:
        return "partly" if cell.raw or cell.later else "arrives"
    return {Verdict.DID_NOT_REACH: "lost", Verdict.NEVER_RAN: "never"}.get(cell.verdict, "unsure")
