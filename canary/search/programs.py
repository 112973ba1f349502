"""Tells apart the programs that a hook runs: its plumbing, its checks, and its other tools."""

import os
import re

from canary.search.common import common

_RUNNERS = re.compile(r"python[\d.]*|node|bun|deno|tsx|(ba|da|z|k)?sh|ruby|perl|php|pwsh")
_PACKAGE_RUNNERS = (
    "npx",
    "npm",
    "pnpm",
    "yarn",
    "bunx",
    "uv",
    "uvx",
    "poetry",
    "make",
    "go",
    "cargo",
)
_VERBS = ("run", "exec")


def is_a_utility(program: str) -> bool:
    name = re.sub(r"(?<=python)[\d.]+$", "", os.path.basename(program))
    return name in common().utilities.split()


def is_an_interpreter(program: str) -> bool:
    return bool(_RUNNERS.fullmatch(os.path.basename(program)))


def check_in(words: tuple[str, ...]) -> str | None:
    """The first words of a command that runs a test or a linter."""
    if is_a_utility(words[0]) and not (is_an_interpreter(words[0]) or words[0] == "timeout"):
        return None
    plain = [word for word in words[:6] if re.fullmatch(r"\w[\w:.@-]*", word)]
    names = [re.split("[:@]", word)[0] for word in plain]
    for check in map(str.split, common().checks):
        for start in (n for n in range(3) if names[n : n + len(check)] == check):
            return " ".join(words[: words.index(plain[start + len(check) - 1]) + 1])
    return None


def opening_of(words: tuple[str, ...]) -> tuple[str, ...]:
    """The program, and for one that runs others, the words up to what it runs."""
    if not (is_an_interpreter(words[0]) or words[0] in _PACKAGE_RUNNERS):
        return words[:1]
    named = (n for n, w in enumerate(words) if n and re.fullmatch(r"[\w./@~][\w./@~:-]*", w))
    return words[: next((n for n in named if words[n] not in _VERBS), 0) + 1]
