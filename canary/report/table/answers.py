"""What the table has to say of one event, for a person who is writing a hook."""

from collections.abc import Iterable

from msgspec import Struct

from canary.core.reasons import Verdict
from canary.hook.firing import TURN_END_ROLES
from canary.registry.cell_words import UNMEASURED, cell_words, in_order
from canary.registry.harness import Harness
from canary.registry.knowledge import Knowledge
from canary.registry.observations import Cell, Size
from canary.report.table.snippets import Suggestion, for_blocking, for_context

_EFFECTS = {
    "prompt-stopped": "stops the prompt",
    "tool-stopped": "stops the call",
    "turn-ended": "ends the turn",
    "turn-continued": "keeps the turn going, so print it only once",
}
_GUARDED_ROLES = ("prompt", "before-model", "before-tool", "permission")
_READERS = {"subagent": "the subagent", "summary": "the model that summarises"}
_KEPT = {"nothing": "nothing arrives", "head and tail": "its head and tail arrive"}


class EventAnswer(Struct, frozen=True):
    event: str
    version: str | None  # the nearest release on which the event was measured
    cells: list[Cell]  # of that release, in the one scenario that speaks for the event
    context: Suggestion | None
    blocking: Suggestion | None
    size: Size | None
    size_version: str | None
    never_ran: list[str]  # the scenarios in which its moment came, and no hook ran

    @property
    def date(self) -> str | None:
        return max((cell.date for cell in self.cells), default=None)

    @property
    def fired(self) -> bool:
        return any(map(_ran, self.cells))

    @property
    def dropped(self) -> list[str]:
        """Returns the shapes that neither arrive nor change anything."""
        lost = (cell for cell in self.cells if cell.verdict == Verdict.DID_NOT_REACH)
        return [cell.shape for cell in lost if not cell.effect]

    @property
    def others(self) -> list[Cell]:
        """Returns the cells that arrive or have an effect, in a shape that is not suggested."""
        chosen = {each.snippet.shape for each in (self.context, self.blocking) if each}
        telling = (cell for cell in self.cells if cell.verdict == Verdict.REACHED or cell.effect)
        return [cell for cell in telling if cell.shape not in chosen]


def answer(knowledge: Knowledge, version: str | None, event: str) -> EventAnswer:
    basis = knowledge.rests_on(version, event)
    by_shape = {cell.shape: cell for cell in knowledge.event_cells(basis, event)}
    cells = [by_shape[shape] for shape in in_order(by_shape, knowledge.harness.shapes)]
    own = [cell for cell in knowledge.cells(basis, None) if cell.event == event]
    missed = {cell.scenario for cell in own if cell.verdict == Verdict.NEVER_RAN}
    size = knowledge.size(version, event)
    sized = (v for v in knowledge.measured if any(c.size is size for c in knowledge.cells(v, None)))
    return EventAnswer(
        event,
        basis,
        cells,
        for_context(knowledge, version, event),
        for_blocking(knowledge, version, event),
        size,
        next(sized) if size else None,
        sorted(missed - {cell.scenario for cell in own if _ran(cell)}),
    )


def _ran(cell: Cell) -> bool:
    return cell.verdict in (Verdict.REACHED, Verdict.DID_NOT_REACH)


def false_guards(harness: Harness, found: EventAnswer) -> list[str]:
    """Returns the shapes that look like a refusal and stop nothing, where another one works."""
    if not found.blocking or harness.role(found.event) in TURN_END_ROLES:
        return []
    shapes = harness.shapes
    ran = (cell for cell in found.cells if _ran(cell) and not (cell.effect or cell.blocked))
    known = (cell.shape for cell in ran if cell.shape in shapes)
    return [name for name in known if shapes[name].refuses or shapes[name].exit]


def other_shapes(harness: Harness, found: EventAnswer) -> dict[str, list[str]]:
    """Groups the event's other shapes by the words for their result."""
    groups: dict[str, list[str]] = {}
    for cell in found.others:
        groups.setdefault(", ".join(cell_words(harness, cell)), []).append(cell.shape)
    return groups


def can_block(harness: Harness, event: str) -> bool:
    """Tells whether a probe looks for what a refusal stops there."""
    return harness.role(event) in (*_GUARDED_ROLES, *TURN_END_ROLES)


def why_not_run(harness: Harness, found: EventAnswer) -> str:
    missed = "Its moment came, and no hook ran." if found.never_ran else "No run has made it fire."
    return harness.events[found.event].unmeasured or missed


def promise(suggestion: Suggestion, version: str | None) -> str:
    """Returns what the snippet does. It names its release, unless that is `version`."""
    cell = suggestion.cell
    if cell is None:
        return "From the harness's files, and not from a cell of the table."
    reader = _READERS.get(cell.context or "", "the model")
    told = f"{reader} gets TEXT later" if cell.later else f"{reader} gets TEXT"
    if cell.verdict != Verdict.REACHED:
        told = "the model does not get TEXT"
    words = f"{told[0].upper()}{told[1:]}."
    words += f" It {_EFFECTS[cell.effect]}." if cell.effect else ""
    if suggestion.terminal_only:
        words += " Measured in a terminal."
    if suggestion.version != version:
        words += f" Measured on {suggestion.version}."
    return words


def limit(size: Size) -> str:
    if size.cut is None:
        return f"{size.whole:,} characters arrive whole, and no more were tried."
    exact = size.cut == size.whole + 1
    beyond = "Of a longer text," if exact else f"Of {size.cut:,} or more,"
    kept = _KEPT.get(str(size.kept), f"its {size.kept} arrives")
    return f"{size.whole:,} characters. {beyond} {kept}."


def ability(knowledge: Knowledge, found: Iterable[EventAnswer]) -> str:
    """Says in a word what a hook can do on the best of these events."""
    known = list(found)
    if not known:
        return "-"
    tells, blocks = any(each.context for each in known), any(each.blocking for each in known)
    if tells or blocks:
        return "both" if tells and blocks else "tell" if tells else "block"
    stated = {claim.event for claim in knowledge.harness.documented}
    settled = (knowledge.swept(e.version, e.event) or e.event in stated for e in known)
    return "none" if any(settled) else UNMEASURED
