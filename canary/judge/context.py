"""What the judge knows of a hook beside its runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from canary.config.kinds import Kind, kind_of
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.reasons import Reason, Verdict
from canary.registry.knowledge import Knowledge
from canary.scenarios.scenario import CaughtError


@dataclass(frozen=True)
class Context:
    table: Knowledge | None = None  # names the cause of a loss, and predicts for a run by itself
    faults: Sequence[Finding] = ()  # doctor's, about this hook
    setup: Setup | None = None
    configured: ConfiguredHook | None = None
    loaded: dict[str, Any] | None = None  # of its module: the `names` of its hooks, and any `error`
    withheld_variable: str | None = None  # that its module names, and the harness does not get
    errors: Sequence[CaughtError] = ()  # that the search saw it catch

    @property
    def kind(self) -> Kind | None:
        return kind_of(self.configured) if self.configured else "command"

    def fault(self, *families: str) -> Finding | None:
        """The first of doctor's findings that keeps the hook from running, by order of family."""
        fatal = [each for each in self.faults if each.verdict == Verdict.NEVER_RAN]
        return next((f for family in families for f in fatal if f.reason.family == family), None)

    def finding_for(self, reason: Reason) -> Finding | None:
        return next((each for each in self.faults if each.reason == reason), None)
