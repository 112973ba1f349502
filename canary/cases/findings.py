"""A case's result: whether it passed and, if not, what the hooks did and what to change."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import structs

from canary.advice.guards import as_a_guard
from canary.cases.case import Case, CaseStep
from canary.core.findings import WORST_FIRST, Evidence, Finding, found
from canary.core.reasons import Reason, Verdict
from canary.judge.judge import judge
from canary.judge.steps import StepInTrace, over_limits, unmet
from canary.registry.knowledge import Knowledge
from canary.sandbox.view import THE_NETWORK
from canary.session.plan import Plan
from canary.session.trace import Trace

_SHOWN = 2000
_HOOK_FIELDS = ("command", "words", "runs", "characters", "arrived", "received", "contacts")
_SPOILS_A_PASS = (Reason.STILL_RUNNING, Reason.FLOODED, Reason.LEFT_OUT, Reason.NO_NETWORK)
_BROKEN_FILE = (Reason.INVALID_SYNTAX, Reason.REJECTED_SYNTAX)
_LOOK = "See what each hook was sent: canary test --show"


@dataclass
class CaseJudge:
    table: Knowledge
    version: str | None
    faults: list[Finding]  # doctor's
    placed: Callable[[Finding], Finding]  # gives a hook's finding its place in the config
    filtered: set[str] = field(default_factory=set)  # the hooks with a condition on the command
    spoken: list[Finding] = field(default_factory=list)  # every hook's finding on every step

    def skipped(self, case: Case, why: str) -> Finding:
        return self._about(case, found(Reason.CASE_SKIPPED, why, "predicted"), None)

    def if_passed(self, case: Case, numbers: list[int], plan: Plan, trace: Trace) -> Finding | None:
        steps = [StepInTrace(trace, number) for number in numbers]
        pairs = zip(steps, case.steps, strict=True)
        if (plan.pretends and self.filtered) or any(
            s.undecided or unmet(s, c.expected) for s, c in pairs
        ):
            return None
        passed = found(Reason.CASE_PASSED, "It passed.", blocked=steps[-1].blocked)
        return self._about(
            case, replace(passed, evidence="predicted" if plan.pretends else "wire"), True
        )

    def in_full(self, case: Case, numbers: list[int], played: list[tuple[Plan, Trace]]) -> Finding:
        """The first of `played` has all the hooks together. The first step that fails decides."""
        if played[0][0].pretends and self.filtered and not any(p.stub_shell for p, _ in played):
            detail = "The harness held a harmless command, so it did not apply a hook's filter."
            return self._about(case, found(Reason.UNKNOWN_FILTER, detail, "predicted"), None)
        for step in (StepInTrace(played[0][1], number) for number in numbers):
            if (words := step.refused_by_harness) is not None:
                name = self.table.harness.name
                return self.skipped(
                    case, f"{name} refuses this by itself, and asks no hook: {words}"
                )
        results = [self._step(*pair, played) for pair in zip(case.steps, numbers, strict=True)]
        at = next((n for n, f in enumerate(results) if f.verdict != Verdict.REACHED), None)
        hooks = [hook for each in results for hook in each.extra["hooks"]]
        if at is None:
            return self._about(
                case, replace(results[-1], extra=results[-1].extra | {"hooks": hooks}), True
            )
        opening = f"Step {at + 1}: " * (len(results) > 1)
        result = replace(results[at], detail=opening + results[at].detail)
        return self._about(case, result, False if result.verdict == Verdict.DID_NOT_REACH else None)

    def _step(self, step: CaseStep, number: int, played: list[tuple[Plan, Trace]]) -> Finding:
        trace = played[0][1]
        recorded = wire = StepInTrace(trace, number)
        if trace.untouched:
            wire = StepInTrace(structs.replace(trace.untouched, control=trace.control), number)
        if why := wire.undecided:
            broken = next((each for each in self.faults if each.reason in _BROKEN_FILE), None)
            if broken and wire.control.trace.failure:  # some harnesses will not start with it
                return replace(_caused_by(broken, why), evidence="predicted", extra={"hooks": []})
            return found(Reason.CASE_UNDECIDED, why, extra={"hooks": []})
        alone = (StepInTrace(each, number).alone() for _, each in played)
        fired = [f for t in alone for f in judge(t, self.table, self.faults) if f.extra["fired"]]
        if step.expected.blocked and not wire.blocked:
            fired = [as_a_guard(self.table, each) for each in fired]
        hooks = [self._heard(step, self.placed(each)) for each in fired]
        predicted = bool(trace.unconfirmed) or any(each.evidence == "predicted" for each in hooks)
        altered = any(each.reason == Reason.ALTERED_BY_HARNESS for each in hooks)
        if predicted and not altered and not recorded.undecided:
            wire = recorded  # a hook needs what only a tap can give it
        characters = sum(each.extra["arrived"] for each in hooks)
        wrong = unmet(wire, step.expected) + over_limits(
            step.expected, characters, recorded.seconds
        )
        if unsure := next((each for each in hooks if each.reason in _SPOILS_A_PASS), None):
            result = found(
                unsure.reason, unsure.detail, verdict=Verdict.CANNOT_TELL, fix=unsure.fix
            )
        elif wrong and any(each.extra["cut_off"] for each in hooks):
            needed = f"A hook may have needed {THE_NETWORK}."
            result = found(Reason.LEFT_OUT, "\n".join([*wrong, needed]))
        elif wrong:
            result = self._failed("\n".join(wrong), hooks, recorded)
        else:
            result = found(Reason.CASE_PASSED, "It passed.")
        said = [each.extra["received"] for each in hooks if each.extra["received"]]
        extra = {"hooks": list(map(_as_json, hooks)), "received": "\n".join(said)[:_SHOWN]}
        evidence: Evidence = "predicted" if predicted else "wire"
        return replace(result, blocked=wire.blocked, evidence=evidence, extra=extra)

    def _heard(self, step: CaseStep, finding: Finding) -> Finding:
        if finding.reason == Reason.PROMPT_STOPPED and step.expected.blocked:
            detail = "It stopped the prompt, as a case expects, and told the person why."
            finding = replace(
                finding,
                verdict=Verdict.CANNOT_TELL,
                reason=Reason.NOT_FOR_THE_MODEL,
                detail=detail,
                fix=None,
            )
        self.spoken.append(replace(finding, extra=finding.extra | {"trigger": step.written}))
        return finding

    def _failed(self, wrong: str, hooks: list[Finding], step: StepInTrace) -> Finding:
        """The cause is a fault of a hook that ran, or else one that kept a hook from running."""
        ran = {each.hooks[0] for each in hooks}
        causes = [each for each in hooks if each.verdict in WORST_FIRST[:2]]
        causes += [
            each
            for each in self.faults
            if each.reason.family in ("config", "switch", "trust") and ran.isdisjoint(each.hooks)
            if each.reason != Reason.DUPLICATE and self._may_concern(each, step)
        ]
        if not causes:
            nobody = "No hook ran on this action. Check the event and the matcher of each."
            silent = "A hook that ran and said nothing may read a field that its payload lacks."
            why = nobody if not hooks else silent * any(f.reason == Reason.SILENT for f in hooks)
            return found(
                Reason.CASE_FAILED, f"{wrong}\n{why}".rstrip(), fix=_LOOK if hooks else None
            )
        return _caused_by(causes[0], wrong)

    def _may_concern(self, fault: Finding, step: StepInTrace) -> bool:
        role = self.table.harness.role(fault.event)
        return role is None or step.concerns(role)

    def _about(self, case: Case, result: Finding, passed: bool | None) -> Finding:
        place = {"file": str(case.file), "line": case.line, "title": case.title}
        return replace(
            result,
            harness=self.table.harness.id,
            version=self.version,
            where=f"{case.file.name}:{case.line}",
            extra={"case": case.name, "passed": passed, "hooks": []} | place | result.extra,
        )


def _caused_by(cause: Finding, wrong: str) -> Finding:
    return found(
        cause.reason,
        f"{wrong}\nCause, at {cause.where}: {cause.detail}",
        verdict=Verdict.DID_NOT_REACH,
        advice=False,
        fix=cause.fix,
        event=cause.event,
    )


def _as_json(finding: Finding) -> dict[str, Any]:
    about = {"event": finding.event, "where": finding.where, "reason": finding.reason}
    return about | {name: finding.extra[name] for name in _HOOK_FIELDS}
