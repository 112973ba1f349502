"""Tells from a record that a hook broke, by the rules that `verify` holds a run to."""

import re
from functools import lru_cache

from canary.core.reasons import Reason
from canary.outputs.crashes import NOT_LAUNCHED, crash_in

_FILE_NAME = re.compile(r"""[^\s/"']+""")


@lru_cache(256)
def failure_reason(command: str | None, complaint: str, status: int) -> Reason | None:
    """For a run that gave no answer on stdout."""
    if status in NOT_LAUNCHED:
        return Reason.CANNOT_LAUNCH
    if not complaint:
        # A last command such as `grep -q` leaves status 1 behind, which alone is no crash.
        return None if status in (0, 1, 2) else Reason.CRASHED
    # No record has the hook's input, so only an error in the hook's own script is a crash.
    crash = crash_in(complaint, status, _FILE_NAME.findall(command or ""), "", chosen=True)
    if crash and crash.reason == Reason.NO_NETWORK:
        return None if status == 2 else Reason.CRASHED
    return crash.reason if crash else None
