"""TOML config files. Libraries give no places, so keys and values are found by their text."""

import json
import re
import tomllib

from canary.config.document import Document, Malformed, Span
from canary.core.jsondata import JsonPath, strings

_KEY = r"""(?:[\w-]+|"[^"\n]*"|'[^'\n]*')"""
# A string of several lines is matched only so that nothing in it passes for a key.
_LINES = re.compile(
    r'"""(?:\\.|[^\\])*?"""' + r"|'''.*?'''|#[^\n]*"
    rf"|^[ \t]*(?:(?P<open>\[\[?) *(?P<table>{_KEY}(?: *\. *{_KEY})*) *\]\]?[ \t]*(?=#|\r?$)"
    rf"|(?P<key>{_KEY})[ \t]*[=.])",
    re.MULTILINE | re.DOTALL,
)


def parse(document: Document) -> None:
    """Fills in data and the spans of strings. Raises Malformed."""
    try:
        document.data = tomllib.loads(document.text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+), column (\d+)", str(error))
        line, column = map(int, place.groups()) if place else (document.text.count("\n") + 1, 1)
        raise Malformed(str(error).split(" (at ")[0].lower(), line, column) from error
    _find_keys(document)
    searched: dict[str, int] = {}
    for path, value in strings(document.data):
        spellings = (json.dumps(value, ensure_ascii=False), f"'{value}'", value.split("\n")[0])
        places = (document.text.find(each, searched.get(value, 0)) for each in spellings)
        if (at := next((at for at in places if at >= 0), None)) is not None:
            searched[value] = at + 1
            for length in range(1, len(path) + 1):
                document.spans.setdefault(path[:length], Span(at, at, at))


def _find_keys(document: Document) -> None:
    """Notes where each table and each key that starts a line stands."""
    table: JsonPath = ()
    last: dict[JsonPath, int] = {}  # the index reached in each array of tables
    for found in _LINES.finditer(document.text):
        path = table
        if found["table"]:
            *outer, name = (each.strip("\"'") for each in re.findall(_KEY, found["table"]))
            path = ()
            for step in outer:
                path = (
                    (*path, step, last[(*path, step)]) if (*path, step) in last else (*path, step)
                )
            table = path = (*path, name)
            if found["open"] == "[[":
                last[path] = last.get(path, -1) + 1
                table = path = (*path, last[path])
        elif found["key"]:
            path = (*table, found["key"].strip("\"'"))
        for length in range(1, len(path) + 1):
            document.spans.setdefault(path[:length], Span(*[found.start()] * 3))
