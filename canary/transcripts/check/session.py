"""A session's transcript with its subagents', and the findings that they support."""

from collections import defaultdict
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from canary.core.findings import Evidence, Finding
from canary.core.jsondata import spell_path
from canary.core.reasons import Verdict
from canary.core.runs import Run
from canary.hook.facts import GENERIC
from canary.registry.harness import Harness
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.transcripts.check.occurrences import Hit, scan
from canary.transcripts.check.outside import one_line
from canary.transcripts.check.queries import Needle, Phrase, Sentinels
from canary.transcripts.check.verdicts import Output, Ruling, judge
from canary.transcripts.find import named_transcript
from canary.transcripts.lines import Unreadable
from canary.transcripts.transcript import Transcript


class Session:
    """Raises Unreadable. The files stay open until `stack` closes."""

    def __init__(
        self, path: Path, registry: Registry, harness: Harness | None, stack: ExitStack
    ) -> None:
        self.main = stack.enter_context(Transcript(path, registry, harness))
        self.harness = self.main.harness
        self._registry, self._stack = registry, stack
        self._subagents = [self._open(each) for each in self.main.subagent_files()]

    @cached_property
    def knowledge(self) -> Knowledge:
        return Knowledge(self.harness, self._registry.folders)

    def _open(self, subagent: Path) -> Transcript:
        try:
            return self._stack.enter_context(Transcript(subagent, self._registry, self.harness))
        except Unreadable as error:
            raise Unreadable(
                f"its subagent's file {subagent.name} is unreadable: {error}"
            ) from error

    def owns(self, run: Run) -> bool:
        """Whether the run is known to come from this session."""
        if run.session and self.main.session:
            return run.session == self.main.session
        named = named_transcript(run, self._registry)
        return named is not None and named.resolve() == self.main.path.resolve()

    def may_own(self, run: Run) -> bool:
        """A file of no known harness has no session, so it is judged against runs of none."""
        by_hand = run.harness == GENERIC or not (run.session or run.transcript)
        named = named_transcript(run, self._registry)
        return self.harness.id == GENERIC and by_hand and not (named and named.exists())

    def sentinel_hits(self, runs: list[Run]) -> dict[str, list[Hit]]:
        self._open_subagents_named_by(runs)
        printed = {run.sentinel: run for run in runs if run.sentinel}
        return self._hits(Sentinels(printed), printed) if printed else {}

    def judge_runs(self, runs: list[Run], hits: dict[str, list[Hit]]) -> list[Finding]:
        """One finding for each run that printed a sentinel."""
        judged = [self._judge_run(run, hits.get(run.sentinel, [])) for run in runs if run.sentinel]
        findings = self._findings(judged)
        for finding, run in zip(findings, (run for run in runs if run.sentinel), strict=True):
            finding.extra.update(sentinel=run.sentinel, time=run.time)
        return findings

    def trace(self, text: str, event: str | None) -> list[Finding]:
        """One finding for each event on which a hook printed `text`."""
        hits = self._hits(Phrase(text), {}).get(text, [])
        by_event: dict[str | None, list[Hit]] = defaultdict(list)
        for hit in hits:
            if hit.kind in ("reaching", "logging") and hit.event in (None, event or hit.event):
                by_event[hit.event].append(hit)
        # Without a sentinel, only some records say which event they belong to.
        unplaced = by_event.pop(None, []) if len(by_event) > 1 else []
        doubtful = [hit for hit in hits if hit.kind in ("unknown", "unstructured")]
        if not any(hit.kind in ("reaching", "other-road") for hit in hits):
            doubtful += [hit for hit in hits if hit.kind == "copy"]
        groups = by_event or ({None: []} if doubtful else {})
        outputs = [
            self._output(found + unplaced + doubtful, name or event)
            for name, found in groups.items()
        ]
        judged = [(output, judge(output, self.knowledge)) for output in outputs]
        return self._findings(judged or [(self._output([], event), _no_hook_record(hits))])

    def _open_subagents_named_by(self, runs: list[Run]) -> None:
        """Some harnesses keep a subagent's transcript among the sessions, not beside its parent."""
        named = {named_transcript(r, self._registry) for r in runs if r.agent and self.owns(r)}
        for path in named - {each.path for each in (self.main, *self._subagents)}:
            if path and path.is_file() and path.resolve() != self.main.path.resolve():
                self._subagents.append(self._open(path))

    def _hits(self, needle: Needle, runs: dict[str, Run]) -> dict[str, list[Hit]]:
        found = defaultdict(list)
        for transcript in (self.main, *self._subagents):
            for text, hit in scan(transcript, needle, runs):
                found[text].append(hit)
        return found

    def _output(self, hits: list[Hit], event: str | None) -> Output:
        transcript = hits[0].transcript if hits else self.main
        return Output(hits, transcript, event, version=self.main.version)

    def _judge_run(self, run: Run, hits: list[Hit]) -> tuple[Output, Ruling]:
        own = self._conversation(run)
        version = run.version or self.main.version
        parent = self.main if own not in (None, self.main) else None
        output = Output(hits, own or self.main, run.event, run.shape, run.time, version, parent)
        ruling = judge(output, self.knowledge)
        if ruling.verdict == Verdict.DID_NOT_REACH:
            if own is None:
                detail = "The hook ran in a subagent, whose transcript is not beside this one."
                ruling = Ruling(Verdict.CANNOT_TELL, "other-session", detail)
            elif not run.agent and self._is_subagent_of(named_transcript(run, self._registry)):
                detail = "This is a subagent's transcript, and the hook ran in its parent."
                ruling = Ruling(Verdict.CANNOT_TELL, "other-session", detail)
            elif self.harness.id == GENERIC and not self.may_own(run) and run.harness != GENERIC:
                detail = f"The hook ran under {run.harness}, and this file is not in its format."
                known = self._registry.get(run.harness)
                fix = f"Measure it on the wire: canary probe {known.id if known else ''}".strip()
                ruling = Ruling(Verdict.CANNOT_TELL, "unknown-format", detail, ruling.hit, fix)
        return output, ruling

    def _is_subagent_of(self, parent: Path | None) -> bool:
        if parent is None or parent == self.main.path or not self.main.form.subagents:
            return False
        with suppress(Unreadable), Transcript(parent, self._registry, self.harness) as transcript:
            return self.main.path.resolve() in map(Path.resolve, transcript.subagent_files())
        return False

    def _conversation(self, run: Run) -> Transcript | None:
        if not run.agent or run.agent in self.main.path.name or self.harness.id == GENERIC:
            return self.main
        return next((each for each in self._subagents if run.agent in str(each.path)), None)

    def _findings(self, judged: list[tuple[Output, Ruling]]) -> list[Finding]:
        hits = [ruling.hit for _, ruling in judged if ruling.hit]
        numbers = {
            each: each.line_numbers([hit.moment.offset for hit in hits if hit.transcript is each])
            for each in {hit.transcript for hit in hits}
        }
        findings = []
        for output, ruling in judged:
            hit, where = ruling.hit, str(output.transcript.path)
            extra: dict[str, object] = {"rests_on": self.knowledge.rests_on(output.version)}
            if hit:
                steps = hit.transcript.outer_path(hit.moment.offset) + hit.path
                line, path = numbers[hit.transcript][hit.moment.offset], spell_path(steps)
                file, row = str(hit.transcript.path), hit.transcript.row(hit.moment.offset)
                place = f"{file} {row}" if row else f"{file}:{line}"
                where = f"{place} {path if steps else ''}".rstrip()
                location = {"file": file, "line": None if row else line, "path": path}
                location |= {"row": row} if row else {}
                extra |= {"location": location, "raw": hit.raw}
            findings.append(
                Finding(
                    ruling.verdict,
                    ruling.reason,
                    ruling.detail,
                    self.evidence(hit),
                    self.harness.id,
                    output.version,
                    output.event,
                    output.shape,
                    one_line(where),
                    ruling.fix,
                    extra=extra,
                )
            )
        return findings

    def evidence(self, hit: Hit | None = None) -> Evidence:
        if self.harness.id == GENERIC and (hit is None or hit.by_name):
            return "key-name"
        if self.harness.documented and not self.knowledge.measured:
            return "documented"
        return "transcript"


def _no_hook_record(hits: list[Hit]) -> Ruling:
    fix = "Put canary emit on the same event, or run canary probe, to learn whether it can arrive."
    if hits:
        road = hits[0].road or "another event"
        detail = f"The text came by {road}. No record from a hook holds it."
        return Ruling(Verdict.CANNOT_TELL, "other-road", detail, hits[0], fix)
    detail = "The text is not in the transcript. The hook may not have run, or not have printed it."
    return Ruling(Verdict.CANNOT_TELL, "text-absent", detail, None, fix)
