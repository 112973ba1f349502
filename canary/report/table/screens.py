"""The table in a terminal: the overview, one harness, or one event."""

import json
import re
import shutil
import textwrap
from collections.abc import Sequence
from typing import Any

import click

from canary.base.wording import count, shortened
from canary.probe.scenarios import SCENARIOS
from canary.registry.cell_words import UNMEASURED
from canary.report.columns import GAP, TableCell, show_table
from canary.report.table.answers import (
    EventAnswer,
    ability,
    can_block,
    false_guards,
    limit,
    other_shapes,
    promise,
)
from canary.report.table.content import HarnessTable, falsifier, with_own_recordings
from canary.report.table.overview import HEADS, KEY, Shift, no_change, overview_row, shifts
from canary.report.table.receives import minimal_config, places, tools
from canary.report.table.rewrites import Rewrite
from canary.report.table.snippets import Suggestion
from canary.report.table.trust import UNVERSIONED
from canary.report.terminal import printable, say
from canary.tap.pretend import INPUTS

_MARGIN = 10
_OTHER_LINES = 21  # of an event's screen. The payload gets the rest, or only its keys are shown.
_LONGEST_VALUE = 24
_OTHER_EVENTS = {
    "Partly": "Text arrives only late, raw or in a refusal",
    "Dropped": "Nothing that was tried arrives",
    "Never ran": "The moment came, and no hook ran",
    "Not run": "--event says why",
}


def show_overview(entries: list[HarnessTable]) -> None:
    say("What a hook can do, on the newest measured release of each harness")
    heads = [head.partition(" ") for head in HEADS]
    rows = [[entry.harness.id, *overview_row(entry)] for entry in entries]
    _show_rows([[head[0] for head in heads], [head[2] for head in heads], *rows], bold=2)
    say(f"\n{KEY}")
    say(" canary table HARNESS                its config, tools, events and changes")
    say(" canary table HARNESS --event EVENT  the payload, and what to print")
    say(" canary table --format markdown      every cell")


def show_harness(entry: HarnessTable, asked: str | None) -> None:
    entry, harness = with_own_recordings(entry), entry.harness
    _title(entry, asked)
    _show_field("Config", ", ".join(place.path for place in places(harness)) or "Unknown.")
    if config := minimal_config(harness):
        _show_field("Minimal", f"In {config.path}:", config.text)
        for number, step in enumerate(config.trust):
            _show_field("" if number else "Trust", step.says, step.to_copy)
    _tools_and_variables(entry)
    _show_field("Releases", ", ".join(reversed(entry.knowledge.measured)))
    rows = [["Event", "For context", "To block"]]
    rest: dict[str, list[str]] = {}
    for found in entry.answers.values():
        if found.context or found.blocking:
            rows.append([found.event, _name(found.context), _name(found.blocking)])
        else:
            silent = "Never ran" if found.never_ran else "Not run"
            label = "Partly" if found.others else "Dropped" if found.fired else silent
            rest.setdefault(label, []).append(found.event)
    say()
    if rows[1:]:
        _show_rows(rows)
        say()
    for label, about in _OTHER_EVENTS.items():
        _show_field(label, f"{about}: {', '.join(rest[label])}" if label in rest else "")
    changes = "\n".join(f"{s.release}: {s.event} {_shift(s)}" for s in shifts(entry))
    _show_field("Changes", changes or no_change(entry))
    also = f"\nFor a mod: canary table {harness.id} --mods" if entry.mods else ""
    say(f"\nFor the payload and the text to print: canary table {harness.id} --event EVENT{also}")


def _tools_and_variables(entry: HarnessTable) -> None:
    harness, recording = entry.harness, entry.received
    if entry.recorded_on and not recording:
        _show_field("", UNVERSIONED)
        _show_field("Tools", _recorded_elsewhere(entry))
        return
    named = [
        f"{tool.kind}: {tool.name}" + (f" ({', '.join(tool.keys)})" if tool.keys else "")
        for tool in tools(harness, recording)
    ]
    _show_field("Tools", "\n".join(named))
    variables = recording.variables if recording else harness.config.running.variables
    _show_field("Variables", ", ".join(variables))


def _recorded_elsewhere(entry: HarnessTable) -> str:
    return f"Not recorded on this release. See {entry.harness.id}@{entry.recorded_on}."


def show_mods(entries: list[HarnessTable]) -> None:
    if not any(entry.mods for entry in entries):
        say("No mod was measured on that.")
    for entry, measured in ((each, each.mods) for each in entries if each.mods):
        say(f"Mods on {entry.harness.name} {measured.version}, measured on {measured.date}")
        for each in measured.best:
            _show_field(
                "Block" if each.purpose == "refuse" else "Context",
                f"{each.event}: {each.result}",
                each.snippet,
            )


def show_across(entries: list[HarnessTable], event: str) -> None:
    """Prints one event, on each harness that has it under this name."""
    rows = [["Harness", "Release", "For context", "To block"]]
    for entry in entries:
        found = entry.answers[event]
        unknown = ability(entry.release, [found]) == UNMEASURED
        names = [UNMEASURED] * 2 if unknown else [_name(found.context), _name(found.blocking)]
        rows.append([entry.harness.id, entry.version or ("" if unknown else "docs"), *names])
    _show_rows(rows)
    say(f"\nFor the payload and the text to print: canary table HARNESS --event {event}")


def show_event(entry: HarnessTable, asked: str | None, event: str) -> None:
    entry, harness, found = with_own_recordings(entry), entry.harness, entry.answers[event]
    _title(entry, asked, event, found.date and f"measured on {found.date}")
    if not found.fired:
        _show_field("Not run", entry.why_not_run(found))
    _receives(entry, found)
    for label, suggestion in (("Context", found.context), ("Block", found.blocking)):
        _suggestion(entry, found, label, suggestion)
    for rewrite in entry.rewrites.best() if entry.rewrites else ():
        if rewrite.event == event:
            _rewrite(rewrite)
    others = other_shapes(harness, found).items()
    _show_field("Others", "; ".join(f"{', '.join(shapes)} ({words})" for words, shapes in others))
    _show_field("Dropped", ", ".join(found.dropped))
    if guards := false_guards(harness, found):
        _show_field("No guard", f"These stop nothing: {', '.join(guards)}")
    situations = [SCENARIOS[name] for name in found.never_ran if name in SCENARIOS]
    _show_field("Never ran", "\n".join(f"{s.name} ({s.mode}): {s.about}" for s in situations))
    if found.size:
        _show_field("Limit", limit(found.size))
    elif found.context and found.fired:
        _show_field("Limit", "Unmeasured.")
    if changed := [each for each in shifts(entry) if each.event == event]:
        more = f" ({count(len(changed) - 1, 'more change')}: canary table {harness.id})"
        _show_field(
            "Changed",
            f"{changed[0].release}: {_shift(changed[0])}{more if len(changed) > 1 else ''}",
        )
    if found.version and found.cells:
        click.echo(_label("Check") + printable(falsifier(harness, found.version, found.cells[0])))


def _title(entry: HarnessTable, asked: str | None, *more: str | None) -> None:
    version = entry.version
    release = f"{entry.harness.name} {version}" if version else entry.harness.name
    standing = None if entry.version else entry.status
    click.secho(printable(", ".join(filter(None, (release, *more, standing)))), bold=True)
    if asked and version and asked != version:
        say(f"{asked} is unmeasured, so this is the nearest release that was measured.")


def _receives(entry: HarnessTable, found: EventAnswer) -> None:
    payloads = entry.received.of(found.event) if entry.received else []
    if not payloads:
        if found.fired:
            elsewhere = entry.recorded_on and not entry.received
            _show_field(
                "Receives", _recorded_elsewhere(entry) if elsewhere else "No payload was recorded."
            )
        return
    payload = payloads[0].payload
    brief = json.dumps(_brief(payload), separators=(", ", ":"))
    room = max(shutil.get_terminal_size((80, 24)).lines - _OTHER_LINES, 3)
    if len(textwrap.wrap(brief, _width() - _MARGIN)) > room:
        brief = ", ".join(map(_key, payload.items()))
    _show_field("Receives", brief)
    kinds = "|".join(each.kind for each in payloads if each.kind)
    _show_field("", f"In full: --payload {kinds}")


def _brief(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _brief(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_brief(item) for item in value]
    hidden = isinstance(value, str) and re.search(r"<\w+>|\[removed\]", value)
    return (
        "..." if hidden else shortened(value, _LONGEST_VALUE) if isinstance(value, str) else value
    )


def _key(item: tuple[str, Any]) -> str:
    key, value = item
    if key in ("tool_name", "toolName"):
        return f"{key} ({value})"
    opened = isinstance(value, dict) and key in (*INPUTS, "input", "output", "event")
    return f"{key} ({', '.join(value)})" if opened and value else key


def _suggestion(
    entry: HarnessTable, found: EventAnswer, label: str, suggestion: Suggestion | None
) -> None:
    if suggestion is None:
        tried = sum(cell.conclusive for cell in found.cells)
        if label == "Block" and not can_block(entry.harness, found.event):
            return
        if found.fired:
            _show_field(label, f"None of the {count(tried, 'shape')} tried does this.")
        elif not entry.version:
            _show_field(label, "None is documented.")
        return
    snippet = suggestion.snippet
    if label == "Block" and found.context and found.context.snippet == snippet:
        _show_field(label, "The same.")
        return
    words = promise(suggestion) if entry.version else "Documented, not measured."
    _show_field(label, words + (f" In {snippet.file}:" if snippet.file else ""), snippet.text)


def _rewrite(rewrite: Rewrite) -> None:
    part = rewrite.part
    if rewrite.result == "takes effect":
        whole = f" {part.upper()} is the whole new one." if part.upper() in rewrite.text else ""
        _show_field("Rewrite", f"This replaces a shell call's {part}.{whole}", rewrite.text)
    else:
        _show_field("Rewrite", f"No form that was tried replaces a shell call's {part}.")


def _name(suggestion: Suggestion | None) -> str:
    if suggestion is None:
        return "-"
    name = suggestion.snippet.shape or "its own form"
    return f"{name} (terminal)" if suggestion.terminal_only else name


def _shift(shift: Shift) -> str:
    return f"{', '.join(shift.shapes) or 'hooks'} from '{shift.before}' to '{shift.after}'"


def _width() -> int:
    return max(shutil.get_terminal_size((80, 24)).columns, 40)


def _label(label: str) -> str:
    return click.style(label.ljust(_MARGIN), bold=True) if label else " " * _MARGIN


def _show_field(label: str, words: str, to_copy: str = "") -> None:
    """Prints a labelled field, if there are words. What is to be copied is never wrapped."""
    wrapper = textwrap.TextWrapper(
        _width() - _MARGIN, break_long_words=False, break_on_hyphens=False
    )
    lines = [line for each in printable(words).splitlines() for line in wrapper.wrap(each)]
    for number, line in enumerate(lines):
        click.echo(_label("" if number else label) + line)
    for line in printable(to_copy).splitlines():
        click.secho(f"  {line}", fg="cyan")


def _show_rows(rows: Sequence[Sequence[str]], bold: int = 1) -> None:
    """Prints a table whose first `bold` rows are its head, with less space if it is too wide."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    fits = sum(widths) + GAP * (len(widths) - 1) <= _width()
    head = [[TableCell(text, "bold") for text in row] for row in rows[:bold]]
    body = [[TableCell(text) for text in row] for row in rows[bold:]]
    show_table([*head, *body], gap=GAP if fits else 1)
