"""Config rules about matchers that let nothing through."""

import re
from collections.abc import Iterator

from canary.config import regexes
from canary.config.matchers import (
    TOOL_ROLES,
    is_invalid,
    known_tools,
    matches,
    mcp_example,
    meant_tools,
)
from canary.config.setup import ConfiguredHook, Setup
from canary.config.subagents import subagent_names
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.doctor.findings import about
from canary.doctor.fixes import remove, spelled, write
from canary.doctor.names import foreign_tool, near_miss


def check(setup: Setup) -> Iterator[Finding]:
    for hook in setup.read_hooks:
        if isinstance(hook.matcher, str) and 0 < len(hook.matcher) < regexes.LONGEST:
            yield from _matcher(setup, hook)


def _matcher(setup: Setup, hook: ConfiguredHook) -> Iterator[Finding]:
    matching, matcher = hook.matching, hook.matcher
    if matcher == "*" and not matching.star and hook.event in hook.harness.events:
        detail = f"{hook.harness.name} reads * as a regular expression, which matches nothing."
        yield _dead_matcher(setup, hook, detail, ".*")
    elif hook.role in ("subagent-start", "subagent-end"):
        yield from _on_subagents(setup, hook)
    elif hook.event in (*matching.open_events, *matching.command_events) or matcher == "*":
        return
    elif is_invalid(hook):
        return  # a mistake of the entry
    elif subjects := matching.subjects.get(hook.event):
        yield from _on_subjects(setup, hook, subjects)
    elif hook.role in TOOL_ROLES and matching.tools:
        yield from _on_tools(setup, hook)


def _on_subagents(setup: Setup, hook: ConfiguredHook) -> Iterator[Finding]:
    names = subagent_names(setup)
    whole = [name for name in names if ":" in name and matches(hook, name.partition(":")[2])]
    if whole and not any(matches(hook, name) is not False for name in names):
        detail = f"A plugin's subagent has the plugin's name in front, as in {whole[0]}."
        yield _dead_matcher(setup, hook, detail, f"^({'|'.join(whole)})$")


def _on_subjects(setup: Setup, hook: ConfiguredHook, subjects: list[str]) -> Iterator[Finding]:
    if any(matches(hook, subject) is not False for subject in subjects):
        return
    name, listed = hook.harness.name, ", ".join(subjects)
    rights = [near_miss(part, subjects) for part in _alternatives(hook.matcher)]
    detail = f"On {hook.event}, {name} tests the matcher against one of: {listed}."
    if subjects == [""]:
        detail = f"On {hook.event}, {name} tests the matcher against empty text."
        yield _dead_matcher(setup, hook, detail, "")
    elif "startup" in _alternatives(hook.matcher):  # most harnesses' word, so no new value
        yield _dead_matcher(setup, hook, detail, subjects[0])
    elif hook.matching.exact_subjects and (len(rights) > 1 or "*" in hook.matcher):
        detail += " It takes one exact value, and no pattern."
        yield _dead_matcher(setup, hook, detail, "")
    elif all(rights):
        yield _dead_matcher(setup, hook, detail, "|".join(filter(None, rights)))
    else:
        is_word = re.fullmatch(r"[a-z_]+", hook.matcher)
        may_be_new = is_word and not foreign_tool(setup, hook.matcher)
        yield _dead_matcher(setup, hook, detail, "", advice=bool(may_be_new))


def _on_tools(setup: Setup, hook: ConfiguredHook) -> Iterator[Finding]:
    known = known_tools(hook)
    parts = _alternatives(hook.matcher.removeprefix(hook.matching.regex_prefix or ""))
    if any(matches(hook, name) is not False for name in known) or mcp_example(hook):
        # A list may well name other harnesses' tools on purpose, in their own spelling.
        slips = {
            part: right
            for part in parts
            if part not in known and part.isalpha() and (right := near_miss(part, known))
            if not matches(hook, right)
        }
        if slips:
            detail = f"No tool is named {', '.join(slips)}. The rest of the matcher works."
            mended = "|".join(slips.get(part, part) for part in parts)
            yield _dead_matcher(setup, hook, detail, mended, advice=True)
        return
    if (prefix := hook.matching.regex_prefix) and meant_tools(hook):
        detail = f"The matcher {spelled(hook.matcher)} lacks {prefix} in front, so it is a glob."
        yield _dead_matcher(setup, hook, detail, hook.matcher)
        return
    if (
        hook.matching.engine == "javascript"
        and "\\" in hook.matcher
        and (meant := meant_tools(hook))
    ):
        detail = f"As JavaScript, the matcher {spelled(hook.matcher)} matches no tool."
        yield _dead_matcher(setup, hook, detail, f"^({'|'.join(meant)})$")
        return
    mistakes = [_explain_alternative(setup, hook, part, known) for part in parts]
    found = [mistake for mistake in mistakes if mistake]
    if found and len(found) == len(mistakes):
        reasons = " ".join(dict.fromkeys(why for why, _ in found))
        rights = "|".join(dict.fromkeys(right for _, right in found if right))
        detail = f"The matcher {spelled(hook.matcher)} matches no tool. {reasons}"
        yield _dead_matcher(setup, hook, detail, rights or None)
    elif not re.search(r"mcp|__", hook.matcher, re.IGNORECASE):
        detail = f"The matcher {spelled(hook.matcher)} fits no tool that canary knows."
        yield _dead_matcher(setup, hook, f"{detail} The tool may be new.", None, advice=True)


def _explain_alternative(
    setup: Setup, hook: ConfiguredHook, part: str, known: list[str]
) -> tuple[str, str | None] | None:
    """Says why one alternative can match nothing, and what to write in its place."""
    harness, matching = hook.harness, hook.matching
    right: str | None
    if part in known:
        return "Names are joined by | alone, with no comma or space.", part
    if (call := re.fullmatch(r"(\w+)\s*[(:].*", part)) and (tool := near_miss(call[1], known)):
        keys = " or ".join(map(spelled, matching.filters))
        instead = f"Use {keys}" if keys else "Read stdin in the hook"
        return f"A matcher sees only the tool's name. {instead} to test its input.", tool
    borrowed = re.fullmatch(r"mcp__(.+?)(?:__(.+))?", part)
    if borrowed and (form := matching.mcp) and not form.startswith("mcp__"):
        why = f"{harness.name} names an MCP tool {form.format(server='SERVER', tool='TOOL')}."
        return why, form.format(server=borrowed[1], tool=borrowed[2] or ".*")
    if matching.mcp and (prefix := matching.mcp.partition("{")[0]) and part.startswith(prefix):
        if matching.exact and re.fullmatch(matching.exact, part):
            joint = matching.mcp.partition("{server}")[2].partition("{")[0]
            right = f"{part.removesuffix(joint)}{joint}.*" if part != prefix else f"{part}.*"
            return "A plain name must be a tool's whole name.", right
        return None
    name = part.removesuffix(".*")
    if right := setup.rules.retired_tools.get(name):
        return f"{harness.name} no longer has {name}.", right
    for kind, use in harness.tools.items():
        if name in use.names and (right := next(iter(matching.tools.get(kind, [])), None)):
            return f"The model calls it {name}, and hooks know it as {right}.", right
    if right := next((each for each in known if each.lower() == name.lower()), None):
        return "Matchers are case-sensitive.", right
    if foreign := foreign_tool(setup, name):
        return f"{name} is {foreign[0].name}'s name.", foreign[1]
    if right := near_miss(name, known):
        return f"The nearest name is {right}.", right
    if re.fullmatch(r"[\w/.*]*(\\\.|\*\.)\(?[\w|]+\)?\$?", part):
        return "A matcher sees the tool's name, and no file name.", _editing(hook)
    return None


def _editing(hook: ConfiguredHook) -> str | None:
    tools = hook.matching.tools
    return "|".join(tools[kind][0] for kind in ("edit", "write") if tools.get(kind)) or None


def _alternatives(matcher: str) -> list[str]:
    if whole := re.fullmatch(r"\^?\((?:\?:)?([^()]*)\)\$?", matcher):
        matcher = whole[1]
    parts = re.split(r"[|,](?![^(]*\))", matcher)
    if re.fullmatch(r"[\w ]+", matcher):
        parts = matcher.split()
    return [part.strip().removeprefix("^").removesuffix("$") for part in parts if part.strip()]


def _dead_matcher(
    setup: Setup, hook: ConfiguredHook, detail: str, right: str | None, *, advice: bool = False
) -> Finding:
    """Reports a dead matcher. `right` replaces it: empty for none, and None if it is unknown."""
    source, path = hook.source, hook.matcher_path
    if right is None:
        tools = hook.matching.tools.values()
        fix = f"The usual tools are: {', '.join(names[0] for names in tools if names)}."
    else:
        right = hook.matching.written(right)
        fix = write(source, path, right) if right else remove(source, path, "Remove the matcher.")
    return about(setup, hook, Reason.DEAD_MATCHER, detail, fix, at=path, advice=advice)
