"""The numbers of the system calls that canary looks at, and the seccomp filters that pick them."""

import errno
import os
import platform
import socket
import struct
from collections.abc import Iterable

# On x86-64, and on arm64, which lacks the older calls.
_NUMBERS: dict[str, tuple[int, int | None]] = {
    "capset": (126, 91), "prctl": (157, 167), "seccomp": (317, 277), "io_uring_setup": (425, 425),
    "socket": (41, 198), "connect": (42, 203), "sendto": (44, 206), "sendmsg": (46, 211),
    "sendmmsg": (307, 269), "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131),
    "rt_sigqueueinfo": (129, 138), "pidfd_send_signal": (424, 424),
    "open": (2, None), "creat": (85, None), "openat": (257, 56), "openat2": (437, 437),
    "mkdir": (83, None), "mkdirat": (258, 34), "rmdir": (84, None), "unlink": (87, None),
    "unlinkat": (263, 35), "rename": (82, None), "renameat": (264, 38), "renameat2": (316, 276),
    "link": (86, None), "linkat": (265, 37), "symlink": (88, None), "symlinkat": (266, 36),
    "truncate": (76, 45), "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53),
    "fchmodat2": (452, 452), "chown": (92, None), "fchown": (93, 55), "lchown": (94, None),
    "fchownat": (260, 54), "utime": (132, None), "utimes": (235, None), "futimesat": (261, None),
    "utimensat": (280, 88), "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "setxattrat": (463, 463), "removexattrat": (466, 466),
}  # fmt: skip
_PROCESSORS = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_COLUMN, _ARCHITECTURE = _PROCESSORS.get(platform.machine(), (0, 0))
KNOWS_THIS_PROCESSOR = bool(_ARCHITECTURE)
NUMBERS = {name: n for name, both in _NUMBERS.items() if (n := both[_COLUMN]) is not None}
NAMES = {number: name for name, number in NUMBERS.items()}

# Flags that no program sends with. The launcher does, since nobody can answer it yet.
UNWATCHED_FLAGS = 0x804  # MSG_DONTROUTE and MSG_CONFIRM
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_SET_DUMPABLE = 4
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _HOLD, _FAIL = 0x7FFF0000, 0x7FC00000, 0x50000
_UNKNOWN_CALL = _FAIL | errno.ENOSYS


def filter_holding(names: Iterable[str]) -> bytes:
    """These calls wait for an answer, unless their arguments show them to be harmless."""
    hold = [_step(_RETURN, _HOLD)]
    bodies = dict.fromkeys(names, hold)
    conditions = {
        "open": _by_argument(1, _IF_ANY_BIT, _WRITING, _HOLD, _ALLOW),
        "openat": _by_argument(2, _IF_ANY_BIT, _WRITING, _HOLD, _ALLOW),
        "sendto": _by_argument(5, _IF_EQUAL, 0, _ALLOW, _HOLD),  # the length of the address
        "sendmsg": _by_argument(2, _IF_EQUAL, UNWATCHED_FLAGS, _ALLOW, _HOLD),
    }
    bodies |= {name: body for name, body in conditions.items() if name in bodies}
    # Programs fall back from these on older calls, which are held.
    newer = ("openat2", "setxattrat", "removexattrat") if "openat" in bodies else ()
    bodies |= {name: [_step(_RETURN, _UNKNOWN_CALL)] for name in newer}
    # A process that is not dumpable would hide its arguments. It is told that this worked.
    return _filter(bodies | {"prctl": _by_argument(0, _IF_EQUAL, _SET_DUMPABLE, _FAIL, _ALLOW)})


def filter_refusing_sockets() -> bytes:
    """For a machine on which no call can be held."""
    refusal = _FAIL | errno.ENETUNREACH
    return _filter({"socket": _by_argument(0, _IF_EQUAL, socket.AF_UNIX, refusal, _ALLOW)})


def _filter(bodies: dict[str, list[bytes]]) -> bytes:
    """A call of another architecture has another number, and io_uring needs no call at all."""
    unknown = _step(_RETURN, _UNKNOWN_CALL)
    steps = [_step(_LOAD, 4), _step(_IF_EQUAL, _ARCHITECTURE, 1, 0), unknown]
    steps += [_step(_LOAD, 0), _step(_IF_ANY_BIT, 0x40000000, 0, 1), unknown]
    for name, body in (bodies | {"io_uring_setup": [unknown]}).items():
        if name in NUMBERS:
            steps += [_step(_IF_EQUAL, NUMBERS[name], 0, len(body)), *body]
    return b"".join([*steps, _step(_RETURN, _ALLOW)])


def _by_argument(position: int, test: int, value: int, then: int, otherwise: int) -> list[bytes]:
    loading = _step(_LOAD, 16 + 8 * position)
    return [loading, _step(test, value, 0, 1), _step(_RETURN, then), _step(_RETURN, otherwise)]


def _step(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)
