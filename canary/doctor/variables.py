"""Command rules about variables that a hook reads and that nothing sets."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.doctor.findings import about
from canary.scripts.shell import parse
from canary.scripts.sources import Code, code_of
from canary.scripts.state import script_of

_MENTION = re.compile(r"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})")
_LOOK_UP = re.compile(r"""(?:environ(?:\.get)?|getenv|process\.env|ENV)[.(\[]\s*["']?(\w+)""")
_FROM_STDIN = "Read the value from the JSON on stdin."


def is_supposed(setup: Setup, name: str) -> bool:
    """Tells whether people expect a harness to set it, and this one is known not to."""
    running, rules = setup.harness.config.running, setup.rules
    known = running.variables or running.plugin_variables
    patterns = (*rules.supposed_variables, *rules.payload_variables)
    return bool(known) and any(fnmatchcase(name, each) for each in patterns)


def unset_variables(setup: Setup, hook: ConfiguredHook) -> Iterator[Finding]:
    """Reports the unset variables that a hook reads. One in a script's path has its own rule."""
    command, (script, state) = hook.command or "", script_of(setup, hook)
    if setup.rules.skips_unset_variables and (skipped := list(_skipped_for_variables(setup, hook))):
        yield from skipped
        return
    words = (word for each in (*script.commands, *script.all_commands()) for word in each.words)
    places = {name: "" for word in words for name in state.unset(word) if not _sets(command, name)}
    codes = code_of(setup, hook)
    for code in codes:
        for name in _read_in(code):
            # A script for several harnesses may well look for each one's folder, but not for these.
            invented = any(fnmatchcase(name, each) for each in setup.rules.payload_variables)
            if invented and not any(_is_assigned(each.text, name) for each in codes):
                places.setdefault(name, f" in {setup.spell(code.path)}" if code.path else "")
    for name, place in places.items():
        if name not in state.variables and is_supposed(setup, name):
            detail = f"{hook.harness.name} does not set ${name}, so it is empty{place}."
            yield about(setup, hook, Reason.UNSET_VARIABLE, detail, _FROM_STDIN, advice=True)


def _read_in(code: Code) -> list[str]:
    if code.language != "shell":
        return _LOOK_UP.findall(code.text)
    script = parse(code.text)
    texts = map(script.text, script.nodes("simple_expansion", "expansion"))
    # One with a value to fall back on is only tried.
    found = (re.match(r"\s*\$\{?(\w+)(?!\w|:?[-=][^}])", text) for text in texts)
    return [each[1] for each in found if each]


def _sets(command: str, name: str) -> bool:
    return bool(re.search(rf"(?<![$\w{{]){name}\b", command))


def _is_assigned(text: str, name: str) -> bool:
    setting = rf"\b{name}=|\b(?:read|for|local)\b[^;&|\n$]*\b{name}\b|^\s*(?:source|\.|eval)\s"
    return bool(re.search(setting, text, re.MULTILINE))


def _skipped_for_variables(setup: Setup, hook: ConfiguredHook) -> Iterator[Finding]:
    """Reports each variable for which the harness skips the hook. It pays no heed to quotes."""
    command, (_, state) = hook.command or "", script_of(setup, hook)
    own = [each.partition("_")[0] for each in hook.harness.config.running.variables]
    for name in dict.fromkeys("".join(found) for found in _MENTION.findall(command)):
        assigned = re.search(rf"(^|[;&|\n])\s*{name}=|\bread\b[^;&|]*\b{name}\b", command)
        if name in state.variables or assigned:
            continue
        # A name like the harness's own may be one of its variables that canary does not know.
        certain = is_supposed(setup, name) or name.partition("_")[0] not in own
        detail = (
            f"{hook.harness.name} does not set ${name}, and skips a command that names an "
            "unset one."
        )
        fix = "Move the command into a script, where the variable can be empty."
        yield about(setup, hook, Reason.UNSET_VARIABLE, detail, fix, advice=not certain)
