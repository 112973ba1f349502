"""`canary guards`: finds the guards of each harness, and puts the report together."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from canary.base.errors import Unavailable, UsageError
from canary.base.files import write_whole
from canary.base.wording import count
from canary.config.project_settings import FILE
from canary.guards.reports import GuardsReport
from canary.guards.trial import Trial
from canary.judge.gaps import no_rule
from canary.scenarios.describing import described_action
from canary.session.parallel import Progress, unreported
from canary.session.plan import HOOK_LIMIT_SECONDS
from canary.session.programs import unavailable
from canary.verify.options import VerifyOptions, is_offline
from canary.verify.preparing import SCOPES, Confirm, Preparation, in_use, only_imports
from canary.verify.recording import not_yet_in, with_cases


def guards(
    harnesses: Sequence[str] = (),
    *,
    project: str | Path | None = None,
    plugins: Sequence[str | Path] = (),
    select: str = "",
    assume_trusted: bool = False,
    hook_timeout: float = HOOK_LIMIT_SECONDS,
    sandbox: bool = True,
    offline: bool | None = None,
    with_history: bool = False,
    record: bool = False,
    confirm: Confirm = lambda inspections: None,
    progress: Progress = unreported,
) -> GuardsReport:
    """With `with_history`, it replays the past and tries no road."""
    if not sandbox:
        raise UsageError("guards runs each guard hundreds of times, which needs the sandbox.")
    if with_history and record:
        raise UsageError("--record writes gaps, and --history looks for none.")
    offline = is_offline(offline, sandbox=True)
    options = VerifyOptions(SCOPES, assume_trusted, hook_timeout, True, offline, False, search=True)
    with Preparation(harnesses, project, plugins, options) as prepared:
        inspections = prepared.inspections(progress)
        if not harnesses:
            inspections = [each for each in in_use(inspections) if not only_imports(each.setup)]
        report = GuardsReport(prepared.failures[:], extra={"history": []} if with_history else {})
        try:
            report.extra |= prepared.confine(
                [e for e in inspections if e.program and e.guards(select)], confirm
            )
            for each in (each for each in inspections if each.guards(select)):
                Trial(each, report, progress).carry_out(select, with_history=with_history)
        except Unavailable as error:
            report.findings.append(unavailable(None, error))
    if not (report.findings or report.rules):
        report.findings.append(no_rule(f"No hook stands before a tool in {prepared.start}.", None))
    gaps = [each.extra["gap"] for each in report.findings if "gap" in each.extra]
    report.extra |= {"rules": report.rules, "gaps": gaps}
    report.notes += prepared.caveats(inspections)
    if record:
        private = [case for case, _ in report.private]
        fit = [each for each in gaps if each["case"] not in private]
        report.extra["recorded"] = added = _record(prepared.root / FILE, fit)
        report.notes += dict.fromkeys(why for _, why in report.private)
        report.notes.append(
            f"Added {count(added, 'case')} to {FILE}. Each fails until its gap is closed."
        )
    return report


def _record(path: Path, gaps: list[dict[str, Any]]) -> int:
    tables: dict[str, dict[str, Any]] = {}
    for each in (each for each in gaps if not each["accepted"]):
        case = dict(each["case"])
        if steps := case.get("step"):
            case["step"] = [*steps[:-1], steps[-1] | {"blocked": True}]
        named = (
            {"name": f"{each['road']}: {described_action(case)}"}
            | case
            | ({} if steps else {"blocked": True})
        )
        tables.setdefault(repr(named), named | {"harnesses": []})["harnesses"].append(
            each["harness"]
        )
    new = not_yet_in(
        path, [t | {"harnesses": sorted(set(t["harnesses"]))} for t in tables.values()]
    )
    if new:
        write_whole(path, with_cases(path.read_bytes() if path.is_file() else b"", new, path))
    return len(new)
