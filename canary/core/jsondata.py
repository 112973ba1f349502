"""Reading and walking JSON values."""

import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

JsonPath = tuple[str | int, ...]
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


def strings(value: Any) -> Iterator[tuple[JsonPath, str]]:
    """Every string in `value` with its path, in document order."""
    pending: list[tuple[JsonPath, Any]] = [((), value)]
    while pending:
        path, item = pending.pop()
        if isinstance(item, str):
            yield path, item
        elif isinstance(item, dict):
            pending += [((*path, key), item[key]) for key in reversed(item)]
        elif isinstance(item, list):
            pending += [((*path, index), item[index]) for index in reversed(range(len(item)))]


def spell_path(path: JsonPath, *, any_index: bool = False) -> str:
    """The path as a JMESPath expression."""
    spelled = ""
    for step in path:
        if isinstance(step, int):
            spelled += "[*]" if any_index else f"[{step}]"
        else:
            spelled += "." + (step if _IDENTIFIER.fullmatch(step) else json.dumps(step))
    return spelled.removeprefix(".") or "@"
