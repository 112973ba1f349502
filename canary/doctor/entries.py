"""Config rules about entries: malformed ones, unknown events and duplicates."""

from collections.abc import Iterator

from canary.base.templates import merge
from canary.config.event_scripts import ScriptSource
from canary.config.setup import ConfiguredHook, Setup, Source, hook_roots, stray_root
from canary.core.findings import Finding
from canary.core.fixes import Edit, Fix
from canary.core.jsondata import JsonPath
from canary.core.reasons import Reason
from canary.doctor.findings import as_advice, in_file
from canary.doctor.fixes import spelled
from canary.doctor.handlers import Mistake
from canary.doctor.mistakes import mistakes_in
from canary.doctor.names import foreign_event, near_miss
from canary.registry.rulebook import Loss

_LOSSES = {
    "entry": "skips it",
    "group": "skips every hook in its group",
    "event": "skips every hook of the event",
    "file": "drops every hook in the file",
}


def check(setup: Setup) -> Iterator[Finding]:
    for source in setup.sources:
        if not source.ignored and not source.document.error:
            for mistake in dict.fromkeys(mistakes_in(setup, source)):
                yield from _cost(setup, source, mistake)
            yield from _unknown_events(setup, source)


def _cost(setup: Setup, source: Source, mistake: Mistake) -> Iterator[Finding]:
    entries = setup.rules.entries
    loss = entries.loses.get(mistake.kind, "nothing")
    if loss == "nothing":
        return
    if mistake.kind in entries.strict_flaws and set(mistake.entry) & set(entries.strict_events):
        loss = "file"
    hooks = _under(setup, source, _extent(setup, source, mistake.entry, loss))
    line = source.document.line((*mistake.entry, mistake.key) if mistake.key else mistake.entry)
    detail = f"{mistake.what}, so {setup.harness.name} {_LOSSES[loss]}."
    reason = Reason.VOIDED_FILE if loss == "file" else Reason.INVALID_ENTRY
    if mistake.unsure:
        detail += " A newer release may know it."
    finding = in_file(setup, source, line, reason, detail, mistake.fix, hooks)
    yield as_advice(finding) if mistake.unsure else finding


def _extent(setup: Setup, source: Source, entry: JsonPath, loss: Loss) -> JsonPath:
    depth = len(hook_roots(setup.harness, source)[0])
    return entry[: {"file": 0, "event": depth + 1, "group": depth + 2}.get(loss, len(entry))]


def _under(setup: Setup, source: Source, path: JsonPath) -> tuple[ConfiguredHook, ...]:
    return tuple(hook for hook in setup.hooks_of(source) if hook.path[: len(path)] == path)


def _unknown_events(setup: Setup, source: Source) -> Iterator[Finding]:
    harness, hooks = setup.harness, setup.hooks_of(source)
    loss = setup.rules.entries.loses.get("unknown-event", "nothing")
    if loss == "nothing" or (stray_root(harness, source) is not None and loss == "file"):
        return
    strict = setup.rules.entries.aliases_only_imported and not source.file.imported_from
    unknown = (h for h in hooks if (h.written_event if strict else h.event) not in harness.events)
    for name in dict.fromkeys(hook.written_event for hook in unknown):
        named = tuple(hook for hook in hooks if hook.written_event == name)
        if not any(hook.command or "type" in hook.handler for hook in named):
            continue
        if not name and harness.config.layout != "list":
            continue  # a list where the table of events belongs, which is a mistake of its own
        detail = f"{harness.name} has no event {spelled(name)}."
        right, foreign = near_miss(name, harness.events), foreign_event(setup, name)
        may_be_new = name and not right and not foreign
        if foreign:
            right, detail = foreign[1] or right, f"{detail} It is {foreign[0].name}'s."
        elif may_be_new:
            detail = f"canary knows no {harness.name} event {spelled(name)}. It may be a new one."
        voids = loss == "file" and not may_be_new
        if voids:
            detail += " It drops every hook in the file."
        fix = _renaming(named, right) if right else f"Known: {', '.join(harness.events)}."
        line, affected = source.document.line(_event_path(named[0])), hooks if voids else named
        finding = in_file(setup, source, line, Reason.UNKNOWN_EVENT, detail, fix, affected)
        yield as_advice(finding) if may_be_new else finding


def _event_path(hook: ConfiguredHook) -> JsonPath:
    """Returns the path of the event's list, or of the hook if that names its event itself."""
    name, path = hook.written_event, hook.path
    return path[: path.index(name) + 1] if name in path else path


def _renaming(hooks: tuple[ConfiguredHook, ...], right: str) -> Fix:
    source, edits = hooks[0].source, []
    if isinstance(source, ScriptSource):
        return Fix(f"Rename the file:\n  {right}{source.path.suffix}")
    for path in dict.fromkeys(_event_path(h) for h in hooks if h.written_event in h.path):
        renamed = (*path[:-1], right)
        entries = merge(source.document.get(renamed), source.document.get(path))
        edits += [Edit(source.path, renamed, entries), Edit(source.path, path, None)]
    for path in dict.fromkeys(h.entry_path for h in hooks if h.written_event not in h.path):
        edits.append(Edit(source.path, (*path, hooks[0].harness.config.event_key), right))
    return Fix(f"Rename it:\n  {spelled(right)}", *edits)
