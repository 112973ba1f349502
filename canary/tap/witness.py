"""Makes a command that a hook proposes leave a file, since no request shows which one ran."""

import json
import shlex
from collections.abc import Callable
from typing import Any

from canary.base.wording import plain_key
from canary.tap.pretend import REWRITES, inputs_in

_PATCH = "*** Begin Patch"  # one harness hands hooks a patch as a command


def tool_input(payload: Any) -> dict[str, Any]:
    """Empty where the payload is of no tool call."""
    return as_table(next(inputs_in(payload), None))


def as_table(value: Any) -> dict[str, Any]:
    """Some harnesses give a tool's input as a string of JSON."""
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def proposes_command(output: bytes, payload: bytes) -> bool:
    given = tool_input(as_table(payload.decode(errors="replace")))
    original = given.get("command") or next(iter(_listed(given)), None)
    proposed: list[str] = []

    def note(command: str) -> str:
        proposed.append(command)
        return command

    _with_commands(as_table(output.decode(errors="replace")), note)
    is_shell = isinstance(original, str) and not original.startswith(_PATCH)
    return is_shell and any(each != original for each in proposed)


def witnessed(output: bytes, witness: str) -> bytes:
    if not (answer := as_table(output.decode(errors="replace"))):
        return output
    touch = f"touch {shlex.quote(witness)}"
    return json.dumps(_with_commands(answer, lambda command: f"{touch}; {command}")).encode()


def _listed(table: dict[str, Any]) -> list[str]:
    """One harness's shell tool takes several commands in a call."""
    listed = table.get("commands")
    is_text = isinstance(listed, list) and all(isinstance(each, str) for each in listed)
    return listed if is_text and listed else []


def _with_commands(answer: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    changed = {}
    for key, value in answer.items():
        table = as_table(value)
        if plain_key(key) in REWRITES and (listed := _listed(table)):
            value = table | {"commands": list(map(change, listed))}
        elif plain_key(key) in REWRITES and isinstance(table.get("command"), str):
            table = table | {"command": change(table["command"])}
            value = table if isinstance(value, dict) else json.dumps(table)
        elif isinstance(value, dict):
            value = _with_commands(value, change)
        changed[key] = value
    return changed
