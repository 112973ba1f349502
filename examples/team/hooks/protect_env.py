"""A guard for the file tools."""

import json
import sys

from touched import touched

if any(path.endswith(".env") for path in touched(json.load(sys.stdin))):
    print("Leave that file alone: it holds secrets.", file=sys.stderr)
    sys.exit(2)
