"""Answers drawn from observations, each naming the release that it rests on."""

import shlex
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import msgspec

from canary.base.versions import nearest
from canary.core.reasons import Verdict
from canary.hook.choice import Choice, Intent, Json, Ranking, rankings
from canary.hook.documents import read_replies
from canary.hook.shapes import render
from canary.registry.harness import Harness
from canary.registry.observations import BASIC, Cell, Observations, Size, read_observations


class Knowledge:
    def __init__(self, harness: Harness, folders: Iterable[Path]) -> None:
        self.harness = harness
        self.folders = list(folders)
        self._rankings: dict[str, dict[str, Ranking]] = {}
        self.releases = read_observations(self.folders, harness.id)
        self._by_event = self._index()

    def add(self, fresh: Observations) -> None:
        self.releases[fresh.version] = self.releases.get(fresh.version, fresh).merged_with(fresh)
        self._by_event = self._index()
        self._rankings.clear()

    def _index(self) -> dict[str, dict[str, list[Cell]]]:
        """Returns what the wire showed, by release and event."""
        index: dict[str, dict[str, list[Cell]]] = {}
        for version in self.releases:
            for cell in self.cells(version, None):
                index.setdefault(version, {}).setdefault(cell.event, []).append(cell)
        return index

    def cells(self, version: str | None, scenario: str | None = BASIC) -> list[Cell]:
        """Returns what the wire showed on exactly this release. No scenario means all."""
        release = self.releases.get(version or "")
        return [
            cell
            for cell in (release.cells if release else [])
            if cell.evidence == "wire" and scenario in (None, cell.scenario)
        ]

    @property
    def measured(self) -> list[str]:
        return list(self._by_event)

    def rests_on(self, version: str | None, event: str | None = None) -> str | None:
        """Returns the nearest release that was measured, on `event` if one is given."""
        having = (
            each for each, events in self._by_event.items() if event is None or event in events
        )
        return nearest(version, having)

    def event_cells(self, version: str | None, event: str) -> list[Cell]:
        """Returns the event's cells in the basic scenario, or else in the fullest one."""
        by_scenario: dict[str, list[Cell]] = {}
        for cell in self._by_event.get(version or "", {}).get(event, ()):
            if not (cell.size or cell.pair):
                by_scenario.setdefault(cell.scenario, []).append(cell)
        fired = {
            scenario: cells
            for scenario, cells in by_scenario.items()
            if any(cell.verdict in (Verdict.REACHED, Verdict.DID_NOT_REACH) for cell in cells)
        } or by_scenario
        return fired.get(BASIC) or max(fired.values(), key=len, default=[])

    def channels(self, version: str | None, event: str) -> list[Cell]:
        """Returns the cells whose text arrived on exactly this release, whatever else they did.

        This explains a loss. `choose` says what to print.
        """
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
        """Returns the shapes that arrive on the nearest measured release, or else as documented."""
        if basis := self.rests_on(version, event):
            return [cell.shape for cell in self.channels(basis, event)]
        claims = self.harness.documented
        return [
            each.shape for each in claims if each.event == event and each.arrives and each.shape
        ]

    def size(self, version: str | None, event: str) -> Size | None:
        """Returns the event's limit on the nearest release on which that was measured."""
        sizes = {
            each: cell.size
            for each, events in self._by_event.items()
            for cell in events.get(event, ())
            if cell.size
        }
        return sizes.get(nearest(version, sizes) or "")

    def swept(self, version: str | None, event: str) -> bool:
        """Tells whether enough shapes were tried to say that none arrives."""
        tried = [cell for cell in self.event_cells(version, event) if cell.conclusive]
        return len(tried) >= max(1, len(self.harness.shapes) // 2)

    def sends_nothing(self, version: str | None, event: str) -> bool:
        return self.swept(version, event) and not self.channels(version, event)

    def choices(self, version: str | None, event: str, intent: Intent) -> list[Choice]:
        """Returns what to print for this intent, best first. `say` and `gate` print the first."""
        if event not in self._rankings:
            # What was lost at a turn's end counts against a subagent's end too.
            ends_subagent = self.harness.role(event) == "subagent-end"
            names = [event, *(self.harness.events_in(("turn-end",)) if ends_subagent else ())]
            cells = [
                msgspec.to_builtins(cell) | {"version": release}
                for release, events in self._by_event.items()
                for name in names
                for cell in events.get(name, ())
            ]
            self._rankings[event] = rankings(self._facts, self._replies, event, cells)
        ranked = self._rankings[event]
        return ranked[nearest(version, ranked) or ""][intent]

    def choose(self, version: str | None, event: str, intent: Intent) -> Choice | None:
        return next(iter(self.choices(version, event, intent)), None)

    def reply(self, kind: str, event: str = "") -> Json | None:
        """Returns a template from replies.toml. `refusals` and `approvals` go by event."""
        stated: Json = self._replies.get(kind, {})
        return (stated.get(event) if event else stated) or None

    def example(self, event: str, choice: Choice) -> str:
        return shell_example(choice.template, self.harness.reply_name(event))

    def advice(self, version: str | None, event: str | None) -> str | None:
        """Returns what to print on this event so that a note arrives, and stops nothing."""
        if event is None:
            return None
        basis = self.rests_on(version, event)
        grounds = f"measured on {self.harness.name} {basis}" if basis else "documented"
        if best := self.choose(version, event, "inform"):
            continues = best.cell and best.cell.get("effect") == "turn-continued"
            grounds += "; it continues the turn, so print it only once" if continues else ""
            grounds += "; in interactive sessions only" if best.terminal_only else ""
            return f"Print this instead ({grounds}):\n  {self.example(event, best)}"
        others = [name for name in self.harness.events if self.choose(version, name, "inform")]
        instead = f" Use one of: {', '.join(others)}." if others else ""
        arriving = [self.harness.shapes[name] for name in self.working_shapes(version, event)]
        if basis and not self.swept(basis, event):
            return f"Try the other shapes: canary probe {self.harness.id} --event {event}"
        if arriving and all(shape.refuses for shape in arriving):
            return f"Only a refusal arrives on {event}, and no note ({grounds}).{instead}"
        if arriving:
            return f"No note arrives at once and without harm on {event} ({grounds}).{instead}"
        return basis and f"No shape that was tried arrives on {event} ({grounds}).{instead}"

    @cached_property
    def _facts(self) -> Json:
        needed = ("events", "shapes", "documented")
        return {name: msgspec.to_builtins(getattr(self.harness, name)) for name in needed}

    @cached_property
    def _replies(self) -> Json:
        return read_replies(str(each / self.harness.id / "replies.toml") for each in self.folders)


def shell_example(template: Json, event: str, text: str = "...") -> str:
    """Returns what a hook prints in this shape: bare when it is one line of JSON, else as shell."""
    stdout, stderr, status = render(template, text, event)
    lines = stdout.splitlines()
    if len(lines) == 1 and lines[0].startswith("{") and not stderr and not status:
        return lines[0]
    commands = [f"echo {shlex.quote(line)}" for line in lines]
    commands += [f"echo {shlex.quote(line)} >&2" for line in stderr.splitlines()]
    return "; ".join(commands + ([f"exit {status}"] if status else []))
