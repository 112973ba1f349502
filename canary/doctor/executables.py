"""Command rules about a file that is there, and that the system still cannot start."""

import codecs
import os
import shlex
from pathlib import Path

from canary.base.drafts import draft_of
from canary.core.reasons import Reason
from canary.scripts.printing import head
from canary.scripts.shell import SHELLS
from canary.scripts.state import ShellState

_BY_SUFFIX = {".py": "python3", ".js": "node", ".mjs": "node", ".cjs": "node", ".rb": "ruby"}


def fault(path: Path, name: str, state: ShellState) -> tuple[Reason, str, str] | None:
    word = f"~/{shlex.quote(name[2:])}" if name.startswith("~/") else shlex.quote(name)
    if path.is_dir():
        return Reason.NOT_EXECUTABLE, f"{name} is a folder.", "Name the script inside it."
    if not (draft.executable if (draft := draft_of(path)) else os.access(path, os.X_OK)):
        return Reason.NOT_EXECUTABLE, f"{name} is not executable.", f"Run:\n  chmod +x {word}"
    start = head(path, 512)
    line = os.fsdecode(start.partition(b"\n")[0].replace(b"\0", b""))
    if not line.startswith("#!"):
        # A shell takes a file without the line for a shell script.
        if not (program := _BY_SUFFIX.get(path.suffix)) or not start.strip():
            return None
        detail = f"{name} does not start with #!, so it is run as a shell script."
        if start.startswith(codecs.BOM_UTF8):
            return Reason.MISSING_INTERPRETER, detail, "Save it without the byte-order mark."
        return Reason.MISSING_INTERPRETER, detail, _first_line(program)
    if not (words := line[2:].split()):
        return None
    through_env = os.path.basename(words[0]) == "env" and len(words) > 1
    program = words[1] if through_env else words[0]
    ends_the_name = len(words) == 1 + through_env or os.path.basename(program) in SHELLS
    if line.endswith("\r") and ends_the_name:
        detail = f"The #! line of {name} ends in a carriage return (CRLF), so it cannot start."
        fix = f"Give it Unix line ends:\n  perl -pi -e 's/\\r$//' {word}"
        return Reason.CRLF_SHEBANG, detail, fix
    if not os.path.exists(state.folder / words[0]):
        fix = _first_line(_available(program, state))
        detail = f"{name} starts with {words[0]}, which is not there."
        return Reason.MISSING_INTERPRETER, detail, fix
    if through_env and program[0] != "-" and "=" not in program and not state.which(program):
        other = _available(program, state)
        detail = f"{name} starts with {program}, which is not on PATH."
        fix = _first_line(other) if state.which(other) else f"Install {program}."
        return Reason.MISSING_INTERPRETER, detail, fix
    return None


def _first_line(program: str) -> str:
    return f"Make this its first line:\n  #!/usr/bin/env {program}"


def _available(program: str, state: ShellState) -> str:
    name = os.path.basename(program)
    return next(filter(state.which, (name, name.rstrip("0123456789.") + "3")), name)
