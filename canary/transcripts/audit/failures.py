"""Tells from a record that a hook broke, with the function that `verify` uses for that."""

import os
import re
from functools import lru_cache

from canary.core.reasons import Reason
from canary.outputs.crashes import NOT_LAUNCHED, Crash, crash_in, network_failure

_REFUSING_STATUS = 2
_WORD = re.compile(r"""[^\s"']+""")
_SHELL_SPEAKS = re.compile(r"(\S*/)?(ba|da|z|k)?sh: ")
_SCRIPT_SUFFIXES = (".sh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")


@lru_cache(256)
def failure_reason(command: str | None, complaint: str, status: int) -> Reason | None:
    """Returns why a run with no answer on stdout failed, or None if it did what it meant to."""
    if status in NOT_LAUNCHED:
        return Reason.CANNOT_LAUNCH
    if not complaint:
        # A last command such as `grep -q` leaves status 1 behind, which alone is no crash.
        return None if status in (0, 1, _REFUSING_STATUS) else Reason.CRASHED
    if status not in (0, _REFUSING_STATUS) and network_failure(complaint):
        return Reason.NO_NETWORK
    # No record has the hook's input, so only an error in the hook's own script is a crash.
    names = [os.path.basename(word) for word in _WORD.findall(command or "")]
    crash = crash_in(complaint, status, names, "", chosen=True)
    if crash is None or (
        status == _REFUSING_STATUS and not _broke_itself(crash, complaint, command)
    ):
        return None
    return crash.reason


def _broke_itself(crash: Crash, complaint: str, command: str | None) -> bool:
    """Tells whether a refusal is an interpreter giving up on the hook, which also exits with 2.

    Any other error in a refusal is one that the hook passes on to the model on purpose.
    """
    if crash.reason == Reason.NO_NETWORK:
        return False
    if crash.reason == Reason.SYNTAX_ERROR:
        return True
    if command is None:
        return crash.reason == Reason.MISSING_SCRIPT
    if crash.reason == Reason.CRASHED and _SHELL_SPEAKS.match(crash.words):
        return True
    files = (
        word for word in _WORD.findall(command) if "/" in word or word.endswith(_SCRIPT_SUFFIXES)
    )
    return any(name in complaint for file in files if (name := os.path.basename(file)))
