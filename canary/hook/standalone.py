"""`python -I -S standalone.py emit ...` runs a hook command whatever HOME and PYTHONPATH are."""

import gc
import os
import sys

if __name__ == "__main__":
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))

    from canary.hook.failopen import run_hook

    status = run_hook(sys.argv[1], sys.argv[2:])
    gc.freeze()  # spares the last collection
    sys.exit(status)
