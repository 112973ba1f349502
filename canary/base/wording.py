"""Small phrases that several reports share, and names that are spelt in several ways."""

import time

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def shortened(text: str, most: int = 100) -> str:
    flat = " ".join(text.split())
    return flat if len(flat) <= most else f"{flat[: most - 3]}..."


def ago(moment: float) -> str:
    seconds = max(0, int(time.time() - moment))
    for unit, length in _UNITS:
        if seconds >= length:
            return f"{count(seconds // length, unit)} ago"
    return f"{count(seconds, 'second')} ago"


def unknown(kind: str, name: str, known: list[str]) -> str:
    """Says that a name is unknown, and suggests the nearest known name or else lists them all."""
    from difflib import get_close_matches

    spelled = {candidate.lower(): candidate for candidate in known}
    nearest = get_close_matches(name.lower(), spelled, n=1)
    advice = f"Did you mean {spelled[nearest[0]]}?" if nearest else f"Known: {', '.join(known)}."
    return f"Unknown {kind} {name!r}. {advice}"


def plain_key(key: str | int) -> str:
    """Returns the key in lower case and without separators, so that all its spellings match."""
    return str(key).lower().replace("_", "").replace("-", "")
