"""The files that canary makes up for a hook that looks for one, and the fields in them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from canary.search.triggers import PLAIN

MARK = "canary_value"  # the preloaded code knows a made-up document by this key
FRONT_MATTER = f"---\n{MARK}: 1\n---\ncanary_body\n"
_FIELD = re.compile(r"(?m)^([\w.-]+)(: | = |=)(.*)$")
_FIRST_NUMBER = 101  # each field gets one of its own, by which a test on it is known


def contents_for(path: Path) -> list[str]:
    """The likeliest first."""
    table = json.dumps({MARK: 1}) + "\n"
    by_ending = {".json": [table, '["canary"]\n'], ".jsonl": [table], ".md": [PLAIN]}
    by_ending[".yaml"] = by_ending[".yml"] = [f"{MARK}: 1\n"]
    return by_ending.get(path.suffix, [PLAIN, f"{_FIRST_NUMBER}\n", table])


def values_for(text: str, key: str, usual: str) -> list[Any]:
    """For a new field. `usual` is the type of the hook's own default, if it has one."""
    number = _FIRST_NUMBER + len(list(fields_of(text)))
    values = {"int": number, "str": f"canary_{key}", "dict": {}, "list": ["canary"], "bool": True}
    return [values[usual]] if usual in values else list(values.values())[:4]


def fields_of(text: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The keys and the value of each, but for the mark."""

    def inside(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
        if isinstance(value, dict) and value:
            yield from (each for key in value for each in inside(value[key], (*keys, key)))
        elif keys != (MARK,):
            yield keys, value

    lines = {found[1]: found[3] for found in _FIELD.finditer(text)}
    return inside(_table(text) or lines or {MARK: 1}, ())


def with_field(text: str, keys: tuple[str, ...], value: Any) -> str:
    if (whole := _table(text)) is not None:
        table = whole
        for key in keys[:-1]:
            table[key] = table[key] if isinstance(table.get(key), dict) else {}
            table = table[key]
        table[keys[-1]] = value
        return json.dumps(whole) + "\n"
    key, lines = keys[-1], list(_FIELD.finditer(text))
    joint = lines[0][2] if lines else " = "
    is_bare = isinstance(value, str) and joint != " = "
    line = f"{key}{joint}{value if is_bare else json.dumps(value)}"
    if own := next((found for found in lines if found[1] == key), None):
        return text[: own.start()] + line + text[own.end() :]
    at = lines[-1].end() if lines else len(text.rstrip("\n"))
    return f"{text[:at]}\n{line}{text[at:]}"


def typed(text: str) -> Any:
    """A test shows a number or a truth as a text."""
    return json.loads(text) if re.fullmatch(r"true|false|-?(0|[1-9]\d*)(\.\d+)?", text) else text


def _table(text: str) -> dict[str, Any] | None:
    with suppress(ValueError):
        return dict(json.loads(text)) if text.startswith("{") else None
    return None
