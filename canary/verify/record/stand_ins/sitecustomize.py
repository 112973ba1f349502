"""Shows a Python hook another time, user or host. It runs in the hook's own Python."""

import datetime
import importlib
import os
import pwd
import socket
import sys
import time
from contextlib import suppress
from typing import Any


def shift_the_clock(shift: int) -> None:
    real = {name: getattr(time, name) for name in dir(time)}

    def now() -> float:
        return float(real["time"]() + shift)

    def at_now(name: str) -> Any:
        return lambda seconds=None: real[name](now() if seconds is None else seconds)

    vars(time).update({name: at_now(name) for name in ("localtime", "gmtime", "ctime")})
    vars(time).update(
        time=now,
        time_ns=lambda: int(now() * 1e9),
        asctime=lambda when=None: real["asctime"](when or time.localtime()),
        strftime=lambda form, when=None: real["strftime"](form, when or time.localtime()),
    )

    class LikeItsBase(type):
        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, cls.__mro__[1])

    readings = {
        "today": classmethod(lambda cls: cls.fromtimestamp(now())),
        "now": classmethod(lambda cls, tz=None: cls.fromtimestamp(now(), tz)),
        "utcnow": classmethod(lambda cls: cls(*time.gmtime()[:6])),
    }
    for kind in (datetime.date, datetime.datetime):
        own = {name: reading for name, reading in readings.items() if hasattr(kind, name)}
        setattr(datetime, kind.__name__, LikeItsBase(kind.__name__, (kind,), own))


def rename_the_user(user: str) -> None:
    real = pwd.getpwuid

    def account(number: int) -> pwd.struct_passwd:
        found = real(number)
        return pwd.struct_passwd((user, *found[1:4], user.title(), *found[5:]))

    vars(pwd).update(getpwuid=account)
    vars(os).update(getlogin=lambda: user)


def rename_the_host(host: str) -> None:
    real = os.uname()
    vars(os).update(uname=lambda: os.uname_result((real[0], host, *real[2:])))
    vars(socket).update(gethostname=lambda: host, getfqdn=lambda name="": name or host)


def load_the_usual_one() -> None:
    """This file stands in front of any that the Python has of its own."""
    sys.path[:] = [each for each in sys.path if each != os.path.dirname(__file__)]
    this = sys.modules.pop(__name__)
    with suppress(ImportError):
        importlib.import_module(__name__)
    sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    load_the_usual_one()
    if "CANARY_OTHER_TIME" in os.environ:
        shift_the_clock(int(os.environ["CANARY_OTHER_TIME"]))
    if "CANARY_OTHER_USER" in os.environ:
        rename_the_user(os.environ["CANARY_OTHER_USER"])
    if "CANARY_OTHER_HOST" in os.environ:
        rename_the_host(os.environ["CANARY_OTHER_HOST"])
