"""Config rules about entries: malformed ones, unknown events, timeouts and duplicates."""

from collections.abc import Iterator

from canary.config.setup import ConfiguredHook, Setup, Source, hook_roots, stray_root
from canary.core.jsondata import JsonPath
from canary.core.reasons import Verdict
from canary.doctor.diagnosis import Diagnosis, Rule, about, setting, spelled
from canary.doctor.evident import evident_output
from canary.doctor.flaws import Found, flaws_in
from canary.doctor.names import foreign_event, near_miss
from canary.registry.rulebook import Loss

_NEVER = Verdict.NEVER_RAN
INVALID_ENTRY = Rule("invalid-entry", "config", _NEVER, "The harness drops a malformed entry.")
VOIDED_FILE = Rule(
    "voided-file", "config", _NEVER, "One bad entry makes the harness drop the whole file."
)
UNKNOWN_EVENT = Rule(
    "unknown-event",
    "config",
    _NEVER,
    "The event is misspelt or is another harness's. Advice for a name that may just be new.",
)
TIMEOUT_UNIT = Rule(
    "timeout-unit",
    "config",
    Verdict.DID_NOT_REACH,
    "The timeout is in the wrong unit. Advice where the hook may still finish.",
)
DUPLICATE = Rule("duplicate", "config", None, "The same hook is configured twice.")
RULES = (INVALID_ENTRY, VOIDED_FILE, UNKNOWN_EVENT, TIMEOUT_UNIT, DUPLICATE)
_TOO_SHORT = 0.1  # seconds: starting a shell can take this long
_LOSSES = {
    "entry": "skips it",
    "group": "skips every hook in its group",
    "event": "skips every hook of the event",
    "file": "drops every hook in the file",
}


def check(setup: Setup) -> Iterator[Diagnosis]:
    for source in setup.sources:
        if not source.ignored and not source.document.error:
            for found in dict.fromkeys(flaws_in(setup, source)):
                yield from _cost(setup, source, found)
            yield from _unknown_events(setup, source)
    read = [hook for hook in setup.hooks if not hook.source.ignored]
    for hook in read:
        yield from _timeout_unit(setup, hook)
    yield from _duplicates(setup, read)


def _cost(setup: Setup, source: Source, found: Found) -> Iterator[Diagnosis]:
    entries = setup.rules.entries
    loss = entries.loses.get(found.flaw, "nothing")
    if loss == "nothing":
        return
    if found.flaw in entries.strict_flaws and set(found.entry) & set(entries.strict_events):
        loss = "file"
    hooks = _under(setup, source, _extent(setup, source, found.entry, loss))
    line = source.document.line((*found.entry, found.key) if found.key else found.entry)
    detail = f"{found.what}, so {setup.harness.name} {_LOSSES[loss]}."
    rule = VOIDED_FILE if loss == "file" else INVALID_ENTRY
    yield Diagnosis(rule, source, line, detail, found.fix, hooks)


def _extent(setup: Setup, source: Source, entry: JsonPath, loss: Loss) -> JsonPath:
    depth = len(hook_roots(setup.harness, source)[0])
    return entry[: {"file": 0, "event": depth + 1, "group": depth + 2}.get(loss, len(entry))]


def _under(setup: Setup, source: Source, path: JsonPath) -> tuple[ConfiguredHook, ...]:
    return tuple(hook for hook in setup.hooks_of(source) if hook.path[: len(path)] == path)


def _unknown_events(setup: Setup, source: Source) -> Iterator[Diagnosis]:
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
            continue  # a list where the table of events belongs, which is a flaw of its own
        rule, detail = UNKNOWN_EVENT, f"{harness.name} has no event {spelled(name)}."
        right, foreign = near_miss(name, harness.events), foreign_event(setup, name)
        if foreign:
            right, detail = foreign[1] or right, f"{detail} It is {foreign[0].name}'s."
        elif name and not right:
            rule = rule.as_advice
            detail = f"canary knows no {harness.name} event {spelled(name)}. It may be a new one."
        if loss == "file" and rule.verdict:
            detail += " It drops every hook in the file."
        fix = f"Rename it:\n  {spelled(right)}" if right else f"Known: {', '.join(harness.events)}."
        path = named[0].path
        line = source.document.line(path[: path.index(name) + 1] if name in path else path)
        affected = hooks if loss == "file" and rule.verdict else named
        yield Diagnosis(rule, source, line, detail, fix, affected)


def _timeout_unit(setup: Setup, hook: ConfiguredHook) -> Iterator[Diagnosis]:
    timeout, name = hook.harness.config.timeout, hook.harness.name
    key = next((key for key in timeout.keys if key in hook.handler), "")
    stated = hook.handler.get(key)
    if isinstance(stated, bool) or not isinstance(stated, int | float) or not 0 < stated < 1e12:
        return
    if timeout.unit < 1 and hook.timeout < 1:
        output = evident_output(setup, hook)
        fatal = hook.timeout < _TOO_SHORT or (output and output.seconds >= hook.timeout)
        rule, right = TIMEOUT_UNIT if fatal else TIMEOUT_UNIT.as_advice, round(stated * 1000)
        detail = f"{name} reads the timeout in milliseconds, and ends the hook after {stated:g} ms."
    elif timeout.unit == 1 and hook.timeout >= 5000 and stated % 500 == 0:
        rule, right = TIMEOUT_UNIT.as_advice, round(stated / 1000)
        detail = f"{name} reads the timeout in seconds, so it waits {stated / 3600:.1f} hours."
    else:
        return
    fix = f"Write:\n{setting(hook.source, key, right)}"
    yield about(hook, rule, detail, fix, hook.source.document.line((*hook.path, key)))


def _duplicates(setup: Setup, hooks: list[ConfiguredHook]) -> Iterator[Diagnosis]:
    merges = setup.rules.entries.merges_duplicates
    seen: dict[tuple[object, ...], ConfiguredHook] = {}
    for hook in (hook for hook in hooks if hook.command and merges is not None):
        others = {k: v for k, v in hook.handler.items() if k not in ("timeout", "statusMessage")}
        identity = (hook.event, str(hook.matcher or ""), spelled(others), hook.source.plugin)
        if (first := seen.setdefault(identity, hook)) is not hook:
            times = "once" if merges else "twice"
            place = f"{setup.spell(first.source.path)}:{first.line}"
            detail = f"The same hook is at {place}. {setup.harness.name} runs it {times}."
            fix = "Remove one of the two."
            yield Diagnosis(DUPLICATE, hook.source, hook.line, detail, fix, (first, hook))
