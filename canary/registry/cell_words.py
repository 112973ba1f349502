"""The words in which a cell is shown, the same in every format."""

from collections.abc import Iterable
from typing import get_args

from canary.core.reasons import Verdict
from canary.hook.firing import TURN_END_ROLES
from canary.registry.changes import Change
from canary.registry.harness import Harness
from canary.registry.observations import Cell, Kept, Size

UNMEASURED = "unmeasured"
IN_A_TERMINAL = "in a terminal"
LEGEND = {
    "yes": "the text was in the next request to the model",
    "raw": "it was, but as plain text: the JSON around it was not read",
    "later": "it was in a later request, not the next",
    "no": "the hook ran, the model had its chance, and no request held the text",
    "never ran": "the moment came and the hook left no record",
    "not exercised": "nothing triggered the event",
    "cannot tell": "the run proves nothing either way",
    "in agent, in subagent, in both": "whose requests held the text",
    "in summary": "it was in the request for the summary of a compaction",
    "both, first only, second only, neither": "which of two hooks' texts arrived",
    "whole to N": "the longest text, in characters, that arrived whole",
    "whole to N at least": "that many characters arrived whole, and no more were tried",
    "cut at N": "the shortest text, in characters, that was tried and did not arrive whole",
    ", ".join(f"then {kept}" for kept in get_args(Kept)): "what arrives of a longer text",
    "stops": "the prompt or the tool call was stopped",
    "runs": "a refusal, but the prompt or the tool call went ahead",
    "continues": "the turn went on when it would have ended",
    "ends": "the turn ended there",
    IN_A_TERMINAL: "the session was interactive, and a headless one does not show this",
    UNMEASURED: "nobody has run this",
}
_EFFECTS = {
    "prompt-stopped": "stops",
    "tool-stopped": "stops",
    "turn-continued": "continues",
    "turn-ended": "ends",
}


def cell_words(harness: Harness, cell: Cell | None) -> list[str]:
    """Returns what became of the text, and then of the action."""
    if cell is None:
        return [UNMEASURED]
    if cell.size:
        return _size_words(cell.size)
    if cell.pair:
        return [cell.pair]
    if cell.verdict == Verdict.REACHED:
        words = [word for word, holds in (("raw", cell.raw), ("later", cell.later)) if holds]
        words = words or ["yes"]
        words += [f"in {cell.context}"] if cell.context else []
    elif cell.reason == "not-exercised":
        words = ["not exercised"]
    else:
        words = ["no" if cell.verdict == Verdict.DID_NOT_REACH else cell.verdict.lower()]
    if cell.effect:
        words.append(_EFFECTS[cell.effect])
    elif cell.blocked is False and harness.role(cell.event) not in TURN_END_ROLES:
        words.append("runs")
    return words


def _size_words(size: Size) -> list[str]:
    if size.cut is None:
        return [f"whole to {size.whole:,} at least"]
    gap = [] if size.cut == size.whole + 1 else [f"cut at {size.cut:,}"]
    return [f"whole to {size.whole:,}", *gap, f"then {size.kept}"]


def change_words(harness: Harness, change: Change) -> tuple[str, str]:
    """Returns the answer before and after, each with its release."""
    old, new = (", ".join(cell_words(harness, cell)) for cell in (change.old, change.new))
    return f"{change.old_version}: {old}", f"{change.new_version}: {new}"


def in_order(names: Iterable[str], known: Iterable[str]) -> list[str]:
    """Returns `names` in the order of the harness's file, with unknown ones last."""
    present = set(names)
    listed = [name for name in known if name in present]
    return listed + sorted(present - set(listed))
