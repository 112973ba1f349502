"""A gate at the end of the turn. It sends the agent back once while a task is open."""

import json
import sys
from pathlib import Path

payload, tasks = json.load(sys.stdin), Path("TODO.md")
if not payload.get("stop_hook_active") and tasks.exists() and "[ ]" in tasks.read_text():
    print(json.dumps({"decision": "block", "reason": "TODO.md still has open tasks."}))
