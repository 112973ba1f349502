"""Stands between a harness and a person's hook during `canary verify`, and records what passes.

TAP.order says what to run. The record goes to TAP.call.PID. Both are in marshal's format.
"""

from __future__ import annotations

import marshal
import os
import select
import stat
import sys
import time

from canary.hook.failopen import write_bytes
from canary.hook.payload import read_input
from canary.tap.changes import changes, files_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MOST_OUTPUT = 2 << 20
_SIGKILL, _SIGPIPE = 9, 13
_SET_CHILD_SUBREAPER = 36
_OWN_TO_A_SHELL = ("PATH", "HOME", "SHLVL", "OLDPWD", "_", "LC_CTYPE")


def run(tap: str) -> int:
    with open(f"{tap}.order", "rb") as file:
        order = marshal.loads(file.read())
    payload = read_input()
    earlier = [n for n in os.listdir(os.path.dirname(tap)) if n.startswith(order["call_prefix"])]
    if os.path.exists(f"{tap}.stuck") or len(earlier) >= order["most_calls"]:
        os.unlink(f"{tap}.started.{os.getpid()}")
        return 0
    swap = None
    if order["swaps"]:
        from canary.tap.pretend import pretending, swap_for

        if swap := swap_for(payload, order["swaps"]):
            payload = pretending(payload, *swap)
    call: dict[str, Any] = {"start": time.time(), "payload": payload, "session": os.getsid(0)}
    streams = enumerate(("stdin", "stdout", "stderr"))
    call["sockets"] = tuple(
        name for number, name in streams if stat.S_ISSOCK(os.fstat(number).st_mode)
    )
    _keep(tap, call)  # in case the harness ends this process
    before = files_in(order["watched"])
    call |= _execute(order, payload, f"{tap}.input.{os.getpid()}")
    call |= _wrapped(f"{tap}.input.{os.getpid()}.report")
    witness = None
    if call["stdout"].lstrip().startswith(b"{") and b"command" in call["stdout"]:
        from canary.tap.witness import proposes_command, witnessed

        if proposes_command(call["stdout"], payload):
            # Some harnesses let a command write only in the project and the temporary folder.
            witness = call["witness"] = f"{tap.rsplit('/', 2)[0]}/tmp/rewritten-{time.time_ns()}"
    call["changed"] = None if before is None else changes(before, files_in(order["watched"]))
    _keep(tap, call)
    if call["ending"] != "exited":
        open(f"{tap}.stuck", "w").close()
    for descriptor, name in ((1, "stdout"), (2, "stderr")):
        output = call[name]
        if swap:
            from canary.tap.pretend import defused

            output = defused(output, payload, *swap)
        write_bytes(descriptor, witnessed(output, witness) if witness else output)
    return int(call["status"] or 0)


def _wrapped(report: str) -> dict[str, Any]:
    """What `say` or `gate` noted of the command behind it."""
    try:
        with open(report, "rb") as file:
            return {"wrapped": marshal.loads(file.read())}
    except (OSError, ValueError, EOFError):
        return {}


def _execute(order: dict[str, Any], payload: bytes, input_file: str) -> dict[str, Any]:
    env = dict(os.environ)
    if (given := order["launch_env"]) is not None:
        added = {n: v for n, v in env.items() if given.get(n) != v and n not in _OWN_TO_A_SHELL}
        env = order["env"] | added
    env["CANARY_TAP_REPORT"] = f"{input_file}.report"
    with open(input_file, "wb") as file:
        file.write(payload)
    pipes = {name: os.pipe() for name in ("stdout", "stderr")}
    actions: list[tuple[Any, ...]] = [(os.POSIX_SPAWN_OPEN, 0, input_file, os.O_RDONLY, 0)]
    actions += [(os.POSIX_SPAWN_DUP2, pipes[n][1], fd) for n, fd in (("stdout", 1), ("stderr", 2))]
    _adopt_orphans()
    command = order["command"]
    os.environ["PATH"] = env.get("PATH", os.defpath)
    start = time.time()
    try:
        child = os.posix_spawnp(
            command[0], command, env, file_actions=actions, setsigdef=[_SIGPIPE]
        )
    except (OSError, ValueError) as error:
        failure = {"status": 127, "stdout": b"", "stderr": f"{command[0]}: {error}".encode()}
        return failure | {"ending": "exited", "seconds": 0.0}
    for _, writing in pipes.values():
        os.close(writing)
    found = _watch(child, {reading: name for name, (reading, _) in pipes.items()}, order["limit"])
    return found | {"seconds": time.time() - start, "strays": _children()}


def _watch(child: int, pipes: dict[int, str], limit: float) -> dict[str, Any]:
    output = {name: bytearray() for name in pipes.values()}
    deadline, status, ending = time.monotonic() + limit, None, "exited"
    while pipes or status is None:
        for pipe in select.select(list(pipes), [], [], 0.05 if pipes else 0.001)[0]:
            output[pipes[pipe]] += (chunk := os.read(pipe, 1 << 16))
            if not chunk:
                del pipes[pipe]
        if status is None and (ended := os.waitpid(child, os.WNOHANG))[0]:
            status = os.waitstatus_to_exitcode(ended[1])
            status = status if status >= 0 else 128 - status
            deadline = time.monotonic() + 0.3  # something that it started may hold the pipes
        flooded = sum(map(len, output.values())) > MOST_OUTPUT
        if flooded or time.monotonic() > deadline:
            if status is None:
                os.kill(child, _SIGKILL)
                os.waitpid(child, 0)
                ending = "flooded" if flooded else "still-running"
            break
    kept = {name: bytes(content) for name, content in output.items()}
    return kept | {"status": status, "ending": ending, "holds_output": bool(pipes)}


def _adopt_orphans() -> None:
    """So that a daemon is still known as ours after it has left its group and its environment."""
    if sys.platform == "linux":
        try:
            import ctypes

            ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        except (ImportError, OSError, AttributeError):
            pass


def _children() -> list[int]:
    """Those that still run, where the system tells."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return []
    found = []
    for name in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else ()):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(name))
        except (OSError, ValueError, IndexError):
            pass
    return found


def _keep(tap: str, call: dict[str, Any]) -> None:
    draft = f"{tap}.draft.{os.getpid()}"
    with open(draft, "wb") as file:
        file.write(marshal.dumps(call))
    os.replace(draft, f"{tap}.call.{os.getpid()}")
