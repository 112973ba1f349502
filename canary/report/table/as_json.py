"""The table as JSON."""

import json
from typing import Any

import msgspec

from canary.registry.cell_words import cell_words
from canary.registry.observations import Cell
from canary.report.as_json import SCHEMA
from canary.report.table.answers import EventAnswer
from canary.report.table.content import GENERATOR, HarnessTable, falsifier
from canary.report.table.receives import minimal_config, places, tools
from canary.report.table.snippets import Suggestion


def table_data(entries: list[HarnessTable]) -> dict[str, Any]:
    return {"schema": SCHEMA, "generator": GENERATOR, "harnesses": [_entry(e) for e in entries]}


def table_json(entries: list[HarnessTable]) -> str:
    return json.dumps(table_data(entries), indent=1) + "\n"


def _entry(entry: HarnessTable) -> dict[str, Any]:
    harness = entry.harness
    picks = [
        {"event": pick.event, "shape": pick.shape}
        | {"print": pick.shape and pick.example(harness, harness.reply_name(pick.event))}
        | {"words": pick.words(harness)}
        for pick in entry.picks.values()
    ]
    changes = [
        {"old": _cell(entry, c.old_version, c.old), "new": _cell(entry, c.new_version, c.new)}
        for c in entry.changes
    ]
    return {
        "id": harness.id,
        "name": harness.name,
        "status": entry.status,
        "version": entry.version,
        "events": {name: event.role for name, event in harness.events.items()},
        "shapes": {name: shape.about for name, shape in harness.shapes.items()},
        "picks": picks,
        "cells": [_cell(entry, r.version, cell) for r in entry.rows for cell in r.cells.values()],
        "placements": [
            {"version": release.version} | msgspec.structs.asdict(placement)
            for release in entry.releases
            for placement in release.placements
        ],
        "changes": changes,
        "answers": [_answer(entry, each) for each in entry.answers.values()],
        "config": {
            "places": msgspec.to_builtins(places(harness)),
            "minimal": msgspec.to_builtins(minimal_config(harness)),
        },
        "recorded_on": entry.recorded_on,
        "tools": msgspec.to_builtins(tools(harness, entry.received)),
        "received": msgspec.to_builtins(entry.received),
        "rewrites": msgspec.to_builtins(entry.rewrites),
        "mods": msgspec.to_builtins(entry.mods),
        "documented": msgspec.to_builtins(harness.documented),
        "reported": msgspec.to_builtins(harness.reported),
    }


def _answer(entry: HarnessTable, found: EventAnswer) -> dict[str, Any]:
    def suggested(each: Suggestion | None) -> dict[str, Any] | None:
        if each is None:
            return None
        grounds = {"version": each.version, "terminal_only": each.terminal_only}
        return msgspec.structs.asdict(each.snippet) | grounds

    return {
        "event": found.event,
        "version": found.version,
        "date": found.date,
        "context": suggested(found.context),
        "block": suggested(found.blocking),
        "dropped": found.dropped,
        "size": msgspec.to_builtins(found.size),
        "unmeasured": None if found.fired else entry.why_not_run(found),
    }


def _cell(entry: HarnessTable, version: str, cell: Cell) -> dict[str, Any]:
    return {
        "version": version,
        **msgspec.to_builtins(msgspec.structs.asdict(cell)),
        "words": cell_words(entry.harness, cell),
        "falsifier": falsifier(entry.harness, version, cell, narrowed=True),
    }
