"""`canary check`: did what the hooks printed reach the model, going by the transcript?"""

import os
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from canary.base.errors import UsageError
from canary.base.wording import ago, count
from canary.core.findings import Finding, Report, decisive_per_event, found
from canary.core.reasons import Reason, Verdict
from canary.core.runs import Run, all_runs, project_runs
from canary.hook.facts import GENERIC
from canary.hook.folders import project_root
from canary.registry.harness import Harness
from canary.registry.lookup import Registry
from canary.transcripts.check import missing, saving
from canary.transcripts.check.choosing import choose
from canary.transcripts.check.names import one_line, with_one_line_names
from canary.transcripts.check.session import CheckedSession
from canary.transcripts.find import modified, newest_first, session_in, session_named
from canary.transcripts.folders import sessions_in
from canary.transcripts.lines import Unreadable
from canary.transcripts.opening import STDIN
from canary.transcripts.recognition import OutputStream


def check(
    transcripts: Sequence[str | Path] = (),
    *,
    state: str | Path | None = None,
    event: str | None = None,
    shape: str | None = None,
    harness: str | None = None,
    text: str | None = None,
    project: str | Path | None = None,
    save: str | Path | None = None,
) -> Report:
    """Judges the given transcripts, or else the newest session of `project` (default: here)."""
    registry = Registry()
    name, at, release = (harness or "").partition("@")
    named = registry.find(name) if harness else None
    if at and not saving.RELEASE.fullmatch(release):
        raise UsageError(f"{release!r} is not a version. Give one like 1.5.4.")
    if save is not None and text is not None:
        raise UsageError("--save needs runs of canary emit: the shape behind --text is unknown.")
    if text is not None and not text.strip():
        raise UsageError("--text needs some text to look for.")
    root = Path(project_root(str(project or os.getcwd())))
    checking = _Check(registry, str(state) if state else None, root, named, event, shape, text)
    report = checking.run([Path(each) for each in transcripts])
    report.counted = decisive_per_event(report.findings)
    if save is not None:
        saving.save_findings(report, registry, Path(save), release or None)
    return report


@dataclass
class _Check:
    registry: Registry
    state: str | None
    project: Path
    harness: Harness | None
    event: str | None
    shape: str | None
    text: str | None

    def run(self, paths: list[Path]) -> Report:
        self.report = Report([], extra={"sessions": []})
        self.searching = not paths
        self.followed: set[Path] = set()
        self.own_runs = list(map(with_one_line_names, project_runs(self.state, self.project)))
        runs = [] if self.text else self.own_runs
        if paths and not self.text:  # a named transcript may be any project's
            runs = list(map(with_one_line_names, all_runs(self.state)))
        if self.event not in {run.event for run in runs}:
            self.registry.require_known(self.event, None)
        self.registry.require_known(None, self.shape)
        self.runs = [run for run in runs if self._wanted(run)]

        paths = list(dict.fromkeys(each for path in paths for each in self._sessions(path, runs)))
        if self.searching:
            candidates = [run for run in self.own_runs if self._of_harness(run)]
            sessions = newest_first(self.project, candidates, self.registry, self.harness)
            newest = choose(sessions, self.report)
            paths = [newest] if newest else []
        if not paths:
            self.report.findings = [self._no_transcript()]
        unrelated, left_out = [], 0
        for path in paths:
            noted = len(self.report.notes)
            findings, related = self._examine(path)
            self.report.findings += findings if related else []
            unrelated += [] if related else findings
            if not related and len(paths) > 1:
                del self.report.notes[noted:]
                left_out += 1
        if left_out:
            self.report.notes.append(f"Nothing to judge in {count(left_out, 'file')}.")
        # Among several files, one that no run belongs to says nothing against the others.
        self.report.findings = self.report.findings or unrelated[:1]
        return self.report

    def _sessions(self, path: Path, runs: list[Run]) -> list[Path]:
        listed = sessions_in(path, self.registry) if path != STDIN and os.path.isdir(path) else []
        return [session_in(each, self.project, runs, self.registry) for each in listed or [path]]

    def _of_harness(self, run: Run) -> bool:
        return (
            self.harness is None
            or GENERIC in (self.harness.id, run.harness)
            or (run.harness == self.harness.id)
        )

    def _wanted(self, run: Run) -> bool:
        return (
            self._of_harness(run)
            and self.event in (None, run.event)
            and self.shape in (None, run.shape)
        )

    def _examine(self, path: Path) -> tuple[list[Finding], bool]:
        """Returns the file's findings, and whether they are about any run or text."""
        try:
            with ExitStack() as stack:
                session = CheckedSession(path, self.registry, self.harness, stack)
                self._introduce(session)
                if self.text:
                    findings = session.trace_text(self.text, self.event)
                    return findings, any(each.reason != Reason.TEXT_ABSENT for each in findings)
                if findings := self._trace_runs(session):
                    return findings, True
                return [self._no_run_in(session)], False
        except OutputStream as stream:
            named = stream.session and session_named(stream.session, self.runs, self.registry)
            if named and named not in self.followed:
                self.followed.add(named)
                opening = f"{one_line(path)} is a harness's JSON output."
                self.report.notes.append(f"{opening} Its session's transcript is judged instead.")
                return self._examine(named)
            detail = f"Cannot judge {one_line(path)}: {stream}."
            fix = "Run canary check with no argument, in the project and the home of that session."
            return [self._finding(Reason.OUTPUT_STREAM, detail, fix, path)], True
        except (Unreadable, OSError) as error:
            if not self.runs and not self.text:
                return [self._never_ran("No run of canary emit is recorded.")], False
            detail = one_line(f"Cannot read {path}: {error}.")
            if path != STDIN and os.path.isdir(path):
                detail = f"The folder {one_line(path)} has no .jsonl or .json file and no store."
            fix = "Check the path. With no argument, canary check finds the newest session."
            return [self._finding(Reason.UNREADABLE, detail, fix, path)], True

    def _trace_runs(self, session: CheckedSession) -> list[Finding]:
        runs = [run for run in self.runs if session.owns(run)]
        places = session.find_sentinels(runs or self.runs)
        if not runs:
            # A copy or a fork has another name, but its hook records still hold the sentinels.
            runs = [run for run in self._local_runs() if session.may_own(run)]
            carried = {s for s in places if any(each.kind != "other-road" for each in places[s])}
            runs += [run for run in self.runs if run.sentinel in carried and run not in runs]
            if self.searching and session.main.session:
                runs = []
        findings = []
        if self.searching:
            runs = missing.current_runs(session, runs)
            current = set(runs)
            earlier = [r for r in self.runs if r not in current and r.harness == session.harness.id]
            if runs:
                findings = missing.stopped_firing(session, runs, earlier, self.state, self.project)
        spoke = {run.event for run in runs if run.sentinel}
        quiet = {run.event: run for run in runs if run.event not in spoke}
        silences = [missing.silent(session, run) for run in quiet.values()]
        traced = [session.trace_run(r, places.get(r.sentinel, [])) for r in runs if r.sentinel]
        findings = [*traced, *silences, *findings]
        if self.shape is None:
            seen = {run.event for run in runs} | {finding.event for finding in findings}
            not_run = missing.installed_but_not_run(session, seen, self.state)
            findings += [finding for finding in not_run if self.event in (None, finding.event)]
        self._list_shapes(session, findings)
        return findings

    def _local_runs(self) -> list[Run]:
        """Returns this project's runs, or else all those of a state folder that was named."""
        here = [run for run in self.runs if Path(run.project) == self.project]
        return here or (self.runs if self.state or os.environ.get("CANARY_STATE") else [])

    def _no_run_in(self, session: CheckedSession) -> Finding:
        main = session.main
        fix = "Run canary check with no argument, or give it that session's transcript."
        if main.size and not main.structured:
            detail = f"{one_line(main.path)} is not a transcript: it holds no JSON records."
            return self._finding(Reason.UNSTRUCTURED, detail, fix, main.path, session)
        if not (runs := self._local_runs()):
            return self._never_ran("No run of canary emit is recorded.", session)
        last = f"The hook last ran {ago(runs[-1].time)}"
        if self.searching:
            return self._never_ran(f"{last}, and not in the newest session since.", session)
        reason, detail = Reason.OTHER_SESSION, f"{last}, in another session than this file's."
        if not main.size:
            reason, detail = Reason.UNSTRUCTURED, f"{last}, and this file is empty."
        elif not main.session and main.damage(0, 1) is not None:
            reason = Reason.DAMAGED_LINE
            detail = f"{last}. This file names no session, and its first line is damaged."
        return self._finding(reason, detail, fix, main.path, session)

    def _no_transcript(self) -> Finding:
        if not self.runs and not self.text:
            return self._never_ran(f"No run of canary emit is recorded for {self.project}.")
        ran = f"The hook ran {ago(self.runs[-1].time)}, but no" if self.runs else "No"
        detail = f"{ran} transcript of {self.project} was found."
        fix = "Name the file: canary check TRANSCRIPT. Or measure on the wire: canary probe"
        return self._finding(Reason.NO_TRANSCRIPT, detail, fix)

    def _never_ran(self, opening: str, session: CheckedSession | None = None) -> Finding:
        detail = missing.with_causes(opening, self.state, self.project)
        finding = self._finding(Reason.NO_RUN_RECORDED, detail, missing.ADD_A_HOOK, None, session)
        return finding if session else replace(finding, harness=None)

    def _finding(
        self,
        reason: Reason,
        detail: str,
        fix: str,
        file: Path | None = None,
        session: CheckedSession | None = None,
    ) -> Finding:
        where = one_line(file) if file else None
        fields = {"event": self.event, "shape": self.shape, "where": where, "fix": fix}
        if session:
            return session.finding(reason, detail, **fields)
        return found(
            reason, detail, "transcript", harness=self.harness and self.harness.id, **fields
        )

    def _introduce(self, session: CheckedSession) -> None:
        main, notes = session.main, self.report.notes
        written = time.time() if main.path == STDIN else modified(main.path, self.registry)
        release = f"{session.harness.name} {main.version or ''}".strip()
        if session.harness.id == GENERIC:
            release = "Not a transcript of any harness that canary knows"
        notes.append(f"{one_line(main.path)}\n{release}, last written {ago(written)}.")
        basis = session.knowledge.rests_on(main.version)
        if session.harness.id == GENERIC and main.structured:
            notes.append("Judged by bare key names, which is weak evidence.")
        elif basis and basis != main.version:
            notes.append(f"This release has not been measured. Its keys rest on {basis}.")
        self.report.extra["sessions"].append(
            {"file": str(main.path), "harness": session.harness.id, "version": main.version}
            | {"session": main.session, "modified": written, "rests_on": basis}
        )

    def _list_shapes(self, session: CheckedSession, findings: list[Finding]) -> None:
        """Adds, for each event, the shapes that were lost and those that no run has tried."""
        for event in dict.fromkeys(finding.event for finding in findings if finding.shape):
            here = [finding for finding in findings if finding.event == event and finding.shape]
            reached = {f.shape for f in here if f.verdict == Verdict.REACHED}
            lost = {f.shape for f in here if f.verdict == Verdict.DID_NOT_REACH} - reached
            tried = {f.shape for f in here} | {
                run.shape
                for run in self.own_runs
                if (run.harness, run.event) == (session.harness.id, event)
            }
            known = session.harness.events.get(event or "")
            untried = [shape for shape in (known.harmless if known else []) if shape not in tried]
            self.report.extra.setdefault("events", []).append(
                {"harness": session.harness.id, "event": event}
                | {"reached": sorted(map(str, reached)), "lost": sorted(map(str, lost))}
                | {"not_tried": untried}
            )
