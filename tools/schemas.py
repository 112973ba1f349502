"""JSON Schemas for docs/schemas, drawn from the types that write each format."""

import json
from typing import Any

import msgspec

from canary.core.findings import JSON_FIELDS, Finding
from canary.core.runs import Run
from canary.registry.observations import Observations
from canary.report.as_json import SCHEMA

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def schemas() -> dict[str, str]:
    """By file name."""
    found = {
        "report": _report(),
        "observations": msgspec.json.schema(Observations),
        "run": msgspec.json.schema(Run),
    }
    return {
        f"{name}.schema.json": json.dumps(_DIALECT | schema, indent=1) + "\n"
        for name, schema in found.items()
    }


def _report() -> dict[str, Any]:
    definitions = msgspec.json.schema(Finding)["$defs"]
    finding = definitions["Finding"]
    finding["properties"] = {name: finding["properties"][name] for name in JSON_FIELDS}
    finding["properties"]["reason"] = {"type": "string"}  # later releases add reasons
    definitions.pop("Reason", None)
    for definition in definitions.values():
        definition.pop("description", None)
    finding["required"] = list(finding["properties"])
    properties = {
        "schema": {"const": SCHEMA},
        "verdict": {"$ref": "#/$defs/Verdict"},
        "findings": {"type": "array", "items": {"$ref": "#/$defs/Finding"}},
        "notes": {"type": "array", "items": {"type": "string"}},
    }
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "$defs": definitions,
    }
