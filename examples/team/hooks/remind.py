"""A reminder that comes with a keyword in the prompt."""

import json
import sys

payload = json.load(sys.stdin)
if "migration" in payload.get("prompt", "").lower():
    text = "Every migration needs a way back."
    answer = {"hookEventName": payload["hook_event_name"], "additionalContext": text}
    print(json.dumps({"hookSpecificOutput": answer}))
