"""Config rules about a hook's condition on the tool call, where it lets nothing through."""

import re
from collections.abc import Iterator

from canary.config import regexes
from canary.config.matchers import TOOL_ROLES, filters, known_tools, matches
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.fixes import Fix
from canary.core.reasons import Reason
from canary.doctor.findings import about
from canary.doctor.fixes import remove, spelled, write
from canary.doctor.names import foreign_tool, near_miss

_RULE = re.compile(r"(?s)([\w.*-]+)(?:\((.*)\))?")
# What stands between two rules. Inside one, a command's own bracket is not followed by a tool.
_JOINT = re.compile(r"(?<=\))(?:\s*(?:\|\|?|&&|,|\bor\b|\bOR\b)\s*|\s+)(?=[A-Z]\w*\(|mcp__)")


def check(setup: Setup) -> Iterator[Finding]:
    for hook in (hook for hook in setup.read_hooks if hook.role):
        for key, value in filters(hook).items():
            is_rule = hook.matching.filters[key] == "rule"
            if setup.rules.entries.filters_need_a_tool and hook.role not in TOOL_ROLES:
                detail = f"{spelled(key)} tests a tool call, and {hook.event} has none."
                fix = remove(hook.source, (*hook.path, key), f"Remove {spelled(key)}.")
                yield _dead(setup, hook, key, detail, fix)
            elif is_rule and isinstance(value, str) and 0 < len(value) < regexes.LONGEST:
                yield from _rule(setup, hook, key, value)
            elif not is_rule and regexes.is_invalid(str(value), hook.matching.engine):
                detail = f"{spelled(key)} is not a valid regular expression."
                yield about(setup, hook, Reason.DEAD_FILTER, detail, "Mend it, or remove it.")


def _rule(setup: Setup, hook: ConfiguredHook, key: str, rule: str) -> Iterator[Finding]:
    known, path = known_tools(hook), (*hook.path, key)
    parts = re.split(r"\s*[|,]+\s*", rule) if "(" not in rule else _JOINT.split(rule)
    if len(parts) > 1 and all(_is_a_tools(part, known) for part in parts):
        detail = f"{spelled(key)} takes one rule, so {spelled(rule)} matches no call."
        yield _dead(setup, hook, key, detail, _one_each(hook, key, parts))
        return
    if not (whole := _RULE.fullmatch(rule)):
        detail = f"{spelled(rule)} is not a rule of the form Tool(pattern), so it matches no call."
        tidy = re.sub(r"^(\w+)\s+\(", r"\1(", rule.strip())
        if tidy.count("(") > tidy.count(")"):
            tidy += ")"
        fix = f"Write one rule, such as {spelled(known[0] + '(git *)')}."
        fix = write(hook.source, path, tidy) if _is_a_tools(tidy, known) else fix
        yield _dead(setup, hook, key, detail, fix)
        return
    tool = whole[1]
    if "__" in tool or tool in setup.rules.retired_tools:
        return
    if tool not in known:
        foreign = foreign_tool(setup, tool)
        right = near_miss(tool, known) or (foreign and foreign[1])
        detail = f"In {spelled(key)}, {tool} is not the name of a tool."
        fix = f"Start the rule with one of: {', '.join(known[:5])}."
        fix = write(hook.source, path, right + rule.removeprefix(tool)) if right else fix
        may_be_new = not right and re.fullmatch(r"[A-Z]\w+", tool)
        yield _dead(setup, hook, key, detail, fix, advice=bool(may_be_new))
    elif not any(matches(hook, name) is not False for name in _tools_covered(hook, tool)):
        detail = f"{spelled(key)} is about {tool}, which the matcher does not let through."
        yield _dead(setup, hook, key, detail, "Make the two name the same tool.")


def _is_a_tools(rule: str, known: list[str]) -> bool:
    whole = _RULE.fullmatch(rule)
    return bool(whole and (whole[1] in known or "__" in whole[1]))


def _tools_covered(hook: ConfiguredHook, tool: str) -> list[str]:
    """Returns the tools that a rule for `tool` may cover, which for files is more than one."""
    tools = hook.matching.tools
    if tool in tools.get("shell", ()):
        return tools["shell"]
    return [name for name in known_tools(hook) if name not in tools.get("shell", ())]


def _one_each(hook: ConfiguredHook, key: str, rules: list[str]) -> Fix:
    listed = "\n".join(f"  {spelled(key)}: {spelled(rule)}" for rule in rules)
    return Fix(f"Repeat the hook, once with each of these:\n{listed}")


def _dead(
    setup: Setup, hook: ConfiguredHook, key: str, detail: str, fix: str, *, advice: bool = False
) -> Finding:
    return about(setup, hook, Reason.DEAD_FILTER, detail, fix, at=(*hook.path, key), advice=advice)
