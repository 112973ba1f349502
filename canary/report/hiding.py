"""Takes the secrets out of a report that leaves the machine."""

from copy import copy
from dataclasses import replace
from enum import Enum
from typing import Any, TypeVar

from canary.config.secrets import Secrets
from canary.core.findings import Finding, Report

_Report = TypeVar("_Report", bound=Report)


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
