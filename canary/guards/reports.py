"""What `canary guards` found."""

from dataclasses import dataclass, field
from typing import Any

from canary.core.findings import Report
from canary.core.reasons import Reason, Verdict


@dataclass
class GuardsReport(Report):
    rules: list[dict[str, Any]] = field(default_factory=list)
    # The cases that must not be committed, each with the sentence that says why.
    private: list[tuple[dict[str, Any], str]] = field(default_factory=list)

    @property
    def verdict(self) -> Verdict:
        """A hook that never refused may be no guard, so it counts only if no other did."""
        of_guards = [each for each in self.findings if each.reason != Reason.NO_RULE]
        verdicts = {each.verdict for each in of_guards if not each.extra.get("accepted")}
        if Verdict.DID_NOT_REACH in verdicts:
            return Verdict.DID_NOT_REACH
        is_clear = of_guards and verdicts <= {Verdict.REACHED}
        return Verdict.REACHED if is_clear else Verdict.CANNOT_TELL
