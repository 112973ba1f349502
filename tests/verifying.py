"""Constructed hooks in Claude Code's form, and `verify` on them."""

import json

from tests.support import report

TEXT = "Run the linter before you finish"


def context(event, text=TEXT):
    answer = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
    return f"printf '%s\\n' '{json.dumps(answer)}'"


def configure(path, *hooks, **settings):
    """Each hook is an event, a command, and perhaps further keys."""
    table = {}
    for event, command, *more in hooks:
        handler = {"type": "command", "command": command} | (more[0] if more else {})
        group = {"matcher": handler.pop("matcher", ""), "hooks": [handler]}
        table.setdefault(event, []).append(group)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"hooks": table} | settings, indent=1))


def verify(*flags, search=False, **options):
    flags += ("--no-search",) * (not search)
    status, found = report("verify", "--yes", "--assume-trusted", *flags, **options)
    return status, found["findings"]


def reasons(findings):
    return [finding["reason"] for finding in findings]
