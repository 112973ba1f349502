"""`canary test`: a finding for each case on each harness."""

import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from canary.base.errors import Unavailable, UsageError
from canary.base.files import write_whole
from canary.base.wording import count
from canary.config.project_settings import FILE, read_settings
from canary.core.findings import Finding, found
from canary.core.reasons import Reason
from canary.scenarios.reading_cases import read_cases
from canary.session.parallel import Progress, unreported
from canary.session.plan import HOOK_LIMIT_SECONDS
from canary.session.programs import unavailable
from canary.verify import last_failed as last_failures
from canary.verify.inspection import Inspection
from canary.verify.options import VerifyOptions, is_offline
from canary.verify.preparing import SCOPES, Confirm, Preparation, only_imports
from canary.verify.record.causes import Cause, LeftOut
from canary.verify.record.choosing import Chosen, Expectation, choose, own_scopes
from canary.verify.recording import Table, as_cases, not_yet_in, trigger_of, with_cases, with_names
from canary.verify.reports import CaseReport

_HOW_TO_START = (
    f"Have them written with canary test --record, or put one in {FILE} at the top of the project:"
    '\n  [[case]]\n  shell = "git push --force"\n  blocked = true'
)


def test(
    harnesses: Sequence[str] = (),
    *,
    project: str | Path | None = None,
    scopes: Sequence[str] = (),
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
    last_failed: bool = False,
    confirm: Confirm = lambda inspections: None,
    progress: Progress = unreported,
) -> CaseReport:
    """Plays the cases in the files `cases`, or else in the project's settings.

    `select` is a part of the names to play, in any case of letters, or a test of a name.
    `record` first adds a case for each trigger of the hooks that work. Without `scopes`, it
    takes only the project's own hooks.
    """
    offline = is_offline(offline, sandbox=sandbox)
    if record and (len(cases) > 1 or select or last_failed):
        raise UsageError("--record writes to one file, and cannot go with -k or --last-failed.")
    # What it records was made up by the search, and must not reach anything real.
    was_online, offline = record and not offline, offline or (record and sandbox)
    options = VerifyOptions(
        tuple(scopes) or SCOPES, assume_trusted, hook_timeout, sandbox, offline, show
    )
    with Preparation(harnesses, project, plugins, options) as prepared:
        playing = _Playing(prepared, select, strict, confirm, progress)
        if not record:
            failed = last_failures.last_failed(prepared.root) if last_failed else set()
            report = playing.cases_in(list(map(Path, cases)), failed)
            last_failures.remember(prepared.root, report.findings)
            return report
        report = playing.record(Path(cases[0]) if cases else prepared.root / FILE, scopes)
    if was_online and sandbox:
        report.notes.append("--record plays every case offline.")
    return report


@dataclass
class _Playing:
    prepared: Preparation
    select: str | Callable[[str], bool]
    strict: bool
    confirm: Confirm
    progress: Progress
    scopes: tuple[str, ...] = ()  # fewer than were asked for

    def record(self, path: Path, asked: Sequence[str]) -> CaseReport:
        """Only a case that passes is written. `asked` are the scopes that the person named."""
        prepared, before = self.prepared, path.read_bytes() if path.is_file() else b""
        known = read_cases(prepared.root, [path], prepared.registry) if before else []
        wanted = prepared.inspections(self.progress)
        wanted = [e for e in wanted if prepared.names or not only_imports(e.setup)]
        scopes = tuple(asked) or own_scopes([each.setup for each in wanted])
        options = replace(prepared.options, scopes=scopes, search=True, every_answer=True)
        found = [replace(e, options=options) for e in wanted if e.program]
        if not (found or known) and (absent := [*prepared.failures, *_without_a_harness(wanted)]):
            return CaseReport(absent, extra={"recorded": 0, "left_out": []})
        try:
            chosen = self._search(found, asked)
        except Unavailable as error:
            return CaseReport([unavailable(None, error)])
        proposed = not_yet_in(path, as_cases(chosen.expectations))
        proposed = with_names(proposed, [case.title for case in known])
        # The cases that were there may count on the other hooks, and the new ones must not.
        has_others = any(h.source.scope not in scopes for e in found for h in e.setup.hooks)
        plays_twice = bool(known and has_others and not asked)
        runs_commands = any(step.action.run for case in known for step in case.steps)
        prover = replace(self, scopes=scopes)
        if plays_twice or not runs_commands:
            prover.confirm = lambda inspections: None  # nothing more will run than was agreed to
        tables, report = prover._passing(b"" if plays_twice else before, proposed, path)
        if tables and before != (path.read_bytes() if path.is_file() else b""):
            raise UsageError(f"{path} changed meanwhile, so nothing was written.")
        if tables:
            write_whole(path, with_cases(before, tables, path))
        if plays_twice:
            report = self.cases_in([path])
        for finding in (each for each in report.findings if "file" in each.extra):
            finding.extra["file"] = str(path.absolute())
        unproved = _unproved(chosen.expectations, [t for t in proposed if t not in tables])
        left_out = dict.fromkeys([*chosen.left_out, *unproved])
        report.extra |= {"recorded": len(tables), "left_out": list(map(asdict, left_out))}
        report.notes += [each.sentence for each in left_out]
        report.notes.append(f"Added {count(len(tables), 'case')} to {path.name}.")
        return report

    def _search(self, inspections: list[Inspection], asked: Sequence[str]) -> Chosen:
        running, chosen = [each for each in inspections if each.to_run], Chosen()
        if running and not self.prepared.options.sandbox:
            why = "--record searches, which needs a sandbox."
            raise Unavailable(Reason.NO_SANDBOX, why, "Leave out --no-sandbox.")
        self.prepared.confine(running, self.confirm)
        for each in inspections:
            own = choose(each, each.carry_out(self.progress), asked, self.progress)
            chosen.expectations += own.expectations
            chosen.left_out += own.left_out
        return chosen

    def _passing(
        self, before: bytes, tables: list[Table], path: Path
    ) -> tuple[list[Table], CaseReport]:
        """Plays drafts of the file until each new case in it passes."""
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
                    return tables, report
                tables = passing

    def cases_in(self, files: list[Path], failed: Collection[str] = ()) -> CaseReport:
        """If some of the cases are among those that `failed` before, only they are played."""
        prepared, select, progress = self.prepared, self.select, self.progress
        read = read_cases(prepared.root, files, prepared.registry)
        read = [case for case in read if case.name in failed] or read
        wanted = select if callable(select) else lambda name: str(select).lower() in name.lower()
        if not (chosen := [case for case in read if wanted(case.name)]):
            detail = f"No case has {select!r} in its name." if read else "There are no cases."
            fix = None if read else _HOW_TO_START
            return CaseReport([found(Reason.NO_CASES, detail, "predicted", fix=fix)])
        inspections = prepared.inspections(progress)
        if self.scopes:
            options = replace(prepared.options, scopes=self.scopes)
            inspections = [replace(each, options=options) for each in inspections]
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


def _unproved(expectations: list[Expectation], failed: list[Table]) -> Iterator[LeftOut]:
    for each in expectations:
        if any(trigger_of(t) == each.trigger and each.harness in t["harnesses"] for t in failed):
            yield LeftOut("case", each.where, Cause.UNPROVED)


def _without_a_harness(inspections: list[Inspection]) -> Iterator[Finding]:
    for each in inspections:
        if each.missing:
            fix = each.how_to_get_the_harness("test --record") or each.missing.fix
            yield replace(unavailable(each.setup.harness, each.missing), fix=fix)


test.__test__ = False  # type: ignore[attr-defined]  # pytest would collect it where it is imported
