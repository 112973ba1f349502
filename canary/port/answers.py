"""Which answers an event of the source obeys, and which shape says the same on the target."""

from typing import Any

from canary.base.templates import fill
from canary.hook.choice import Intent
from canary.hook.firing import TURN_END_ROLES
from canary.outputs.reading import fits
from canary.registry.knowledge import Knowledge

Json = dict[str, Any]
# Harnesses take these for one another. To ask is no approval, so the port refuses.
_REFUSALS = ["deny", "block", "ask"]
_STOPS = ("prompt-stopped", "tool-stopped", "turn-ended")


def answers_read(table: Knowledge, version: str | None, event: str) -> Json:
    """Returns the templates that the adapter looks for, and the streams that inform as they are."""
    informs, refuses = (
        [each.template for intent in intents for each in table.choices(version, event, intent)]
        for intents in _INTENTS
    )
    notes = [each for each in informs if not each.get("refuses")]
    reads = {
        "halt": [_halt(table, version, event, even_at_the_end=True)],
        "refuse": [each.get("json") for each in refuses],
        "inform": [each.get("json") for each in notes if not each.get("stdout")],
        **{name: [each] for name, each in _replies(table, event).items()},
    }
    plain = {
        str(each.get("exit", 0)): stream
        for each in notes
        for stream in ("stdout", "stderr")
        if each.get(stream) == "{text}"
    }
    looked_for = {name: _simplest(list(filter(None, each))) for name, each in reads.items()}
    forms = {"reads": {name: each for name, each in looked_for.items() if each}, "plain": plain}
    noise = table.harness.config.running.skipped_lines
    return forms | ({"noise": noise} if noise else {})


def answers_written(table: Knowledge, version: str | None, event: str) -> Json:
    """Returns the shape for each thing that a hook can mean, where the target has one."""

    def best(*intents: Intent) -> Json | None:
        choices = [
            each.template for intent in intents for each in table.choices(version, event, intent)
        ]
        return min(choices, key=lambda each: bool(each.get("exit")), default=None)

    role, halt = table.harness.role(event), _halt(table, version, event, even_at_the_end=False)
    shapes = {"inform": best("inform"), "refuse": best("refuse")}
    if role in TURN_END_ROLES:
        shapes["refuse"] = best("object")
    elif role in ("after-tool", "tool-failure"):
        # Nothing is left to stop, and an objection may take the place of the tool's output.
        shapes["refuse"] = best("inform", "object")
    shapes["halt"] = (
        {"json": halt} if halt else None if role in TURN_END_ROLES else shapes["refuse"]
    )
    shapes |= {name: {"json": each} for name, each in _replies(table, event).items() if each}
    parts, values = ("json", "stdout", "stderr", "exit"), {"event": table.harness.reply_name(event)}
    return {
        name: fill({part: shape[part] for part in parts if shape.get(part)}, values)
        for name, shape in shapes.items()
        if shape
    }


def statuses_that_refuse(
    table: Knowledge, version: str | None, event: str, stated: frozenset[int]
) -> list[int] | None:
    """Returns the lowest and the highest. `stated` are those that the hook's own keys make so."""
    cells = table.event_cells(table.rests_on(version, event), event)
    if any(cell.shape == "exit-1" and cell.effect in _STOPS for cell in cells):
        return [1, 255]
    shapes = (
        each.shape for intent in _INTENTS[1] for each in table.choices(version, event, intent)
    )
    return [min(stated), max(stated)] if "exit-2" in shapes else None


_INTENTS: tuple[tuple[Intent, ...], ...] = (("inform",), ("refuse", "object"))


def _replies(table: Knowledge, event: str) -> dict[str, Json | None]:
    rewrites = table.harness.role(event) == "before-tool"
    return {
        "rewrite": table.reply("rewrite") if rewrites else None,
        "approve": table.reply("approvals", event),
        "person": table.reply("person"),
    }


def _halt(
    table: Knowledge, version: str | None, event: str, *, even_at_the_end: bool
) -> Json | None:
    """At a turn's end, a halt shows only in that it outranks an objection beside it."""
    for cell in table.event_cells(table.rests_on(version, event), event):
        shape = table.harness.shapes.get(cell.shape)
        is_at_the_end = even_at_the_end and table.harness.role(event) in TURN_END_ROLES
        if shape and shape.halts and (cell.effect in _STOPS or (is_at_the_end and not cell.effect)):
            return shape.json
    return None


def _simplest(templates: list[Json]) -> list[Json]:
    """Leaves out a template that only adds keys to another."""
    kept = [t for t in templates if not any(o != t and fits(o, t) for o in templates)]
    patterns = list(map(_pattern, kept))
    return [each for number, each in enumerate(patterns) if each not in patterns[:number]]


def _pattern(template: Json) -> Json:
    """Each fixed value becomes a list of those that mean it. The event's name is not checked."""
    pattern: Json = {}
    for key, value in template.items():
        if isinstance(value, dict):
            pattern[key] = _pattern(value)
        elif value in ("{text}", "{input}"):
            pattern[key] = value
        elif value != "{event}":
            pattern[key] = _REFUSALS if value in _REFUSALS else [value]
    return pattern
