"""The overview and the list of changes, in words that a terminal and TABLE.md share."""

from msgspec import Struct

from canary.base.versions import version_key
from canary.core.reasons import Verdict
from canary.registry.cell_words import UNMEASURED, cell_words, in_order
from canary.registry.harness import Role
from canary.report.table.answers import ability, answer
from canary.report.table.content import HarnessTable

MOMENTS: dict[Role, str] = {
    "session-start": "Start",
    "prompt": "Prompt",
    "before-tool": "Before tool",
    "after-tool": "After tool",
    "turn-end": "Turn end",
}
HEADS = ["Harness", "Newest release", "Events run", *MOMENTS.values(), "Last change"]
KEY = (
    "tell: the model gets the text. block: it stops the prompt, call or turn's end. "
    "both: a shape for each. -: no known event. ?: unmeasured. docs: never run."
)
_RAN = "ran"


class Shift(Struct, frozen=True):
    """The shapes whose answer on one event changed in the same way, between the same releases."""

    old_version: str
    new_version: str
    exact: bool  # no release lies between the two
    event: str
    scenario: str
    shapes: list[str]  # none where the event began or ceased to fire
    before: str
    after: str

    @property
    def release(self) -> str:
        return (
            self.new_version if self.exact else f"after {self.old_version}, by {self.new_version}"
        )


def overview_row(entry: HarnessTable) -> list[str]:
    """Returns the harness's row of the overview, without its name."""
    harness, release = entry.harness, entry.release
    # An entry may have been narrowed to one event, and this row is still of them all.
    answers = {e: entry.answers.get(e) or answer(release, e) for e in harness.events}
    words = [
        ability(release, (answers[event] for event in harness.events_in((role,))))
        for role in MOMENTS
    ]
    fired = sum(each.fired for each in answers.values())
    last = next(iter(shifts(entry)), None)
    return [
        entry.version or ("docs" if harness.documented else "?"),
        f"{fired}/{len(harness.events)}",
        *("?" if word == UNMEASURED else word for word in words),
        _release_of(last) if last else "",
    ]


def _release_of(shift: Shift) -> str:
    return shift.new_version if shift.exact else f"by {shift.new_version}"


def shifts(entry: HarnessTable) -> list[Shift]:
    """Groups the changes between releases, newest first."""
    harness = entry.harness
    groups: dict[tuple[str, str, str, str, str, str], list[str]] = {}
    for change in entry.changes:
        before, after = (", ".join(cell_words(harness, c)) for c in (change.old, change.new))
        place = (change.old_version, change.new_version, change.new.event, change.new.scenario)
        if change.old.verdict == Verdict.NEVER_RAN:
            groups[(*place, before, _RAN)] = []
        elif change.new.verdict == Verdict.NEVER_RAN:
            groups[(*place, _RAN, after)] = []
        else:
            groups.setdefault((*place, before, after), []).append(change.new.shape)
    found = [
        Shift(
            old,
            new,
            _is_next_release(old, new),
            event,
            scenario,
            in_order(shapes, harness.shapes),
            *said,
        )
        for (old, new, event, scenario, *said), shapes in groups.items()
    ]
    return sorted(found, key=lambda each: (version_key(each.new_version), each.exact), reverse=True)


def no_change(entry: HarnessTable) -> str:
    """Says why a harness has no change to list."""
    measured = entry.knowledge.measured
    if len(measured) > 1:
        return f"No cell differs between the measured releases: {', '.join(measured)}."
    which = f"Only {measured[0]}" if measured else "No release"
    return f"{which} was measured, so there is nothing to compare."


def _is_next_release(old: str, new: str) -> bool:
    """Tells by the numbers whether `new` is next, since a mirror may list only some releases."""
    before, after = version_key(old)[0], version_key(new)[0]
    return bool(before) and after == (*before[:-1], before[-1] + 1)
