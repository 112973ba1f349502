"""The `canary` command. What runs inside a hook is dispatched before click can load."""

import gc
import sys

HOOK_COMMANDS = ("emit", "say", "gate")


def main() -> None:
    # Imports make many objects and no garbage, so the default collects for nothing.
    gc.set_threshold(50_000)
    arguments = sys.argv[1:]
    if arguments and arguments[0] in HOOK_COMMANDS and arguments[1:2] not in (["--help"], ["-h"]):
        from canary.hook.failopen import run_hook

        status = run_hook(arguments[0], arguments[1:])
    else:
        from canary.cli.main import run

        status = run(arguments)
    gc.freeze()  # spares the last collection
    sys.exit(status)
