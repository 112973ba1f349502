"""The times in records, as seconds since 1970."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec

_LATEST = 1e11  # as seconds it is in the year 5138, and as milliseconds in 1973
_WITH_ZONES = list[Annotated[datetime, msgspec.Meta(tz=True)]]


def seconds(stamp: Any) -> float | None:
    """An ISO date, or seconds or milliseconds since 1970. None for what is no possible time."""
    if type(stamp) is str:
        try:
            moment = datetime.fromisoformat(stamp)
        except ValueError:
            return None
        time = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    elif type(stamp) in (int, float) and stamp < _LATEST * 1000:
        time = stamp / 1000 if stamp > _LATEST else stamp
    else:
        return None
    return time if 0 < time < _LATEST else None


def all_seconds(stamps: list[Any]) -> list[float | None]:
    """The same for many, and quicker if all are dates with a zone."""
    with suppress(msgspec.ValidationError, ValueError):
        times = list(map(datetime.timestamp, msgspec.convert(stamps, _WITH_ZONES)))
        if min(times) > 0 and max(times) < _LATEST:
            return times  # type: ignore[return-value]
    return list(map(seconds, stamps))
