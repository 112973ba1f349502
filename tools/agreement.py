"""Holds what `canary check` says of a transcript against what the wire showed."""

from dataclasses import dataclass
from pathlib import Path

from canary.core.findings import Finding, Report
from canary.core.reasons import Verdict
from canary.judge.interference import smaller_groups
from canary.judge.sentinels import judge_sentinels
from canary.registry.lookup import Registry
from canary.session.launch import Launch
from canary.session.trace import Trace
from canary.transcripts.check import check
from canary.transcripts.find import modified, named_transcript, stored_transcripts
from canary.transcripts.recordings import Truth, read_recording, replay


@dataclass(frozen=True)
class Comparison:
    wire: Truth
    finding: Finding

    @property
    def outcome(self) -> str:
        if self.finding.verdict == self.wire.verdict:
            return "agrees"
        if self.finding.verdict == Verdict.CANNOT_TELL:
            return "cannot tell"
        return "wire unsettled" if self.wire.verdict == Verdict.CANNOT_TELL else "contradicts"

    def __str__(self) -> str:
        said = f"{self.finding.verdict} ({self.finding.reason}) {self.finding.where}"
        return f"{self.wire.event} {self.wire.shape}: wire {self.wire.verdict}, check {said}"


def truths(trace: Trace) -> list[Truth]:
    """Without the hooks that will be run again apart."""
    disturbed = {each for _, ids in smaller_groups(trace) for each in ids}
    return [
        Truth(
            event=str(finding.event),
            shape=str(finding.shape),
            sentinel=finding.extra.get("text"),
            verdict=finding.verdict,
            reason=finding.reason,
        )
        for finding in judge_sentinels(trace)
        if finding.hooks[0] not in disturbed
    ]


def main_transcript(launch: Launch) -> Path | None:
    registry, runs = Registry(), [run for run in launch.runs if not run.agent]
    named = [path for run in runs if (path := named_transcript(run, registry)) and path.is_file()]
    stored = list(stored_transcripts(launch.harness, launch.box.home))
    sessions = [run.session for run in launch.runs if run.session]
    named += [path for path in stored if sessions and sessions[0] in path.name]
    return named[0] if named else max(stored, key=modified, default=None)


def compare_live(launch: Launch, wire: list[Truth]) -> list[Comparison]:
    transcript = main_transcript(launch) or launch.box.root / "no-transcript"
    return _compare(wire, check([transcript], state=launch.box.state, project=launch.box.project))


def compare_recorded(folder: Path) -> list[Comparison]:
    return _compare(read_recording(folder).wire, replay(folder))


def _compare(wire: list[Truth], report: Report) -> list[Comparison]:
    """A finding about the whole file stands for each of its sentinels."""
    by_sentinel = {finding.extra.get("sentinel"): finding for finding in report.findings}
    return [
        Comparison(truth, by_sentinel.get(truth.sentinel) or by_sentinel[None])
        for truth in wire
        if truth.sentinel
    ]
