"""`canary context`: chooses the harnesses, and puts their surveys together."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from canary.base.errors import Unavailable, UsageError
from canary.context.survey import Survey
from canary.core.findings import Report
from canary.judge.fates import nothing_written
from canary.registry.lookup import Registry, on_path
from canary.session.parallel import Progress, unreported
from canary.session.plan import HOOK_LIMIT_SECONDS
from canary.session.programs import unavailable
from canary.verify.options import VerifyOptions, is_offline
from canary.verify.preparing import SCOPES, Confirm, Preparation


def context(
    harnesses: Sequence[str] = (),
    *,
    project: str | Path | None = None,
    plugins: Sequence[str | Path] = (),
    text: str | None = None,
    model: str | None = None,
    assume_trusted: bool = False,
    hook_timeout: float = HOOK_LIMIT_SECONDS,
    sandbox: bool = True,
    offline: bool | None = None,
    confirm: Confirm = lambda inspections: None,
    progress: Progress = unreported,
) -> Report:
    """With no `harnesses`, it takes each that is installed."""
    if text is not None and not text.strip():
        raise UsageError("--text needs some words to look for.")
    names = harnesses or [h.id for h in Registry().harnesses if h.launch and on_path(h)]
    if not names:
        raise UsageError(
            "No harness is installed. Have one fetched:\n  canary context claude-code@latest"
        )
    offline = is_offline(offline, sandbox=sandbox)
    options = VerifyOptions(SCOPES, assume_trusted, hook_timeout, sandbox, offline, False)
    with Preparation(names, project, plugins, options) as prepared:
        # A plugin that a marketplace here only lists is in nobody's session.
        inspections = [e for e in prepared.inspections(progress, apart=True) if not e.only_plugin]
        report = Report(prepared.failures[:], extra={"costs": []})
        report.findings += [
            unavailable(e.setup.harness, e.missing) for e in inspections if e.missing
        ]
        running = [each for each in inspections if each.program]
        try:
            # Where no hook would run, there is nothing to ask leave for.
            asks = any(each.to_run for each in running)
            report.extra |= prepared.confine(running, confirm if asks else lambda _: None)
            for each in running:
                survey = Survey(each, partial(prepared.started_in, each), progress)
                survey.carry_out(model, is_named=bool(harnesses))
                report.findings += [survey.about(text)] if text else survey.findings
                report.extra["costs"] += [survey.cost] if survey.cost else []
        except Unavailable as error:
            report.findings.append(unavailable(None, error))
    report.findings = report.findings or [nothing_written()]
    report.counted = report.findings if text else [f for f in report.findings if not f.advice]
    report.notes += prepared.caveats(inspections)
    return report
