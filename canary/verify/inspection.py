"""Verifies the hooks of one harness."""

from dataclasses import dataclass, field, replace

from canary.base.wording import count
from canary.config.project_settings import project_settings
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.reasons import Verdict
from canary.doctor.examine import examine
from canary.registry.knowledge import Knowledge
from canary.session.parallel import Progress, in_parallel
from canary.session.programs import Program
from canary.verify import guards
from canary.verify.absence import blocking, rule_on_absence
from canary.verify.alone import run_alone
from canary.verify.evidence import Evidence
from canary.verify.exercise import Exercise, plan_exercise
from canary.verify.findings import file_finding, hook_finding
from canary.verify.rehearsal import Terms
from canary.verify.replica import Original
from canary.verify.rounds import gather
from canary.verify.rulings import Bench, Ruling, from_diagnosis, rule_on_run
from canary.verify.staging import can_stage
from canary.verify.taps import identity


@dataclass(frozen=True)
class Choices:
    scopes: tuple[str, ...]
    assume_trusted: bool
    as_if: str | None
    limit: float


@dataclass
class Inspection:
    """Nothing runs until `carry_out`. With no `program`, hooks are run alone."""

    setup: Setup
    knowledge: Knowledge
    program: Program | None
    choices: Choices
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        setup, choices = self.setup, self.choices
        self._version = self.program.version if self.program else None
        self._bench = Bench(
            self.knowledge, self._version, project_settings(setup.root), choices.limit
        )
        self._diagnoses = examine(setup, self.knowledge, assume_trusted=choices.assume_trusted)
        self._hooks = [
            hook
            for hook in setup.hooks
            if hook.source.scope in choices.scopes and (not choices.as_if or guards.is_guard(hook))
        ]
        self._settled = {hook: r for hook in self._hooks if (r := self._without_running(hook))}
        self.to_run = [hook for hook in self._hooks if hook not in self._settled]

    def carry_out(self, progress: Progress) -> list[Finding]:
        evidence, exercise = self._run(progress) if self.to_run else ({}, Exercise())
        findings = [
            file_finding(self.setup, self._version, each)
            for each in self._diagnoses
            if not each.hooks
            and not each.advice
            and self.setup.source_of(each).scope in self.choices.scopes
        ]
        for hook in self._hooks:
            ruling = self._settled.get(hook) or self._rule(evidence[hook], exercise)
            findings.append(
                hook_finding(self.setup, self._version, hook, ruling, evidence.get(hook))
            )
        if self.choices.as_if:
            return guards.unstopped(self._bench, self.setup, self.choices.as_if, findings)
        return findings

    def _of(self, hook: ConfiguredHook) -> list[Finding]:
        return [each for each in self._diagnoses if hook.id in each.hooks]

    def _in_harness(self, hook: ConfiguredHook) -> bool:
        return self.program is not None and can_stage(self.program, hook.source)

    def _without_running(self, hook: ConfiguredHook) -> Ruling | None:
        diagnoses = self._of(hook)
        fault = blocking(diagnoses, "config")
        if held := blocking(diagnoses, "switch", "trust"):
            # Each gate must be opened, so all are named at once.
            gates = [d for d in diagnoses if blocking([d], "switch", "trust")]
            causes = [fault, *gates] if fault else gates
            detail = " ".join(each.detail for each in causes)
            fix = "\n".join(each.fix for each in causes if each.fix)
            return replace(from_diagnosis(fault or held, predicted=True), detail=detail, fix=fix)
        # Twins share a tap, so a dead one would be credited with the other's run.
        twins = [h for h in self._hooks if identity(h) == identity(hook) and h is not hook]
        shadowed = any(not blocking(self._of(twin), "config") for twin in twins)
        # The copy lacks some settings, and with them the mistake that voids the real file.
        hidden = fault and fault.reason == "voided-file"
        if fault and (shadowed or hidden or hook.command is None or not self._in_harness(hook)):
            return from_diagnosis(fault, predicted=True)
        if hook.command is None:
            return Ruling(Verdict.CANNOT_TELL, "not-exercised", "It is not a command hook.")
        if self.choices.as_if and not fault:
            return guards.passed_over(hook, self.choices.as_if)
        return None

    def _run(self, progress: Progress) -> tuple[dict[ConfiguredHook, Evidence], Exercise]:
        terms = Terms(Original(self.setup), self.choices.limit, self.choices.as_if)
        if terms.original.left_out:
            left_out = count(terms.original.left_out, "file")
            self.notes.append(f"The project is large, so the copy leaves out {left_out}.")
        inside = [hook for hook in self.to_run if self._in_harness(hook)]
        exercise = plan_exercise(self.setup.harness, inside)
        found = (
            gather(self.program, terms, exercise, inside, progress)
            if self.program and inside
            else {}
        )
        if apart := [hook for hook in self.to_run if hook not in found]:
            label = f"{self.setup.harness.name}, hooks by themselves"
            runs = in_parallel(lambda hook: run_alone(terms, hook), apart, label, progress)
            found |= {hook: Evidence(hook, run) for hook, run in zip(apart, runs, strict=True)}
        return found, exercise

    def _rule(self, evidence: Evidence, exercise: Exercise) -> Ruling:
        diagnoses = self._of(evidence.hook)
        if evidence.control and (evidence.control.failure or not evidence.calls):
            return rule_on_absence(self._bench, evidence, exercise, diagnoses)
        ruling = rule_on_run(self._bench, evidence, diagnoses)
        return guards.on_guard(self._bench, ruling, evidence) if self.choices.as_if else ruling
