"""Reads a matcher as its harness does."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from canary.config import regexes

if TYPE_CHECKING:  # slow to import, and audit wants only the roles
    from canary.config.setup import ConfiguredHook

TOOL_ROLES = ("before-tool", "after-tool", "tool-failure", "permission")


def matches(hook: ConfiguredHook, subject: str) -> bool | None:
    """None where canary cannot read the expression, which the harness's engine might."""
    rule, matcher = hook.matching, hook.matcher
    if matcher in (None, "") or (matcher == "*" and rule.star):
        return True
    if not isinstance(matcher, str):
        return None
    if rule.exact_subjects and hook.event in rule.subjects:
        return matcher == subject
    if prefix := rule.regex_prefix:
        if not matcher.startswith(prefix):
            return fnmatchcase(subject.lower(), matcher.lower())
        matcher = f"(?i){matcher.removeprefix(prefix)}"
    if rule.exact and re.fullmatch(rule.exact, matcher):
        names = re.split(f"[{re.escape(rule.separators)}]", matcher)
        return subject in map(str.strip, names)
    return regexes.search(matcher, subject, rule.engine, anchored=rule.anchored)


def is_invalid(hook: ConfiguredHook) -> bool:
    """Whether the matcher is a regular expression that the harness certainly cannot read."""
    rule, prefix = hook.matching, hook.matching.regex_prefix or ""
    expression = hook.matcher.removeprefix(prefix)
    return hook.matcher.startswith(prefix) and regexes.is_invalid(expression, rule.engine)


def may_match(hook: ConfiguredHook, tool: str) -> bool:
    """By the name that the harness sends, or by an alias of that."""
    aliases = (name for names in hook.matching.tools.values() if tool in names for name in names)
    return any(matches(hook, name) is not False for name in (tool, *aliases))


def matched_tools(hook: ConfiguredHook) -> list[str]:
    """The kinds of tool, such as shell, that the matcher lets through."""
    tools = hook.matching.tools
    return [kind for kind, names in tools.items() if any(matches(hook, name) for name in names)]


def can_fire(hook: ConfiguredHook) -> bool:
    """Whether the harness has its event, and something that its matcher lets through."""
    if hook.role in TOOL_ROLES:
        subjects = known_tools(hook)
    else:
        subjects = hook.matching.subjects.get(hook.event, [])
    is_matched = not subjects or any(matches(hook, each) is not False for each in subjects)
    return hook.event in hook.harness.events and (is_matched or bool(mcp_example(hook)))


def known_tools(hook: ConfiguredHook) -> list[str]:
    """Every name that a matcher may be tested against, but for those of MCP tools."""
    matching = hook.matching
    return [*(name for names in matching.tools.values() for name in names), *matching.other_tools]


def meant_tools(hook: ConfiguredHook) -> list[str]:
    """Those that the matcher would let through in the dialect of Python or of Perl."""
    anchored = hook.matching.anchored
    pattern = str(hook.matcher).replace(r"\z", r"\Z")
    return [n for n in known_tools(hook) if regexes.search(pattern, n, None, anchored=anchored)]


def mcp_example(hook: ConfiguredHook) -> tuple[str, str] | None:
    """A server and a tool that the matcher would let through."""
    template = hook.matching.mcp
    if template is None or not isinstance(hook.matcher, str):
        return None
    form = re.escape(template).replace(r"\{server\}", r"(?P<server>[\w-]+?)")
    form = form.replace(r"\{tool\}", r"(?P<tool>[\w-]+)")
    usual = template.format(server="canary", tool="ping")
    examples = _examples(hook.matcher.removeprefix(hook.matching.regex_prefix or ""))
    if template.startswith("{server}"):
        # With no prefix, any mistaken name, such as Bash or mcp__x, could pass for a server's.
        joint = template.removeprefix("{server}").partition("{")[0]
        examples = [each for each in examples if joint in each and not each.startswith("mcp__")]
    for example in [usual, *examples]:
        for ending in ("", "ping", usual[usual.find("canary") + len("canary") :]):
            if (found := re.fullmatch(form, example + ending)) and matches(hook, found[0]):
                parts = {"server": "canary", "tool": "ping"} | found.groupdict()
                # Such a server is only another harness's way to spell a name, misread.
                if not re.search(r"^_|__", parts["server"]):
                    return parts["server"], parts["tool"]
    return None


def filters(hook: ConfiguredHook) -> dict[str, Any]:
    """The hook's conditions on the command, by key."""
    # A rule is read on the handler alone, and a regular expression beside the matcher.
    holders = {"rule": hook.handler, "regex": hook.group or hook.handler}
    kinds = hook.matching.filters.items()
    return {key: holders[kind][key] for key, kind in kinds if key in holders[kind]}


def passes_filters(hook: ConfiguredHook, command: str) -> bool | None:
    """Whether a shell call with this command gets past the hook's conditions.

    None for a rule such as `Bash(git *)`: only the harness knows how it splits a command.
    """
    kinds, engine = hook.matching.filters, hook.matching.engine
    answers = [
        regexes.search(str(value), command, engine) if kinds[key] == "regex" else None
        for key, value in filters(hook).items()
    ]
    return False if False in answers else None if None in answers else True


def _examples(pattern: str) -> list[str]:
    """Texts that a simple expression matches."""
    while (shorter := re.sub(r"\((?:\?:)?([^()|]*)[^()]*\)[?]?", r"\1", pattern)) != pattern:
        pattern = shorter
    filled = re.sub(r"(?:\.|\\w|\[[^\]]*\])[*+]\??", "ping", pattern)
    return [re.sub(r"[\\^$*]", "", part).strip() for part in re.split("[|,]", filled)]
