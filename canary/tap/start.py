"""`python -I -S start.py TAP` runs a tap whatever HOME and PYTHONPATH are."""

import os
import sys

if __name__ == "__main__":
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))

    from canary.tap.recording import run

    try:
        sys.exit(run(sys.argv[1]))
    except Exception as error:
        # Some harnesses deny the action on any exit status but 0.
        print(f"canary: the tap failed: {error!r}", file=sys.stderr)
