"""What may be otherwise where a case is played next: the day, the user, the machine, the checkout.

Each change prepares a sandbox, and gives the variables that the hook must get there.
"""

import os
import shlex
import shutil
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
# Each local time is on the same day as its hour in UTC.
_HOURS_AND_ZONES = ((0, 14), (3, 6), (7, -6), (10, 12), (13, -8), (17, 1), (23, -12))
# Programs are installed in these, and a colleague has the programs too.
_TOOLS_IN_HOME = (
    ".asdf", ".bun", ".cache", ".cargo", ".deno", ".gem", ".local/bin", ".local/lib",
    ".local/share/mise", ".local/share/uv", ".npm", ".nvm", ".pyenv", ".rbenv", ".rustup",
    ".tool-versions", ".volta", "Library/Caches", "Library/Python", "go",
)  # fmt: skip


def nothing(view: View, env: Env) -> Env:
    return {}


def other_moments(now: float) -> list[tuple[int, int]]:
    """One on each weekday of a later year, each in another month, hour and time zone."""
    midnight = int(now) // _DAY * _DAY
    return [
        (midnight + (400 + 50 * number) * _DAY + hour * _HOUR, zone)
        for number, (hour, zone) in enumerate(_HOURS_AND_ZONES)
    ]


def other_time(moment: int, zone: int, view: View, env: Env) -> Env:
    """`zone` is in hours ahead of UTC. It alone reaches the programs that have no stand-in."""
    own = {"CANARY_OTHER_TIME": str(moment - int(time.time())), "TZ": f"XYZ{-zone:+}"}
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
