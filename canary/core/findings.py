"""The one result of every command, and how many findings add up to one exit status."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from canary.core.fixes import Edit, Fix, Purpose
from canary.core.reasons import Reason, Verdict

Evidence = Literal["wire", "transcript", "key-name", "predicted", "documented"]

WORST_FIRST = (Verdict.DID_NOT_REACH, Verdict.NEVER_RAN, Verdict.CANNOT_TELL, Verdict.REACHED)
NOTHING_TO_SEND = (Reason.SILENT, Reason.NOT_FOR_THE_MODEL, Reason.OWN_LINE)
_NOT_TRIED = (Reason.NOT_EXERCISED, Reason.NOT_EXAMINED, Reason.CASE_SKIPPED, Reason.SOURCE_UNTRIED)
MINOR_REASONS = (*NOTHING_TO_SEND, *_NOT_TRIED)


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: Reason
    detail: str  # the reason, for people
    evidence: Evidence
    harness: str | None = None
    version: str | None = None
    event: str | None = None
    shape: str | None = None
    where: str | None = None
    fix: str | None = None
    blocked: bool | None = None
    extra: dict[str, Any] = field(default_factory=dict)  # further JSON fields of one command
    hooks: tuple[str, ...] = ()  # the ids of the hooks that it is about
    advice: bool = False  # it never fails a run

    @property
    def edits(self) -> tuple[Edit, ...]:
        return self.fix.edits if isinstance(self.fix, Fix) else ()

    @property
    def purpose(self) -> Purpose | None:
        return self.fix.purpose if isinstance(self.fix, Fix) else None

    @property
    def minor(self) -> bool:
        return self.reason in MINOR_REASONS


# What every finding has in JSON, before its `extra`.
JSON_FIELDS = (
    "verdict", "reason", "detail", "evidence", "harness", "version", "event", "shape",
    "where", "fix", "blocked",
)  # fmt: skip


def found(reason: Reason, detail: str, evidence: Evidence = "wire", **fields: Any) -> Finding:
    """A finding with its reason's usual verdict, unless `fields` has another."""
    fields.setdefault("verdict", reason.verdict or Verdict.CANNOT_TELL)
    fields.setdefault("advice", reason.verdict is None)
    return Finding(reason=reason, detail=detail, evidence=evidence, **fields)


@dataclass
class Report:
    """What a command found. `counted` is the findings that decide the verdict, if not all."""

    findings: list[Finding]
    notes: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)
    counted: list[Finding] | None = None

    @property
    def verdict(self) -> Verdict:
        return overall(self.findings if self.counted is None else self.counted)

    @property
    def nothing_was_sent(self) -> bool:
        counted = self.findings if self.counted is None else self.counted
        return bool(counted) and all(finding.reason in NOTHING_TO_SEND for finding in counted)

    @property
    def exit_status(self) -> int:
        return 0 if self.nothing_was_sent else self.verdict.exit_status


def overall(findings: Iterable[Finding]) -> Verdict:
    present = {finding.verdict for finding in findings if not finding.minor}
    return next((verdict for verdict in WORST_FIRST if verdict in present), Verdict.CANNOT_TELL)


def decisive_per_event(findings: Iterable[Finding]) -> list[Finding]:
    """One finding an event. It has REACHED if any shape did, and is accused only if all are."""
    order = (Verdict.REACHED, Verdict.CANNOT_TELL, Verdict.DID_NOT_REACH, Verdict.NEVER_RAN)
    best: dict[tuple[str | None, ...], Finding] = {}
    for finding in sorted(findings, key=lambda f: (f.minor, order.index(f.verdict))):
        best.setdefault((finding.harness, finding.version, finding.event), finding)
    return list(best.values())
