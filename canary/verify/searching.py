"""Chooses the hooks to search, and joins what the search finds to what is known of them."""

from collections.abc import Callable
from dataclasses import replace

from canary.config.setup import ConfiguredHook
from canary.core.findings import Finding
from canary.core.reasons import Reason, Verdict
from canary.judge.measurements import all_contacts
from canary.search.findings import in_the_light_of, on_triggers, with_search
from canary.search.search import Searched
from canary.session.trace import HookRun
from canary.verify.findings import weightiest

# Nothing that a hook prints on these goes to the model.
_MUTE_ROLES = (None, "session-end", "notification")
# Such a hook fails whatever it is given.
_BROKEN = (
    Reason.CRASHED, Reason.TIMED_OUT, Reason.STILL_RUNNING, Reason.FLOODED, Reason.NO_NETWORK,
    Reason.CONTROL_FAILED, Reason.HARNESS_FAILED, Reason.IN_BACKGROUND,
)  # fmt: skip


def can_search(hook: ConfiguredHook, usual: Finding) -> bool:
    broken = usual.verdict == Verdict.NEVER_RAN or usual.reason in _BROKEN
    return hook.command is not None and hook.role not in _MUTE_ROLES and not broken


def runs_of(findings: list[Finding]) -> list[HookRun]:
    """Those of the findings that say something about delivery."""
    return [
        HookRun(start=0, status=run["exit"], stdout=run["stdout"], stderr=run["stderr"])
        for finding in findings
        for run in finding.extra.get("runs", ())
    ]


def all_answers(
    known: list[Finding], searched: Searched | None, placed: Callable[[Finding], Finding]
) -> list[Finding]:
    """`known` begins with the finding from the harmless script."""
    if searched is None:
        return known
    return [in_the_light_of(searched, known[0]), *known[1:], *map(placed, on_triggers(searched))]


def summed_up(answers: list[Finding], searched: Searched | None) -> Finding:
    finding, tried = weightiest(answers), [searched.found.contacts] if searched else []
    if ran := [each.extra["contacts"] for each in answers if each.extra["fired"]] + tried:
        finding = replace(finding, extra=finding.extra | {"contacts": all_contacts(ran)})
    if searched is None:
        return finding
    listed = [
        {
            "trigger": each.extra["trigger"],
            "verdict": each.verdict,
            "reason": each.reason,
            "blocked": each.blocked,
        }
        for each in answers
        if each.reason not in (Reason.SILENT, Reason.NOT_EXERCISED) or each.blocked
    ]
    guards = any(each.blocked for each in answers)
    return with_search(
        searched, replace(finding, extra=finding.extra | {"answers": listed}), guards=guards
    )
