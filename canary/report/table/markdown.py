"""TABLE.md."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from canary.probe.scenarios import SCENARIOS
from canary.probe.worktree import LAYOUTS, PLACES
from canary.registry.cell_words import LEGEND, UNMEASURED, cell_words, change_words, in_order
from canary.registry.harness import Claim, Harness
from canary.report.table.content import GENERATOR, ROLE_TITLES, HarnessTable, Pick, Row
from canary.report.terminal import printable

_INTRODUCTION = (
    "Each measured cell comes from a run of the real harness against a scripted model, and says "
    "whether the hook's text was in a request to that model. No cell is filled from another "
    "event, harness or version. A row's falsifier is the command that measures it again."
)


def markdown(entries: list[HarnessTable]) -> str:
    blocks = [
        f"<!-- {GENERATOR}. Edits are lost. -->\n# Does the hook reach the model?",
        _INTRODUCTION,
        "## To reach the model on this event, print this",
        grid(["Harness", "Version", *ROLE_TITLES.values()], map(_summary, entries)),
        grid(["Shape", "What the hook prints"], _picked_shapes(entries)),
        "## Words in the cells",
        grid(["Word", "Meaning"], LEGEND.items()),
        *_changes(entries),
    ]
    for entry in entries:
        blocks += _section(entry)
    return "\n\n".join(blocks) + "\n"


def grid(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def text(words: str) -> str:
    """Observations and harness files may be anybody's, so their words are never markup."""
    return re.sub(r"([\\`*_\[\]<>|&#~])", r"\\\1", printable(words).replace("\n", " "))


def code(words: str) -> str:
    flat = printable(words).replace("\n", " ").replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", flat)), default=0) + 1)
    return f"{fence}{flat}{fence}" if fence == "`" else f"{fence} {flat} {fence}"


def _summary(entry: HarnessTable) -> list[str]:
    cells = []
    for role in ROLE_TITLES:
        events = entry.harness.events_in((role,))
        picks = [entry.picks[event] for event in events if event in entry.picks]
        best = next((pick for pick in picks if pick.shape), picks[0] if picks else None)
        cells.append(_pick(entry.harness, best) if events else "no event")
    return [text(entry.harness.name), text(entry.version or entry.status), *cells]


def _pick(harness: Harness, pick: Pick | None) -> str:
    if pick is None:
        return UNMEASURED
    words = [word for word in pick.words(harness) if word != "yes"]
    if pick.shape is None:
        answer = "never ran" if "never ran" in words else "nothing arrives"
        return f"{text(pick.event)}: {answer if pick.cell else 'no channel documented'}"
    return f"{text(pick.event)}: {code(pick.shape)}" + (f" ({', '.join(words)})" if words else "")


def _picked_shapes(entries: list[HarnessTable]) -> list[tuple[str, str]]:
    picked = {
        pick.shape: pick.example(entry.harness, "EVENT", "TEXT")
        for entry in entries
        for pick in entry.picks.values()
        if pick.shape
    }
    return [(code(shape), code(picked[shape])) for shape in sorted(picked)]


def _changes(entries: list[HarnessTable]) -> list[str]:
    rows = [
        [
            *map(text, (entry.harness.name, change.new.event, change.new.scenario)),
            code(change.new.shape),
            *map(text, change_words(entry.harness, change)),
        ]
        for entry in entries
        for change in entry.changes
    ]
    if not rows:
        return []
    return [
        "## Changes between releases",
        "Releases between the two named are unmeasured. `canary bisect` finds the exact one.",
        grid(["Harness", "Event", "Scenario", "Shape", "Before", "After"], rows),
    ]


def _section(entry: HarnessTable) -> list[str]:
    harness = entry.harness
    blocks = [f"## {text(harness.name)}"]
    for (version, scenario, evidence), rows in groupby(
        entry.rows, lambda row: (row.version, row.scenario, row.evidence)
    ):
        about = SCENARIOS[scenario].about if scenario in SCENARIOS else None
        if evidence != "wire":
            about = "read from the transcript of a real session, not from the wire"
        title = f"### {text(harness.name)} {text(version)}, {text(scenario)}"
        blocks += [title + (f": {about}" if about else ""), *_measured(harness, list(rows))]
    blocks += _placements(entry)
    if harness.documented:
        blocks += ["### Documented", _claims(harness.documented, "documented, not measured")]
    if harness.reported:
        blocks += ["### Reported by others", _claims(harness.reported, "reported")]
    seen = {row.event for row in entry.rows}
    if unseen := [text(event) for event in harness.events if event not in seen]:
        blocks.append(f"Unmeasured events: {', '.join(unseen)}.")
    return blocks


def _measured(harness: Harness, rows: list[Row]) -> list[str]:
    shapes = in_order((shape for row in rows for shape in row.cells), harness.shapes)
    lines = [
        [
            text(row.event),
            *(", ".join(cell_words(harness, row.cells.get(shape))) for shape in shapes),
            *map(text, (row.version, row.date, row.mode)),
            code(row.falsifier),
        ]
        for row in rows
    ]
    table = grid(["Event", *map(code, shapes), "Version", "Date", "Mode", "Falsifier"], lines)
    return [table] + ["Other shapes are unmeasured here."] * (not set(harness.shapes) <= {*shapes})


def _placements(entry: HarnessTable) -> list[str]:
    about = {layout.name: layout.about for layout in LAYOUTS}
    rows = [
        [
            text(about.get(each.layout, each.layout)),
            f"fires, in {PLACES.get(each.cwd or '', 'another folder')}" if each.fired else "no",
            *map(text, (release.version, each.date, "headless")),
            code(f"canary worktree {entry.harness.id}@{release.version}"),
        ]
        for release in entry.releases
        for each in release.placements
    ]
    heads = ["Layout", "The hook", "Version", "Date", "Mode", "Falsifier"]
    title = f"### {text(entry.harness.name)}: which config is read"
    return [title, grid(heads, rows)] if rows else []


def _claims(claims: list[Claim], standing: str) -> str:
    rows = [
        [
            text(claim.event),
            code(claim.shape) if claim.shape else "not stated",
            "arrives" if claim.arrives else "does not arrive",
            *map(text, (claim.note, standing, claim.version or "not stated", claim.date)),
            text(claim.source),
        ]
        for claim in claims
    ]
    return grid(["Event", "Shape", "Text", "Note", "Standing", "Version", "Date", "Source"], rows)
