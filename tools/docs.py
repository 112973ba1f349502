"""Fills the generated parts of the docs: `python -m tools.docs`. A test fails when one is stale."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import get_args

import click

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
    "launch": "The harness's launch",
    "transcript": "Transcripts, for `check` and `audit`",
    "install": "Installed lines, for `status`",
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
    harnesses = [h for h in Registry(shipped_only=True).harnesses if h.config.layout != "plugin"]
    loses = {harness.id: load_rulebook(harness.id).entries.loses for harness in harnesses}
    flaws = [flaw for flaw in get_args(EntryFault) if any(flaw in each for each in loses.values())]
    rows = [[f"`{flaw}`", *(each.get(flaw, "") for each in loses.values())] for flaw in flaws]
    return grid(["Mistake", *loses], rows)


def scenarios() -> str:
    harnesses, rows = Registry(shipped_only=True).harnesses, []
    for name, scenario in SCENARIOS.items():
        own = [(h, ", ".join(scenario.events(h))) for h in harnesses if scenario.on(h).trigger]
        named = "; ".join(f"{events} ({harness.name})" for harness, events in own)
        rows.append([f"`{name}`", scenario.about, named or ", ".join(scenario.roles)])
    return grid(["Scenario", "Situation", "Events"], rows)


def commands() -> str:
    top = click.Context(group, info_name="canary", terminal_width=80, **group.context_settings)
    sections = [f"```text\n{group.get_help(top)}\n```"]
    for name in group.list_commands(top):
        if command := group.get_command(top, name):
            usage = command.get_help(click.Context(command, top, name))
            sections.append(f"## {name}\n\n```text\n{usage}\n```")
    return "\n\n".join(sections)


PARTS: dict[str, Callable[[], str]] = {
    part.__name__: part for part in (agreement, reasons, losses, scenarios, commands)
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
