"""A session's transcript with its subagents', and the findings that they support."""

from collections import defaultdict
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from canary.core.findings import Finding, found
from canary.core.reasons import Reason, Verdict
from canary.core.runs import Run
from canary.hook.facts import GENERIC
from canary.registry.harness import Harness
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.transcripts.check.occurrences import Occurrence, occurrences_in
from canary.transcripts.check.queries import Phrase, Query, Sentinels
from canary.transcripts.check.verdicts import TracedText, decide, evidence
from canary.transcripts.find import named_transcript
from canary.transcripts.lines import Unreadable
from canary.transcripts.transcript import Transcript


class CheckedSession:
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

    def finding(self, reason: Reason, detail: str, **fields: Any) -> Finding:
        """Makes a finding about the whole session, with no place in it."""
        about = {"harness": self.harness.id, "version": self.main.version}
        return found(reason, detail, evidence(self.knowledge), **about | fields)

    def _open(self, subagent: Path) -> Transcript:
        try:
            return self._stack.enter_context(Transcript(subagent, self._registry, self.harness))
        except Unreadable as error:
            raise Unreadable(
                f"its subagent's file {subagent.name} is unreadable: {error}"
            ) from error

    def owns(self, run: Run) -> bool:
        """Tells whether the run is known to come from this session."""
        if run.session and self.main.session:
            return run.session == self.main.session
        named = named_transcript(run, self._registry)
        return named is not None and named.resolve() == self.main.path.resolve()

    def may_own(self, run: Run) -> bool:
        """Tells whether the file is of no known harness, and the run of no known session."""
        by_hand = run.harness == GENERIC or not (run.session or run.transcript)
        named = named_transcript(run, self._registry)
        return self.harness.id == GENERIC and by_hand and not (named and named.exists())

    def find_sentinels(self, runs: list[Run]) -> dict[str, list[Occurrence]]:
        self._open_subagents_named_by(runs)
        printed = {run.sentinel: run for run in runs if run.sentinel}
        return self._find(Sentinels(printed), printed) if printed else {}

    def trace_run(self, run: Run, occurrences: list[Occurrence]) -> Finding:
        """Judges a run that printed a sentinel."""
        own, version = self._conversation(run), run.version or self.main.version
        parent = self.main if own not in (None, self.main) else None
        about = (version, run.event, run.shape, run.time, parent)
        text = TracedText(occurrences, own or self.main, self.knowledge, *about)
        finding = decide(text)
        if finding.verdict == Verdict.DID_NOT_REACH:
            if own is None:
                detail = "The hook ran in a subagent, whose transcript is not beside this one."
                finding = text.finding(Reason.OTHER_SESSION, detail)
            elif not run.agent and self._is_subagent_of(named_transcript(run, self._registry)):
                detail = "This is a subagent's transcript, and the hook ran in its parent."
                finding = text.finding(Reason.OTHER_SESSION, detail)
            elif self.harness.id == GENERIC and not self.may_own(run) and run.harness != GENERIC:
                detail = f"The hook ran under {run.harness}, and this file is not in its format."
                known = self._registry.get(run.harness)
                fix = f"Measure it on the wire: canary probe {known.id if known else ''}".strip()
                verdict, reason = Verdict.CANNOT_TELL, Reason.UNKNOWN_FORMAT
                finding = replace(finding, verdict=verdict, reason=reason, detail=detail, fix=fix)
        finding.extra.update(sentinel=run.sentinel, time=run.time)
        return finding

    def trace_text(self, text: str, event: str | None) -> list[Finding]:
        """Returns one finding for each event on which a hook printed `text`."""
        occurrences = self._find(Phrase(text), {}).get(text, [])
        by_event: dict[str | None, list[Occurrence]] = defaultdict(list)
        for each in occurrences:
            if each.kind in ("reaching", "logging") and each.event in (None, event or each.event):
                by_event[each.event].append(each)
        # Without a sentinel, only some records say which event they belong to.
        unplaced = by_event.pop(None, []) if len(by_event) > 1 else []
        doubtful = [each for each in occurrences if each.kind in ("unknown", "unstructured")]
        if not any(each.kind in ("reaching", "other-road") for each in occurrences):
            doubtful += [each for each in occurrences if each.kind == "copy"]
        if not by_event and not doubtful:
            return [_no_hook_record(self._traced([], event), occurrences)]
        return [
            _judge_changed_call(self._traced(own, name or event), occurrences)
            or decide(self._traced(own + unplaced + doubtful, name or event))
            for name, own in (by_event or {None: []}).items()
        ]

    def _open_subagents_named_by(self, runs: list[Run]) -> None:
        """Opens the subagents' files that lie among the sessions, not beside their parent."""
        named = {named_transcript(r, self._registry) for r in runs if r.agent and self.owns(r)}
        for path in named - {each.path for each in (self.main, *self._subagents)}:
            if path and path.is_file() and path.resolve() != self.main.path.resolve():
                self._subagents.append(self._open(path))

    def _find(self, query: Query, runs: dict[str, Run]) -> dict[str, list[Occurrence]]:
        by_text = defaultdict(list)
        for transcript in (self.main, *self._subagents):
            for text, occurrence in occurrences_in(transcript, query, runs):
                by_text[text].append(occurrence)
        return by_text

    def _traced(self, occurrences: list[Occurrence], event: str | None) -> TracedText:
        transcript = occurrences[0].transcript if occurrences else self.main
        return TracedText(occurrences, transcript, self.knowledge, self.main.version, event)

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


def _judge_changed_call(text: TracedText, everywhere: list[Occurrence]) -> Finding | None:
    """Judges a text in a tool's new input or output, which is not meant to come as a message."""
    if not text.occurrences or not all(each.change for each in text.occurrences):
        return None
    at = text.occurrences[0]
    results = (each for each in everywhere if each.road == "a tool's output")
    sent = next((e for e in results if e.transcript.answered_after(e.moment.offset)), None)
    if at.change == "output" and sent:
        detail = "A hook put it in the place of a tool's output, and it is in the model's input."
        return text.finding(Reason.TOOK_EFFECT, detail, sent)
    detail = f"A hook put it in a tool's new {at.change}, and no record shows that it was used."
    return text.finding(Reason.EFFECT_UNSEEN, detail, at, fix="To measure it, run: canary verify")


def _no_hook_record(text: TracedText, elsewhere: list[Occurrence]) -> Finding:
    fix = "Put canary emit on the same event, or run canary probe, to learn whether it can arrive."
    if elsewhere:
        at = elsewhere[0]
        detail = f"The text came by {at.road or 'another event'}. No record from a hook holds it."
        return text.finding(Reason.OTHER_ROAD, detail, at, verdict=Verdict.CANNOT_TELL, fix=fix)
    detail = "The text is not in the transcript. The hook may not have run, or not have printed it."
    return text.finding(Reason.TEXT_ABSENT, detail, fix=fix)
