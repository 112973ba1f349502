"""Finds a hook's text in requests, through escaping and wrappers."""

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from canary.model.exchange import Request
from canary.session.script import carries

_COLOURS = re.compile(r"(?:\x1b|\\+u001b)\[[0-9;]*[A-Za-z]")
_ESCAPES = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")
_SCRATCH = re.compile(r"/canary-\w{8}0/")  # a launch's own folder, which no two share
_WORDS_IN_A_PIECE = 8
_MOST_PIECES = 400


@lru_cache(maxsize=4096)  # most of a request is the one before
def unescaped(text: str) -> str:
    """Without colours and escapes, and with single spaces."""
    text = html.unescape(_COLOURS.sub("", text))
    text = _ESCAPES.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
    return " ".join(re.sub(r"\\+(?=[\"'])", "", text).split())


@lru_cache(maxsize=4096)
def words(text: str) -> str:
    """The text as its words between spaces. Symbols count only where there are no words."""
    text = _SCRATCH.sub("/canary/", unescaped(text))
    found = re.findall(r"\w+|[^\x00-\x7f\w\s\ufffd]", text) or re.findall(r"\S", text)
    return f" {'  '.join(found)} "


def without_commands(sent: str, wanted: str, commands: Iterable[str]) -> str:
    """A harness may quote a command that spells out `wanted`. That is not the hook saying it."""
    for command in commands:
        if wanted in command and wanted != command:
            sent = sent.replace(command, "|")
    return sent


@dataclass(frozen=True)
class Arrival:
    length: int
    arrived: int  # characters; an estimate where only a part arrived
    copies: int = 0  # of the whole text, beyond those that were there anyway
    requests: tuple[int, ...] = ()  # the positions of those that hold it

    @property
    def whole(self) -> bool:
        return self.copies > 0


def exact_arrival(text: str, requests: Sequence[Request], early: int) -> Arrival:
    """For a text that no request can hold by chance, past the `early` ones."""
    holders = tuple(n for n in range(early, len(requests)) if carries(requests[n], text))
    return Arrival(len(text), len(text), 1, holders) if holders else Arrival(len(text), 0)


def arrival(message: str, sent: list[str], anyway: list[str], known: str = "") -> Arrival:
    """`anyway` holds the requests with every hook muted, and `known` what the hook was sent."""

    def excess(needle: str, position: int) -> int:
        control = anyway[min(position, len(anyway) - 1)].count(needle) if anyway else 0
        return sent[position].count(needle) - control

    needle = words(message)
    counts = [excess(needle, position) for position in range(len(sent))]
    if needle.strip() and (copies := max(counts, default=0)) > 0:
        holders = tuple(position for position, count in enumerate(counts) if count > 0)
        return Arrival(len(message), len(message), copies, holders)
    pieces = pieces_of(needle)
    # Such as a path: one more copy of it may be the harness's own doing.
    telling = [p for p in pieces if not any(p in each for each in (*anyway[-1:], known))]
    best, where = 0.0, 0
    for position in range(len(sent)):
        # A piece that repeats in the text counts as often as it arrived, and no more.
        share = sum(min(1, max(0, excess(p, position)) / needle.count(p)) for p in telling)
        if share > best:
            best, where = share, position
    arrived = min(len(message) - 1, round(len(message) * best / len(pieces))) if best else 0
    return Arrival(len(message), max(arrived, bool(best)), 0, (where,) if best else ())


def pieces_of(needle: str) -> list[str]:
    """The runs of words by which a part of a text is known."""
    each = needle.split()
    starts = range(0, len(each) - _WORDS_IN_A_PIECE + 1, _WORDS_IN_A_PIECE)
    pieces = [f" {'  '.join(each[at : at + _WORDS_IN_A_PIECE])} " for at in starts]
    if not pieces and len(needle) > 200:  # one endless word
        return [needle[1:101]]
    return pieces[:: len(pieces) // _MOST_PIECES + 1]


def as_received(message: str, requests: Sequence[Request]) -> str | None:
    """The message in the harness's own wrapping, from the first request that holds its start."""
    opening = f" {'  '.join(words(message).split()[:_WORDS_IN_A_PIECE])} "
    for request in requests:
        if holders := [text for text in request.texts if opening in words(text)]:
            lines = min(holders, key=len).split("\n")
            start = f" {'  '.join(words(message.strip().split(chr(10))[0]).split()[:3])} "
            first = next((n for n, line in enumerate(lines) if start in words(line)), 0)
            return "\n".join(lines[max(0, first - 2) : first + message.count("\n") + 3]).strip()
    return None
