"""Finds the person's own command behind `canary say` or `canary gate`."""

import os
import re

from msgspec import Struct

from canary.scripts.state import ShellState
from canary.scripts.words import Word

_NAME = re.compile(r"(?:hook-)?canary(?:(?:@|==).+)?")
_RUNNER = re.compile(r"uvx?|pipx|poetry|pdm")
_PYTHON = re.compile(r"python[\d.]*")


class Wrapped(Struct, frozen=True):
    words: list[Word]  # none for a text
    refuses: bool
    same_path: bool  # a runner puts its own environment on PATH


def wrapped(words: list[Word], state: ShellState) -> Wrapped | None:
    texts = [state.text(word) or "" for word in words]
    names = [os.path.basename(text) for text in texts]
    end = texts.index("--") if "--" in texts else len(texts)
    at = next((i for i in range(1, end) if texts[i] in ("say", "gate")), 0)
    if not at:
        return None
    by_runner, by_python = _RUNNER.fullmatch(names[0]), _PYTHON.fullmatch(names[0])
    as_program = _NAME.fullmatch(names[at - 1]) and (at == 1 or by_runner)
    as_module = texts[at - 2 : at] == ["-m", "canary"] or texts[at - 1].endswith(
        "canary/hook/standalone.py"
    )
    if not (as_program or (by_python and as_module)):
        return None
    flags = texts[at + 1 : end]
    refuses = "--deny" in flags or (texts[at] == "gate" and "--preview" not in flags)
    return Wrapped(words[end + 1 :], refuses, not by_runner)
