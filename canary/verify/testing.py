"""`canary test`: a finding for each case on each harness."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from canary.base.errors import Unavailable, UsageError
from canary.base.files import write_whole
from canary.base.wording import count
from canary.cases.reading import read_cases
from canary.config.project_settings import FILE, read_settings
from canary.core.findings import Finding, found
from canary.core.reasons import Reason
from canary.session.parallel import Progress, unreported
from canary.session.plan import HOOK_LIMIT_SECONDS
from canary.session.programs import unavailable
from canary.verify.inspection import Inspection, VerifyOptions, is_offline
from canary.verify.preparing import SCOPES, Confirm, Preparation, only_imports
from canary.verify.recording import found_cases, not_yet_in, with_cases
from canary.verify.reports import CaseReport

_HOW_TO_START = (
    f"Have them written with canary test --record, or put one in {FILE} at the top of the project:"
    '\n  [[case]]\n  shell = "git push --force"\n  blocked = true'
)


def test(
    harnesses: Sequence[str] = (),
    *,
    project: str | Path | None = None,
    cases: Sequence[str | Path] = (),
    select: str | Callable[[str], bool] = "",
    plugins: Sequence[str | Path] = (),
    assume_trusted: bool = False,
    hook_timeout: float = HOOK_LIMIT_SECONDS,
    sandbox: bool = True,
    offline: bool | None = None,
    strict: bool = False,
    show: bool = False,
    record: bool = False,
    confirm: Confirm = lambda inspections: None,
    progress: Progress = unreported,
) -> CaseReport:
    """Plays the cases in the files `cases`, or else in the project's settings.

    `select` is a part of the names to play, in any case of letters, or a test of a name.
    `record` first adds a case for each trigger of the hooks that work.
    """
    offline = is_offline(offline, sandbox=sandbox)
    if record and (len(cases) > 1 or select):
        raise UsageError("--record writes to one file, and cannot go with -k.")
    # What it records was made up by the search, and must not reach anything real.
    was_online, offline = record and not offline, offline or (record and sandbox)
    options = VerifyOptions(SCOPES, assume_trusted, hook_timeout, sandbox, offline, show)
    with Preparation(harnesses, project, plugins, options) as prepared:
        playing = _Playing(prepared, select, strict, confirm, progress)
        if not record:
            return playing.cases_in(list(map(Path, cases)))
        report = playing.record(Path(cases[0]) if cases else prepared.root / FILE)
    report.notes += ["--record plays every case offline."] * (was_online and sandbox)
    return report


@dataclass
class _Playing:
    prepared: Preparation
    select: str | Callable[[str], bool]
    strict: bool
    confirm: Confirm
    progress: Progress

    def record(self, path: Path) -> CaseReport:
        """Only a case that passes is written."""
        prepared, before = self.prepared, path.read_bytes() if path.is_file() else b""
        known = read_cases(prepared.root, [path], prepared.registry) if before else []
        options = replace(prepared.options, search=True, every_answer=True)
        asked = prepared.inspections(self.progress)
        asked = [e for e in asked if prepared.names or not only_imports(e.setup)]
        found = [replace(e, options=options) for e in asked if e.program]
        if not (found or known) and (absent := [*prepared.failures, *_without_a_harness(asked)]):
            return CaseReport(absent, extra={"recorded": 0})
        try:
            if not options.sandbox and any(each.to_run for each in found):
                why = "--record searches, which needs a sandbox."
                raise Unavailable(Reason.NO_SANDBOX, why, "Leave out --no-sandbox.")
            prepared.confine([each for each in found if each.to_run], self.confirm)
            faulty = sum(
                f.extra.get("proof") == "failed" for e in found for f in e.carry_out(self.progress)
            )
        except Unavailable as error:
            return CaseReport([unavailable(None, error)])
        tables = not_yet_in(path, found_cases(found))
        if not any(step.action.run for case in known for step in case.steps):
            self.confirm = lambda inspections: None  # nothing more will run than was agreed to
        with tempfile.TemporaryDirectory(prefix="canary-") as folder:
            while True:
                (draft := Path(folder, path.name)).write_bytes(with_cases(before, tables, path))
                report = self.cases_in([draft])
                settings, document = read_settings(draft)
                lines = [document.line(("case", n)) for n in range(len(settings.case))]
                unproved = {
                    f.extra.get("line") for f in report.findings if not f.extra.get("passed")
                }
                new = zip(tables, lines[len(lines) - len(tables) :], strict=True)
                if (passing := [table for table, line in new if line not in unproved]) == tables:
                    break
                tables = passing
            if tables and before != (path.read_bytes() if path.is_file() else b""):
                raise UsageError(f"{path} changed meanwhile, so nothing was written.")
            if tables:
                write_whole(path, draft.read_bytes())
        for finding in (each for each in report.findings if "file" in each.extra):
            finding.extra["file"] = str(path.absolute())
        report.extra["recorded"] = len(tables)
        report.notes.append(f"Added {count(len(tables), 'case')} to {path.name}.")
        if faulty:
            report.notes.append(
                f"Left out {count(faulty, 'hook')} with a fault. See: canary verify"
            )
        return report

    def cases_in(self, files: list[Path]) -> CaseReport:
        prepared, select, progress = self.prepared, self.select, self.progress
        read = read_cases(prepared.root, files, prepared.registry)
        wanted = select if callable(select) else lambda name: str(select).lower() in name.lower()
        if not (chosen := [case for case in read if wanted(case.name)]):
            detail = f"No case has {select!r} in its name." if read else "There are no cases."
            fix = None if read else _HOW_TO_START
            return CaseReport([found(Reason.NO_CASES, detail, "predicted", fix=fix)])
        inspections = prepared.inspections(progress)
        inspections = [
            e for each in inspections for e in (each, *prepared.with_cases(each, chosen))
        ]
        report = CaseReport(prepared.failures[:], strict=self.strict)
        try:
            playing = [each for each in inspections if each.plays_cases]
            report.extra = prepared.confine(playing, self.confirm)
        except Unavailable as error:
            return CaseReport([unavailable(None, error)])
        for each in inspections:
            try:
                report.findings += each.play_cases(progress, recorded=prepared.options.show)
            except Unavailable as error:
                report.findings.append(unavailable(each.setup.harness, error))
        if not report.findings:
            detail = f"No harness that these cases are for has hooks in {prepared.start}."
            report.findings = [
                found(Reason.NO_HOOKS, detail, "predicted", fix="See why: canary doctor")
            ]
        reported = {finding.harness for finding in report.findings}
        left = {e.setup.harness.name for e in inspections if e.setup.harness.id not in reported}
        report.notes = [f"No case is for {name}." for name in sorted(left) if prepared.names]
        report.notes += prepared.caveats(playing)
        return report


def _without_a_harness(inspections: list[Inspection]) -> Iterator[Finding]:
    for each in inspections:
        if each.missing:
            fix = each.how_to_get_the_harness("test --record") or each.missing.fix
            yield replace(unavailable(each.setup.harness, each.missing), fix=fix)


test.__test__ = False  # type: ignore[attr-defined]  # pytest would collect it where it is imported
