"""From the evidence on a hook that ran to its verdict. docs/verify.md states these rules."""

import re
from dataclasses import dataclass, replace

from canary.base.wording import count
from canary.config.project_settings import ProjectSettings, how_to_mark
from canary.core.findings import Finding
from canary.core.reasons import Verdict
from canary.hook.tap import MOST_OUTPUT
from canary.outputs.causes import advice, cause
from canary.outputs.prediction import predict
from canary.outputs.reading import Spoken
from canary.registry.knowledge import Knowledge
from canary.verify.evidence import Evidence
from canary.verify.taps import Call

_NOT_LAUNCHED = re.compile(rb"not found|No such file|Permission denied|bad interpreter|can't open")


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    reason: str
    detail: str
    fix: str | None = None
    blocked: bool | None = None
    predicted: bool = False


@dataclass(frozen=True)
class Bench:
    """What every ruling on one harness draws on."""

    knowledge: Knowledge
    version: str | None
    settings: ProjectSettings
    limit: float


def from_diagnosis(diagnosis: Finding, *, predicted: bool) -> Ruling:
    verdict = diagnosis.verdict
    return Ruling(verdict, diagnosis.reason, diagnosis.detail, diagnosis.fix, None, predicted)


def rule_on_run(bench: Bench, evidence: Evidence, diagnoses: list[Finding]) -> Ruling:
    ruling = _not_launched(evidence, diagnoses) or _unfinished(bench, evidence, diagnoses)
    ruling = ruling or _on_output(bench, evidence)
    if ruling.blocked is None and evidence.refusal:
        ruling = replace(ruling, blocked=evidence.stopped)
    if ruling.verdict == Verdict.DID_NOT_REACH:
        ruling = _naming_the_output(evidence, ruling)
    return replace(ruling, predicted=evidence.control is None)


def _not_launched(evidence: Evidence, diagnoses: list[Finding]) -> Ruling | None:
    call = evidence.calls[0]
    if call.ending != "exited" or any(each.stdout.strip() for each in evidence.calls):
        return None
    complaint = call.stderr.decode(errors="replace").strip()[:300]
    said = f"\n  {complaint.replace(evidence.rehearsal.scratch, '')}" if complaint else ""
    faults = [d for d in diagnoses if d.extra["family"] == "command" and not d.advice]
    if faults and (call.status in (126, 127) or _NOT_LAUNCHED.search(call.stderr) or not complaint):
        ruling = from_diagnosis(faults[0], predicted=False)
        return replace(ruling, detail=ruling.detail + said)
    if call.status in (126, 127):
        detail = f"The shell could not launch a command, and exited {call.status}.{said}"
        fix = (
            "Install it or correct its path. Hooks get the PATH that the harness was started with."
        )
        return Ruling(Verdict.NEVER_RAN, "cannot-launch", detail, fix)
    return None


def _unfinished(bench: Bench, evidence: Evidence, diagnoses: list[Finding]) -> Ruling | None:
    hook, endings = evidence.hook, {call.ending for call in evidence.calls}
    if "killed" in endings and hook.handler.get("async"):
        detail = "It runs in the background, and the session ended first."
        return None if evidence.outputs else Ruling(Verdict.CANNOT_TELL, "not-exercised", detail)
    if "killed" in endings or ("still-running" in endings and hook.timeout <= bench.limit):
        return timed_out(evidence, diagnoses)
    if "still-running" in endings:
        detail = (
            f"It hangs or is slow: canary ended it after {bench.limit:g} s. {hook.harness.name} "
            f"would hold the agent up for {hook.timeout:g} s before its timeout."
        )
        fix = "Make it quicker and give it a timeout, or wait longer with --hook-timeout SECONDS."
        return Ruling(Verdict.CANNOT_TELL, "still-running", detail, fix)
    return None


def timed_out(evidence: Evidence, diagnoses: list[Finding]) -> Ruling:
    hook = evidence.hook
    detail = f"{hook.harness.name} ends it at its timeout of {hook.timeout:g} s."
    unit = next((each for each in diagnoses if each.reason == "timeout-unit"), None)
    fix = unit.fix if unit else "Raise its timeout, or make it quicker."
    return Ruling(
        Verdict.DID_NOT_REACH, "timed-out", f"{detail} {unit.detail if unit else ''}".strip(), fix
    )


def _on_output(bench: Bench, evidence: Evidence) -> Ruling:
    hook = evidence.hook
    refusal = next((spoken for _, spoken in evidence.outputs if spoken.refuses), None)
    if refusal and hook.role == "before-tool" and evidence.stopped is False:
        reason, why = cause(bench.knowledge, bench.version, hook.event, refusal)
        fix = advice(bench.knowledge, bench.version, hook.event, refusal)
        return Ruling(
            Verdict.DID_NOT_REACH, reason, f"It refused, and the call ran. {why}", fix, False
        )
    if not evidence.messages:
        if any(spoken.for_the_person for _, spoken in evidence.outputs):
            return _for_the_person("Its message is for the person.")
        return Ruling(Verdict.CANNOT_TELL, "silent", "It had nothing to say on this occasion.")
    ruling = _from_wire(bench, evidence) if evidence.control else _from_table(bench, evidence)
    if ruling.verdict != Verdict.REACHED and bench.settings.speaks_to_the_person(hook):
        return _for_the_person("Its output is marked as meant for the person.")
    chatty = not any(s.answer or s.refuses or s.shape == "exit-1" for _, s in evidence.outputs)
    if ruling.verdict == Verdict.DID_NOT_REACH and chatty and ruling.reason != "truncated":
        ruling = replace(ruling, fix="\n".join(filter(None, (ruling.fix, how_to_mark(hook)))))
    return ruling


def _for_the_person(detail: str) -> Ruling:
    return Ruling(Verdict.CANNOT_TELL, "not-for-the-model", detail)


def _from_table(bench: Bench, evidence: Evidence) -> Ruling:
    spoken = next(iter(evidence.messages.values()))
    hook = evidence.hook
    guess = predict(bench.knowledge, bench.version, hook.event, spoken, hook.written_event)
    return Ruling(guess.verdict, guess.reason, guess.detail, guess.fix, guess.blocked)


def _from_wire(bench: Bench, evidence: Evidence) -> Ruling:
    hook, arrivals = evidence.hook, evidence.arrivals
    if evidence.all_arrived:
        if any(call.ending == "flooded" for call in evidence.calls):
            detail = (
                f"canary ended it after {MOST_OUTPUT >> 20} MB of output, all of which arrived."
            )
            return Ruling(Verdict.CANNOT_TELL, "flooded", detail, "Print less.")
        return Ruling(
            Verdict.REACHED, "delivered", "All of its text was in a request to the model."
        )
    text, lost = next((text, each) for text, each in arrivals.items() if not each.whole)
    if lost.arrived:
        size = bench.knowledge.size(bench.version, hook.event)
        fix = (
            f"Keep the text within {size.whole:,} characters."
            if size and size.cut
            else "Print less."
        )
        detail = (
            f"Only about {lost.arrived:,} of {count(lost.length, 'character')} reached the model."
        )
        return Ruling(Verdict.DID_NOT_REACH, "truncated", detail, fix)
    if doubt := _no_chance(evidence):
        return doubt
    reason, why, remedy = _why_lost(bench, evidence, evidence.messages[text])
    some = any(each.whole for each in arrivals.values())
    opening = "A part of its text was" if some else "Its text was"
    return Ruling(Verdict.DID_NOT_REACH, reason, f"{opening} in no request. {why}", remedy)


def _no_chance(evidence: Evidence) -> Ruling | None:
    hook, turn = evidence.hook, evidence.rehearsal.turn_of(evidence.calls[0])
    if hook.handler.get("async"):
        detail = "It runs in the background, and no request that followed held its text."
        return Ruling(Verdict.CANNOT_TELL, "no-model-turn", detail)
    if turn.outcome.status != 0 and not evidence.refusal:
        detail = f"{hook.harness.name} {turn.outcome.account}"
        return Ruling(Verdict.CANNOT_TELL, "harness-failed", detail)
    return None


def _why_lost(bench: Bench, evidence: Evidence, spoken: Spoken) -> tuple[str, str, str | None]:
    hook, knowledge = evidence.hook, bench.knowledge
    if hook.role == "prompt" and evidence.stopped:
        return "prompt-stopped", "It stopped the prompt, so no request was made.", how_to_mark(hook)
    if (spoken.answer or {}).get("continue") is False:
        fix = advice(knowledge, bench.version, hook.event, spoken)
        return "turn-ended", "continue: false ends the turn, and does not send the agent back.", fix
    reason, why = cause(knowledge, bench.version, hook.event, spoken)
    rivals = [each for each in evidence.rehearsal.live if each.event == hook.event]
    works = spoken.shape in knowledge.working_shapes(bench.version, hook.event)
    cells = knowledge.cells(knowledge.rests_on(bench.version, hook.event), None)
    crowded = any(cell.event == hook.event and cell.pair not in (None, "both") for cell in cells)
    if works and crowded and len(rivals) > 1:
        why = f"{hook.harness.name} keeps only one hook's text on this event."
        return "crowded-out", why, "Join the hooks of this event into one command."
    return reason, why, advice(knowledge, bench.version, hook.event, spoken)


def _naming_the_output(evidence: Evidence, ruling: Ruling) -> Ruling:
    if any(call.ending == "flooded" for call in evidence.calls):
        opening = f"It floods its output: canary ended it after {MOST_OUTPUT >> 20} MB."
        return replace(ruling, reason="flooded", detail=f"{opening} {ruling.detail}")
    if any(map(is_binary, evidence.calls)):
        detail = f"It prints binary data, not UTF-8 text. {ruling.detail}"
        return replace(ruling, reason="binary-output", detail=detail)
    return ruling


def is_binary(call: Call) -> bool:
    output = call.stdout + call.stderr
    return b"\0" in output or output.decode(errors="replace").encode() != output
