"""The `--json` form of a report."""

import json
from typing import Any

from canary.core.findings import JSON_FIELDS, Finding, Report

SCHEMA = 1


def report_json(report: Report) -> str:
    findings = [_finding(finding) for finding in report.findings]
    head = {"schema": SCHEMA, "verdict": report.verdict, "findings": findings}
    return json.dumps(head | report.extra | {"notes": report.notes}, indent=2)


def _finding(finding: Finding) -> dict[str, Any]:
    return {name: getattr(finding, name) for name in JSON_FIELDS} | finding.extra
