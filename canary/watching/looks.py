"""Adds to a note of a look whether the thing was there, which bash's trace does not say."""

import os
import shutil
from collections.abc import Callable, Iterator

from canary.watching.notes import Command, Note, Test

_BUILT_IN = """
    : . [ alias break builtin cd command continue declare disown echo eval exec exit export getopts
    hash kill let local mapfile popd printf pushd pwd read readarray readonly return set shift shopt
    source test trap type typeset umask unset wait ulimit
"""


def completed(note: Note, env: dict[str, str], existed: Callable[[str], bool]) -> Iterator[Note]:
    """A command whose program is missing counts as a look for that program."""
    if isinstance(note, Command):
        if (
            note.words[0] in ("exec", "command", "nohup")
            and "".join(note.words[1:2])[:1] not in "-"
        ):
            note = note._replace(words=note.words[1:])
        if "/" in (program := note.words[0]):
            if not existed(path := os.path.normpath(os.path.join(env["PWD"], program))):
                yield Test(note.place, "file", path, ("run",), False)
        elif program and not _is_a_program(program, env):
            yield Test(note.place, "program", program, ("run",), False)
    elif isinstance(note, Test) and note.passed is None:
        if note.kind in ("file", "files"):
            note = note._replace(passed=existed(str(note.subject)))
        elif note.kind == "program":
            note = note._replace(passed=_is_a_program(str(note.subject), env))
    yield note


def _is_a_program(name: str, env: dict[str, str]) -> bool:
    return name in _BUILT_IN.split() or bool(shutil.which(name, path=env.get("PATH")))
