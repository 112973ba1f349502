"""The table as one self-contained page. Its scripts build it from data, which stays text."""

import json
import re
from importlib.resources import files

from canary.report.table.content import GENERATOR, HarnessTable
from canary.report.table.page_data import page_data

# They share one scope, and the last one starts the page.
_SCRIPTS = (
    *("elements", "grid", "address", "key", "cells", "evidence"),
    *("overview", "answer", "rewrites", "mods", "receives", "measurements", "main"),
)


def html(entries: list[HarnessTable]) -> str:
    def read(name: str) -> str:
        return (files("canary.report.table") / "page" / name).read_text(encoding="utf-8")

    parts = {
        "generator": GENERATOR,
        "css": read("page.css"),
        "js": "\n".join(read(f"{name}.js") for name in _SCRIPTS),
        # No text of anybody's can close the script element.
        "data": json.dumps(page_data(entries), separators=(",", ":")).replace("<", "\\u003c"),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda found: parts[found[1]], read("page.html"))
