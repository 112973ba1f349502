"""The verdict on a hook that the real harness did not run."""

from canary.config.matchers import TOOL_ROLES, filters, matches
from canary.config.setup import ConfiguredHook
from canary.core.findings import Finding
from canary.core.reasons import Verdict
from canary.registry.harness import CORE_ROLES
from canary.registry.rulebook import load_rulebook
from canary.verify.evidence import Evidence
from canary.verify.exercise import Exercise
from canary.verify.rulings import Bench, Ruling, from_diagnosis, timed_out

# A harness can end a hook this quickly before even its tap has left a mark.
_TOO_SHORT_SECONDS = 0.25


def blocking(diagnoses: list[Finding], *families: str) -> Finding | None:
    fatal = (each for each in diagnoses if each.verdict == Verdict.NEVER_RAN)
    return next((each for each in fatal if each.extra["family"] in families), None)


def rule_on_absence(
    bench: Bench, evidence: Evidence, exercise: Exercise, diagnoses: list[Finding]
) -> Ruling:
    hook, control = evidence.hook, evidence.control
    assert control is not None
    failure = control.failure or evidence.rehearsal.failure
    if diagnosis := blocking(diagnoses, "config") or blocking(diagnoses, "command"):
        return from_diagnosis(diagnosis, predicted=bool(failure) or hook.role not in CORE_ROLES)
    if failure:
        return Ruling(Verdict.CANNOT_TELL, *failure)
    if bench.settings.speaks_to_the_person(hook):
        detail = "It speaks to the person, and nothing in this run triggered it."
        return Ruling(Verdict.CANNOT_TELL, "not-for-the-model", detail)
    if control.calls[hook] or not _was_due(bench, evidence, exercise):
        narrowed = " Try its condition with --as-if COMMAND." if filters(hook) else ""
        detail = f"Nothing in this run triggered it.{narrowed}"
        return Ruling(Verdict.CANNOT_TELL, "not-exercised", detail)
    if hook.timeout < _TOO_SHORT_SECONDS:
        return timed_out(evidence, diagnoses)
    unset = next((each for each in diagnoses if each.reason == "unset-variable"), None)
    if unset and load_rulebook(hook.harness.id).skips_unset_variables:
        return Ruling(Verdict.NEVER_RAN, unset.reason, unset.detail, unset.fix)
    if hook.source.plugin and (usual := hook.harness.config.probe_file):
        detail = f"Its moment came, and {hook.harness.name} did not run it from the plugin."
        fix = f"If canary doctor finds no fault, move the hook to a file such as {usual.path}."
        return Ruling(Verdict.NEVER_RAN, "not-fired", detail, fix)
    detail = (
        f"Its moment came, and {hook.harness.name} did not run it. It did not read or accept the "
        "file, or the event did not fire, or a setting holds hooks back."
    )
    return Ruling(Verdict.NEVER_RAN, "not-fired", detail, "Look at the file: canary doctor")


def _was_due(bench: Bench, evidence: Evidence, exercise: Exercise) -> bool:
    hook, control, knowledge = evidence.hook, evidence.control, bench.knowledge
    if control is None or hook.role not in CORE_ROLES or filters(hook):
        return False
    cells = knowledge.cells(knowledge.rests_on(bench.version, hook.event))
    if any(cell.event == hook.event and cell.verdict == Verdict.NEVER_RAN for cell in cells):
        return False  # the event does not fire headless, which says nothing of real use
    if hook.role in TOOL_ROLES:
        known = not hook.matcher or hook.harness.config.matching.tools
        return bool(known) and exercise.needs.get(hook) in control.ran
    return control.turns[0].outcome.status == 0 and _fires_unprompted(hook)


def _fires_unprompted(hook: ConfiguredHook) -> bool:
    usual = hook.harness.config.matching.subjects.get(hook.event, [""])[0]
    return bool(matches(hook, usual))
