"""A linter that tells the model what it found after a write."""

import json
import re
import sys
from pathlib import Path

from touched import touched

payload = json.load(sys.stdin)
for path in (Path(name) for name in touched(payload) if name.endswith(".py")):
    source = path.read_text()
    names = re.findall(r"(?m)^import (\w+)$", source)
    if unused := [name for name in names if f"{name}." not in source]:
        text = f"{path.name}: unused import {', '.join(unused)}"
        answer = {"hookEventName": payload["hook_event_name"], "additionalContext": text}
        print(json.dumps({"hookSpecificOutput": answer}))
        break
