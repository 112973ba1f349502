"""Small phrases that several reports share."""

import time

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def ago(moment: float) -> str:
    seconds = max(0, int(time.time() - moment))
    for unit, length in _UNITS:
        if seconds >= length:
            return f"{count(seconds // length, unit)} ago"
    return f"{count(seconds, 'second')} ago"
