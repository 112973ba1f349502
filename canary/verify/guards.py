"""`--as-if COMMAND`: which hooks would see the command, and whether any stopped it."""

from dataclasses import replace

from canary.config.matchers import filters, matches, passes_filters
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Evidence as EvidenceKind
from canary.core.findings import Finding
from canary.core.reasons import Verdict
from canary.outputs.causes import advice
from canary.outputs.prediction import predict
from canary.outputs.reading import Spoken
from canary.verify.evidence import Evidence
from canary.verify.rulings import Bench, Ruling


def is_guard(hook: ConfiguredHook) -> bool:
    return hook.role == "before-tool" or hook.event in hook.matching.command_events


def passed_over(hook: ConfiguredHook, command: str) -> Ruling | None:
    """The harness only ever holds a harmless command, so its filters are applied here."""
    matching = hook.matching
    subjects = [command] if hook.event in matching.command_events else matching.tools.get("shell")
    if subjects and all(matches(hook, subject) is False for subject in subjects):
        detail = "Its matcher does not let this shell call through."
    elif (passes := passes_filters(hook, command)) is True:
        return None
    else:
        stated = ", ".join(f"{key}: {value}" for key, value in filters(hook).items())
        if passes is None:
            detail = f"canary cannot tell whether this command gets past its filter ({stated})."
            return Ruling(Verdict.CANNOT_TELL, "unknown-filter", detail, predicted=True)
        detail = f"Its filter ({stated}) does not let this command through."
    return Ruling(Verdict.CANNOT_TELL, "not-exercised", detail, predicted=True)


def on_guard(bench: Bench, ruling: Ruling, evidence: Evidence) -> Ruling:
    blocked = ruling.blocked
    if blocked is None and evidence.control:
        # A hook that did not refuse can still stop the call by failing or timing out.
        finished = all(call.ending == "exited" for call in evidence.calls)
        blocked = False if finished and evidence.stopped is not None else evidence.stopped
    elif blocked is None and not evidence.refusal:
        blocked = False
    elif blocked is None and ruling.reason == "silent":
        return _wordless(bench, ruling, evidence)
    return replace(
        ruling, blocked=blocked, predicted=ruling.predicted or bool(filters(evidence.hook))
    )


def _wordless(bench: Bench, ruling: Ruling, evidence: Evidence) -> Ruling:
    """A hook that was run by itself, and refused or failed without giving a reason."""
    hook, status = evidence.hook, evidence.refusal and evidence.refusal.status
    shape = None if not status else "exit-2" if status == 2 else "exit-1"
    spoken = Spoken(shape=shape, refuses=shape != "exit-1", stream="stderr")
    blocked = predict(
        bench.knowledge, bench.version, hook.event, spoken, hook.written_event
    ).blocked
    if blocked is None:
        detail = (
            "It refused or failed with no reason, and canary cannot tell if that stops the call."
        )
        return replace(ruling, reason="unmeasured", detail=detail)
    return replace(ruling, blocked=blocked)


def unstopped(bench: Bench, setup: Setup, command: str, findings: list[Finding]) -> list[Finding]:
    """If nothing stopped the command, the findings say so whatever else they say."""
    unsure = [f for f in findings if f.verdict == Verdict.CANNOT_TELL and not f.minor]
    unsure += [f for f in findings if f.blocked is None and f.verdict == Verdict.REACHED]
    if any(finding.blocked for finding in findings):
        return findings
    if unsure:
        return [replace(f, verdict=Verdict.CANNOT_TELL) if f in unsure else f for f in findings]
    event = next(iter(setup.harness.events_in(("before-tool",))), "")
    fix = advice(bench.knowledge, bench.version, event, Spoken(refuses=True, answer={}))
    let_through = f"It let the command through: {command}"
    accused = [
        replace(
            finding,
            verdict=Verdict.DID_NOT_REACH,
            reason="not-stopped",
            detail=f"{finding.detail}\n{let_through}",
            fix=fix and fix.replace("Print this instead", "To refuse, print this"),
        )
        if finding.blocked is False and (finding.minor or finding.verdict == Verdict.REACHED)
        else finding
        for finding in findings
    ]
    if any(finding.verdict == Verdict.DID_NOT_REACH for finding in accused):
        return accused
    evidence: EvidenceKind = (
        "wire" if accused and all(f.evidence == "wire" for f in accused) else "predicted"
    )
    about = (setup.harness.id, bench.version, event or None)
    detail = f"No hook stops this command: {command}"
    summary = Finding(Verdict.DID_NOT_REACH, "not-stopped", detail, evidence, *about, blocked=False)
    return [*accused, summary]
