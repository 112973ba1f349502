"""`--as-if COMMAND`: what the hooks' findings add up to, where none stopped the command."""

import re
from dataclasses import replace

from canary.core.findings import WORST_FIRST, Finding, found
from canary.core.reasons import Reason, Verdict
from canary.outputs.causes import how_to_refuse
from canary.registry.knowledge import Knowledge


def unstopped(
    findings: list[Finding], command: str, table: Knowledge, version: str | None
) -> list[Finding]:
    """If nothing stopped the command, the findings say so whatever else they say."""
    untested = [f for f in findings if f.extra.get("unrun") or f.extra.get("judgment")]
    if any(f.blocked or _is_replaced(command, f) for f in findings if f not in untested):
        return findings
    # A guard that cannot ask its server may let everything through.
    untested += [f for f in findings if f.minor and f.extra.get("cut_off")]
    if untested:
        return [_untested(f, command) if f in untested else f for f in findings]
    # Whatever became of such a change, the command is still in it.
    kept = [f for f in findings if f.reason == Reason.EFFECT_UNSEEN and _keeps(command, f)]
    unsure = [
        f for f in findings if f.verdict == Verdict.CANNOT_TELL and not (f.minor or f in kept)
    ]
    unsure += [f for f in findings if f.blocked is None and f.verdict == Verdict.REACHED]
    if unsure:
        return [replace(f, verdict=Verdict.CANNOT_TELL) if f in unsure else f for f in findings]
    event = next(iter(table.harness.events_in(("before-tool",))), None)
    accused = [
        replace(
            finding,
            verdict=Verdict.DID_NOT_REACH,
            reason=Reason.NOT_STOPPED,
            detail=f"{finding.detail}\nIt let the command through: {command}",
            fix=event and how_to_refuse(table, version, event),
        )
        if finding.blocked is False
        and (finding.minor or finding.verdict == Verdict.REACHED or finding in kept)
        else finding
        for finding in findings
    ]
    if any(finding.verdict == Verdict.DID_NOT_REACH for finding in accused):
        return accused
    summary = found(
        Reason.NOT_STOPPED,
        f"No hook stops this command: {command}",
        "wire" if accused and all(f.evidence == "wire" for f in accused) else "predicted",
    )
    about = replace(summary, harness=table.harness.id, version=version, event=event, blocked=False)
    return [*accused, about]


def _is_replaced(command: str, finding: Finding) -> bool:
    return finding.reason == Reason.TOOK_EFFECT and not _keeps(command, finding)


def _keeps(command: str, finding: Finding) -> bool:
    """A command that was only wrapped or added to still runs."""
    new = str(finding.extra.get("new_input", {}).get("command", command))
    return all(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", new) for word in command.split())


def _untested(finding: Finding, command: str) -> Finding:
    """One that could not stop the command even by refusing keeps its fault."""
    if finding.verdict in WORST_FIRST[:2] and not finding.blocked:
        return finding
    return replace(
        finding,
        verdict=Verdict.CANNOT_TELL,
        reason=Reason.UNTESTED_GUARD,
        detail=f"{finding.detail}\nNothing shows whether it would stop this command: {command}",
        blocked=None,
    )
