"""Chooses the words of a hook that a case can expect on any day and machine."""

import getpass
import os
import platform
import re
import socket
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from canary.config.secrets import HIDDEN
from canary.session.scene import FAILURE
from canary.verify.record.causes import Cause

_SHORTEST, _MOST_WORDS, _MOST_READ = 8, 12, 20_000
# A number or a path is seldom the same twice.
_UNSTEADY = re.compile(rf"[\d/\\]|{re.escape(HIDDEN)}")


def steady_part(words: str, others: Sequence[str]) -> str | None:
    """The first phrase that is long enough, and that the `others` all have."""
    padded = [re.sub(r"\s", " ", f" {other} ") for other in others]
    for stretch in _stretches(words[:_MOST_READ].replace(FAILURE, HIDDEN)):
        phrase: list[str] = []
        for word in stretch:
            longer = [*phrase, word]
            if len(longer) <= _MOST_WORDS and all(f" {' '.join(longer)} " in p for p in padded):
                phrase = longer
            elif _is_enough(phrase):
                break
            else:
                phrase = [word] if all(f" {word} " in other for other in padded) else []
        if _is_enough(phrase):
            return " ".join(phrase)
    return None


def lost_words(words: str, other: str) -> set[str]:
    """Those that a case could have expected, and that `other` lacks."""
    return {word for stretch in _stretches(words) for word in stretch} - set(other.split())


def local_names(root: Path) -> dict[str, Cause]:
    """Words that tell of this day and this place, for the programs that no stand-in reaches."""
    moments = (time.localtime(), time.gmtime())
    names = {time.strftime(f"%{code}", each): Cause.TIME for each in moments for code in "aAbB"}
    host = socket.gethostname()
    machine = (host, host.partition(".")[0], root.name, platform.system(), sys.platform)
    names |= dict.fromkeys(machine, Cause.MACHINE)
    names[Path.home().name] = Cause.USER
    with suppress(KeyError, OSError):
        names[getpass.getuser()] = Cause.USER
    with suppress(KeyError, ImportError):
        import pwd

        names[pwd.getpwuid(os.getuid()).pw_name] = Cause.USER
    return {name: cause for name, cause in names.items() if name}


def without_name(words: str, name: str, source: str) -> str:
    """The name stays where the hook's `source` has it beside the same word, as in a sentence."""

    def hidden(found: re.Match[str]) -> str:
        before = re.search(r"\w+\W+\Z", words[max(0, found.start() - 80) : found.start()])
        after = re.match(r"\W+\w+", words[found.end() : found.end() + 80])
        is_written = (before and before[0] + name in source) or (
            after and name + after[0] in source
        )
        return name if is_written else HIDDEN

    return re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", hidden, words)


def _stretches(words: str) -> Iterator[list[str]]:
    """Words that follow each other with one space between them."""
    for line in re.split(r"\s{2,}|[^\S ]", words):
        stretch: list[str] = []
        for word in line.split():
            if _UNSTEADY.search(word) or not word.isprintable():
                yield stretch
                stretch = []
            else:
                stretch.append(word)
        yield stretch


def _is_enough(phrase: list[str]) -> bool:
    text = " ".join(phrase)
    return len(text) >= _SHORTEST and any(map(str.isalpha, text))
