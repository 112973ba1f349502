"""Fetches the releases that the live tests and the recorder run, while there is still a network.

python -m tools.fetch [HARNESS@VERSION...]
"""

import sys
from concurrent.futures import ThreadPoolExecutor

from canary.base.errors import Unavailable
from canary.registry.lookup import Registry
from canary.session import releases
from canary.session.programs import Target, targets
from tools.record import recorded_releases


def fetch(target: Target) -> None:
    try:
        releases.fetch(target.harness, target.release or "pinned")
    except Unavailable as error:
        # The tests that need it will skip, or fail in CI.
        print(f"NOT FETCHED {target.harness.id}@{target.release}: {error}", file=sys.stderr)


def main(names: list[str]) -> None:
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(fetch, targets(names or recorded_releases(), Registry(shipped_only=True))))


if __name__ == "__main__":
    main(sys.argv[1:])
