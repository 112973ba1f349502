"""A report as SARIF 2.1.0, for code scanning."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from msgspec.structs import replace

from canary import __version__
from canary.config.places import matching_files
from canary.core.reasons import Reason
from canary.registry.lookup import Registry
from canary.report.located import Located

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_ROOT = "SRCROOT"


def sarif(results: Iterable[Located], root: Path) -> str:
    """Paths inside `root` are relative to it."""
    listed = list(results)
    codes = list(dict.fromkeys(each.code for each in listed))
    rules = list(map(_rule, codes))
    run = {
        "tool": {"driver": {"name": "canary", "version": __version__, "rules": rules}},
        "originalUriBaseIds": {_ROOT: {"uri": root.as_uri().removesuffix("/") + "/"}},
        "results": [_result(each, root, codes.index(each.code)) for each in listed],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(code: str) -> dict[str, Any]:
    """GitHub requires all three texts. A code that is no reason is a warning's."""
    meaning = code.meaning if isinstance(code, Reason) else "The hook has a weak point."
    verdict = code.verdict if isinstance(code, Reason) else None
    outcome = f"Its usual verdict is {verdict}." if verdict else "It never fails a run."
    full = f"{meaning} {outcome}"
    step = "The message names the cause, and the fix if one is known. `canary verify` tests a fix."
    texts = {"shortDescription": meaning, "fullDescription": full, "help": f"{full} {step}"}
    return {"id": code} | {name: {"text": _plain(text)} for name, text in texts.items()}


def _result(located: Located, root: Path, rule_index: int) -> dict[str, Any]:
    finding, file = located.finding, located.file or _stand_in(located.finding.harness, root)
    artifact = {"uri": file.absolute().as_uri()}
    if inside := replace(located, file=file.absolute()).path_from(root):
        artifact = {"uri": quote(os.fsencode(inside)), "uriBaseId": _ROOT}
    place = {"artifactLocation": artifact, "region": {"startLine": located.line}}
    return {
        "ruleId": located.code,
        "ruleIndex": rule_index,
        "level": located.level,
        "message": {"text": _plain(located.message)},
        "properties": {"harness": finding.harness, "evidence": finding.evidence},
        "locations": [{"physicalLocation": place}],
    }


def _stand_in(harness_id: str | None, root: Path) -> Path:
    """GitHub refuses a result with no file. This is where the project's hooks are, or belong."""
    harnesses = Registry().harnesses
    named = [each for each in harnesses if each.id == harness_id]
    files = (file for each in named or harnesses for file in each.config.files)
    patterns = [file.path for file in files if file.scope == "project"]
    present = [path for pattern in patterns for path in matching_files(root, pattern)]
    usual = [root / pattern for pattern in patterns if named and "*" not in pattern]
    return next(iter(present + usual), root / ".canary.toml")


def _plain(text: str) -> str:
    """In SARIF's plain text, square brackets make a link and braces a placeholder."""
    text = re.sub(r"(?<!\\)(\\*)([][])", r"\1\1\\\2", text)
    return text.replace("{", "{{").replace("}", "}}")
