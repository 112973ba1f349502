"""`canary status`: the state of each installed line, and when it last fired."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from canary.base.errors import UsageError
from canary.base.wording import ago
from canary.config.discovery import discover
from canary.config.marker import EPOCH, Marked
from canary.config.setup import Setup
from canary.core.findings import Finding, Report, found
from canary.core.reasons import Reason
from canary.core.runs import project_notes, project_runs
from canary.hook.folders import project_root
from canary.install import targets
from canary.install.editors import editor
from canary.install.lines import Purpose, line_body, purpose_of
from canary.registry.lookup import Registry, on_path

_DETAILS = {
    Reason.CURRENT: "It is as this canary would write it.",
    Reason.STALE: "This canary would write it differently.",
    Reason.EDITED: "It was changed after it was installed.",
    Reason.MISSING: "No line is installed.",
}


class Installed(Struct, frozen=True):
    place: targets.TargetFile
    purpose: Purpose
    mark: Marked


class StatusReport(Report):
    @property
    def exit_status(self) -> int:
        return 0 if self.findings and all(f.reason == Reason.CURRENT for f in self.findings) else 1


def installed_lines(setup: Setup, scopes: Sequence[str] = targets.SCOPES) -> Iterator[Installed]:
    for place in (place for scope in scopes for place in targets.places(setup, scope)):
        if targets.is_marked(place):
            for event, mark in editor(setup.harness, place.file, place.path).lines():
                yield Installed(place, purpose_of(event, mark.body), mark)


def status(harnesses: Sequence[str] = (), *, scope: str | None = None) -> StatusReport:
    registry, project = Registry(), Path(project_root(os.getcwd()))
    notes = project_notes(None, project)
    fired: dict[tuple[Any, ...], float]
    fired = {(run.harness, run.event, "emit"): run.time for run in project_runs(None, project)}
    fired |= {(n.get("harness"), n.get("event"), n.get("command", "")): n["time"] for n in notes}
    report = StatusReport([], extra={"problems": _problems(notes)})
    for harness in [registry.find(name) for name in harnesses] or registry.harnesses:
        setup = discover(harness, Path.cwd())
        try:
            lines = list(installed_lines(setup, [scope] if scope else targets.SCOPES))
        except UsageError as error:
            report.findings.append(
                found(Reason.UNREADABLE, str(error), "predicted", harness=harness.id)
            )
            continue
        for line in lines:
            kind = "emit" if line.purpose.gate is None else "gate"
            last = fired.get((harness.id, line.purpose.event, kind))
            report.findings.append(_finding(setup, _state(setup, line), line.purpose, line, last))
        emitting = {line.purpose.event for line in lines if line.purpose.gate is None}
        if emitting or (not lines and (harnesses or on_path(harness))):
            absent = [event for event in targets.core_events(harness) if event not in emitting]
            report.findings += [
                _finding(setup, Reason.MISSING, Purpose(e), None, None) for e in absent
            ]
    report.notes = [
        "{command} on {harness} {event}, {when}: {problem}".format(**each, when=ago(each["time"]))
        for each in report.extra["problems"]
    ]
    return report


def _state(setup: Setup, line: Installed) -> Reason:
    if line.mark.edited:
        return Reason.EDITED
    if line.mark.epoch != EPOCH or line.purpose.event not in setup.harness.events:
        return Reason.STALE if line.mark.epoch <= EPOCH else Reason.CURRENT
    variants = [
        targets.line_options(setup, line.place, line.purpose, asked=a) for a in (False, True)
    ]
    # A line with no path is right on any machine, whether or not the file is shared.
    variants += [replace(each, portable=True) for each in variants]
    bodies = (line_body(setup.harness, line.purpose, each) for each in variants)
    return Reason.CURRENT if line.mark.body in bodies else Reason.STALE


def _finding(
    setup: Setup, state: Reason, purpose: Purpose, line: Installed | None, last: float | None
) -> Finding:
    command = f"canary install {setup.harness.id}"
    command += f" --scope {line.place.file.scope}" if line else ""
    fixes = {
        Reason.CURRENT: None,
        Reason.EDITED: f"To restore it, uninstall with --force, then: {command}",
    }
    extra: dict[str, Any] = {"state": state, "last_fired": last, "gate": purpose.gate}
    extra |= {"file": line and str(line.place.path), "scope": line and line.place.file.scope}
    return found(
        state,
        _DETAILS[state],
        "predicted",
        harness=setup.harness.id,
        event=purpose.event,
        shape=purpose.shape,
        where=setup.spell(line.place.path) if line else None,
        fix=fixes.get(state, command),
        extra=extra,
    )


def _problems(notes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Returns the latest of each kind that `say` and `gate` have recorded."""
    fields = ("command", "harness", "event", "outcome")
    latest = {tuple(map(note.get, fields)): note for note in notes if note.get("problem")}
    return [
        {name: each.get(name) for name in (*fields, "problem", "time")} for each in latest.values()
    ]
