"""TABLE.md: the overview, and for each harness its answers, with the cells folded beneath."""

from itertools import groupby

from canary.base.wording import count
from canary.probe.scenarios import SCENARIOS
from canary.probe.worktree import LAYOUTS, PLACES
from canary.registry.cell_words import LEGEND, cell_words, in_order
from canary.registry.harness import Claim, Harness
from canary.registry.observations import BASIC
from canary.report.table import guide
from canary.report.table.content import GENERATOR, HarnessTable, Row
from canary.report.table.markup import code, folded, grid, link, text
from canary.report.table.overview import HEADS, KEY, no_change, overview_row, shifts

_INTRODUCTION = (
    "Each measured cell comes from a run of the real harness against a scripted model, and says "
    "whether the hook's text was in a request to that model. No cell is filled from another "
    "event, harness or version. A row's falsifier is the command that measures it again. "
    "`canary table HARNESS --event EVENT` shows one event with its payload."
)


def markdown(entries: list[HarnessTable]) -> str:
    blocks = [
        f"<!-- {GENERATOR}. Edits are lost. -->\n# Does the hook reach the model?",
        grid(HEADS, ([link(e.harness.name), *map(text, overview_row(e))] for e in entries)),
        KEY,
        _INTRODUCTION,
        *folded("Words in the cells", [grid(["Word", "Meaning"], LEGEND.items())]),
    ]
    for entry in entries:
        blocks += _section(entry)
    return "\n\n".join(blocks) + "\n"


def _section(entry: HarnessTable) -> list[str]:
    harness = entry.harness
    blocks = [f"## {text(harness.name)}", *guide.what_to_print(entry), *guide.rewriting(entry)]
    blocks += [*guide.mods(entry), *guide.instructions(entry)]
    blocks += [*guide.what_it_receives(entry), *_changes(entry), "### Evidence"]
    releases = [(v, list(rows)) for v, rows in groupby(entry.rows, lambda row: row.version)]
    for version, rows in releases:
        cells = count(sum(len(row.cells) for row in rows), "cell")
        blocks += folded(f"{harness.name} {version}: {cells}", _release(harness, rows))
    blocks += folded("Which config is read, by where the agent starts", _placements(entry))
    if harness.documented:
        claims = _claims(harness.documented, "documented, not measured")
        blocks += folded("Documented by the vendor, not measured", [claims])
    if harness.reported:
        blocks += folded("Reported by others", [_claims(harness.reported, "reported")])
    return blocks + guide.not_run(entry)


def _changes(entry: HarnessTable) -> list[str]:
    rows = [
        [
            text(each.release),
            text(each.event if each.scenario == BASIC else f"{each.event} ({each.scenario})"),
            ", ".join(map(code, each.shapes)) or "any",
            *map(text, (each.before, each.after)),
        ]
        for each in shifts(entry)
    ]
    title = "### Changes between releases"
    if not rows:
        return [title, text(no_change(entry))]
    return [
        title,
        f"Measured: {text(', '.join(entry.knowledge.measured))}. "
        "Where a row names one release, that is the first with the change.",
        grid(["Release", "Event", "Shapes", "Before", "After"], rows),
    ]


def _release(harness: Harness, rows: list[Row]) -> list[str]:
    blocks = []
    for (scenario, evidence), group in groupby(rows, lambda row: (row.scenario, row.evidence)):
        about = SCENARIOS[scenario].about if scenario in SCENARIOS else None
        if evidence != "wire":
            about = "read from the transcript of a real session, not from the wire"
        title = f"#### {text(harness.name)} {text(rows[0].version)}, {text(scenario)}"
        blocks += [title + (f": {about}" if about else ""), *_measured(harness, list(group))]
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
    if set(harness.shapes) <= set(shapes):
        return [table]
    return [table, "Other shapes are unmeasured here."]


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
    return [grid(heads, rows)] if rows else []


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
