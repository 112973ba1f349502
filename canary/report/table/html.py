"""The table as one self-contained page. Its script builds it from the table's JSON."""

import json
import re
from importlib.resources import files
from typing import Any

from canary.probe.scenarios import SCENARIOS
from canary.registry.cell_words import LEGEND
from canary.report.table.as_json import table_data
from canary.report.table.content import GENERATOR, ROLE_TITLES, HarnessTable


def html(entries: list[HarnessTable]) -> str:
    data: dict[str, Any] = table_data(entries) | {"legend": LEGEND, "roles": ROLE_TITLES}
    data["scenarios"] = {name: scenario.about for name, scenario in SCENARIOS.items()}
    for harness in data["harnesses"]:
        harness["cells"] = [
            {key: value for key, value in cell.items() if value is not None}
            for cell in harness["cells"]
        ]
    page = files("canary.report.table") / "page"
    parts = {name: (page / f"page.{name}").read_text(encoding="utf-8") for name in ("css", "js")}
    # No text of anybody's can close the script element.
    parts["data"] = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    parts["generator"] = GENERATOR
    template = (page / "page.html").read_text(encoding="utf-8")
    return re.sub(r"\{\{(\w+)\}\}", lambda found: parts[found[1]], template)
