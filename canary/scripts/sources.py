"""The code that a hook is sure to run: its command, and the scripts that the command starts."""

import os
import re
from pathlib import Path

from msgspec import Struct

from canary.config.setup import ConfiguredHook, Setup
from canary.scripts.invocation import invocation_of
from canary.scripts.printing import head
from canary.scripts.programs import ProgramStart, sure_to_start
from canary.scripts.shell import SHELLS
from canary.scripts.state import script_of

_LONGEST = 100_000


class Code(Struct, frozen=True):
    text: str
    runner: str  # the shell or interpreter that reads it, as it is named
    start: ProgramStart | None = None  # None for the command itself
    path: Path | None = None

    @property
    def language(self) -> str:
        """`shell`, `python`, or the name of another interpreter."""
        name = os.path.basename(self.runner)
        is_python = name.startswith("python") or (name == "uv" and str(self.path).endswith(".py"))
        return "shell" if name in SHELLS else "python" if is_python else name


def code_of(setup: Setup, hook: ConfiguredHook) -> list[Code]:
    """Scripts that these start in turn are not followed."""
    invocation, (script, state) = invocation_of(setup, hook), script_of(setup, hook)
    shell = invocation.argv[0] if invocation.shell and script.root else ""
    found = [Code(invocation.command_line, shell)] if shell else []
    for start in sure_to_start(script, state):
        name = start.state.text(start.words[0]) or ""
        if start.interpreter == "cd" or not (start.interpreter or "/" in name):
            continue
        path = Path(os.path.normpath(start.state.folder / name))
        content = head(path, _LONGEST)
        if content and len(content) < _LONGEST and b"\0" not in content:
            text = content.decode(errors="replace")
            if runner := start.interpreter or _named_in(text):
                found.append(Code(text, runner, start, path))
    return found


def _named_in(script: str) -> str:
    found = re.match(r"#!\s*(?:\S*/env\s+(?:-S\s*)?)?(\S+)", script)
    return found[1] if found else ""
