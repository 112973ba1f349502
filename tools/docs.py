"""Fills the generated parts of the docs: `python -m tools.docs`. A test fails when one is stale."""

import inspect
import json
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import get_args

import click

from canary import api
from canary.base.templates import fill
from canary.cli.main import group
from canary.core.reasons import Reason
from canary.probe.scenarios import SCENARIOS
from canary.registry.lookup import Registry
from canary.registry.rulebook import EntryFault, load_rulebook
from canary.report.table.markup import grid
from tools.agreement import compare_recorded
from tools.record import RECORDED, ROOT, recorded_releases
from tools.schemas import schemas

_BLOCK = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_FAMILIES = {
    "run": "A hook's run",
    "delivery": "A hook's output",
    "config": "Config files",
    "switch": "Switches",
    "trust": "Trust",
    "command": "Commands",
    "style": "Style",
    "case": "Cases",
    "guard": "Guards, for `guards`",
    "context": "Instructions, for `context`",
    "port": "Ports, for `port`",
    "launch": "The harness's launch",
    "transcript": "Transcripts, for `check` and `audit`",
    "install": "Installed lines, for `status`",
}
_MISTAKES: dict[EntryFault, str] = {
    "no-header": "The file lacks a required key, such as its version",
    "wrong-header": "That key has the wrong value",
    "root-key": "The top level has an unknown key",
    "repeated-key": "A key appears twice",
    "setting-type": "Another setting has the wrong type",
    "wrong-root": "The events are in the wrong place",
    "buried": "The events are inside another key",
    "unknown-event": "An event is unknown",
    "event-null": "An event is null",
    "alias-null": "An event under its other name is null",
    "not-a-list": "An event does not hold a list",
    "not-a-table": "An entry is not an object",
    "wrong-layout": "A hook is nested too much or too little",
    "nested-group": "A group is inside another",
    "matcher-type": "The matcher is not a string",
    "matcher-null": "The matcher is null",
    "matcher-empty": "The matcher is empty",
    "bad-regex": "The matcher does not compile",
    "no-type": "The hook has no `type`",
    "unknown-type": "The `type` is unknown",
    "unsupported-type": "The `type` is not supported",
    "no-command": "The hook has no command",
    "command-type": "The command is not a string",
    "empty-command": "The command is empty",
    "handler-key": "The hook has an unknown key",
    "missing-key": "The hook lacks a key that it needs",
    "link": "A script that is a hook by its name is a link",
    "name-taken": "An earlier hook has the same name",
    "flag-type": "A flag is not true or false",
    "key-type": "Another key has the wrong type",
    "key-value": "A key has a value that is not allowed",
    "key-null": "A key is null",
    "cannot-fail-closed": "The hook is set to refuse on failure where it cannot",
    "timeout-null": "The timeout is null",
    "timeout-type": "The timeout is not a number",
    "timeout-zero": "The timeout is zero",
    "timeout-negative": "The timeout is negative",
    "timeout-fraction": "The timeout is not a whole number",
    "timeout-large": "The timeout is too large",
}
_OUTCOMES = ("agrees", "cannot tell", "wire unsettled", "contradicts")


def agreement() -> str:
    rows = []
    for release in recorded_releases():
        launches = sorted(RECORDED.joinpath(*release.split("@")).iterdir())
        tally = Counter(each.outcome for launch in launches for each in compare_recorded(launch))
        rows.append([release, str(tally.total()), *(str(tally[name]) for name in _OUTCOMES)])
    return grid(["Release", "Sentinels", *map(str.capitalize, _OUTCOMES)], rows)


def reasons() -> str:
    sections = []
    for family, title in _FAMILIES.items():
        rows = [[f"`{r}`", r.verdict or "advice", r.meaning] for r in Reason if r.family == family]
        sections.append(f"### {title}\n\n{grid(['Code', 'Verdict', 'When'], rows)}")
    return "\n\n".join(sections)


def losses() -> str:
    known = [h for h in Registry(shipped_only=True).harnesses if h.config.layout != "plugin"]
    loses = {harness.id: load_rulebook(harness.id).entries.loses for harness in known}
    flaws = [flaw for flaw in get_args(EntryFault) if any(flaw in each for each in loses.values())]
    rows = [[_MISTAKES[flaw], *(each.get(flaw, "") for each in loses.values())] for flaw in flaws]
    return grid(["Mistake", *loses], rows)


def scenarios() -> str:
    known, rows = Registry(shipped_only=True).harnesses, []
    for name, scenario in SCENARIOS.items():
        own = [(h, ", ".join(scenario.events(h))) for h in known if scenario.on(h).trigger]
        named = "; ".join(f"{events} ({harness.name})" for harness, events in own)
        rows.append([f"`{name}`", scenario.about, named or ", ".join(scenario.roles)])
    return grid(["Scenario", "Situation", "Events"], rows)


def shapes() -> str:
    rows = []
    for name, shape in Registry(shipped_only=True).generic.shapes.items():
        if shape.json:
            answer = f"`{json.dumps(shape.json, separators=(',', ':'))}`"
            lines = ["a plain line", answer] if shape.stdout else [answer]
        else:
            lines = [f"`{shape.stdout or shape.stderr}`"]
        printed = fill(", then ".join(lines), {"text": "TEXT", "event": "EVENT"})
        rows.append([f"`{name}`", printed + " on stderr" * bool(shape.stderr), str(shape.exit)])
    return grid(["Shape", "The hook prints", "Exit status"], rows)


def harnesses() -> str:
    rows = [
        [h.name, f"`{h.id}`", f"`{h.programs[0]}`", h.package.pinned if h.package else "never run"]
        for h in Registry(shipped_only=True).harnesses
    ]
    return grid(["Harness", "Id", "Program", "Pinned release"], rows)


def functions() -> str:
    rows = []
    for function in (api.verify, api.test, api.probe, api.check):
        first, *rest = inspect.signature(function).parameters.values()
        # A default that is a function marks a callback of the command line's.
        keywords = [f"`{p.name}={p.default!r}`" for p in rest if not callable(p.default)]
        rows.append([f"`{function.__name__}({first.name}={first.default!r})`", ", ".join(keywords)])
    return grid(["Function", "Keyword arguments, with their defaults"], rows)


def commands() -> str:
    top = click.Context(group, info_name="canary", terminal_width=80, **group.context_settings)
    sections = [f"```text\n{group.get_help(top)}\n```"]
    for name in group.list_commands(top):
        if command := group.get_command(top, name):
            usage = command.get_help(click.Context(command, top, name))
            sections.append(f"## {name}\n\n```text\n{usage}\n```")
    return "\n\n".join(sections)


PARTS: dict[str, Callable[[], str]] = {
    part.__name__: part
    for part in (agreement, reasons, losses, scenarios, shapes, harnesses, functions, commands)
}


def pages() -> list[Path]:
    return [
        page for page in sorted((ROOT / "docs").rglob("*.md")) if _BLOCK.search(page.read_text())
    ]


def filled(page: Path) -> str:
    return _BLOCK.sub(lambda found: f"{found[1]}{PARTS[found[2]]()}\n{found[3]}", page.read_text())


if __name__ == "__main__":
    for each in pages():
        each.write_text(filled(each))
    for file, schema in schemas().items():
        (ROOT / "docs/schemas" / file).write_text(schema)
