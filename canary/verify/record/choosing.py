"""Chooses the hooks and the answers to record. Only this module reads an inspection."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from canary.config.front_matter import owner_of
from canary.config.setup import ConfiguredHook, Setup
from canary.core.reasons import Reason
from canary.judge.result import Result
from canary.search.exploring import Exploration
from canary.search.triggers import Trigger
from canary.session.parallel import Progress, in_parallel
from canary.session.project import Project
from canary.verify.inspection import Inspected, Inspection
from canary.verify.record.causes import Cause, LeftOut
from canary.verify.record.fitting import Fit, Fitter
from canary.verify.record.ignored import all_but, ignored_paths, is_among
from canary.verify.record.private import Private, private_to
from canary.verify.record.rehearsing import Rehearsal
from canary.verify.record.steady import local_names

_NO_CASE_FOR = ("subagent", "tool")
_MOST_OTHER_TRIGGERS = 4


@dataclass(frozen=True)
class Expectation:
    """What one hook does on one trigger."""

    harness: str
    where: str
    trigger: dict[str, Any]  # in the form of a case
    blocked: bool | None
    sees: str | None


@dataclass
class Chosen:
    expectations: list[Expectation] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


def own_scopes(setups: Sequence[Setup]) -> tuple[str, ...]:
    """Those to record where none is asked for."""
    hooks = (hook for setup in setups for hook in setup.hooks)
    return tuple({"project": None} | {h.source.scope: None for h in hooks if _is_shared(h)})


def choose(
    inspection: Inspection, inspected: Inspected, asked: Sequence[str], progress: Progress
) -> Chosen:
    """`asked` are the scopes that the person named."""
    setup = inspection.setup
    hooks = [hook for hook in setup.hooks if not asked or hook.source.scope in asked]
    for_hook = partial(_for_hook, inspection, inspected, ignored_paths(setup.root), bool(asked))
    label = f"{setup.harness.id}, each hook as if elsewhere"
    results = in_parallel(for_hook, hooks, label, progress)
    return Chosen(
        [each for result in results for each in result.expectations],
        [each for result in results for each in result.left_out],
    )


def _for_hook(
    inspection: Inspection,
    inspected: Inspected,
    ignored: list[Path],
    is_asked_for: bool,
    hook: ConfiguredHook,
) -> Chosen:
    setup, whole = inspection.setup, inspected.hooks.get(hook.id)
    answers = whole.results if whole else ()
    where = f"{setup.spell(hook.source.path)}:{hook.line}"
    if not (is_asked_for or _is_shared(hook)):
        return Chosen(left_out=[LeftOut("hook", where, Cause.SCOPE)])
    if any(each.is_a_fault for each in answers):
        return Chosen(left_out=[LeftOut("hook", where, Cause.FAULT)])
    if _is_shared(hook) and is_among(hook.source.path, ignored):
        return Chosen(left_out=[LeftOut("hook", where, Cause.IGNORED)])
    searched = inspected.searches.get(hook.id)
    triggers = list(searched.proposals.values()) if searched else []
    working = list(_working(answers, triggers, setup.root))
    if owner_of(hook) or not (searched and working):
        return Chosen(left_out=[LeftOut("hook", where, Cause.NO_TRIGGER)])
    project = Project(setup, inspection.sandbox.cut_off())
    fitter = _fitter(project, searched.found, inspection.options.limit, ignored)
    chosen = Chosen()
    for trigger, finding in working:
        if isinstance(fit := fitter.fit(trigger), Cause):
            chosen.left_out.append(LeftOut("case", where, fit))
            others = map(fitter.fit, _other_triggers(searched.found, trigger, fitter.private))
            if not (other := next((each for each in others if isinstance(each, Fit)), None)):
                continue
            fit = other
        blocked = _blocked(fit, finding)
        sees, cut = (fit.sees, fit.cut) if finding.reason == Reason.DELIVERED else (None, ())
        if blocked or sees:
            written = fit.trigger.written(setup.root)
            chosen.expectations.append(Expectation(setup.harness.id, where, written, blocked, sees))
            chosen.left_out += [LeftOut("text", where, cause) for cause in cut]
        else:
            chosen.left_out += [LeftOut("case", where, c) for c in cut or [Cause.NO_TEXT]]
    return chosen


def _is_shared(hook: ConfiguredHook) -> bool:
    """A plugin that is not an installed one is under development here."""
    return hook.source.scope == "project" or bool(hook.source.plugin and not hook.source.plugin_id)


def _working(
    answers: Sequence[Result], triggers: list[Trigger], root: Path
) -> Iterator[tuple[Trigger, Result]]:
    for trigger in (
        each for each in triggers if all(a.kind not in _NO_CASE_FOR for a in each.actions)
    ):
        for each in (each for each in answers if each.trigger == trigger.written(root)):
            if each.works:
                yield trigger, each


def _fitter(project: Project, found: Exploration, limit: float, ignored: list[Path]) -> Fitter:
    setup, clues = project.setup, found.clues
    hook, command = clues.hook, clues.hook.command or ""
    if is_personal := not _is_shared(hook):  # it was asked for, and so were its scripts
        ignored = list(all_but(ignored, {hook.source.path, *clues.scripts}))
    return Fitter(
        Rehearsal(project, found, limit, ignored, is_personal),
        private_to(setup, clues, ignored),
        local_names(setup.root),
        "\n".join([command, *clues.files.values()]),
    )


def _other_triggers(found: Exploration, trigger: Trigger, private: Private) -> list[Trigger]:
    """The shortest that the search saw get the same kind of answer."""
    first = next((each for each in found.answers.values() if each.trigger == trigger), None)
    alike = [
        each.trigger
        for each in (found.answers_for(first.finding.reason) if first else ())
        if first and each.kind == first.kind and each.trigger != trigger
        if len(each.trigger.pieces) <= 1 and not each.trigger.scene.files
        if each.trigger.action.content.count("\n") <= 1 and not private.in_trigger(each.trigger)
    ]
    return alike[:_MOST_OTHER_TRIGGERS]


def _blocked(fit: Fit, finding: Result) -> bool | None:
    """Another hook may have stopped the action, and only a command is said to go ahead."""
    if finding.blocked:
        return True if fit.refuses else None
    return finding.blocked if fit.trigger.action.kind == "shell" else None
