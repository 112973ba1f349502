"""`canary port`: studies the source, proves drafts on each target, and offers what was proved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from canary.base.drafts import Drafts, trying
from canary.base.errors import Unavailable, UsageError
from canary.config.writing import ChangedFile, write_all
from canary.core.findings import Finding, Report
from canary.judge import ports
from canary.port import choosing, describing, placing
from canary.port.editing import Editing
from canary.port.originals import Originals, named_hooks, study
from canary.port.records import Translation
from canary.port.target import TargetPort
from canary.session.parallel import Progress, unreported
from canary.session.plan import HOOK_LIMIT_SECONDS
from canary.session.programs import unavailable
from canary.verify.inspection import Inspection
from canary.verify.options import VerifyOptions, is_offline
from canary.verify.preparing import SCOPES, Confirm, Preparation


@dataclass
class PortReport(Report):
    """It has one finding for each hook on each target."""

    files: list[ChangedFile] = field(default_factory=list)
    cases: list[Finding] = field(default_factory=list)


def port(
    targets: Sequence[str],
    *,
    source: str | None = None,
    project: str | Path | None = None,
    plugins: Sequence[str | Path] = (),
    scope: str | None = None,
    assume_trusted: bool = False,
    hook_timeout: float = HOOK_LIMIT_SECONDS,
    sandbox: bool = True,
    offline: bool | None = None,
    confirm: Confirm = lambda inspections: None,
    accept: Callable[[list[ChangedFile]], bool] = lambda files: False,
    progress: Progress = unreported,
) -> PortReport:
    """Writes all the files if `accept` agrees, since they work only together, or else none."""
    if not sandbox:
        raise UsageError("port searches for each hook's triggers, which needs the sandbox.")
    offline = is_offline(offline, sandbox=True)
    options = VerifyOptions(SCOPES, assume_trusted, hook_timeout, True, offline, False, search=True)
    with Preparation(targets, project, plugins, options) as prepared:
        report = PortReport([])
        try:
            chosen = choosing.choose(prepared, source, progress, may_change_home=scope == "user")
            hooks = named_hooks(chosen.source.setup, chosen.plugin)
            report.extra = {"source": chosen.source.setup.harness.id}
            for target, why in chosen.closed:
                report.findings += describing.on_every_hook(chosen.source, hooks, target, why)
            if chosen.targets:
                report.extra |= prepared.confine([chosen.source, *chosen.targets], confirm)
                originals = study(chosen.source, chosen.plugin, progress)
                _port(report, originals, chosen.targets, progress, assume_trusted=assume_trusted)
        except Unavailable as error:
            return PortReport([unavailable(None, error)])
    report.findings += prepared.failures
    report.notes += describing.left_alone(chosen.source.setup, hooks)
    if report.files and accept(report.files):
        write_all(report.files)
    return report


def _port(
    report: PortReport,
    originals: Originals,
    targets: list[Inspection],
    progress: Progress,
    *,
    assume_trusted: bool,
) -> None:
    source, plugin = originals.inspection, originals.plugin
    folder = placing.adapter_folder(source.setup, plugin)
    each_port = [
        TargetPort(
            originals,
            each,
            Translation(source.setup, source.version, each.setup, each.version, plugin, folder),
        )
        for each in targets
    ]
    editing = _settled(originals, each_port, progress)
    for path, warning in describing.older_releases(originals, editing.drafts).items():
        editing.about[path].append(warning)
        report.notes.append(warning)
    report.files = [
        ChangedFile(
            path, source.setup.spell(path), editing.before[path], draft, editing.about[path]
        )
        for path, draft in editing.drafts.items()
    ]
    with trying(editing.drafts):
        for each in each_port:
            report.findings += describing.findings(each)
            report.cases += describing.cases(each)
            report.notes += describing.what_is_left_to_do(each, assume_trusted=assume_trusted)
    report.findings += [each for each in report.cases if each.extra["passed"] is False]


def _settled(originals: Originals, targets: list[TargetPort], progress: Progress) -> Editing:
    """Drafts anew until every line in the drafts is proved, beside all the others."""
    while True:
        editing = Editing()
        for target in targets:
            target.draft(editing)
        again = cache(partial(originals.played_with, editing.drafts, progress))
        can_stay = [each.prove(editing.drafts, again, progress) for each in targets]
        if not all(can_stay):
            continue
        read = {each.path.resolve() for each in originals.setup.sources}
        is_touched = not read.isdisjoint(editing.drafts) or any(
            path.match(file.path)
            for path in editing.drafts
            for file in originals.setup.harness.config.files
        )
        if not (harm := is_touched and originals.harm_of(editing.drafts, progress)):
            return editing
        culprits = [each for each in targets if not read.isdisjoint(_own_drafts(each))] or targets
        if not any(each.choices.adapted for each in culprits):
            return Editing()
        for target in culprits:
            target.give_up(ports.differs(f"With its port, {harm}"))


def _own_drafts(target: TargetPort) -> Drafts:
    target.draft(editing := Editing())
    return editing.drafts
