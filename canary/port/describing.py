"""Gives each finding of a port its place and its fields, and says what is left for the person."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from canary.base.drafts import Drafts, trying
from canary.base.wording import count
from canary.config.discovery import discover
from canary.config.port_lines import port_line
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.doctor.examine import examine
from canary.judge import ports
from canary.port.originals import Originals
from canary.port.target import TargetPort
from canary.verify.inspection import Inspection


def findings(port: TargetPort) -> Iterator[Finding]:
    source = port.originals.inspection
    for name, hook in port.originals.hooks.items():
        finding, setup = port.findings[name], port.inspection.setup
        if name in port.choices.kept:
            finding = replace(finding, detail=f"{finding.detail} Its earlier port stays.")
        elif twin := port.still_runs(name):
            where = f"{setup.spell(twin.source.path)}:{twin.line}"
            if where not in finding.detail:
                finding = replace(finding, detail=f"{finding.detail} It still runs from {where}.")
        placed = _placed(finding, source, name, hook, port.inspection)
        placed.extra["adapted"] = name in port.choices.adapted
        placed.extra["in_force"] = port.is_in_force(name)
        yield replace(placed, event=port.translation.event_for(hook))


def on_every_hook(
    source: Inspection, hooks: Mapping[str, ConfiguredHook], target: Inspection, why: Finding
) -> list[Finding]:
    return [_placed(why, source, name, hook, target) for name, hook in hooks.items()]


def cases(port: TargetPort) -> Iterator[Finding]:
    """A case that needs a hook which was not ported is skipped."""
    results = port.originals.played.results
    for action, finding in port.played.cases.items():
        needed = (n for n, own in results.items() if action in own and own[action].works)
        lacking = [name for name in needed if not port.is_in_force(name)]
        on_the_source = port.originals.played.cases.get(action)
        if finding.extra["passed"] is not False:
            yield finding
        elif lacking:
            yield ports.case_left_out(finding, f"It needs {lacking[0]}, which is not ported.")
        elif on_the_source and not on_the_source.extra["passed"]:
            yield ports.case_left_out(finding, "It does not pass on the source either.")
        else:
            yield finding


def what_is_left_to_do(port: TargetPort, *, assume_trusted: bool) -> Iterator[str]:
    """The drafts must be in force."""
    old, plugin = port.inspection.setup, port.originals.plugin
    if assume_trusted or not any(map(port.is_in_force, port.originals.hooks)):
        return
    setup = discover(old.harness, old.start, [plugin] if plugin else [])
    faults = (each for each in examine(setup, setup.knowledge) if not each.advice)
    gates = {each.reason: each for each in faults if each.reason.family == "trust"}
    approval = setup.rules.approval
    if folder := gates.pop(Reason.UNTRUSTED_FOLDER, None):
        yield f"{folder.detail} {folder.fix}"
    if gates and approval:
        yield f"{port.name} skips each new or changed hook until you approve it. {approval.how}"


def older_releases(originals: Originals, drafts: Drafts) -> dict[Path, str]:
    """Returns a warning for each file of the source's that gets an event which it does not know."""
    setup, last = originals.setup, originals.setup.rules.plugins.strict_until
    with trying(drafts):
        now = discover(setup.harness, setup.start, [originals.plugin] if originals.plugin else [])
    unknown = (h for h in now.set_aside if h.source.plugin and h.event not in setup.harness.events)
    return {
        path.resolve(): f"{setup.harness.name} {last} and earlier load no hook at all from "
        f"{setup.spell(path)} once it has another harness's events. Tell the plugin's users."
        for path in (hook.source.path for hook in unknown)
        if last and path.resolve() in drafts
    }


def left_alone(source: Setup, hooks: Mapping[str, ConfiguredHook]) -> Iterator[str]:
    if others := [h for h in source.read_hooks if h not in hooks.values() and not port_line(h)]:
        files = dict.fromkeys(source.spell(each.source.path) for each in others)
        yield f"Left alone: {count(len(others), 'other hook')} in {', '.join(files)}."


def _placed(
    finding: Finding, source: Inspection, name: str, hook: ConfiguredHook, target: Inspection
) -> Finding:
    extra = {"hook": name, "source_event": hook.event, "file": str(hook.source.path)}
    return replace(
        finding,
        harness=target.setup.harness.id,
        version=target.version,
        where=f"{source.setup.spell(hook.source.path)}:{hook.line}",
        extra=extra | {"line": hook.line, "adapted": False, "in_force": False},
    )
