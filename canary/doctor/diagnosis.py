"""What a rule is, and what it reports."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from canary.config.setup import ConfiguredHook, Source
from canary.core.findings import Evidence
from canary.core.reasons import Verdict

# `verify` acts on the family: it does not run what `trust` or `switch` holds back, and blames
# `command` only for a hook that failed.
Family = Literal["config", "switch", "trust", "command", "delivery", "style"]


@dataclass(frozen=True)
class Rule:
    code: str
    family: Family
    verdict: Verdict | None  # None for advice, which never fails a run
    summary: str

    @property
    def as_advice(self) -> "Rule":
        """For a case in which the hook may well work."""
        return replace(self, verdict=None)


@dataclass(frozen=True)
class Diagnosis:
    rule: Rule
    source: Source
    line: int
    detail: str
    fix: str | None
    hooks: tuple[ConfiguredHook, ...] = ()  # every hook that it affects, wherever configured
    evidence: Evidence = "predicted"


def about(
    hook: ConfiguredHook, rule: Rule, detail: str, fix: str | None, line: int | None = None
) -> Diagnosis:
    return Diagnosis(rule, hook.source, line or hook.line, detail, fix, (hook,))


def by_source(hooks: Iterable[ConfiguredHook]) -> dict[Source, tuple[ConfiguredHook, ...]]:
    grouped: dict[Source, list[ConfiguredHook]] = {}
    for hook in hooks:
        grouped.setdefault(hook.source, []).append(hook)
    return {source: tuple(listed) for source, listed in grouped.items()}


def spelled(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def setting(source: Source, key: str, value: Any) -> str:
    """One key and its value in the file's format, as a line for pasting."""
    if source.path.suffix == ".toml":
        return f"  {key} = {spelled(value)}"
    return f"  {spelled(key)}: {spelled(value)}"
