"""`canary audit`: for each hook, how often its output reached the model, and what it costs."""

import os
import re
import sqlite3
import tempfile
import time
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path

from canary.base.errors import UsageError
from canary.base.wording import count
from canary.config.project_settings import project_settings
from canary.core.findings import WORST_FIRST, Finding, Report, found
from canary.core.reasons import Reason
from canary.hook.folders import project_root
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.transcripts.audit.batches import Progress, read_all
from canary.transcripts.audit.findings import hook_findings
from canary.transcripts.audit.rules import audit_rules
from canary.transcripts.audit.sources import named_files, stored_files
from canary.transcripts.audit.tally import GroupTotal, Tally
from canary.transcripts.audit.worker import AuditSettings

_SPANS = {"h": 3600, "d": 86400, "w": 7 * 86400}
_NAMED = 5  # files named in a sentence; --json has them all


def audit(
    paths: Sequence[str | Path] = (),
    *,
    harness: str | None = None,
    all_projects: bool = False,
    since: str | date | None = None,
    project: str | Path | None = None,
    progress: Progress = lambda label, done, total: None,
) -> Report:
    """Reads `paths`, or else the sessions of `project` (default: here) or of all projects."""
    if paths and all_projects:
        raise UsageError("Give either paths or --all, not both.")
    registry, start = Registry(), _start_time(since)
    only = registry.find(harness) if harness else None
    root = Path(project_root(str(project or os.getcwd())))
    rules = {
        h.id: audit_rules(h.id, registry.folders) for h in (*registry.harnesses, registry.generic)
    }
    for_the_person = project_settings(root).not_for_the_model
    narrowed = None if paths or all_projects else root
    try:
        with tempfile.TemporaryDirectory(prefix="canary-") as scratch:
            tally = Tally(scratch)
            settings = AuditSettings(
                registry, rules, only, narrowed, for_the_person, start, scratch
            )
            files = (
                named_files(paths, tally.unreadable)
                if paths
                else stored_files([only] if only else registry.harnesses)
            )
            for batch in read_all(files, settings, progress):
                tally.merge(batch)
            totals = tally.totals()
    except (OSError, sqlite3.OperationalError) as error:
        raise UsageError(f"Cannot keep the counts in a temporary folder: {error}.") from error
    return _report(tally, totals, settings)


def _start_time(since: str | date | None) -> float:
    if since is None:
        return 0
    if span := re.fullmatch(r"(\d{1,6})([hdw])", str(since)):
        return time.time() - int(span[1]) * _SPANS[span[2]]
    try:
        return datetime.fromisoformat(str(since)).timestamp()
    except (ValueError, OverflowError, OSError):
        forms = "a date like 2026-11-30, or a span like 12h, 7d or 4w"
        raise UsageError(f"--since needs {forms}, not {since!r}.") from None


def _report(tally: Tally, totals: list[GroupTotal], settings: AuditSettings) -> Report:
    registry, rules = settings.registry, settings.rules
    seen = {total.group.harness for total in totals}
    knowledge = {name: Knowledge(registry.find(name), registry.folders) for name in seen}
    findings = hook_findings(totals, knowledge, rules)
    findings.sort(key=_worst_first)
    runs = sum(total.runs for total in totals)
    read = f"Read {count(tally.files.total(), 'transcript')} ({tally.size / 1e6:,.1f} MB)"
    notes = [f"{read}, with {count(runs, 'run')} of hooks."]
    if copies := tally.runs_with_copies - runs:
        notes[0] += f" Left out {count(copies, 'copy', 'copies')} in resumed or forked sessions."
    for name, files in sorted(tally.files.items()):
        limits = f"{registry.find(name).name}: {rules[name].limits}"
        shows_runs = rules[name].runs and not rules[name].hides_losses
        if name in seen and shows_runs:
            notes.append(limits)
            continue
        reason = Reason.NO_HOOK_RECORDS if shows_runs else Reason.NOT_RECORDED
        detail = f"No run of a hook shows in {count(files, 'transcript')}. {limits}"
        if name in seen:
            detail = f"Other outputs may have been lost. {limits}"
        fix = f"Run your hooks on the wire: canary verify {name}"
        findings.append(found(reason, detail, "transcript", harness=name, fix=fix))
    unreadable, damaged = sorted(set(tally.unreadable)), sorted(tally.damaged)
    if unreadable:
        listed = _list_first([f"{file}: {cause}" for file, cause in unreadable])
        detail = f"{count(len(unreadable), 'file')} could not be read:{listed}"
        findings.append(found(Reason.UNREADABLE, detail, "transcript"))
    if damaged:
        broken = count(sum(number for *_, number in damaged), "line")
        listed = _list_first([f"{file}:{line}" for file, line, _ in damaged])
        notes.append(f"Not valid JSON, or still being written: {broken}, starting at{listed}")
    if tally.skipped:
        notes.append(f"Skipped {count(tally.skipped, 'file')} of no known harness.")
    if not findings:
        scope = f" of {settings.project}" if settings.project else ""
        detail = f"No transcript{scope} was found{' for that period' if settings.since else ''}."
        fix = "Name the files or their folder, or read every project's: canary audit --all"
        findings.append(found(Reason.NO_TRANSCRIPT, detail, "transcript", fix=fix))
    extra = {
        "read": {"files": dict(tally.files), "bytes": tally.size, "runs": runs}
        | {"copies": copies, "skipped_files": tally.skipped},
        "unreadable_files": [{"file": file, "cause": cause} for file, cause in unreadable],
        "unreadable_lines": [{"file": f, "first": line, "lines": n} for f, line, n in damaged],
    }
    return Report(findings, notes, extra)


def _worst_first(finding: Finding) -> tuple[object, ...]:
    counts = finding.extra["counts"]
    harm = counts["lost"] + counts["cut"]
    names = (finding.harness, finding.event or "", finding.extra["hook"])
    return finding.minor, WORST_FIRST.index(finding.verdict), -harm, names


def _list_first(items: list[str]) -> str:
    more = [f"and {len(items) - _NAMED:,} more"] if len(items) > _NAMED else []
    return "".join(f"\n  {item}" for item in [*items[:_NAMED], *more])
