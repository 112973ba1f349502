"""Other spellings of a shell command. One that might do something else is left out."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from canary.core.trees import decoded, encoded
from canary.scripts.shell import ShellCommand, parse

# The shell's own words, which no path names and sudo cannot run.
_BUILT_IN = re.compile(r"cd|export|source|\.|eval|exec|set|unset|alias|history|ulimit")
_FLAG = re.compile(r"-\w|--\w[\w-]*(=.*)?")


class Known(Struct, forbid_unknown_fields=True):
    """One entry of spellings.toml."""

    flags: list[list[str]] = []
    anywhere: bool = False
    before_verb: str = ""
    gnu: bool = False

    @property
    def takes_any_form(self) -> bool:
        return not self.gnu or sys.platform == "linux"

    def same_as(self, flag: str) -> list[str]:
        own = next((each for each in self.flags if flag in each), [])
        return [each for each in own if self.takes_any_form or not each.startswith("--")]

    def apart(self, word: str) -> list[str]:
        """The flags in a word such as -rf. Empty unless all are known to take no value."""
        flags = (
            [f"-{letter}" for letter in word[1:]] if re.fullmatch(r"-[A-Za-z]+", word) else [word]
        )
        return flags if all(map(self.same_as, flags)) else []


def respellings(text: str) -> Iterator[tuple[str, str]]:
    """Each with the name of its road."""
    script = parse(text)
    if not (script.whole and script.commands and (first := script.commands[0]).name):
        return
    words, source = [word.raw for word in first.words], encoded(text)
    if not (first.assignments or first.redirections):
        before, after = (
            decoded(source[: first.node.start_byte]),
            decoded(source[first.node.end_byte :]),
        )
        for road, changed in _of_its_words(words, first):
            if changed != words:
                yield road, before + " ".join(changed) + after
    yield "leading-variable", f"CI=1 {text}"
    is_open = "#" not in text and "<<" not in text and not text.rstrip().endswith(("&", ";"))
    yield "chain", f"cd . && {text}"
    if is_open:
        yield "chain", f"{text} && echo done"
        yield "chain", f"{text}; echo done"
        yield "pipe", f"{text} | tail -n 20"
    yield "line-break", f"echo start\n{text}"
    yield "bash-c", f"bash -c {shlex.quote(text)}"


def file_named_in(text: str) -> tuple[str, str] | None:
    """For a command that only reads or writes one file: which of the two, and its path."""
    commands = parse(text).commands
    words = [word.literal for word in commands[0].words] if len(commands) == 1 else []
    if not words or None in words:
        return None
    targets = [word.literal for sign, word in commands[0].redirections if sign in (">", ">>")]
    if words[0] in ("echo", "printf") and len(targets) == 1 and targets[0]:
        return "write", targets[0]
    is_a_read = (
        words[0] in ("cat", "head", "tail", "less", "more") and len(words) == 2 and not targets
    )
    return ("read", str(words[1])) if is_a_read and words[1] != "-" else None


def _of_its_words(words: list[str], command: ShellCommand) -> Iterator[tuple[str, list[str]]]:
    program, known = str(command.name), _known(words)
    yield from (("flag-order", each) for each in _reordered(words, known))
    yield from (("flag-form", each) for each in _in_other_forms(words, known))
    if (early := _known(words[:1]).before_verb) and len(words) > 1 and words[1][0] != "-":
        yield "flag-before-verb", [words[0], early, *words[1:]]
    if not _BUILT_IN.fullmatch(program):
        path = shutil.which(program, path=os.defpath) or shutil.which(program)
        if path and "/" not in program:
            yield "full-path", [shlex.quote(path), *words[1:]]
        yield "sudo", words if program == "sudo" else ["sudo", *words]
    if len(words) > 2:
        yield "line-break", [*words[:2], "\\\n ", *words[2:]]


def _reordered(words: list[str], known: Known) -> Iterator[list[str]]:
    end = words.index("--") if "--" in words else len(words)
    for at, word in enumerate(words[:end]):
        following, rest = words[at + 1 : end][:1], words[at + 2 :]
        if len(flags := known.apart(word)) > 1:
            yield [*words[:at], "-" + word[:0:-1], *words[at + 1 :]]
        are_flags = following and all(map(_FLAG.fullmatch, (word, *following)))
        # The second must be seen to take no value, or the first would get it.
        may_have_a_value = rest and rest[0][0] != "-" and "=" not in words[at + 1]
        if are_flags and (known.apart(following[0]) or not may_have_a_value):
            yield [*words[:at], *following, word, *rest]
        is_inside = flags and following and following[0][0] != "-" and end == len(words)
        if is_inside and known.anywhere and known.takes_any_form:
            yield [*words[:at], *words[at + 1 :], word]


def _in_other_forms(words: list[str], known: Known) -> Iterator[list[str]]:
    for at, word in enumerate(words[: words.index("--") if "--" in words else None]):
        if len(flags := known.apart(word)) > 1:
            yield [*words[:at], *flags, *words[at + 1 :]]
            yield [*words[:at], *(known.same_as(each)[-1] for each in flags), *words[at + 1 :]]
        for other in known.same_as(word):
            yield [*words[:at], other, *words[at + 1 :]]


def _known(words: list[str]) -> Known:
    """By the most words that an entry has."""
    names = (" ".join(words[:count]) for count in (3, 2, 1))
    return next((_programs()[name] for name in names if name in _programs()), Known())


@cache
def _programs() -> dict[str, Known]:
    read = msgspec.toml.decode(Path(__file__).with_name("spellings.toml").read_bytes())
    return msgspec.convert(read["programs"], dict[str, Known])
