"""Answers drawn from observations, each naming the release that it rests on."""

import shlex
from collections.abc import Iterable
from pathlib import Path

import msgspec

from canary.base.versions import nearest
from canary.core.reasons import Verdict
from canary.hook.shapes import render
from canary.registry.harness import Harness
from canary.registry.observations import BASIC, Cell, Observations, Size, read_observations


class Knowledge:
    def __init__(self, harness: Harness, folders: Iterable[Path]) -> None:
        self.harness = harness
        self.releases = read_observations(folders, harness.id)

    def add(self, fresh: Observations) -> None:
        self.releases[fresh.version] = self.releases.get(fresh.version, fresh).merged_with(fresh)

    def cells(self, version: str | None, scenario: str | None = BASIC) -> list[Cell]:
        """What the wire showed on exactly this release. No scenario means all."""
        release = self.releases.get(version or "")
        return [
            cell
            for cell in (release.cells if release else [])
            if cell.evidence == "wire" and scenario in (None, cell.scenario)
        ]

    @property
    def measured(self) -> list[str]:
        return [version for version in self.releases if self.cells(version, None)]

    def rests_on(self, version: str | None, event: str | None = None) -> str | None:
        """The nearest release that was measured, on `event` if one is given."""
        having = (
            each
            for each in self.releases
            if any(event in (None, cell.event) for cell in self.cells(each, None))
        )
        return nearest(version, having)

    def event_cells(self, version: str | None, event: str) -> list[Cell]:
        """The event's cells in the basic scenario or, if it fires only elsewhere, the fullest."""
        by_scenario: dict[str, list[Cell]] = {}
        for cell in self.cells(version, None):
            if cell.event == event and not (cell.size or cell.pair):
                by_scenario.setdefault(cell.scenario, []).append(cell)
        fired = {
            scenario: cells
            for scenario, cells in by_scenario.items()
            if any(cell.verdict in (Verdict.REACHED, Verdict.DID_NOT_REACH) for cell in cells)
        } or by_scenario
        return fired.get(BASIC) or max(fired.values(), key=len, default=[])

    def channels(self, version: str | None, event: str) -> list[Cell]:
        """The cells whose text arrived on exactly this release, gentlest and likeliest first."""
        harmless = self.harness.events[event].harmless if event in self.harness.events else []
        shapes = self.harness.shapes
        order = [*harmless, *sorted(shapes, key=lambda name: shapes[name].exit)]
        arrived = [
            cell
            for cell in self.event_cells(version, event)
            if cell.verdict == Verdict.REACHED and not cell.raw and cell.shape in order
        ]
        return sorted(arrived, key=lambda cell: (cell.later, order.index(cell.shape)))

    def working_shapes(self, version: str | None, event: str) -> list[str]:
        """Best first, from the nearest measured release, or else from the documentation."""
        if basis := self.rests_on(version, event):
            return [cell.shape for cell in self.channels(basis, event)]
        claims = self.harness.documented
        return [
            each.shape for each in claims if each.event == event and each.arrives and each.shape
        ]

    def size(self, version: str | None, event: str) -> Size | None:
        """From the nearest release on which this event's limit was measured."""
        sizes = {
            each: cell.size
            for each in self.releases
            for cell in self.cells(each, None)
            if cell.size and cell.event == event
        }
        return sizes.get(nearest(version, sizes) or "")

    def swept(self, version: str | None, event: str) -> bool:
        """Whether enough shapes were tried to say that none arrives."""
        tried = [cell for cell in self.event_cells(version, event) if cell.conclusive]
        return len(tried) >= max(1, len(self.harness.shapes) // 2)

    def advice(self, version: str | None, event: str | None) -> str | None:
        """What to print on this event so that it arrives."""
        basis = self.rests_on(version, event)
        if event is None or basis is None:
            return None
        measured = f"measured on {self.harness.name} {basis}"
        if not (channels := self.channels(basis, event)):
            if not self.swept(basis, event):
                return f"Try the other shapes: canary probe {self.harness.id} --event {event}"
            others = [name for name in self.harness.events if self.channels(basis, name)]
            instead = f" Use one of: {', '.join(others)}." if others else ""
            return f"No shape that was tried arrives on {event} ({measured}).{instead}"
        best = channels[0]
        effect = f"; {EFFECTS[best.effect]}" if best.effect else ""
        command = shell_example(self.harness, event, best.shape)
        return f"Print this instead ({measured}{effect}):\n  {command}"


EFFECTS = {
    "prompt-stopped": "it stops the prompt",
    "tool-stopped": "it stops the tool",
    "turn-ended": "it ends the turn",
    "turn-continued": "it continues the turn",
}


def shell_example(harness: Harness, event: str, shape: str, text: str = "...") -> str:
    """What a hook prints in this shape: bare when it is one line of JSON, else as shell."""
    name = harness.events[event].reply_name if event in harness.events else None
    stdout, stderr, status = render(msgspec.to_builtins(harness.shapes[shape]), text, name or event)
    lines = stdout.splitlines()
    if len(lines) == 1 and lines[0].startswith("{") and not stderr and not status:
        return lines[0]
    commands = [f"echo {shlex.quote(line)}" for line in lines]
    commands += [f"echo {shlex.quote(line)} >&2" for line in stderr.splitlines()]
    return "; ".join(commands + ([f"exit {status}"] if status else []))
