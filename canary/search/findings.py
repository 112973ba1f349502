"""Puts what the search found into a hook's findings."""

import re
from dataclasses import replace

from canary.base.wording import count
from canary.core.findings import Finding
from canary.core.reasons import Reason, Verdict
from canary.hook.firing import TURN_END_ROLES
from canary.outputs.causes import how_to_refuse
from canary.search.exploring import MOST_SECONDS, Exploration
from canary.search.proving import Conjecture
from canary.search.search import Searched
from canary.search.supplying import explained

_NOUNS = {"shell": "command", "prompt": "prompt", "read": "read", "write": "write", "edit": "edit"}
_NOUNS["mcp"] = "call"
_UNSHOWN = (Reason.CONTROL_FAILED, Reason.HARNESS_FAILED, Reason.NOT_EXERCISED)


def on_triggers(searched: Searched) -> list[Finding]:
    """One for each trigger that the harness played."""
    found, findings = searched.found, []
    for claim in (*searched.claims, searched.unsent):
        if claim and claim.finding and claim.finding.reason not in _UNSHOWN:
            finding = _unsent(found, claim) if claim is searched.unsent else _as_meant(found, claim)
            trigger = claim.trigger.written(found.clues.setup.root)
            findings.append(replace(finding, extra=finding.extra | {"trigger": trigger}))
    return findings


def in_the_light_of(searched: Searched, usual: Finding) -> Finding:
    """The finding from the harmless script, now that the hook's other answers are known."""
    role = searched.found.clues.hook.role
    loops = any(
        c.finding and c.finding.verdict == Verdict.REACHED and c.blocked for c in searched.claims
    )
    if role in TURN_END_ROLES and loops and usual.reason == Reason.LOGGED_ONLY:
        return _for_the_person(usual, "It lets the turn end, and tells the person so.")
    return usual


def with_search(searched: Searched, finding: Finding, *, guards: bool) -> Finding:
    """Adds what was tried, and a guard's weak points."""
    found = searched.found
    shown = [each for each in searched.weak_points if each.is_shown and guards]
    account = {
        "runs": found.runner.runs,
        "tried": dict(+found.tried),
        "changed": list(found.written),
    }
    account |= {"whole": not found.out_of_time, "lacked": _lacked(found)}
    warnings = list(dict.fromkeys([*finding.extra["warnings"], *(each.code for each in shown)]))
    lines = [finding.detail, *(each.detail for each in shown)]
    if finding.reason in (Reason.SILENT, Reason.NOT_EXERCISED) and not finding.blocked:
        lines.append(_what_was_tried(searched))
    extra = finding.extra | {"search": account, "warnings": warnings}
    return replace(finding, detail="\n".join(lines), extra=extra)


def _as_meant(found: Exploration, claim: Conjecture) -> Finding:
    finding = claim.finding
    assert finding
    if finding.reason == Reason.PROMPT_STOPPED:
        return _for_the_person(finding, "It stopped the prompt, and told the person why.")
    statuses = {run["exit"] for run in finding.extra.get("runs", ())}
    chooses = re.search(r"\bexit[ (]+1\b", found.clues.code)
    guards = found.clues.hook.role == "before-tool" and claim.blocked is False
    if finding.reason == Reason.SILENT and guards and chooses and statuses == {1}:
        detail = "It exits 1 on this call alone, with no word, and the call ran."
        fix = how_to_refuse(found.table, found.version, found.hook.event)
        return replace(
            finding,
            verdict=Verdict.DID_NOT_REACH,
            reason=Reason.WRONG_EXIT_STATUS,
            detail=detail,
            fix=fix,
            blocked=False,
        )
    return finding


def _for_the_person(finding: Finding, detail: str) -> Finding:
    return replace(
        finding,
        verdict=Verdict.CANNOT_TELL,
        reason=Reason.NOT_FOR_THE_MODEL,
        detail=detail,
        fix=None,
    )


def _unsent(found: Exploration, claim: Conjecture) -> Finding:
    """Silence on the wire, and an answer once the hook has what it reads."""
    finding, answer = claim.finding, found.unsent
    assert finding and answer
    if finding.reason != Reason.SILENT:
        return finding
    sample, name = found.runner.sample_for(answer.trigger), found.table.harness.name
    faults, fixes = zip(
        *(explained(each, sample, name) for each in answer.trigger.supplied), strict=True
    )
    outcome = "refuses" if answer.spoken.refuses else "speaks"
    detail = f"{' '.join(faults)} It stays silent in {name}, and {outcome} once that is supplied."
    return replace(
        finding,
        verdict=Verdict.DID_NOT_REACH,
        reason=Reason.NEVER_SENT,
        detail=detail,
        fix="\n".join(dict.fromkeys(fixes)),
        blocked=claim.blocked if answer.spoken.refuses else None,
        extra=finding.extra | {"supplied": list(answer.trigger.supplied)},
    )


def _lacked(found: Exploration) -> str | None:
    return next((each.finding.detail.partition(". ")[2] for each in found.held_back), None)


def _what_was_tried(searched: Searched) -> str:
    found = searched.found
    tried = [
        count(
            n,
            _NOUNS.get(kind, "state of the project"),
            None if kind in _NOUNS else "states of the project",
        )
        for kind, n in (+found.tried).items()
    ]
    sentences = [f"The search tried {', '.join(tried)}."]
    if searched.claims:
        sentences.append("It answered when run by itself, and that did not repeat in the harness.")
    if lacked := _lacked(found):
        sentences.append(f"Some runs were held back: {lacked}")
    elif found.clues.may_need_the_network:
        sentences.append("It may need the network, which the search does not give it.")
    if found.out_of_time:
        sentences.append(f"It is slow, so the search ended after {MOST_SECONDS:g} s.")
    return " ".join(sentences)
