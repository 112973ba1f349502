"""The parts of TABLE.md that tell an author what to write for one harness."""

from canary.registry.cell_words import IN_A_TERMINAL, cell_words
from canary.registry.instructions import load_instructions
from canary.report.table.answers import EventAnswer, can_block, false_guards
from canary.report.table.content import HarnessTable
from canary.report.table.markup import code, fenced, folded, grid, text
from canary.report.table.receives import minimal_config, places, tools
from canary.report.table.rewrites import RESULTS
from canary.report.table.snippets import Suggestion, for_shape
from canary.report.table.trust import UNVERSIONED


def what_to_print(entry: HarnessTable) -> list[str]:
    shown = [
        found for found in entry.answers.values() if found.fired or found.context or found.blocking
    ]
    if not shown:
        return []
    rows = [
        [
            text(found.event),
            _name(entry, found, found.context),
            _name(entry, found, found.blocking)
            if found.blocking or can_block(entry.harness, found.event)
            else "",
            ", ".join(map(code, false_guards(entry.harness, found))),
            _limit(found),
        ]
        for found in shown
    ]
    heads = ["Event", "For context", "To block", "Stops nothing", "Arrives whole to"]
    standing = f"on {text(entry.version)}" if entry.version else f"({entry.status})"
    return [f"### What to print {standing}", grid(heads, rows), *_snippets(entry, shown)]


def _name(entry: HarnessTable, found: EventAnswer, suggestion: Suggestion | None) -> str:
    if suggestion is None:
        if not found.fired:
            return "none documented"
        tried = {cell.shape for cell in found.cells if cell.conclusive}
        return "none" if tried >= set(entry.harness.shapes) else f"none of {len(tried)} tried"
    cell, shape = suggestion.cell, suggestion.snippet.shape
    told = cell_words(entry.harness, cell) if cell else []
    words = [{"no": "without TEXT"}.get(word, word) for word in told if word != "yes"]
    if suggestion.terminal_only:
        words.append(IN_A_TERMINAL)
    if entry.version and not cell:
        words.append("tested, with no cell")
    return (code(shape) if shape else "its own form") + (f" ({', '.join(words)})" if words else "")


def _limit(found: EventAnswer) -> str:
    size = found.size
    if not size:
        return ""
    return f"{size.whole:,} at least" if size.cut is None else f"{size.whole:,}"


def _snippets(entry: HarnessTable, shown: list[EventAnswer]) -> list[str]:
    harness = entry.harness
    used = [(f.event, each.snippet) for f in shown for each in (f.context, f.blocking) if each]
    if harness.config.layout == "plugin":
        plugins = [
            block
            for event, snippet in dict.fromkeys(used)
            for block in (
                f"{text(event)}, {code(str(snippet.shape))}, in {code(str(snippet.file))}:",
                fenced(snippet.text, snippet.language),
            )
        ]
        return folded("The plugin for each of these", plugins)
    lines = {}
    for event, snippet in used:
        general = for_shape(harness, "EVENT", snippet.shape) if snippet.shape else None
        lines[snippet.shape or f"on {event}"] = (general or snippet).text
    listed = "\n".join(f"# {name}\n{line}" for name, line in lines.items())
    return [fenced(listed)] if lines else []


def rewriting(entry: HarnessTable) -> list[str]:
    measured = entry.rewrites
    if not (measured and measured.tried):
        return []
    is_plugin = entry.harness.config.layout == "plugin"
    blocks = [
        f"### Changing a shell call's input or output on {text(measured.version)}",
        f"Measured on {text(measured.date)}.",
    ]
    for best in measured.best():
        place = f"On {text(best.event)},"
        if best.result == "takes effect":
            blocks += [f"{place} this replaces the {best.part}:", fenced(best.text)]
        else:
            blocks.append(f"{place} no form that was tried replaces the {best.part}.")
    rows = [[each.part, code(each.text), each.result] for each in measured.tried]
    key = " ".join(f"{word.capitalize()}: {meaning}." for word, meaning in RESULTS.items())
    tried = [] if is_plugin else [grid(["Part", "The hook prints", "Result"], rows), key]
    return blocks + folded("Every form that was tried", tried)


def mods(entry: HarnessTable) -> list[str]:
    if not (measured := entry.mods):
        return []
    about = (
        f"Measured on {text(measured.date)}. Each line goes inside "
        "`export function register(on) { ... }`."
    )
    best = [[text(each.event), code(each.snippet), each.result] for each in measured.best]
    rest = [
        [text(a.event), code(a.snippet), a.result] for a in measured.tried if a not in measured.best
    ]
    heads = ["Event", "The hook", "Result"]
    return [
        f"### Mods on {text(measured.version)}",
        about,
        grid(heads, best),
        *folded("Every other form that was tried", [grid(heads, rest)]),
    ]


def instructions(entry: HarnessTable) -> list[str]:
    rules = load_instructions(entry.harness.id)
    left_out = set(entry.knowledge.releases) - {each.version for each in entry.releases}
    if not rules.files or rules.measured_on in left_out:
        return []
    rows = ([kind, ", ".join(map(code, paths))] for kind, paths in rules.files.items())
    limits = [f"- It {text(each.says)}." for each in rules.limits]
    about = (
        f"Where {text(entry.harness.name)} {text(rules.measured_on)} looks, and what it leaves out."
    )
    found = "\n".join(limits) or "No limit was found."
    return ["### Instructions", about, grid(["Kind", "Files"], rows), found]


def what_it_receives(entry: HarnessTable) -> list[str]:
    harness, recording = entry.harness, entry.received
    if not (config := minimal_config(harness)):
        return []
    paths = ", ".join(code(place.path) for place in places(harness))
    blocks = [
        "### What a hook receives" + (f" on {text(recording.version)}" if recording else ""),
        f"Hooks go in {paths}. This is a whole {code(config.path)}:",
        fenced(config.text, config.language),
    ]
    for step in config.trust:
        blocks += [text(step.says), *([fenced(step.to_copy)] if step.to_copy else [])]
    if entry.recorded_on and not recording:
        return [*blocks, UNVERSIONED, f"Payloads were recorded only on {text(entry.recorded_on)}."]
    rows = [
        [
            tool.kind,
            code(tool.name),
            ", ".join(map(code, tool.keys)) if tool.recorded else "not recorded",
        ]
        for tool in tools(harness, recording)
    ]
    if rows:
        blocks.append(grid(["Tool", "Its name in a hook", "Keys of its input"], rows))
    if variables := recording.variables if recording else harness.config.running.variables:
        blocks.append(f"It sets these variables: {', '.join(map(code, variables))}.")
    if not recording:
        return blocks
    first = {each.event: each for each in reversed(recording.payloads)}
    keys = [[text(e), ", ".join(map(code, first[e].payload))] for e in reversed(first)]
    whole = code(f"canary table {harness.id} --event EVENT --payload")
    return blocks + folded(
        f"The keys of each event's payload, as recorded on {recording.version}",
        [f"{whole} prints a whole one.", grid(["Event", "Keys"], keys)],
    )


def not_run(entry: HarnessTable) -> list[str]:
    """Events with the same reason share a row."""
    reasons: dict[str, list[str]] = {}
    for found in entry.answers.values():
        if not found.fired:
            reasons.setdefault(entry.why_not_run(found), []).append(found.event)
    rows = [[text(", ".join(events)), text(reason)] for reason, events in reasons.items()]
    return ["### Events with no result", grid(["Event", "Why"], rows)] if rows else []
