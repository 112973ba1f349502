"""TOML config files. Libraries give no places, so a value's line is found by its text."""

import json
import re
import tomllib

from canary.config.document import Document, Malformed, Span
from canary.core.jsondata import strings


def parse(document: Document) -> None:
    """Fills in data and the spans of strings. Raises Malformed."""
    try:
        document.data = tomllib.loads(document.text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+), column (\d+)", str(error))
        line, column = map(int, place.groups()) if place else (document.text.count("\n") + 1, 1)
        raise Malformed(str(error).split(" (at ")[0].lower(), line, column) from error
    searched: dict[str, int] = {}
    for path, value in strings(document.data):
        spellings = (json.dumps(value, ensure_ascii=False), f"'{value}'", value.split("\n")[0])
        places = (document.text.find(each, searched.get(value, 0)) for each in spellings)
        if (at := next((at for at in places if at >= 0), None)) is not None:
            searched[value] = at + 1
            for length in range(1, len(path) + 1):
                document.spans.setdefault(path[:length], Span(at, at, at))
