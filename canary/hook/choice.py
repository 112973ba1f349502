"""The one choice of shape: what to print on an event, to inform the model or to refuse.

`say` and `gate` keep its result in their cache. Advice and the table ask it through `Knowledge`.
It takes plain data, since a hook may run without site-packages.
"""

from typing import Any, Literal, NamedTuple

from canary.base.versions import nearest, version_key
from canary.hook.firing import TURN_END_ROLES

Json = dict[str, Any]
# To `object` is to refuse where nothing is left to stop, as after a tool: only the reason arrives.
Intent = Literal["inform", "refuse", "object"]
_ANSWERS = ("REACHED", "DID NOT REACH")


class Choice(NamedTuple):
    """One way to inform or to refuse on an event."""

    shape: str | None  # a refusal from replies.toml has no name
    template: Json
    cell: Json | None = None  # the measurement that it rests on
    terminal_only: bool = False


Ranking = dict[Intent, list[Choice]]  # best first


def rankings(harness: Json, replies: Json, event: str, cells: list[Json]) -> dict[str, Ranking]:
    """Ranks the shapes for each measured release, oldest first, or else as documented under ""."""
    ranked = _measured(harness, event, cells) or {"": _documented(harness, event)}
    if stated := replies.get("refusals", {}).get(event):
        for ranking in ranked.values():
            ranking["refuse"].append(Choice(None, {"json": stated}))
    return ranked


def safest(ranked: dict[str, Ranking], intent: Intent) -> list[Choice]:
    """Returns the choices that work on every release, or else those of the newest."""
    *older, newest = (ranking[intent] for ranking in ranked.values())
    # A release on which nothing works is no reason to prefer one shape to another.
    working = [{choice.shape for choice in found} for found in older if found]
    return [choice for choice in newest if all(choice.shape in each for each in working)] or newest


def _measured(harness: Json, event: str, cells: list[Json]) -> dict[str, Ranking]:
    own = [cell for cell in cells if cell["event"] == event and cell["verdict"] in _ANSWERS]
    own += _earlier_turn_end_cells(harness, event, own, cells)
    readings: dict[str, dict[str, Json]] = {}
    for cell in sorted(own, key=_weight):
        if not (cell.get("size") or cell.get("pair")) and cell["shape"] in harness["shapes"]:
            by_version = readings.setdefault(cell["shape"], {})
            outranked = by_version.get(cell["version"], cell)
            lost = outranked["scenario"] == "basic" and not _arrives(outranked)
            by_version[cell["version"]] = cell | {"terminal_only": lost and _arrives(cell)}
    versions = sorted({cell["version"] for cell in own}, key=version_key) if readings else []
    return {
        version: _rank(harness, event, [r[nearest(version, r) or ""] for r in readings.values()])
        for version in versions
    }


def _earlier_turn_end_cells(
    harness: Json, event: str, own: list[Json], cells: list[Json]
) -> list[Json]:
    """Returns the turn-end cells of older releases, which stand in for a subagent's end there."""
    if not own or _role(harness, event) != "subagent-end":
        return []
    first = min(map(version_key, {cell["version"] for cell in own}))
    arriving = {cell["shape"] for cell in own if _arrives(cell)}
    return [
        cell
        for cell in cells
        if _role(harness, cell["event"]) == "turn-end"
        and cell["verdict"] in _ANSWERS
        and cell["shape"] in arriving
        and version_key(cell["version"]) < first
    ]


def _weight(cell: Json) -> tuple[bool, bool, bool]:
    """Returns a sort key by which the basic scenario wins, unless only a terminal delivers."""
    arrives = _arrives(cell)
    basic = cell["scenario"] == "basic"
    return arrives and (basic or cell["scenario"] == "interactive"), basic, arrives


def _rank(harness: Json, event: str, cells: list[Json]) -> Ranking:
    shapes = harness["shapes"]
    # Of two refusals that work, the one made for permissions is the one that vendors keep.
    order = [*harness["events"].get(event, {}).get("harmless", ()), "deny", *shapes]

    def place(cell: Json) -> tuple[bool, bool, int]:
        name = cell["shape"]
        return not _arrives(cell), bool(shapes[name].get("exit")), order.index(name)

    ranking: Ranking = {"inform": [], "refuse": [], "object": []}
    for cell in sorted(cells, key=place):
        choice = Choice(cell["shape"], shapes[cell["shape"]], cell, cell["terminal_only"])
        for intent in _intents_served(_role(harness, event), choice.template, cell):
            ranking[intent].append(choice)
    return ranking


def _intents_served(role: str | None, shape: Json, cell: Json) -> list[Intent]:
    """Returns what a shape is good for.

    A note stops nothing, and at a turn's end it continues it.
    """
    effect, refuses = cell.get("effect"), shape.get("refuses")
    if shape.get("halts"):
        return []
    if role in TURN_END_ROLES:
        if not _arrives(cell) or effect != "turn-continued":
            return []
        return ["inform", "object"] if refuses else ["inform"]
    no_request = role == "before-model" and effect == "turn-ended"
    if no_request or effect in ("tool-stopped", "prompt-stopped"):
        return ["refuse"] if refuses else []
    if effect or not _arrives(cell):
        return []
    return ["object"] if refuses else ["inform"]


def _documented(harness: Json, event: str) -> Ranking:
    ranking: Ranking = {"inform": [], "refuse": [], "object": []}
    ends = _role(harness, event) in TURN_END_ROLES
    for claim in harness.get("documented", ()):
        shape = harness["shapes"].get(claim.get("shape"))
        if shape and claim["event"] == event and claim["arrives"]:
            intent: Intent = "refuse" if shape.get("refuses") and not ends else "inform"
            ranking[intent].append(Choice(claim["shape"], shape))
    return ranking


def _arrives(cell: Json) -> bool:
    return cell["verdict"] == "REACHED" and not cell.get("raw") and not cell.get("later")


def _role(harness: Json, event: str) -> str | None:
    role: str | None = harness["events"].get(event, {}).get("role")
    return role
