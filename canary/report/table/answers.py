"""What the table has to say of one event, for a person who is writing a hook."""

from collections.abc import Iterable

from msgspec import Struct

from canary.core.reasons import Verdict
from canary.hook.firing import TURN_END_ROLES
from canary.registry.cell_words import UNMEASURED, cell_words, in_order
from canary.registry.harness import Harness
from canary.registry.observations import Cell, Size
from canary.report.table.release import Release
from canary.report.table.snippets import Suggestion, for_blocking, for_context

TESTED = "This reply is no shape, so it has no cell. canary's tests see it block on this release."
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
    version: str | None  # None if the event was not measured on the release
    cells: list[Cell]  # of that release, in the one scenario that speaks for the event
    context: Suggestion | None
    blocking: Suggestion | None
    size: Size | None
    swept: bool  # enough shapes were tried to say that none arrives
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


def answer(release: Release, event: str) -> EventAnswer:
    version = release.version
    by_shape = {cell.shape: cell for cell in release.event_cells(version, event)}
    cells = [by_shape[shape] for shape in in_order(by_shape, release.harness.shapes)]
    own = [cell for cell in release.cells(version, None) if cell.event == event]
    missed = {cell.scenario for cell in own if cell.verdict == Verdict.NEVER_RAN}
    return EventAnswer(
        event,
        version if own else None,
        cells,
        for_context(release, event),
        for_blocking(release, event),
        release.size(version, event),
        release.swept(version, event),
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


def promise(suggestion: Suggestion) -> str:
    """Returns what the snippet does on a measured release."""
    cell = suggestion.cell
    if cell is None:
        return TESTED
    reader = _READERS.get(cell.context or "", "the model")
    told = f"{reader} gets TEXT later" if cell.later else f"{reader} gets TEXT"
    if cell.verdict != Verdict.REACHED:
        told = "the model does not get TEXT"
    words = f"{told[0].upper()}{told[1:]}."
    words += f" It {_EFFECTS[cell.effect]}." if cell.effect else ""
    if suggestion.terminal_only:
        words += " Measured in a terminal."
    return words


def limit(size: Size) -> str:
    if size.cut is None:
        return f"{size.whole:,} characters arrive whole, and no more were tried."
    exact = size.cut == size.whole + 1
    beyond = "Of a longer text," if exact else f"Of {size.cut:,} or more,"
    kept = _KEPT.get(str(size.kept), f"its {size.kept} arrives")
    return f"{size.whole:,} characters. {beyond} {kept}."


def ability(release: Release, found: Iterable[EventAnswer]) -> str:
    """Says in a word what a hook can do on the best of these events."""
    known = list(found)
    if not known:
        return "-"
    tells, blocks = any(each.context for each in known), any(each.blocking for each in known)
    if tells or blocks:
        return "both" if tells and blocks else "tell" if tells else "block"
    stated = {claim.event for claim in release.harness.documented if not release.version}
    settled = (each.swept or each.event in stated for each in known)
    return "none" if any(settled) else UNMEASURED
