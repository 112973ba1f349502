"""`canary test`: a finding for each case on each harness."""

from collections.abc import Callable, Sequence
from pathlib import Path

from canary.base.errors import Unavailable
from canary.cases.reading import read_cases
from canary.config.project_settings import FILE
from canary.core.findings import found
from canary.core.reasons import Reason
from canary.session.parallel import Progress, unreported
from canary.session.plan import HOOK_LIMIT_SECONDS
from canary.session.programs import unavailable
from canary.verify.inspection import VerifyOptions
from canary.verify.preparing import SCOPES, Confirm, Preparation
from canary.verify.reports import CaseReport

_EXAMPLE = '  [[case]]\n  shell = "git push --force"\n  blocked = true'


def test(
    harnesses: Sequence[str] = (),
    *,
    project: str | Path | None = None,
    cases: Sequence[str | Path] = (),
    select: str | Callable[[str], bool] = "",
    plugins: Sequence[str | Path] = (),
    assume_trusted: bool = False,
    hook_timeout: float = HOOK_LIMIT_SECONDS,
    sandbox: bool = True,
    offline: bool = False,
    strict: bool = False,
    show: bool = False,
    confirm: Confirm = lambda inspections: None,
    progress: Progress = unreported,
) -> CaseReport:
    """Plays the cases in the files `cases`, or else in the project's settings.

    `select` is a part of the names to play, in any case of letters, or a test of a name.
    """
    options = VerifyOptions(SCOPES, assume_trusted, hook_timeout, sandbox, offline, show)
    prepared = Preparation(harnesses, project, plugins, options)
    read = read_cases(prepared.root, list(map(Path, cases)), prepared.registry)
    wanted = select if callable(select) else lambda name: str(select).lower() in name.lower()
    if not (chosen := [case for case in read if wanted(case.name)]):
        detail = f"No case has {select!r} in its name." if read else "There are no cases."
        fix = None if read else f"Put one in {FILE}, at the top of the project:\n{_EXAMPLE}"
        return CaseReport([found(Reason.NO_CASES, detail, "predicted", fix=fix)])
    inspections = prepared.inspections(progress)
    inspections = [e for each in inspections for e in (each, *prepared.with_cases(each, chosen))]
    report = CaseReport(prepared.failures, strict=strict)
    try:
        playing = [each for each in inspections if each.plays_cases]
        report.extra = prepared.confine(playing, confirm)
    except Unavailable as error:
        return CaseReport([unavailable(None, error)])
    for each in inspections:
        try:
            report.findings += each.play_cases(progress, recorded=show)
        except Unavailable as error:
            report.findings.append(unavailable(each.setup.harness, error))
    if not report.findings:
        detail = f"No harness that these cases are for has hooks in {prepared.start}."
        report.findings = [
            found(Reason.NO_HOOKS, detail, "predicted", fix="See why: canary doctor")
        ]
    reported = {finding.harness for finding in report.findings}
    left = {e.setup.harness.name for e in inspections if e.setup.harness.id not in reported}
    report.notes = [f"No case is for {name}." for name in sorted(left) if harnesses]
    report.notes += prepared.caveats(playing)
    return report


test.__test__ = False  # type: ignore[attr-defined]  # pytest would collect it where it is imported
