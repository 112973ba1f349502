"""Keeps a launch with no process tree of its own from signalling the machine's processes."""

import errno
import os
import re
from contextlib import suppress
from pathlib import Path

import psutil

from canary.sandbox.linux.held_call import CallResult, HeldCall
from canary.sandbox.linux.supervisor import Rules


def _to_a_process(call: HeldCall, pid: int) -> CallResult:
    """To the launch, a stranger is not there, as under bubblewrap."""
    with suppress(psutil.Error):
        while pid > 1:
            if (pid := psutil.Process(pid).ppid()) == call.launch:
                return None
    return -errno.ESRCH


def _by_number(call: HeldCall) -> CallResult:
    if (pid := call.number(0)) >= 0:
        return _to_a_process(call, pid) if pid else None
    for member in call.family():
        with suppress(ProcessLookupError):
            if pid != -1 and os.getpgid(member.pid) == -pid:
                return None
    return -errno.ESRCH


def _by_descriptor(call: HeldCall) -> CallResult:
    stated = Path(f"/proc/{call.pid}/fdinfo/{call.number(0)}").read_text()
    found = re.search(r"(?m)^Pid:\s+(\d+)", stated)
    return _to_a_process(call, int(found[1]) if found else 0)


SIGNAL_RULES: Rules = {
    **dict.fromkeys(("kill", "tkill", "tgkill", "rt_sigqueueinfo"), _by_number),
    "pidfd_send_signal": _by_descriptor,
}
