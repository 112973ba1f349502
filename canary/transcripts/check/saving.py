"""`canary check --save`: keeps a real session's verdicts as observations."""

import re
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from canary.base.wording import count
from canary.core.findings import Finding, Report
from canary.core.reasons import Verdict
from canary.hook.facts import GENERIC
from canary.registry.lookup import Registry
from canary.registry.observations import Cell, Observations, save_observations, this_platform

SCENARIO = "real-session"
UNKNOWN = "unknown"
# The version is the one saved value that comes from the session, so it must look like one.
RELEASE = re.compile(r"\d{1,8}(\.\d{1,8}){1,3}([-+][0-9A-Za-z.-]{1,24})?")


def save_findings(report: Report, registry: Registry, folder: Path, stated: str | None) -> None:
    """Notes in `report` what was saved. `stated` is the release, for a session that names none."""
    settled = [finding for finding in report.findings if _fills_a_cell(finding, registry)]
    releases: dict[tuple[str, str], dict[tuple[str, ...], Cell]] = defaultdict(dict)
    # The last one stays. A delivery is positive evidence, so it outweighs a loss.
    for finding in sorted(settled, key=lambda f: (f.verdict == Verdict.REACHED, f.extra["time"])):
        version = finding.version if RELEASE.fullmatch(finding.version or "") else stated
        cell = _cell(finding)
        releases[str(finding.harness), version or UNKNOWN][cell.key] = cell

    report.extra["saved"] = []
    for (harness, version), cells in releases.items():
        fresh = Observations(harness=harness, version=version, cells=list(cells.values()))
        path = save_observations(folder, fresh)
        report.extra["saved"].append(str(path))
        report.notes.append(f"Saved {count(len(cells), 'observation')} in {path}")
        if version == UNKNOWN:
            report.notes.append(
                f"The session does not name its release. To file them under one, remove that "
                f"file and add --harness {harness}@VERSION"
            )
        elif stated and stated != version:
            report.notes.append(f"The session names its release as {version}, not {stated}.")
    if left_out := len(report.findings) - len(settled):
        opening = f"Left out {count(left_out, 'finding')}" if settled else "Nothing was saved"
        report.notes.append(
            f"{opening}. Only REACHED and DID NOT REACH are kept, for an event and a shape of a "
            "harness that canary knows."
        )


def _fills_a_cell(finding: Finding, registry: Registry) -> bool:
    harness = registry.get(finding.harness)
    return (
        finding.verdict in (Verdict.REACHED, Verdict.DID_NOT_REACH)
        and harness is not None
        and harness.id != GENERIC
        and finding.event in harness.events
        and finding.shape in harness.shapes
        and "time" in finding.extra
    )


def _cell(finding: Finding) -> Cell:
    return Cell(
        scenario=SCENARIO,
        mode=UNKNOWN,
        event=str(finding.event),
        shape=str(finding.shape),
        verdict=finding.verdict,
        reason=finding.reason,
        evidence="transcript",
        date=datetime.fromtimestamp(finding.extra["time"], UTC).date().isoformat(),
        platform=this_platform(),
        raw=finding.verdict == Verdict.REACHED and bool(finding.extra.get("raw")),
    )
