"""Turns a ruling and its evidence into a finding."""

from typing import Any

from canary.base.wording import count
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.reasons import Verdict
from canary.verify.evidence import Evidence
from canary.verify.rulings import Ruling, from_diagnosis, is_binary
from canary.verify.taps import MOST_CONTINUATIONS

_SHOWN_OUTPUT = 2000


def hook_finding(
    setup: Setup,
    version: str | None,
    hook: ConfiguredHook,
    ruling: Ruling,
    evidence: Evidence | None,
) -> Finding:
    calls = evidence.calls if evidence else []
    spoken = next(iter(evidence.messages.values()), None) if evidence else None
    extra = {"file": str(hook.source.path), "line": hook.line, "scope": hook.source.scope}
    extra |= {"command": hook.command, "matcher": hook.matcher, "fired": bool(calls)}
    warnings = _warnings(evidence) if evidence and calls else {}
    ran = evidence and calls and ruling.verdict != Verdict.NEVER_RAN
    account = [_account(evidence)] if evidence and ran else []
    return Finding(
        ruling.verdict,
        ruling.reason,
        "\n".join([" ".join([*account, ruling.detail]), *warnings.values()]),
        "predicted" if ruling.predicted else "wire",
        setup.harness.id,
        version,
        hook.event,
        spoken.shape if spoken else None,
        f"{setup.spell(hook.source.path)}:{hook.line}",
        ruling.fix,
        ruling.blocked,
        extra | _measurements(evidence) | {"warnings": list(warnings)},
    )


def file_finding(setup: Setup, version: str | None, diagnosis: Finding) -> Finding:
    """For a file in which no hook could be made out."""
    ruling, source = from_diagnosis(diagnosis, predicted=True), setup.source_of(diagnosis)
    return Finding(
        ruling.verdict,
        ruling.reason,
        ruling.detail,
        "predicted",
        setup.harness.id,
        version,
        where=diagnosis.where,
        fix=ruling.fix,
        extra={"file": str(source.path), "line": diagnosis.extra["line"], "scope": source.scope},
    )


def _account(evidence: Evidence) -> str:
    calls = evidence.calls
    times = "once" if len(calls) == 1 else count(len(calls), "time")
    call = evidence.refusal or calls[0]
    if call.status is None or call.seconds is None:
        return f"Started {times}."
    printed = len((call.stdout + call.stderr).decode(errors="replace"))
    return (
        f"Ran {times}{'' if evidence.control else ' by itself'}: exit {call.status}, "
        f"{call.seconds:.2f} s, {count(printed, 'character')} printed."
    )


def _measurements(evidence: Evidence | None) -> dict[str, Any]:
    if evidence is None or not evidence.calls:
        return {"runs": []}

    def shown(output: bytes) -> str:
        return output.decode(errors="replace").replace(evidence.rehearsal.scratch, "")[
            :_SHOWN_OUTPUT
        ]

    runs = [
        {"exit": call.status, "seconds": call.seconds and round(call.seconds, 3)}
        | {"stdout": shown(call.stdout), "stderr": shown(call.stderr)}
        for call in evidence.calls
    ]
    arrivals = evidence.arrivals.values()
    positions = [each.request for each in arrivals if each.request is not None]
    return {
        "runs": runs,
        "characters": sum(map(len, evidence.messages)),
        "arrived": sum(each.arrived for each in arrivals) if evidence.control else None,
        "request": evidence.rehearsal.requests[min(positions)].number if positions else None,
    }


def _warnings(evidence: Evidence) -> dict[str, str]:
    ended = [call for call in evidence.calls if call.ending == "exited"]
    found = {}
    if evidence.loops:
        found["loops"] = (
            f"It loops: it kept the turn going {MOST_CONTINUATIONS} times, until canary left it "
            "out. Let the turn end when stop_hook_active is true, or count the attempts."
        )
    if evidence.fires_twice:
        found["fires-twice"] = "It fires twice on one event. Look for it in another layer."
    if any(call.strays or call.holds_output for call in ended):
        held = " It holds the hook's output open, so a harness may wait for it."
        held *= any(call.holds_output for call in ended)
        found["daemon"] = f"It left a background process running, which canary ended.{held}"
    if any(map(is_binary, ended)) and evidence.all_arrived:
        found["binary-output"] = "It prints binary data, not UTF-8 text."
    if (
        evidence.all_arrived
        and evidence.control
        and any(
            spoken.shape == "text-then-json" or spoken.broken_json
            for spoken in evidence.messages.values()
        )
    ):
        found["raw"] = "Its stdout is not one JSON object, so it may have been sent as plain text."
    return found
