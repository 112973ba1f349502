"""Finds the program behind a version manager's shim, which works only in the person's own home."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from canary.base.errors import Unavailable
from canary.core.reasons import Reason
from canary.hook.folders import project_root
from canary.sandbox import process
from canary.sandbox.scratch import Scratch, scratch

# These managers' shims are links to one program. The values are the managers' own commands.
_LINKED = {"mise": "mise", "volta-shim": "volta"}
# The shims of asdf, nodenv and their like are scripts that end in `exec MANAGER exec ...`.
_HANDS_OVER = re.compile(r'^\s*exec "?([^"\n]+?)"? exec ', re.MULTILINE)
_INTERPRETER = re.compile(r"#!\s*\S*/env (?:-S )?(\S+)")


def behind(path: Path) -> Path:
    """What the shim at `path` would run, or `path` if it is no shim. Raises Unavailable."""
    if (manager := _manager(path)) is None:
        return path
    here, home = Path.cwd(), Path.home()
    with scratch() as box:
        env = _asking_env(box)
        for folder in (here, home):
            outcome = process.run([manager, "which", path.name], folder, env, process.deadline())
            answer = Path(outcome.stdout.strip().rpartition("\n")[2])
            if outcome.status != 0 or not (answer.is_absolute() and answer.is_file()):
                continue
            # A project's files may choose a release, but may not bring the program themselves.
            if folder == home or not _in_project(answer, here):
                return answer
    asked = f"{Path(manager).name} which {path.name}"
    message = f"{path} is a shim, and `{asked}` named no program. It {outcome.account}"
    fix = "Choose a release in the version manager, or fetch one, as HARNESS@latest."
    raise Unavailable(Reason.LAUNCH_FAILED, message, fix)


def interpreter_folders(program: Path) -> dict[str, str]:
    """For a script: each folder of shims that holds its interpreter, with the real one's folder."""
    if not (opening := _opening(program)).startswith("#!"):
        return {}
    folders = {}
    # Package managers wrap a Node program in a shell script.
    for name in dict.fromkeys([*_INTERPRETER.findall(opening)[:1], "node"]):
        with suppress(Unavailable):  # If the script needs it, the launch says what is wrong.
            if (found := shutil.which(name)) and (real := behind(Path(found))) != Path(found):
                folders[os.path.dirname(found)] = str(real.parent)
    return folders


def ahead_of_shims(search_path: str, folders: dict[str, str]) -> str:
    """A PATH with each real folder just before the shims that stand for it."""
    parts = []
    for part in search_path.split(os.pathsep):
        real = folders.get(part.rstrip(os.sep))
        parts += [real, part] if real else [part]
    return os.pathsep.join(parts)


def _manager(path: Path) -> str | None:
    target = path.resolve()
    if command := _LINKED.get(target.name):
        return shutil.which(command, path=target.parent) or command
    if target.parent.name == "shims" and (script := _HANDS_OVER.search(_opening(target))):
        return script[1]
    return None


def _opening(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return file.read(1 << 14).decode(errors="replace")
    except OSError:
        return ""


def _in_project(program: Path, here: Path) -> bool:
    root = project_root(str(here))
    return program.resolve().is_relative_to(root) or program.is_relative_to(root)


def _asking_env(box: Scratch) -> dict[str, str]:
    """The person's settings, with no network and with the manager's own notes kept elsewhere."""
    usual = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "mise")
    state = Path(os.environ.get("MISE_STATE_DIR") or usual)
    box.state.mkdir()
    for name in ("trusted-configs", "ignored-configs"):
        if (state / name).is_dir():
            (box.state / name).symlink_to(state / name)
    proxies = {name: value for name, value in box.env.items() if name.upper().endswith("_PROXY")}
    mise = {"MISE_STATE_DIR": str(box.state), "MISE_CACHE_DIR": str(box.tmp)}
    # A project's [env] and [hooks] can run commands.
    mise |= dict.fromkeys(("MISE_OFFLINE", "MISE_NO_ENV", "MISE_NO_HOOKS"), "1")
    return os.environ | proxies | mise
