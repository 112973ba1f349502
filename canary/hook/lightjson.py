"""JSON through the interpreter's C scanner. Importing `json` costs most of a second interpreter."""

from __future__ import annotations

from _json import encode_basestring_ascii, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Settings:
    strict = False
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float

    @staticmethod
    def parse_int(digits: str) -> int | float:
        # int() refuses thousands of digits.
        return int(digits) if len(digits) < 100 else float(digits)


def loads(text: str) -> Any:
    """Returns the first JSON value in `text`. Raises ValueError if there is none."""
    try:
        return _scanner()(text.lstrip(), 0)[0]
    except (StopIteration, SystemError, RecursionError) as error:
        # The scanner raises SystemError for bad input when `json.decoder` is not loaded.
        raise ValueError("not JSON") from error


def _scanner() -> Any:
    try:
        return make_scanner(_Settings)  # type: ignore[arg-type]
    except AttributeError:
        # The scanner is private, and a later Python may ask for more settings.
        from json import JSONDecoder

        return JSONDecoder(strict=False, parse_int=_Settings.parse_int).raw_decode


def dumps(value: Any) -> str:
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if isinstance(value, dict):
        return "{" + ",".join(f"{dumps(key)}:{dumps(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(dumps, value)) + "]"
    if isinstance(value, bool):
        return "true" if value else "false"
    return "null" if value is None else repr(value)
