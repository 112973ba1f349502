"""Plays the project's cases on one harness, with no tap wherever that shows enough."""

from collections.abc import Sequence

from canary.judge.cases import CaseJudge, CaseResult, skipped, why_skipped
from canary.scenarios.case import Case
from canary.scenarios.scenario import for_case
from canary.schedule.scheduler import schedule
from canary.session.parallel import Progress
from canary.session.plan import Plan


def play_cases(
    cases: Sequence[Case], base: Plan, judge: CaseJudge, progress: Progress, *, recorded: bool
) -> list[CaseResult]:
    """`recorded` also tells what each hook did where all is well."""
    done = {case: skipped(case, why) for case in cases if (why := why_skipped(case, base))}
    left = [case for case in cases if case not in done]
    scenarios = [for_case(case, base) for case in left]
    played = schedule(scenarios, judge.judge, progress, None if recorded else judge.suffices)
    done |= dict(zip(left, played, strict=True))
    return [done[case] for case in cases]
