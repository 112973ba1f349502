"""`verify --as-if`: the hook sees the pretend command, and the harness never does."""

import json
import re
from collections.abc import Iterator
from typing import Any

from canary.base.wording import plain_key

# The keys under which a hook hands the harness another input for the tool.
REWRITES = {
    "updatedinput", "toolinput", "modifiedargs", "overwrite", "updatedpermissions", "args",
    "updatedtoolinput", "modifiedinput", "newinput", "overrideinput",
}  # fmt: skip
INPUTS = ("tool_input", "toolInput", "toolArgs")
_CALLS = ("tool_call", "tool_result")
_COMMANDS = ("command", "cmd", "commandline")


def inputs_in(payload: Any) -> Iterator[Any]:
    """Yields the tool's input, from each place where a harness may put it."""
    yield from (payload[key] for key in INPUTS if key in payload)
    calls = [payload[key] for key in _CALLS if key in payload] + [payload] * ("toolName" in payload)
    yield from (call["input"] for call in calls if isinstance(call, dict) and "input" in call)


def swap_for(payload: bytes, swaps: list[tuple[str, str]]) -> tuple[str, str] | None:
    """The harmless command that this call holds, with its pretend one."""
    plain = pretending(payload, "", "")
    return next((swap for swap in swaps if pretending(payload, *swap) != plain), None)


def pretending(payload: bytes, harmless: str, pretend: str) -> bytes:
    try:
        return json.dumps(_swapped(json.loads(payload), harmless, pretend)).encode()
    except ValueError:
        return payload


def defused(output: bytes, payload: bytes, harmless: str, pretend: str) -> bytes:
    """The output with the harmless input in place of any that the hook proposes."""
    text = output.decode("utf-8", "replace")
    try:
        sent = json.loads(payload)
        safe = _swapped(next(inputs_in(sent)), pretend, harmless)
        safe = json.loads(safe) if isinstance(safe, str) else safe
    except (ValueError, StopIteration, TypeError):
        safe = {"command": harmless}
    try:
        return json.dumps(_with_input(json.loads(text), safe, harmless)).encode()
    except (ValueError, RecursionError):
        pass
    # A harness may find JSON where Python does not, so no rewriting key may stay readable.
    names = "|".join("[_-]?".join(name) for name in sorted({*REWRITES, *_COMMANDS}))
    key = rf"""(?i)(["'])((?:{names})|[^"'\n]*\\u[^"'\n]*)\1(\s*:)"""
    return re.sub(key, r"\1withheld\1\3", text).encode()


def _swapped(value: Any, old: str, new: str) -> Any:
    if isinstance(value, dict):
        return {key: _swapped(item, old, new) for key, item in value.items()}
    if isinstance(value, list):
        return [_swapped(item, old, new) for item in value]
    if not isinstance(value, str):
        return value
    if value.startswith(("{", '["')) and value != old:
        try:
            return json.dumps(_swapped(json.loads(value), old, new))
        except ValueError:
            pass
    return new if value == old else value


def _with_input(value: Any, safe: Any, harmless: str) -> Any:
    if isinstance(value, list):
        return [_with_input(item, safe, harmless) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, item in value.items():
        if plain_key(key) in _COMMANDS:
            kept[key] = harmless
        elif plain_key(key) not in REWRITES:
            kept[key] = _with_input(item, safe, harmless)
        elif isinstance(item, dict | str):
            kept[key] = safe if isinstance(item, dict) else json.dumps(safe)
    return kept
