"""A report as SARIF 2.1.0, for code scanning."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from canary import __version__
from canary.report.located import Located

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_ROOT = "SRCROOT"


def sarif(results: Iterable[Located], root: Path) -> str:
    """Paths inside `root` are relative to it."""
    listed = list(results)
    codes = list(dict.fromkeys(each.finding.reason for each in listed))
    rules = [{"id": code, "shortDescription": {"text": code.meaning}} for code in codes]
    run = {
        "tool": {"driver": {"name": "canary", "version": __version__, "rules": rules}},
        "originalUriBaseIds": {_ROOT: {"uri": root.as_uri().removesuffix("/") + "/"}},
        "results": [_result(each, root, codes.index(each.finding.reason)) for each in listed],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _result(located: Located, root: Path, rule_index: int) -> dict[str, Any]:
    finding = located.finding
    result: dict[str, Any] = {
        "ruleId": finding.reason,
        "ruleIndex": rule_index,
        "level": located.level,
        "message": {"text": located.message},
        "properties": {"harness": finding.harness, "evidence": finding.evidence},
    }
    if located.file:
        artifact = {"uri": located.file.as_uri()}
        if inside := located.path_from(root):
            artifact = {"uri": quote(os.fsencode(inside)), "uriBaseId": _ROOT}
        place = {"artifactLocation": artifact, "region": {"startLine": located.line}}
        result["locations"] = [{"physicalLocation": place}]
    return result
