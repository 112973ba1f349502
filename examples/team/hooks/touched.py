"""Which files a tool call writes. Codex sends a patch, and no file_path."""

import re


def touched(payload):
    call = payload["tool_input"]
    patched = re.findall(r"(?m)^\*\*\* (?:Add|Update) File: (.*)$", call.get("command", ""))
    return patched or [call.get("file_path", "")]
