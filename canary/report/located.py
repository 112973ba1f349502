"""Findings as tools that annotate code want them: with a level, a message and a place."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct, structs

from canary.core.findings import Finding, Report
from canary.core.reasons import Reason, Verdict
from canary.report.terminal import printable

Level = Literal["error", "warning", "note"]


class Located(Struct, frozen=True):
    finding: Finding
    level: Level
    label: str
    file: Path | None
    line: int
    warning: str = ""  # its code, if this is about a warning and not the verdict

    @property
    def code(self) -> str:
        return f"warning-{self.warning}" if self.warning else self.finding.reason

    @property
    def message(self) -> str:
        finding = self.finding
        subject = " ".join(filter(None, (finding.harness, finding.event)))
        head = f"{self.label} ({subject}, {finding.evidence})" if subject else self.label
        return printable("\n".join(filter(None, (f"{head}: {finding.detail}", finding.fix))))

    def path_from(self, root: Path) -> str | None:
        """None for a file outside `root`."""
        inside = self.file and self.file.is_relative_to(root)
        return self.file.relative_to(root).as_posix() if self.file and inside else None


def located(report: Report, advice: Sequence[Finding] = ()) -> Iterator[Located]:
    """Everything that calls for attention, which leaves out what reached or had nothing to send."""
    for finding in report.findings:
        failed = finding.verdict in (Verdict.DID_NOT_REACH, Verdict.NEVER_RAN)
        counts = report.counted is None or finding in report.counted
        if finding.extra.get("accepted"):
            yield _at(finding, "note", "Accepted")
        elif (
            failed
            or finding.reason == Reason.NOT_EXAMINED
            or (finding.verdict == Verdict.CANNOT_TELL and not (finding.minor or finding.advice))
        ):
            yield _at(finding, "error" if failed and counts else "warning", finding.verdict.value)
        for code, words in finding.extra.get("warning_texts", {}).items():
            warning = _at(
                dataclasses.replace(finding, detail=words, fix=None), "warning", "Warning"
            )
            yield structs.replace(warning, warning=code)
    for finding in advice:
        yield _at(finding, "note", "Advice")


def _at(finding: Finding, level: Level, label: str) -> Located:
    file, line = finding.extra.get("file"), finding.extra.get("line")
    return Located(finding, level, label, Path(file) if file else None, max(line or 1, 1))
