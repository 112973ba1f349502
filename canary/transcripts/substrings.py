"""Searches and digests bytes. With vector instructions, StringZilla is several times as fast."""

from collections.abc import Callable
from contextlib import suppress
from operator import itemgetter

try:
    import stringzilla
except ImportError:  # it has no wheel for the newest Python
    stringzilla = None

_RARE = ord("Y")  # the rarest byte of a sentinel's prefix
_LONG = 16
_HOPS = 300  # more than this in a block, as in an image, and a plain search is faster

find: Callable[..., int] = stringzilla.find if stringzilla else bytes.find
rfind: Callable[..., int] = stringzilla.rfind if stringzilla else bytes.rfind


def _digest(content: bytes, seed: int = 0) -> int:
    """Of 64 bits, and the same in every process."""
    from hashlib import blake2s

    return int.from_bytes(blake2s(content, digest_size=8, salt=seed.to_bytes(8)).digest())


digest: Callable[..., int] = stringzilla.hash if stringzilla else _digest


def newlines(block: bytes) -> int:
    if stringzilla:
        return int(stringzilla.count(block, b"\n"))
    # replace() finds them with memchr, several times faster than count().
    return len(block) - len(block.replace(b"\n", b""))


def last_characters(block: bytes, end: int) -> str | None:
    """Of each line before its newline, where that can be told without copying the lines."""
    if stringzilla and block.endswith(b"\n", 0, end):
        with suppress(IndexError, ValueError):  # a line is empty, or its last byte is no ASCII
            return "".join(map(itemgetter(-1), stringzilla.Str(block)[: end - 1].split("\n")))
    return None


def holds(block: bytes, substring: bytes) -> bool:
    """Python is slow to find a short substring, so it goes from one rare byte to the next."""
    inside, at = substring.find(_RARE), -1
    if not stringzilla and inside >= 0 and len(substring) < _LONG:
        for _ in range(_HOPS):
            if (at := block.find(_RARE, at + 1)) < 0:
                return False
            if block.startswith(substring, max(at - inside, 0)):
                return True
    return find(block, substring, max(at - inside, 0) if at >= 0 else 0) >= 0
