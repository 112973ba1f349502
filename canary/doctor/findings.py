"""Gives a rule's finding its place: the file, the line and the hooks that it affects."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from canary.config.setup import ConfiguredHook, Setup, Source
from canary.core.findings import Finding, found
from canary.core.jsondata import JsonPath
from canary.core.reasons import Reason, Verdict


def in_file(
    setup: Setup,
    source: Source,
    line: int,
    reason: Reason,
    detail: str,
    fix: str | None,
    hooks: Sequence[ConfiguredHook] = (),
) -> Finding:
    """Makes a finding on a line of a file. `hooks` are all that it affects, in any file."""
    events = {hook.event for hook in hooks}
    affected = [
        {"file": str(h.source.path), "line": h.line, "event": h.event, "command": h.command}
        for h in hooks
    ]
    return found(
        reason,
        detail,
        "predicted",
        harness=setup.harness.id,
        event=events.pop() if len(events) == 1 else None,
        where=f"{setup.spell(source.path)}:{line}",
        fix=fix,
        extra={"file": str(source.path), "line": line, "family": reason.family, "hooks": affected},
        hooks=tuple(hook.id for hook in hooks),
    )


def about(
    setup: Setup,
    hook: ConfiguredHook,
    reason: Reason,
    detail: str,
    fix: str | None,
    *,
    at: JsonPath | None = None,
    advice: bool = False,
) -> Finding:
    """Makes a finding on the hook's own line, or on that of the value `at` this path."""
    line = hook.source.document.line(at) if at else hook.line
    finding = in_file(setup, hook.source, line, reason, detail, fix, [hook])
    return as_advice(finding) if advice else finding


def about_all(
    setup: Setup, hooks: Sequence[ConfiguredHook], reason: Reason, detail: str, fix: str
) -> Finding:
    """Makes one finding for several hooks, on the line of the first."""
    return in_file(setup, hooks[0].source, hooks[0].line, reason, detail, fix, hooks)


def as_advice(finding: Finding) -> Finding:
    """Turns the finding into advice, for a case in which the hook may well work."""
    return replace(finding, verdict=Verdict.CANNOT_TELL, advice=True)


def by_source(hooks: Iterable[ConfiguredHook]) -> dict[Source, list[ConfiguredHook]]:
    grouped: dict[Source, list[ConfiguredHook]] = {}
    for hook in hooks:
        grouped.setdefault(hook.source, []).append(hook)
    return grouped
