"""What one watched run shows of a hook."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Literal, NamedTuple

from canary.core.trees import Grammar

# Of a text: "equals" one of several, "contains", "starts", "ends", "matches", "glob". Of a number:
# "less". The rest are looks: for a "file", for "files" by a glob, and for a "program", a
# "variable", a "field" of a document that canary made up, or a "key" of any other.
TestKind = Literal[
    "equals", "contains", "starts", "ends", "matches", "glob", "less",
    "file", "files", "program", "variable", "field", "key",
]  # fmt: skip
LOOKS = ("file", "files", "program", "variable", "field", "key")
_CLASSES = {
    "space": r"\s", "blank": r" \t", "digit": "0-9", "alpha": "a-zA-Z", "alnum": "a-zA-Z0-9",
    "upper": "A-Z", "lower": "a-z", "xdigit": "0-9a-fA-F", "punct": r"!-/:-@\[-`{-~", "word": r"\w",
}  # fmt: skip


class Place(NamedTuple):
    file: str  # a path, or a name in angle brackets for code that stands in a command
    line: int


class Test(NamedTuple):
    """For a file, `wanted` says what for: "read", "run" or "folder". A field has its keys there."""

    place: Place
    kind: TestKind
    subject: str | None  # None where it could not be seen
    wanted: tuple[str, ...] = ()
    passed: bool | None = None
    source: str = ""  # the file that an unseen subject came from

    def holds_for(self, text: str) -> bool:
        return any(_holds(self.kind, text, each) for each in self.wanted)

    @property
    def outcome(self) -> bool | None:
        if self.passed is not None or self.subject is None or self.kind in LOOKS:
            return self.passed
        return self.holds_for(self.subject)


class Command(NamedTuple):
    place: Place
    words: tuple[str, ...]
    is_heard: bool = False  # what it prints goes to the harness


class Error(NamedTuple):
    place: Place  # where it arose
    name: str
    message: str
    caught: Literal[
        "broadly", "narrowly", ""
    ]  # by a handler for any error, for some, or not at all


class Reached(NamedTuple):
    place: Place  # of a statement
    column: int


class Code(NamedTuple):
    text: str
    grammar: Grammar
    started_at: Place | None = None  # the command in which it stands
    is_module: bool = False  # it answers by what it returns, changes or throws


Note = Test | Command | Error | Reached


@dataclass
class Watched:
    notes: list[Note] = field(default_factory=list)  # in the order in which they came
    code: dict[str, Code] = field(default_factory=dict)  # that ran with notes, by `Place.file`
    process_ids: set[str] = field(default_factory=set)

    @property
    def tests(self) -> Iterator[Test]:
        return (each for each in self.notes if isinstance(each, Test))

    @property
    def commands(self) -> Iterator[Command]:
        return (each for each in self.notes if isinstance(each, Command))

    @property
    def reached(self) -> Iterator[Reached]:
        return (each for each in self.notes if isinstance(each, Reached))

    @property
    def captured(self) -> set[str]:
        """The files of programs whose output a shell script takes for itself."""
        seen, found, is_taken = set[str](), set[str](), False
        for note in self.notes:
            file = note.place.file
            found |= {file} if is_taken and file not in seen else set()
            seen.add(file)
            if isinstance(note, Command) and self.code[file].grammar == "bash":
                is_taken = not note.is_heard and note.words[0] not in ("source", ".")
        return {file for file in found if self.code[file].grammar != "bash"}

    def saw_inside(self, command: Command) -> bool:
        """Whether notes came from other code right after it began."""
        at = self.notes.index(command) + 1
        files = {each.place.file for each in self.notes[:at]}
        return any(each.place.file not in files for each in self.notes[at : at + 12])


def in_pythons_dialect(pattern: str) -> str:
    """From POSIX's, Perl's or JavaScript's."""
    pattern = re.sub(r"\[:(\w+):\]", lambda found: _CLASSES.get(found[1], "a"), pattern)
    return re.sub(r"\(\?<(\w+)>", r"(?P<\1>", re.sub(r"\\[<>]", r"\\b", pattern.replace(r"\K", "")))


def from_basic_dialect(pattern: str) -> str:
    """In grep's own, a bracket is plain and a backslash makes a bar special."""
    return re.sub(r"\\([|()+?{}])|[|()+?{}]", lambda found: found[1] or f"\\{found[0]}", pattern)


def number_in(text: str | None) -> float | None:
    return float(text) if text and re.fullmatch(r"\s*-?\d+(\.\d+)?\s*", text) else None


def _holds(kind: TestKind, text: str, wanted: str) -> bool:
    if kind == "less":
        low, high = number_in(text), number_in(wanted)
        return low is not None and high is not None and low < high
    if kind == "matches":
        return bool((pattern := _compiled(wanted)) and pattern.search(text))
    if kind == "glob":
        return fnmatchcase(text, wanted)
    plain = {"contains": wanted in text, "starts": text.startswith(wanted)}
    return (plain | {"ends": text.endswith(wanted)}).get(kind, text == wanted)


@lru_cache(maxsize=2000)
def _compiled(pattern: str) -> re.Pattern[str] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(in_pythons_dialect(pattern))
    except (re.error, RecursionError, OverflowError):
        return None
