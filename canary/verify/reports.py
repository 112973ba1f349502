"""How the findings of `verify` and `test` add up, with what was proved and what was not."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from canary.core.findings import Finding, Report
from canary.core.reasons import Reason, Verdict


@dataclass
class CaseReport(Report):
    strict: bool = False  # a skipped case is no pass

    @property
    def verdict(self) -> Verdict:
        skipped = self.strict and any(each.reason == Reason.CASE_SKIPPED for each in self.findings)
        usual = super().verdict
        return Verdict.CANNOT_TELL if skipped and usual == Verdict.REACHED else usual


@dataclass
class VerifyReport(Report):
    strict: bool = False  # neither an unproved hook nor a skipped case is a pass
    cases: list[Finding] = field(default_factory=list)
    plugins: list[dict[str, Any]] = field(default_factory=list)  # of a marketplace

    def add_cases(self, results: list[Finding]) -> None:
        """Only one that failed, or could not be decided, is a finding."""
        self.cases += results
        self.findings += [each for each in results if not (each.extra["passed"] or each.minor)]

    @property
    def hooks(self) -> list[Finding]:
        """One finding for each hook that counts: a fault if it has one, or else its best."""
        counted = self.findings if self.counted is None else self.counted
        order = ("failed", "proved", "excused")
        hooks = (each for each in counted if "proof" in each.extra)
        ranked = sorted(hooks, key=lambda f: (*order, f.extra["proof"]).index(f.extra["proof"]))
        return list({(f.harness, f.version, f.hooks): f for f in reversed(ranked)}.values())

    @property
    def proof(self) -> dict[str, Any]:
        """The report's own fields in JSON."""
        tally = Counter(each.extra["proof"] for each in self.hooks)
        passed = [each.extra["passed"] for each in self.cases]
        skipped = sum(each.reason == Reason.CASE_SKIPPED for each in self.cases)
        cases = {"passed": passed.count(True), "failed": passed.count(False), "skipped": skipped}
        cases["undecided"] = passed.count(None) - skipped
        return {"hooks": len(self.hooks), "proof": dict(tally), "cases": cases}

    @property
    def falls_short(self) -> bool:
        unproved = any(each.extra["proof"] not in ("proved", "excused") for each in self.hooks)
        unproved |= any(each.extra.get("search", {}).get("whole") is False for each in self.hooks)
        return unproved or any(each.reason == Reason.CASE_SKIPPED for each in self.cases)

    @property
    def verdict(self) -> Verdict:
        usual = super().verdict
        short = self.strict and self.falls_short and usual == Verdict.REACHED
        return Verdict.CANNOT_TELL if short else usual

    @property
    def exit_status(self) -> int:
        usual = super().exit_status
        return usual or (Verdict.CANNOT_TELL.exit_status if self.strict and self.falls_short else 0)
