"""Finds bytes in bytes. With vector instructions, StringZilla is several times as fast."""

from collections.abc import Callable

find: Callable[..., int]  # as bytes.find
count: Callable[..., int]  # as bytes.count

try:
    import stringzilla
except ImportError:  # it has no wheel for the newest Python
    find, count = bytes.find, bytes.count
else:
    find, count = stringzilla.find, stringzilla.count
