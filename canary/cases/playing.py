"""Plays cases in one harness: first with no tap, and recorded only where that is needed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from canary.cases.case import Case
from canary.cases.findings import CaseJudge
from canary.cases.planning import CaseGroup, case_groups, why_skipped
from canary.core.findings import Finding
from canary.judge.steps import StepInTrace
from canary.judge.written import by_hooks
from canary.session.parallel import Progress, in_parallel
from canary.session.plan import Plan
from canary.session.run import run
from canary.session.trace import Trace
from canary.trials.confirming import confirmed
from canary.trials.fallbacks import playable, stub_holds, works
from canary.trials.reruns import traces_for


@dataclass
class CasePlayer:
    base: Plan  # the project and its hooks, with no actions
    judge: CaseJudge
    progress: Progress
    _results: dict[Case, Finding] = field(default_factory=dict)

    def play(self, cases: Sequence[Case], *, recorded: bool) -> list[Finding]:
        """One finding for each case. `recorded` also tells what each hook did where all is well."""
        for case in cases:
            if why := why_skipped(case, self.base):
                self._results[case] = self.judge.skipped(case, why)
        if not recorded:
            limited = {case for case in cases if any(s.expected.needs_taps for s in case.steps)}
            shared = self._quickly(self._groups([case for case in cases if case not in limited]))
            self._quickly(self._groups(shared, apart=True))
        self._recorded(self._groups(cases))
        self._recorded(self._groups(cases, apart=True))
        return [self._results[case] for case in cases]

    def _groups(self, cases: Sequence[Case], *, apart: bool = False) -> list[CaseGroup]:
        return case_groups(
            [case for case in cases if case not in self._results], self.base, apart=apart
        )

    def _stubbed(self, plan: Plan) -> Plan:
        return replace(plan, stub_shell=bool(plan.as_if) and stub_holds(plan, self.progress))

    def _quickly(self, planned: list[CaseGroup]) -> list[Case]:
        """Settles the cases that pass. Gives those that may have seen each other's files."""
        plans = []
        for plan in (self._stubbed(group.plan) for group in planned):
            plan = replace(plan, ends_early=plan.actions[-1].kind != "stop")
            watched = plan if plan.pretends else replace(plan, watching="untouched")
            plans += [replace(plan, watching="muted"), watched]
        traces = in_parallel(run, plans, f"{self.base.label}, cases", self.progress)
        shared: list[Case] = []
        for group, plan, control, live in zip(
            planned, plans[1::2], traces[::2], traces[1::2], strict=True
        ):
            trace = structs.replace(live, control=control)
            if _shares_files(group, trace):
                shared += group.numbers
                continue
            for case, numbers in group.numbers.items():
                if passed := self.judge.if_passed(case, numbers, plan, trace):
                    self._results[case] = passed
        return shared

    def _recorded(self, planned: list[CaseGroup]) -> None:
        def record(group: CaseGroup) -> list[tuple[Plan, Trace]]:
            if len(group.numbers) == 1:
                settled = playable(group.plan, self.progress)
            else:
                settled = traces_for([self._stubbed(group.plan)], self.progress)
            # The first that works has all the hooks together, which is what a case is about.
            whole = next((n for n, each in enumerate(settled) if works([each])), 0)
            traces = confirmed(settled, self.progress, always=whole)
            pairs = [(plan, trace) for (plan, _), trace in zip(settled, traces, strict=True)]
            return [pairs[whole], *pairs[:whole], *pairs[whole + 1 :]]

        label = f"{self.base.label}, cases with each hook recorded"
        for group, played in zip(
            planned, in_parallel(record, planned, label, self.progress), strict=True
        ):
            whole = played[0][1]
            if _shares_files(group, whole.untouched or whole, whole.control):
                continue
            for case, numbers in group.numbers.items():
                if len(group.numbers) == 1 or _stands_in_company(
                    case, StepInTrace(whole, numbers[0])
                ):
                    self._results[case] = self.judge.in_full(case, numbers, played)


def _stands_in_company(case: Case, step: StepInTrace) -> bool:
    """A harness may leave out a text that the session already holds, so a loss needs its own."""
    expected = case.steps[0].expected
    if step.undecided:
        return False
    return expected.blocked not in (None, step.blocked) or all(map(step.sees, expected.sees))


def _shares_files(group: CaseGroup, trace: Trace, control: Trace | None = None) -> bool:
    """Whether a hook wrote something that a later case of the session could have read."""
    written = by_hooks(trace.written, control or trace.control)
    wrote = written is None or any("__pycache__" not in path for path in written)
    return wrote and len(group.numbers) > 1
