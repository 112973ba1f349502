"""Everything that the page shows. Its scripts arrange this, and decide no verdict."""

import json
from typing import Any

import msgspec

from canary.core.reasons import Reason
from canary.probe.scenarios import SCENARIOS
from canary.probe.worktree import LAYOUTS, PLACES
from canary.report.table import receives
from canary.report.table.answers import TESTED, answer
from canary.report.table.content import ROLE_TITLES, HarnessTable
from canary.report.table.overview import no_change
from canary.report.table.page_cells import PAGE_LEGEND, guard_shapes, page_cell
from canary.report.table.release import Release
from canary.report.table.rewrites import RESULTS
from canary.report.table.snippets import Snippet, Suggestion, for_shape
from canary.report.table.trust import UNVERSIONED

Json = dict[str, Any]
# Elsewhere this reason cites the table, which cannot be its own evidence.
_MEANINGS = {
    Reason.NOT_SENT: "The hook printed its text, and the harness did not send it to the model."
}


def page_data(entries: list[HarnessTable]) -> Json:
    used = {cell.reason for entry in entries for row in entry.rows for cell in row.cells.values()}
    return {
        "legend": PAGE_LEGEND,
        "roles": ROLE_TITLES,
        "results": RESULTS,
        "tested": TESTED,
        "unversioned": UNVERSIONED,
        "oneEvent": any(len(entry.answers) < len(entry.harness.events) for entry in entries),
        "reasons": {
            reason.value: _MEANINGS.get(reason, reason.meaning)
            for reason in Reason
            if reason.value in used
        },
        "scenarios": {name: scenario.about for name, scenario in SCENARIOS.items()},
        "harnesses": [_harness(entry) for entry in entries],
    }


def _harness(entry: HarnessTable) -> Json:
    harness, rewrites = entry.harness, entry.rewrites
    shown = {release.version for release in entry.releases}
    measured = [Release(entry.knowledge, v) for v in entry.knowledge.measured if v in shown]
    return {
        "id": harness.id,
        "name": harness.name,
        "status": entry.status,
        "version": entry.version,
        "versions": [release.version for release in entry.releases if release.cells],
        "leftOut": [version for version in entry.knowledge.releases if version not in shown],
        "events": [_event(entry, measured[::-1], name) for name in _event_names(entry)],
        "shapes": {name: shape.about for name, shape in harness.shapes.items()},
        "guards": guard_shapes(harness),
        "cells": [
            page_cell(harness, row.version, cell)
            for row in entry.rows
            for cell in row.cells.values()
        ],
        "changes": [
            [page_cell(harness, c.old_version, c.old), page_cell(harness, c.new_version, c.new)]
            for c in entry.changes
        ],
        "noChange": None if entry.changes else no_change(entry),
        "claims": [
            msgspec.to_builtins(claim) | {"evidence": standing}
            for standing, claims in (
                ("documented", harness.documented),
                ("reported", harness.reported),
            )
            for claim in claims
            if claim.event in entry.answers
        ],
        "placements": _placements(entry),
        "rewrites": rewrites
        and msgspec.to_builtins(rewrites) | {"best": msgspec.to_builtins(rewrites.best())},
        "mods": _mods(entry),
        **_receives(entry),
    }


def _mods(entry: HarnessTable) -> Json | None:
    if not (measured := entry.mods):
        return None
    best = [{"event": a.event, "snippet": a.snippet, "result": a.result} for a in measured.best]
    return {"version": measured.version, "date": measured.date, "best": best}


def _event_names(entry: HarnessTable) -> list[str]:
    """Returns the harness's events, and any others that the person's observations hold."""
    return list(dict.fromkeys([*entry.answers, *(row.event for row in entry.rows)]))


def _event(entry: HarnessTable, measured: list[Release], name: str) -> Json:
    harness, known = entry.harness, entry.harness.events.get(name)
    rows = [row for row in entry.rows if row.event == name]
    claims = [each for each in (*harness.documented, *harness.reported) if each.event == name]
    shapes = {shape for row in rows for shape in row.cells} | {each.shape for each in claims}
    versions = {row.version for row in rows if row.evidence == "wire"}
    return {
        "name": name,
        "role": harness.role(name),
        "unmeasured": known.unmeasured if known else "",
        "saidToStop": [] if entry.version else harness.config.running.stopped_by.get(name, []),
        "answers": [_answer(entry, each, name) for each in measured if each.version in versions],
        "stated": None if entry.version else _answer(entry, entry.release, name),
        "snippets": {
            shape: _snippet(for_shape(harness, name, shape))
            for shape in harness.shapes
            if shape in shapes
        },
        "config": msgspec.to_builtins(known and receives.minimal_config(harness, name)),
    }


def _answer(entry: HarnessTable, release: Release, event: str) -> Json:
    found = answer(release, event)
    return {
        "version": release.version,
        "context": _advice(entry, found.context),
        "blocking": _advice(entry, found.blocking),
        "arriving": [cell.shape for cell in release.channels(release.version, event)],
        "scenario": found.cells[0].scenario if found.cells else None,
        "verdicts": sorted({cell.verdict for cell in found.cells}),
        "swept": found.swept,
    }


def _advice(entry: HarnessTable, advice: Suggestion | None) -> Json | None:
    if advice is None:
        return None
    return {
        "shape": advice.snippet.shape,
        "snippet": _snippet(advice.snippet),
        "cell": advice.cell and page_cell(entry.harness, str(advice.version), advice.cell),
        "terminal": advice.terminal_only,
    }


def _snippet(snippet: Snippet | None) -> Json | None:
    if snippet is None:
        return None
    command = snippet.code if snippet.language == "json" else None
    stated = {"text": snippet.text if command else snippet.code, "command": command}
    return {key: value for key, value in (stated | {"file": snippet.file}).items() if value}


def _placements(entry: HarnessTable) -> list[Json]:
    about = {layout.name: layout.about for layout in LAYOUTS}
    return [
        {
            "version": release.version,
            "row": [
                about.get(each.layout, each.layout),
                f"fires, in {PLACES.get(each.cwd or '', 'another folder')}" if each.fired else "no",
                each.date,
            ],
        }
        for release in entry.releases
        for each in release.placements
    ]


def _receives(entry: HarnessTable) -> Json:
    harness, recording = entry.harness, entry.received
    return {
        "places": msgspec.to_builtins(receives.places(harness)),
        "tools": msgspec.to_builtins(receives.tools(harness, recording)),
        "recordedOn": entry.recorded_on,
        "received": recording
        and {
            "version": recording.version,
            "date": recording.date,
            "variables": recording.variables,
            "payloads": [
                {"event": each.event, "kind": each.kind, "tool": each.tool}
                | {"scenario": each.scenario, "variables": each.variables}
                # As text, since a browser would round long numbers and reorder keys.
                | {"text": json.dumps(each.payload, indent=2, ensure_ascii=False)}
                for each in recording.payloads
            ],
        },
    }
