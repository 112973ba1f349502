"""Takes the secrets out of a report that leaves the machine."""

from contextlib import suppress
from copy import copy
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import Any, TypeVar

from canary.base.errors import CanaryError
from canary.config.discovery import discover
from canary.config.document import Document
from canary.config.reading import read_document
from canary.config.secrets import Secrets
from canary.core.findings import Finding, Report
from canary.hook.folders import project_root
from canary.registry.lookup import Registry

_Report = TypeVar("_Report", bound=Report)
# Not hook files, but a hook may well read them.
_BESIDE = (".env", ".env.local", ".envrc", ".mcp.json", ".canary.toml")


def secrets_around(start: Path, findings: list[Finding]) -> Secrets:
    """Those in every harness's settings, and in the files that the findings are about."""
    documents: dict[Path, Document] = {}
    for harness in Registry().harnesses:
        with suppress(CanaryError):
            documents |= {each.path: each.document for each in discover(harness, start).sources}
    files = {Path(each.extra["file"]) for each in findings if each.extra.get("file")}
    files |= {
        Path(folder, name) for folder in (start, project_root(str(start))) for name in _BESIDE
    }
    return Secrets([*documents.values(), *map(read_document, files - documents.keys())])


def without_secrets(report: _Report, secrets: Secrets) -> _Report:
    hidden = copy(report)
    vars(hidden).update({name: hide_in(value, secrets) for name, value in vars(report).items()})
    return hidden


def hide_in(value: Any, secrets: Secrets) -> Any:
    if isinstance(value, Finding):
        texts = {
            name: hide_in(getattr(value, name), secrets) for name in ("detail", "fix", "extra")
        }
        return replace(value, **texts)
    if isinstance(value, dict):
        return {k: v if k == "file" else hide_in(v, secrets) for k, v in value.items()}
    if type(value) in (list, tuple):
        return type(value)(hide_in(item, secrets) for item in value)
    if isinstance(value, str) and not isinstance(value, Enum):
        hidden = secrets.hide(value)
        return value if hidden == value else hidden
    return value
