"""`canary fix`: verify, repair in drafts, offer what was proved, and report what is left."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from canary.base.drafts import Drafts, on_disk
from canary.base.errors import Unavailable, UsageError
from canary.base.wording import count
from canary.config.choosing import is_imported
from canary.config.kinds import is_named_by
from canary.config.port_lines import port_line
from canary.config.writing import ChangedFile, write_all
from canary.core.reasons import Reason
from canary.fix.mending import Ask, HookKey, Mended, Mender
from canary.fix.standing import Standing
from canary.scenarios.reading_cases import read_cases
from canary.session.parallel import Progress, unreported
from canary.session.plan import HOOK_LIMIT_SECONDS
from canary.session.programs import unavailable
from canary.verify.options import VerifyOptions, is_offline
from canary.verify.preparing import SCOPES, Confirm, Preparation, check_scopes, in_use, only_imports
from canary.verify.reports import VerifyReport
from canary.verify.verify import finish


@dataclass
class FixReport(VerifyReport):
    """Its findings are about the files as they are afterwards."""

    files: list[ChangedFile] = field(default_factory=list)


def fix(
    harnesses: Sequence[str] = (),
    *,
    project: str | Path | None = None,
    scopes: Sequence[str] = (),
    plugins: Sequence[str | Path] = (),
    guards: Sequence[str] = (),
    assume_trusted: bool = False,
    hook_timeout: float = HOOK_LIMIT_SECONDS,
    sandbox: bool = True,
    offline: bool | None = None,
    strict: bool = False,
    show: bool = False,
    confirm: Confirm = lambda inspections: None,
    ask: Ask = lambda where, question: None,
    accept: Callable[[ChangedFile], bool] = lambda file: False,
    progress: Progress = unreported,
) -> FixReport:
    """Writes only the files that `accept` agrees to."""
    check_scopes(scopes)
    offline = is_offline(offline, sandbox=sandbox)
    options = VerifyOptions(
        SCOPES, assume_trusted, hook_timeout, sandbox, offline, show, search=True
    )
    prepared, report = (
        Preparation(harnesses, project, plugins, options),
        FixReport([], strict=strict),
    )
    try:
        start, own = _start(prepared, progress)
        declared = _guards(start, guards)
        running = [each.inspection for each in start.standings if each.hooks]
        report.extra = prepared.confine(running, confirm)
        before = {path: on_disk(path) for each in start.standings for path in each.files}
        mender = Mender(start, "user" in scopes, ask, declared)
        broken = list(_broken(start.standings[:own], scopes or SCOPES, named=bool(harnesses)))
        best = mender.marked(mender.best(broken))
        report.files = _files(best, before)
        final, notes = _write(mender, best, [each for each in report.files if accept(each)])
        asked = [each.inspection for each in final.standings[:own]]
        for each in final.standings:
            if each.inspection.setup.harness.id in {one.setup.harness.id for one in asked}:
                findings, cases = each.inspected.findings, each.inspected.cases
                report.findings += [f for f in findings if f.extra["scope"] in (scopes or SCOPES)]
                report.add_cases(cases)
    except Unavailable as error:
        return FixReport([unavailable(None, error)], files=report.files)
    finally:
        prepared.clones.clear()
    report.findings += prepared.failures
    finish(report, prepared, asked)
    report.notes[:0] = [*notes, *_what_was_left(mender, best, broken), *_unprovable(start, own)]
    return report


def _start(prepared: Preparation, progress: Progress) -> tuple[Mended, int]:
    """Also how many of the standings were asked for. The others only guard against harm."""
    cases = read_cases(prepared.root, (), prepared.registry)
    every = replace(prepared, names=()).inspections(progress)
    own = prepared.inspections(progress) if prepared.names else in_use(every)
    names = {each.setup.harness.id for each in own}
    others = [e for e in every if e.setup.harness.id not in names and not only_imports(e.setup)]
    elsewhere = [other for each in own + others for other in prepared.with_cases(each, cases)]
    plugins = prepared.taken.folders
    standings = [
        Standing(
            each, plugins, progress, each in elsewhere, hooks={h.id: h for h in each.setup.hooks}
        )
        for each in own + others + elsewhere
    ]
    return Mended(standings), len(own)


def _broken(standings: list[Standing], scopes: Sequence[str], *, named: bool) -> Iterator[HookKey]:
    """A file is not repaired for a harness that merely imports it, unless that was named."""
    for number, each in enumerate(standings):
        for name, hook in each.hooks.items():
            ours = hook.source.scope in scopes and (named or not is_imported(hook.source))
            ours &= not port_line(hook)  # that is mended at its source
            if each.proof(name) == "failed" and each.inspection.program and ours:
                yield number, name


def _files(best: Mended, before: Drafts) -> list[ChangedFile]:
    return [
        ChangedFile(
            path,
            best.standings[0].inspection.setup.spell(path),
            before.get(path) or on_disk(path),
            draft,
            list(dict.fromkeys(repair.about for _, repair in best.made if path in repair.drafts)),
        )
        for path, draft in best.drafts.items()
    ]


def _write(mender: Mender, best: Mended, accepted: list[ChangedFile]) -> tuple[Mended, list[str]]:
    """A part of the repairs is tried anew."""
    if not accepted:
        return mender.start, []
    if len(accepted) < len(best.drafts):
        best = mender.with_drafts(mender.start, {each.path: each.after for each in accepted})
        if harm := mender.harm(best):
            left = count(len(accepted), "file")
            why = f"Changing only {left} would do harm, so nothing was written. {harm}"
            return mender.start, [why]
    write_all(accepted)
    for each in best.standings:
        each.inspection.sandbox.clones.clear()  # they hold the files as they were
    standings = [
        now if first.inspection.options.assume_trusted or not now.untrusted else now.as_it_is()
        for first, now in zip(mender.start.standings, best.standings, strict=True)
    ]
    return replace(best, standings=standings), []


def _unprovable(start: Mended, own: int) -> Iterator[str]:
    for each in start.standings[:own]:
        how = each.inspection.how_to_get_the_harness("fix")
        if how and any(each.proof(name) == "failed" for name in each.hooks):
            yield f"A repair must be proved in the real harness. {how}"


def _what_was_left(mender: Mender, best: Mended, broken: list[HookKey]) -> Iterator[str]:
    repaired = {key for key, _ in best.made}
    for key in (each for each in broken if each not in repaired):
        standing = mender.start.standings[key[0]]
        if result := standing.result(key[1]):
            why = mender.why_left.get(key) or _why_no_repair(result.decisive.reason)
            harness = standing.inspection.setup.harness.id
            yield f"Not repaired, {standing.where(key[1])} on {harness}: {why}"


def _why_no_repair(reason: Reason) -> str:
    if reason.family in ("trust", "switch"):
        return "Trust, and settings that turn hooks off, are yours to change."
    return f"canary knows no edit that mends this fault ({reason}) here. Follow its advice."


def _guards(start: Mended, texts: Sequence[str]) -> set[HookKey]:
    hooks = {
        (n, name): h for n, each in enumerate(start.standings) for name, h in each.hooks.items()
    }
    chosen: set[HookKey] = set()
    for text in texts:
        if not (named := {key for key, hook in hooks.items() if is_named_by(hook, text)}):
            raise UsageError(f"--guard {text!r}: no hook has that in its event, name or command.")
        chosen |= named
    return chosen
