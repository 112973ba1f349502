"""Reading and walking JSON values."""

import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

JsonPath = tuple[str | int, ...]
_CONTAINERS = (dict, list)
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class TooDeep(ValueError):
    """Past orjson's 1,024 levels, and the interpreter's recursion limit."""


def loads(data: bytes) -> Any:
    """Raises ValueError. Accepts what JavaScript writes and orjson refuses."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        # Lone surrogates, huge integers, invalid UTF-8, a byte-order mark.
        text = data.decode("utf-8-sig", "replace")
    try:
        return DECODER.decode(text)
    except RecursionError as error:
        raise TooDeep("nested too deeply") from error


def _integer(digits: str) -> int | float:
    return int(digits) if len(digits) < 19 else float(digits)


DECODER = json.JSONDecoder(strict=False, parse_int=_integer)


def strings(value: Any, holding: str = "") -> Iterator[tuple[JsonPath, str]]:
    """Yields every string in `value` that has `holding` in it, with its path, in document order."""
    if isinstance(value, str) and holding in value:
        yield (), value
    pending: list[tuple[JsonPath, Iterator[tuple[str | int, Any]]]] = []
    if isinstance(value, _CONTAINERS):
        pending.append(((), _children(value)))
    while pending:
        path, children = pending[-1]
        for step, item in children:
            if isinstance(item, str):
                if holding in item:
                    yield (*path, step), item
            elif isinstance(item, _CONTAINERS):
                pending.append(((*path, step), _children(item)))
                break
        else:
            pending.pop()


def _children(value: Any) -> Iterator[tuple[str | int, Any]]:
    return iter(value.items()) if isinstance(value, dict) else enumerate(value)


def spell_path(path: JsonPath, *, any_index: bool = False) -> str:
    """Returns the path as a JMESPath expression."""
    spelled = ""
    for step in path:
        if isinstance(step, int):
            spelled += "[*]" if any_index else f"[{step}]"
        else:
            spelled += "." + (step if _IDENTIFIER.fullmatch(step) else json.dumps(step))
    return spelled.removeprefix(".") or "@"
