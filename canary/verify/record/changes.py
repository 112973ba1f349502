"""What may be otherwise where a case is played next: the day, the user, the machine, the checkout.

Each change prepares a sandbox, and gives the variables that the hook must get there.
"""

import os
import shlex
import shutil
import struct
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from canary.sandbox import process
from canary.sandbox.view import View

Env = dict[str, str]
Change = Callable[[View, Env], Env]

# No hook's own text has these names.
USER, HOST, BRANCH = "quillon", "zephyrine", "wrenfield"
_STAND_INS = Path(__file__).with_name("stand_ins")
_HOUR, _DAY = 3600, 86400
_ZONE, _ZONE_OFFSET = "XYZ", 3 * _HOUR
_HOURS = (0, 3, 7, 10, 13, 17, 20)
# Programs are installed in these, and a colleague has the programs too.
_TOOLS_IN_HOME = (
    ".asdf", ".bun", ".cache", ".cargo", ".deno", ".gem", ".local/bin", ".local/lib",
    ".local/share/mise", ".local/share/uv", ".npm", ".nvm", ".pyenv", ".rbenv", ".rustup",
    ".tool-versions", ".volta", "Library/Caches", "Library/Python", "go",
)  # fmt: skip


def nothing(view: View, env: Env) -> Env:
    return {}


def other_moments(now: float) -> list[int]:
    """One on each weekday of a later year, each in another month and at another hour."""
    midnight = int(now) // _DAY * _DAY
    return [midnight + (400 + 50 * n) * _DAY + hour * _HOUR for n, hour in enumerate(_HOURS)]


def other_time(moment: int, view: View, env: Env) -> Env:
    """A time zone that is years ahead moves the local time of programs that have no stand-in."""
    shift = moment - int(time.time())
    (zone := view.box.root / "zone").write_bytes(_zone_file(shift + _ZONE_OFFSET))
    own = {"CANARY_OTHER_TIME": str(shift), "CANARY_OTHER_ZONE": f"{_ZONE}-3", "TZ": f":{zone}"}
    return own | _stand_ins(view, env, "date")


def other_user(view: View, env: Env) -> Env:
    own = dict.fromkeys(("CANARY_OTHER_USER", "USER", "LOGNAME", "USERNAME"), USER)
    first = int(env.get("GIT_CONFIG_COUNT") or 0)
    settings = {"user.name": USER.title(), "user.email": f"{USER}@example.invalid"}
    for number, (key, value) in enumerate(settings.items(), first):
        own |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    own["GIT_CONFIG_COUNT"] = str(first + len(settings))
    return own | _stand_ins(view, env, "whoami", "logname", "id")


def other_host(view: View, env: Env) -> Env:
    own = dict.fromkeys(("CANARY_OTHER_HOST", "HOSTNAME", "HOST"), HOST)
    return own | _stand_ins(view, env, "hostname", "uname")


def other_home(view: View, env: Env) -> Env:
    """It has the person's programs, and none of their other files."""
    (home := view.box.root / USER).mkdir()
    for name in (name for name in _TOOLS_IN_HOME if (Path.home() / name).exists()):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).symlink_to(view.home / name)
    return {"HOME": str(home), "XDG_CONFIG_HOME": str(home / ".config")}


def empty_variables(names: Iterable[str], view: View, env: Env) -> Env:
    return dict.fromkeys(names, "")


def other_commit(root: Path, view: View, env: Env) -> Env:
    """All work is committed, in a history that shares nothing with the real one."""
    git = "git -c core.hooksPath=/dev/null -c core.fsmonitor=false"
    commit = f"{git} commit-tree --no-gpg-sign -m {BRANCH.title()} $({git} write-tree)"
    command = ["/bin/sh", "-c", f"{git} add --all; {git} update-ref HEAD $({commit})"]
    author = {
        f"GIT_{role}_{key}": USER for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")
    }
    dates = {f"GIT_{role}_DATE": "2001-02-03T04:05:06Z" for role in ("AUTHOR", "COMMITTER")}
    view.run(command, view.inside(root), env | author | dates, process.deadline())
    return {}


def without_files(paths: Iterable[Path], view: View, env: Env) -> Env:
    for path in (path for path in paths if not view.box.root.is_relative_to(path)):
        view.put(view.inside(path), None)
    return {}


def _stand_ins(view: View, env: Env, *programs: str) -> Env:
    """For these programs, for Python and for Node."""
    (folder := view.box.root / "elsewhere").mkdir()
    body = (_STAND_INS / "programs.sh").read_text()
    for name in programs:
        if real := shutil.which(name, path=env["PATH"]):
            (folder / name).write_text(f"#!/bin/sh\nname={name} real={shlex.quote(real)}\n{body}")
            (folder / name).chmod(0o755)
    for name in ("sitecustomize.py", "preload.cjs"):
        shutil.copy(_STAND_INS / name, folder)
    return {
        "PATH": f"{folder}{os.pathsep}{env['PATH']}",
        "PYTHONPATH": os.pathsep.join(filter(None, [str(folder), env.get("PYTHONPATH")])),
        "NODE_OPTIONS": f'{env.get("NODE_OPTIONS", "")} --require "{folder}/preload.cjs"'.strip(),
    }


def _zone_file(offset: int) -> bytes:
    """In the first version of the TZif format, with one kind of time and no transition."""
    name = f"{_ZONE}\0".encode()
    counts = struct.pack(">6l", 0, 0, 0, 0, 1, len(name))
    return b"TZif" + bytes(16) + counts + struct.pack(">lBB", offset, 0, 0) + name
