"""Searches and digests bytes. With vector instructions, StringZilla is several times as fast."""

from collections.abc import Callable
from io import BytesIO

try:
    import stringzilla
except ImportError:  # it has no wheel for the newest Python
    stringzilla = None

_RARE = ord("Y")  # the rarest byte of a sentinel's prefix
_LONG = 16
_HOPS = 300  # more than this in a block, as in an image, and a plain search is faster

find: Callable[..., int] = stringzilla.find if stringzilla else bytes.find
rfind: Callable[..., int] = stringzilla.rfind if stringzilla else bytes.rfind


def _count_lines(block: bytes, ending: bytes, start: int, end: int) -> int:
    """Those with this ending, whose last byte is a newline. bytes.count is ten times as slow."""
    return sum(line.endswith(ending) for line in BytesIO(block[start:end]))


def _digest(content: bytes, seed: int = 0) -> int:
    """Of 64 bits, and the same in every process."""
    from hashlib import blake2s

    return int.from_bytes(blake2s(content, digest_size=8, salt=seed.to_bytes(8)).digest())


count_lines: Callable[..., int] = stringzilla.count if stringzilla else _count_lines
digest: Callable[..., int] = stringzilla.hash if stringzilla else _digest


def newlines(block: bytes) -> int:
    if stringzilla:
        return int(stringzilla.count(block, b"\n"))
    # replace() finds them with memchr, several times faster than count().
    return len(block) - len(block.replace(b"\n", b""))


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
