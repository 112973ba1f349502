"""Whether a hook is a guard, as far as its code shows."""

import ast
import re
import sys
import warnings

from canary.config.setup import ConfiguredHook, Setup
from canary.config.statuses import fails_closed
from canary.scripts.programs import sure_to_start
from canary.scripts.shell import SHELLS, parse
from canary.scripts.sources import Code, code_of
from canary.scripts.state import script_of
from canary.scripts.wrappers import wrapped

_REFUSAL = re.compile(
    r"(?i)\b(?:exit|exitCode|SystemExit)[\s(=]{1,3}2\b"
    r"|(?:decision|permission|behavior)\W{1,8}(?:deny|block)\b"
)
_COMMENT = re.compile(r"(?m)^\s*(?:#|//).*")
# Nobody uses the status of one of these to refuse.
_PLAIN = {"", "echo", "printf", "cat", "date", "pwd", "mkdir", "touch", "tee", "cd", "set", "true"}
_PLAIN |= {":", "export", "sleep", "dirname", "basename", "head", "tail", "wc", "whoami"}
_MAY_END = {"exit", "_exit", "quit", "SystemExit", "abort", "exec", "eval", "error", "parse_args"}


def shows_a_refusal(setup: Setup, hook: ConfiguredHook) -> bool:
    """Whether its code spells one out."""
    for start in sure_to_start(*script_of(setup, hook)):
        if (wrapper := wrapped(start.words, start.state)) and wrapper.refuses:
            return True
    return any(_REFUSAL.search(_COMMENT.sub("", code.text)) for code in code_of(setup, hook))


def may_refuse(setup: Setup, hook: ConfiguredHook) -> bool:
    """False only where all of its code was read, and none of it chooses a failing status."""
    codes = code_of(setup, hook)
    if not codes or fails_closed(setup, hook) or shows_a_refusal(setup, hook):
        return True
    read = {code.start.words[0].raw for code in codes if code.start}
    return not all(_only_informs(code, set() if code.start else read) for code in codes)


def _only_informs(code: Code, read: set[str]) -> bool:
    if code.language == "python":
        return _python_only_informs(code.text)
    if code.language != "shell" or not (script := parse(code.text)).whole:
        return False
    if any(script.nodes("test_command", "negated_command")):
        return False  # as the last command, or under `set -e`, a test gives the status
    for command in script.all_commands():
        words = [word.raw for word in command.words]
        by_interpreter = re.fullmatch(rf"{'|'.join(SHELLS)}|python3?", command.name or "")
        is_read = read & set(words[: 2 if by_interpreter else 1])
        if not (command.name in _PLAIN or words == ["exit", "0"] or is_read):
            return False
    return True


def _python_only_informs(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    clean = {n.func for n in nodes if isinstance(n, ast.Call) and _has_only_zero(n)}
    for node in nodes:
        if isinstance(node, ast.Raise | ast.Assert):
            return False
        modules = [each.name for each in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom):
            modules = ["" if node.level else node.module or ""]
        for module in (each.partition(".")[0] for each in modules):
            if module not in sys.stdlib_module_names or module in ("subprocess", "runpy"):
                return False
        name = getattr(node, "attr", None) or getattr(node, "id", None) or getattr(node, "name", "")
        if name in _MAY_END and not (name == "exit" and node in clean):
            return False
    return True


def _has_only_zero(call: ast.Call) -> bool:
    return all(isinstance(each, ast.Constant) and each.value == 0 for each in call.args)
