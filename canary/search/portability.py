"""Warns of what a hook did here that would fail on someone else's machine."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import msgspec

from canary.search.answers import Answer
from canary.search.clues import Clues
from canary.watching.notes import Code, Command, Note, Reached, Test

_KNOWS_OF_SYSTEMS = re.compile(r"(?i)uname|OSTYPE|darwin|BASH_VERS|platform|--version")
_PERSONAL = re.compile(r"/(?:Users|home)/[\w.-]+(?=/)")
_PROFILE = re.compile(r"/\.(bashrc|bash_profile|profile|zshrc|zprofile|zshenv)$")
_LOGIN_SHELL = re.compile(r"(ba|z|da)?sh +(-[a-z]*[li][a-z]*|--login)\b")


class Lacks(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    programs: dict[str, str]
    options: dict[str, str]
    bash: dict[str, str]


def portability_warnings(answers: Sequence[Answer], clues: Clues) -> dict[str, str]:
    """By code, the first of each kind."""
    code = {file: each for answer in answers for file, each in answer.watched.code.items()}
    notes = dict.fromkeys(note for answer in answers for note in answer.watched.notes)
    checked = {
        n.subject for n in notes if isinstance(n, Test) and n.kind == "program" and not n.wanted
    }
    warnings: dict[str, str] = {}
    for note in notes:
        own = code[note.place.file]
        found = (*_on_macos(note, own, checked), *_on_one_machine(note, own))
        for kind, what in found:
            file, line = clues.located(note.place, code)
            warnings.setdefault(kind, f"Predicted: {os.path.basename(file)}:{line} {what}")
    return warnings


def _on_macos(note: Note, code: Code, checked: set[str | None]) -> Iterator[tuple[str, str]]:
    """A hook that asks where it is, or has another way, has thought of this."""
    if not isinstance(note, Command | Reached) or _asks_where_it_is(code.text):
        return
    lines = code.text.split("\n")[note.place.line - 1 :][:3]
    if isinstance(note, Reached):
        statement = "".join(lines[:1])[note.column :] if code.grammar == "bash" else ""
        for name in (name for name, form in _lacks().bash.items() if re.search(form, statement)):
            yield "macos", f"uses {name}, which needs bash 4. Stock macOS has bash 3.2."
        return
    program, arguments = note.words[0], " ".join(note.words[1:])
    if re.search(rf"\|\|[\s\\(]*(\w+=\W*)?g?{re.escape(program)}\b", "\n".join(lines)):
        return
    if (advice := _lacks().programs.get(program)) and program not in checked:
        yield "macos", f"runs {program}, which stock macOS lacks. Test for it, or {advice}."
    elif (form := _lacks().options.get(program)) and (option := re.search(form, arguments)):
        yield (
            "macos",
            f"runs {program} {option[0].strip()}, which fails with the {program} of macOS.",
        )


def _on_one_machine(note: Note, code: Code) -> Iterator[tuple[str, str]]:
    texts = note.words if isinstance(note, Command) else ()
    if isinstance(note, Test) and note.kind in ("file", "files"):
        texts = (str(note.subject),)
    if isinstance(note, Command) and _LOGIN_SHELL.match(
        " ".join([os.path.basename(texts[0]), *texts[1:2]])
    ):
        yield "shell-profile", "starts a login shell, so it rests on each person's shell profile."
    if isinstance(note, Command) and texts[0] in ("source", ".") and _PROFILE.search(texts[-1]):
        yield "shell-profile", f"loads {Path(texts[-1]).name}, which differs from person to person."
    if isinstance(note, Command) and texts[0] in ("echo", "printf", "grep", "[", "test"):
        return
    for found in filter(None, map(_PERSONAL.match, texts)):
        if f"{found[0]}/" in code.text:
            yield "personal-path", f"names {found[0]}, which only one person's machine has."


@cache
def _asks_where_it_is(code: str) -> bool:
    return bool(_KNOWS_OF_SYSTEMS.search(re.sub(r"(?m)^\s*#.*", "", code)))


@cache
def _lacks() -> Lacks:
    return msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=Lacks)
