"""The times in records, as seconds since 1970."""

from datetime import UTC, datetime
from typing import Any

_LATEST = 1e11  # as seconds it is in the year 5138, and as milliseconds in 1973


def seconds(stamp: Any) -> float | None:
    """Reads an ISO date, or seconds or milliseconds since 1970. An impossible time gives None."""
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
