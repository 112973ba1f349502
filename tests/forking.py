"""Runs `canary` in a process of its own, without paying for Python's start and the imports."""

import atexit
import marshal
import os
import selectors
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from canary.cli.main import SECTIONS

EXECUTABLE = Path(sys.executable).with_name("canary")
LOCALE = {"LANG": "C.UTF-8"}
# Python reads these as it starts, which is too early for a fork.
READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ")
# Hooks get servers of their own, so that they see no module that only the other commands load.
FOR_EMIT = ("canary.hook.emit", "canary.hook.compiling", "canary.hook.pruning")
FOR_SAY = (*FOR_EMIT, "canary.hook.say", "canary.hook.gate")
FOR_HOOKS = {"emit": FOR_EMIT, "say": FOR_SAY, "gate": FOR_SAY}
FOR_THE_REST = (
    *("canary.cli.main", "tomlkit", "html", "gzip", "regress", "tree_sitter", "tree_sitter_bash"),
    *(f"canary.cli.{name}" for names in SECTIONS.values() for name in names),
)


def can_fork(env):
    """Whether a fork would behave as the `canary` on PATH does."""
    found = shutil.which("canary", path=env.get("PATH", ""))
    return (
        sys.platform == "linux"
        and threading.current_thread() is threading.main_thread()  # one request at a time
        and found is not None
        and os.path.samefile(found, EXECUTABLE)
        and {name: env[name] for name in env if name.startswith(READ_AT_START)} == LOCALE
    )


def run_forked(arguments, stdin, env, cwd, timeout):
    """As `subprocess.run` with captured text."""
    line = server(FOR_HOOKS.get(arguments[0] if arguments else "", FOR_THE_REST))
    command = [shutil.which("canary", path=env["PATH"]), *arguments]
    data = stdin.encode()
    folder = os.open(cwd or ".", os.O_PATH | os.O_DIRECTORY)
    (its_in, our_in), (our_out, its_out), (our_err, its_err) = os.pipe(), os.pipe(), os.pipe()
    with (
        line.makefile("rb") as replies,
        open(our_in, "wb", 0) as feed,
        open(our_out, "rb", 0) as out,
        open(our_err, "rb", 0) as err,
    ):
        child = None
        try:
            hand_over(line, [its_in, its_out, its_err, folder])
            marshal.load(replies)
            os.umask(umask := os.umask(0o077))
            line.sendall(marshal.dumps((command, env, umask)))
            child = marshal.load(replies)
            printed = exchange(feed, data, (out, err), command, timeout)
            return subprocess.CompletedProcess(command, marshal.load(replies), *printed)
        except BaseException:
            server.cache_clear()  # its replies are out of step now
            if child:
                with suppress(ProcessLookupError):
                    os.kill(child, signal.SIGKILL)
            raise


@cache
def server(modules):
    ours, theirs = socket.socketpair()
    script = Path(__file__).with_name("fork_server.py")
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", script, str(theirs.fileno()), *modules],
            pass_fds=[theirs.fileno()],
            env=LOCALE | {"HOME": os.devnull, "PATH": os.devnull},
            cwd="/",
            # Python sets up its streams for what they are at the start.
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        )
    atexit.register(process.communicate)
    atexit.register(ours.close)  # runs first, and ends the server
    return ours


def hand_over(line, descriptors):
    try:
        socket.send_fds(line, [b"."], descriptors)
    finally:
        for descriptor in descriptors:
            os.close(descriptor)


def exchange(feed, data, outputs, command, timeout):
    """Writes `data` while it reads each output to its end."""
    deadline, printed = time.monotonic() + timeout, dict.fromkeys(outputs, b"")
    os.set_blocking(feed.fileno(), False)
    with selectors.DefaultSelector() as waiting:
        waiting.register(feed, selectors.EVENT_WRITE)
        for output in outputs:
            waiting.register(output, selectors.EVENT_READ)
        while waiting.get_map():
            if (left := deadline - time.monotonic()) <= 0:
                raise subprocess.TimeoutExpired(command, timeout, *printed.values())
            for stream in [key.fileobj for key, _ in waiting.select(left)]:
                if stream is feed:
                    try:
                        more = data = data[feed.write(data) or 0 :]
                    except BrokenPipeError:
                        more = b""
                else:
                    printed[stream] += (more := stream.read(1 << 16))
                if not more:
                    waiting.unregister(stream)
                    stream.close()
    return [each.decode().replace("\r\n", "\n").replace("\r", "\n") for each in printed.values()]
