"""Compiles one harness's observations and replies.toml for `say` and `gate`.

Standard library only, since a hook may run without site-packages.
"""

import json
import os
from typing import Any

from canary.base.errors import UsageError
from canary.base.templates import merge
from canary.base.versions import nearest, version_key
from canary.registry.documents import read_data_file

Json = dict[str, Any]

ANY_RELEASE = ""
_OBSERVATIONS_FORMAT = 1
_DEFAULT_TIMEOUT = 60
_ENDS = ("turn-end", "subagent-end")
_REPLY_KEYS = {
    "person": dict,
    "rewrite": dict,
    "refusals": dict,
    "version": dict,
    "not_a_turn_end": dict,
    "continues_once": bool,
    "size": int,
    "size_unit": str,
}


def compile_channels(harness: Json, files: list[str]) -> Json:
    """`files` are the harness's own: canary's first, then the person's."""
    config = _layered(files, "harness.toml").get("config", {})
    replies = _layered(files, "replies.toml")
    for key, value in replies.items():
        if not isinstance(value, _REPLY_KEYS.get(key, ())):
            raise UsageError(f"The replies.toml of {harness['id']} has a bad key or value: {key}.")
    cells = _cells([path for path in files if path.endswith(".json")])
    claims = _layered(files, "harness.toml").get("documented", [])
    timeout = config.get("timeout", {})
    events = {}
    for event in harness["events"]:
        own = [cell for cell in cells if cell["event"] == event]
        seconds = timeout.get("event_defaults", {}).get(event, timeout.get("default"))
        measured = _measured(harness, event, own + _warnings(harness, event, own, cells))
        events[event] = {
            "releases": measured or {ANY_RELEASE: _documented(harness, event, claims, replies)},
            "timeout": seconds or _DEFAULT_TIMEOUT,
        }
    imports = [each["imported_from"] for each in config.get("files", ()) if "imported_from" in each]
    return {"events": events, "replies": replies, "imports": imports}


def _layered(files: list[str], name: str) -> Json:
    document: Json = {}
    for path in files:
        if os.path.basename(path) == name:
            document = merge(document, read_data_file(path))
    return document


def _cells(files: list[str]) -> list[Json]:
    """The latest reading of each cell in which the hook ran and the wire gave an answer."""
    latest: dict[tuple[str, ...], Json] = {}
    for path in files:
        try:
            with open(path, "rb") as file:
                document = json.load(file)
            if document["format"] != _OBSERVATIONS_FORMAT:
                raise ValueError(f"its format is {document['format']!r}")
            for cell in document.get("cells", ()):
                key = (document["version"], cell["scenario"], cell["event"], cell["shape"])
                answers = cell["evidence"] == "wire" and cell["verdict"] != "CANNOT TELL"
                if answers and cell["date"] >= latest.get(key, cell)["date"]:
                    latest[key] = cell | {"version": document["version"]}
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UsageError(f"Cannot read the observations in {path}: {error}.") from error
    return [cell for cell in latest.values() if cell["verdict"] != "NEVER RAN"]


def _warnings(harness: Json, event: str, own: list[Json], cells: list[Json]) -> list[Json]:
    """A shape that an old release lost at the turn's end is not trusted at a subagent's end."""
    if not own or harness["events"][event].get("role") != "subagent-end":
        return []
    first = min(version_key(cell["version"]) for cell in own)
    arriving = {cell["shape"] for cell in own if _arrives(cell)}
    return [
        cell
        for cell in cells
        if harness["events"].get(cell["event"], {}).get("role") == "turn-end"
        and cell["shape"] in arriving
        and version_key(cell["version"]) < first
    ]


def _measured(harness: Json, event: str, cells: list[Json]) -> dict[str, Json]:
    """A choice for each release, oldest first, and last the one for an unknown release."""
    readings: dict[str, dict[str, Json]] = {}
    for cell in sorted(cells, key=_weight):
        if not (cell.get("size") or cell.get("pair")) and cell["shape"] in harness["shapes"]:
            by_version = readings.setdefault(cell["shape"], {})
            outranked = by_version.get(cell["version"], cell)
            lost = outranked["scenario"] == "basic" and not _arrives(outranked)
            by_version[cell["version"]] = cell | {"terminal_only": lost and _arrives(cell)}
    if not readings:
        return {}
    sizes = {cell["version"]: cell["size"] for cell in cells if cell.get("size")}
    versions = sorted({cell["version"] for cell in cells}, key=version_key)
    working = {}
    choices: dict[str, Json] = {}
    for version in versions:
        here = [each[nearest(version, each) or ""] for each in readings.values()]
        working[version] = _working(harness, event, here)
        size = sizes.get(nearest(version, sizes) or "", {})
        choices[version] = {kind: _first(found) for kind, found in working[version].items()}
        choices[version]["size"] = size["whole"] if size.get("cut") else None

    # Most people run the newest, so that decides where no shape works on all.
    safest = dict(choices[versions[-1]])
    for kind, found in working[versions[-1]].items():
        names = [{each["shape"] for each in working[version][kind]} for version in versions]
        everywhere = [each for each in found if all(each["shape"] in known for known in names)]
        safest[kind] = _first(everywhere or found)
    safest["size"] = min((each["size"] for each in choices.values() if each["size"]), default=None)
    return choices | {ANY_RELEASE: safest}


def _weight(cell: Json) -> tuple[bool, bool, bool]:
    """The basic scenario speaks for a shape, unless it arrives in a terminal session alone."""
    arrives = _arrives(cell)
    basic = cell["scenario"] == "basic"
    return arrives and (basic or cell["scenario"] == "interactive"), basic, arrives


def _arrives(cell: Json) -> bool:
    return cell["verdict"] == "REACHED" and not cell.get("raw") and not cell.get("later")


def _working(harness: Json, event: str, cells: list[Json]) -> dict[str, list[Json]]:
    """The shapes that carry text and those that stop the action, best first."""
    facts, shapes = harness["events"][event], harness["shapes"]
    # Of two refusals that work, the one made for permissions is the one that vendors keep.
    order = [*facts.get("harmless", ()), "deny", *shapes]
    stops = ["tool-stopped", "prompt-stopped"]
    stops += ["turn-ended"] if facts.get("role") == "before-model" else []

    def rank(cell: Json) -> tuple[bool, bool, int]:
        return (
            not _arrives(cell),
            bool(shapes[cell["shape"]].get("exit")),
            order.index(cell["shape"]),
        )

    found: dict[str, list[Json]] = {"context": [], "refusal": []}
    for cell in sorted(cells, key=rank):
        shape, effect = shapes[cell["shape"]], cell.get("effect")
        channel = {"shape": cell["shape"], "terminal_only": cell["terminal_only"]}
        if shape.get("halts"):
            continue
        if facts.get("role") in _ENDS:
            found["context"] += [channel] if _arrives(cell) and effect == "turn-continued" else []
        elif shape.get("refuses"):
            found["refusal"] += [channel] if effect in stops else []
        elif _arrives(cell) and not effect:
            found["context"].append(channel)
    return found


def _documented(harness: Json, event: str, claims: list[Json], replies: Json) -> Json:
    ends = harness["events"][event].get("role") in _ENDS
    choice: Json = {"context": None, "refusal": None, "size": replies.get("size")}
    own = [claim for claim in claims if claim["event"] == event]
    for claim in reversed(own):
        if claim["arrives"] and (shape := harness["shapes"].get(claim.get("shape"))):
            kind = "refusal" if shape.get("refuses") and not ends else "context"
            choice[kind] = {"shape": claim["shape"], "terminal_only": False}
    return choice | {"unknown": not own}


def _first(channels: list[Json]) -> Json | None:
    return channels[0] if channels else None
