"""Loads canary's modules once, then forks one `canary` for each request from tests/forking.py.

It runs no command itself, so each child starts as a fresh process that has read canary's own files.
For hooks it loads as little as it can, since `emit` runs without `json` and must be tested so.
"""

import atexit
import gc
import marshal
import os
import socket
import sys
from contextlib import suppress


def serve(line):
    """Returns only in a child, which has by then become the process that was asked for."""
    incoming = line.makefile("rb")
    while descriptors := socket.recv_fds(line, 1, 4)[1]:
        line.sendall(marshal.dumps("ready"))
        request = marshal.load(incoming)
        if (child := os.fork()) == 0:
            incoming.close()
            line.close()
            return become(descriptors, *request)
        for descriptor in descriptors:
            os.close(descriptor)
        line.sendall(marshal.dumps(child))
        line.sendall(marshal.dumps(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])))
    os._exit(0)


def become(descriptors, command, env, umask):
    *streams, folder = descriptors
    os.fchdir(folder)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    for descriptor in descriptors:
        os.close(descriptor)
    os.umask(umask)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[:] = command


def read_shipped_data():
    """Fills the caches that every command but a hook would fill for itself."""
    from canary.registry.knowledge import Knowledge
    from canary.registry.lookup import Registry
    from canary.registry.rulebook import load_rulebook
    from canary.transcripts.audit.rules import audit_rules

    registry = Registry()
    for harness in (*registry.harnesses, registry.generic):
        load_rulebook(harness.id)
        Knowledge(harness, registry.folders)
        audit_rules(harness.id, registry.folders)


def leave(statuses):
    """The last exit handler. Tearing the modules down would cost more than most commands."""
    with suppress(OSError, ValueError):  # Python's own exit deals with a broken stream
        sys.stdout.flush()
        sys.stderr.flush()
        if statuses and isinstance(statuses[0], int):
            os._exit(statuses[0])


if __name__ == "__main__":
    atexit.register(leave, statuses := [])
    for module in sys.argv[2:]:
        with suppress(Exception):  # the command that needs a broken module will say so
            __import__(module)
    if "canary.cli.main" in sys.modules:
        with suppress(Exception):
            read_shipped_data()
    from canary.entry import main

    gc.freeze()  # or each child's collector would copy every page
    serve(socket.socket(fileno=int(sys.argv[1])))
    try:
        sys.exit(main())
    except SystemExit as stop:
        statuses.append(stop.code)
        raise
