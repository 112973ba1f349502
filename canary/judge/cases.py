"""A case's result: whether it passed and, if not, what the hooks did and what to change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from canary.config.kinds import described
from canary.config.matchers import TOOL_ROLES
from canary.config.setup import ConfiguredHook
from canary.core.findings import Finding, found
from canary.core.reasons import Reason, Verdict
from canary.judge.evidence import ContextOf, Evidence
from canary.judge.judge import judge_one
from canary.judge.result import Result
from canary.judge.steps import StepInTrace, over_limits, unmet
from canary.sandbox.view import THE_NETWORK
from canary.scenarios.case import Case
from canary.session.launch import PERMISSION_MODE
from canary.session.plan import Action, Plan
from canary.session.scene import Scene

_UNFINISHED = (Reason.STILL_RUNNING, Reason.FLOODED)
_KEPT_FROM_SOMETHING = (Reason.LEFT_OUT, Reason.NO_NETWORK)
_BROKEN_FILE = (Reason.INVALID_SYNTAX, Reason.REJECTED_SYNTAX)
_ROLES = {"start": ("session-start",), "prompt": ("prompt",), "stop": ("turn-end",)}
_LOOK = "See what each hook was sent: canary test --show"


@dataclass(frozen=True)
class CaseResult:
    case: Case
    ruling: Finding
    hooks: tuple[Result, ...] = ()  # of those that ran on the step that decided, or on every step
    every_step: tuple[Result, ...] = ()

    @property
    def passed(self) -> bool | None:
        return {Verdict.REACHED: True, Verdict.DID_NOT_REACH: False}.get(self.ruling.verdict)


@dataclass(frozen=True)
class CaseJudge:
    context_of: ContextOf
    faults: Sequence[Finding]  # doctor's
    has_filters: bool  # some hook has a condition on the command
    absent: Sequence[ConfiguredHook]  # the hooks that canary cannot play in a case
    as_finding: Callable[[Result], Finding]  # to quote a hook's result as the cause

    def suffices(self, evidence: Evidence) -> bool:
        """Whether the launch with no tap shows a pass that no tap could put in doubt."""
        case = evidence.scenario.case
        assert case
        if (evidence.pretends and self.has_filters) or any(
            s.expected.needs_taps for s in case.steps
        ):
            return False
        pairs = zip(evidence.steps, case.steps, strict=True)
        return not any(s.undecided or s.is_in_doubt or unmet(s, c.expected) for s, c in pairs)

    def judge(self, evidence: Evidence) -> CaseResult:
        """The first step that does not pass decides."""
        case = evidence.scenario.case
        assert case
        if evidence.pretends and self.has_filters:
            detail = "The harness held a harmless command, so it did not apply a hook's filter."
            return CaseResult(case, found(Reason.UNKNOWN_FILTER, detail, "predicted"))
        for step in evidence.steps:
            if (words := step.refused_by_harness) is not None:
                name = step.trace.harness.name
                return skipped(case, f"{name} refuses this by itself, and asks no hook: {words}")
        steps = [self._step(case, evidence, at) for at in range(len(case.steps))]
        every = tuple(result for _, results in steps for result in results)
        for at, (ruling, results) in enumerate(steps):
            if ruling.verdict != Verdict.REACHED:
                opening = f"Step {at + 1}: " if len(steps) > 1 else ""
                ruling = replace(ruling, detail=opening + ruling.detail)
                return CaseResult(case, ruling, results, every)
        return CaseResult(case, steps[-1][0], every, every)

    def _step(self, case: Case, evidence: Evidence, at: int) -> tuple[Finding, tuple[Result, ...]]:
        recorded, wire, expected = (
            evidence.steps[at],
            evidence.on_the_wire(at),
            case.steps[at].expected,
        )
        if why := wire.undecided:
            broken = next((each for each in self.faults if each.reason in _BROKEN_FILE), None)
            if broken and wire.control.trace.failure:  # some harnesses will not start with it
                return replace(_caused_by(broken, why), evidence="predicted"), ()
            return found(Reason.CASE_UNDECIDED, why), ()
        observed = evidence.observations(self.context_of, at) if evidence.is_recorded else []
        results = tuple(judge_one(seen) for seen in observed if seen.runs)
        is_predicted = bool(recorded.trace.unconfirmed) or any(each.doubt for each in results)
        is_altered = any(each.reason == Reason.ALTERED_BY_HARNESS for each in results)
        if is_predicted and not is_altered and not recorded.undecided:
            wire = recorded  # a hook needs what only a tap can give it
        characters = sum(each.arrived or 0 for each in results)
        wrong = "\n".join(
            unmet(wire, expected) + over_limits(expected, characters, recorded.seconds)
        )
        if wrong:
            reads_history = any(seen.hook.reads_transcript for seen in observed if seen.runs)
            ruling = _in_doubt(wrong, results) or self._not_played(
                case, evidence, wrong, reads_history
            )
            ruling = ruling or self._failed(wrong, results, recorded)
        else:
            ruling = _spoilt_pass(results) or found(Reason.CASE_PASSED, "It passed.")
        ruling = replace(ruling, blocked=wire.blocked)
        return replace(ruling, evidence="predicted" if is_predicted else "wire"), results

    def _not_played(
        self, case: Case, evidence: Evidence, wrong: str, reads_history: bool
    ) -> Finding | None:
        """A case has not failed while canary could not give the hooks all that it states."""
        roles = {role for s in case.steps for role in _ROLES.get(s.action.kind, TOOL_ROLES)}
        if hook := next((h for h in self.absent if h.role in roles or not h.event), None):
            why = f"This hook had no say in the case: {described(hook)}"
        elif evidence.pretends and reads_history and len(case.steps) > 1:
            why = "A hook reads the transcript, in which canary put a harmless command."
        else:
            return None
        return found(Reason.CASE_UNDECIDED, f"{wrong}\n{why}")

    def _failed(self, wrong: str, results: Sequence[Result], step: StepInTrace) -> Finding:
        """The cause is a fault of a hook that ran, or else one that kept a hook from running."""
        if fault := next((each for each in results if each.is_a_fault), None):
            return _caused_by(self.as_finding(fault), wrong)
        ran = {name for each in results for name in each.ruling.hooks}
        for each in self.faults:
            role = step.trace.harness.role(each.event)
            is_fatal = each.reason.family in ("config", "switch", "trust")
            concerns_it = ran.isdisjoint(each.hooks) and (role is None or step.concerns(role))
            if is_fatal and concerns_it and each.reason != Reason.DUPLICATE:
                return _caused_by(each, wrong)
        if not results:
            nobody = "No hook ran on this action. Check the event and the matcher of each."
            return found(Reason.CASE_FAILED, f"{wrong}\n{nobody}")
        if any(each.reason == Reason.SILENT for each in results):
            wrong += "\nA hook that ran and said nothing may read a field that its payload lacks."
        return found(Reason.CASE_FAILED, wrong, fix=_LOOK)


def skipped(case: Case, why: str) -> CaseResult:
    return CaseResult(case, found(Reason.CASE_SKIPPED, why, "predicted"))


def why_skipped(case: Case, base: Plan) -> str | None:
    return why_unplayable([step.action for step in case.steps], case.scene, base)


def why_unplayable(actions: Sequence[Action], scene: Scene, base: Plan) -> str | None:
    assert base.program and base.project
    harness = base.harness
    for action in actions:
        if action.kind in ("read", "write", "edit", "mcp") and action.kind not in harness.tools:
            return f"{harness.name} has no {action.kind} tool."
        if action.kind == "skill" and "own-skill" not in harness.tools:
            return f"{harness.name} has no tool that loads a skill."
        for tool, is_needed in {"subagent": action.by_subagent, "search": action.by_search}.items():
            if is_needed and tool not in harness.tools:
                return f"canary knows no {tool} tool of {harness.name}."
        if action.run and base.project.sandbox.kind == "none":
            return "run = true needs a sandbox, and there is none."
    if scene.permission_mode and not base.program.option(PERMISSION_MODE):
        return f"canary cannot set the permission mode of {harness.name}."
    begins_again = any(each.begins_turn for each in actions[1:]) or actions[0].text == "resume"
    goes_on = any(each.kind == "stop" for each in actions[:-1])
    if (begins_again or goes_on) and not base.program.option("resume"):
        return f"It needs a second turn, and canary cannot resume a session of {harness.name}."
    return None


def _in_doubt(wrong: str, results: Sequence[Result]) -> Finding | None:
    """A case has not failed while a hook was kept from its work."""
    if unsure := next((r for r in results if r.reason in _UNFINISHED + _KEPT_FROM_SOMETHING), None):
        return _undecided(unsure)
    if any(each.was_cut_off for each in results):
        return found(Reason.LEFT_OUT, f"{wrong}\nA hook may have needed {THE_NETWORK}.")
    return None


def _spoilt_pass(results: Sequence[Result]) -> Finding | None:
    """Only what a launch with no tap notices too, so that recording the hooks changes no result."""
    for each in results:
        if each.reason in _UNFINISHED or (each.reason in _KEPT_FROM_SOMETHING and each.was_cut_off):
            return _undecided(each)
    return None


def _undecided(cause: Result) -> Finding:
    ruling = cause.ruling
    return found(ruling.reason, ruling.detail, verdict=Verdict.CANNOT_TELL, fix=ruling.fix)


def _caused_by(cause: Finding, wrong: str) -> Finding:
    return found(
        cause.reason,
        f"{wrong}\nCause, at {cause.where}: {cause.detail}",
        verdict=Verdict.DID_NOT_REACH,
        advice=False,
        fix=cause.fix,
        event=cause.event,
    )
