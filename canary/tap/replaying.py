"""`python -I -S replaying.py ORDERS` runs one hook on many payloads, from inside the sandbox.

ORDERS is a file of `marshal` data. The status and the output of each run go into ORDERS.done.
"""

import marshal
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

_KEPT = 100_000  # bytes of each stream


def _run(orders: dict[str, Any], number: int) -> tuple[int | None, bytes, bytes]:
    state = f"{os.environ['CANARY_STATE']}/{number}"
    try:
        done = subprocess.run(
            orders["command"],
            input=orders["payloads"][number],
            capture_output=True,
            timeout=orders["limit"],
            env=os.environ | {"CANARY_STATE": state},
            check=False,
        )
    except (subprocess.TimeoutExpired, OSError):
        return None, b"", b""
    return done.returncode, done.stdout[:_KEPT], done.stderr[:_KEPT]


def main(path: str) -> None:
    with open(path, "rb") as file:
        orders = marshal.load(file)
    with ThreadPoolExecutor(orders["at_once"]) as pool:
        runs = list(pool.map(lambda n: _run(orders, n), range(len(orders["payloads"]))))
    with open(f"{path}.done", "wb") as file:
        marshal.dump(runs, file)


if __name__ == "__main__":
    main(sys.argv[1])
