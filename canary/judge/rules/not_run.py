"""The launch proves nothing, or the hook did not run in it."""

from dataclasses import replace

from canary.config.kinds import described
from canary.config.matchers import filters
from canary.core.findings import Finding, found
from canary.core.reasons import Reason, Verdict
from canary.judge.observation import Observation
from canary.judge.rules.unfinished import ended_at_its_timeout
from canary.registry.harness import CORE_ROLES
from canary.registry.kinds import load_kinds
from canary.registry.observations import BASIC

# A harness can end a hook this quickly before even its tap has left a mark.
_TOO_SHORT_SECONDS = 0.25


def kept_away_by_its_config(seen: Observation) -> Finding | None:
    """Doctor's finding counts only where the trace shows that the hook did not start."""
    if (seen.runs and not seen.failure) or not (fault := seen.context.fault("config", "command")):
        return None
    is_proved = not seen.failure and seen.role in CORE_ROLES
    return replace(fault, evidence="wire" if is_proved else "predicted", extra={})


def control_failed(seen: Observation) -> Finding | None:
    return found(Reason.CONTROL_FAILED, seen.failure) if seen.failure else None


def situation_did_not_arise(seen: Observation) -> Finding | None:
    for each in (each for each in seen.trace.played if each.action.required):
        is_the_persons = each.action.kind in ("start", "prompt", "compact")
        if not (each.happened if is_the_persons else each.asked):
            return found(Reason.NOT_EXERCISED, "The situation did not arise.")
    return None


def excused_and_not_triggered(seen: Observation) -> Finding | None:
    if seen.runs or not seen.hook.for_the_person:
        return None
    detail = "It speaks to the person, and nothing in this run triggered it."
    return found(Reason.NOT_FOR_THE_MODEL, detail)


def had_no_turn_to_print(seen: Observation) -> Finding | None:
    if seen.runs or not seen.trace.runs[seen.hook.id]:
        return None
    return found(Reason.NOT_EXERCISED, "The hook ran, but had no turn to print in this situation.")


def harness_failed_first(seen: Observation) -> Finding | None:
    if seen.runs or not seen.is_expected:
        return None
    if (outcome := (seen.trace.control or seen.trace).turns[-1].outcome).status == 0:
        return None
    return found(Reason.HARNESS_FAILED, f"The hook had not run when {seen.name} {outcome.account}")


def ended_before_it_began(seen: Observation) -> Finding | None:
    if seen.runs or seen.hook.timeout >= _TOO_SHORT_SECONDS:
        return None
    return ended_at_its_timeout(seen) if seen.was_due or seen.fired_in_the_control else None


def not_triggered(seen: Observation) -> Finding | None:
    if seen.runs or (seen.was_due and not seen.fired_in_the_control):
        return None
    detail = "Nothing in this run triggered it."
    if seen.context.configured and filters(seen.context.configured):
        detail += " Try its condition with --as-if COMMAND."
    return found(Reason.NOT_EXERCISED, detail + _when_it_fires(seen))


def _when_it_fires(seen: Observation) -> str:
    """What the table has on an event that stays away from a plain turn of this very release."""
    table, event = seen.context.table, seen.hook.event
    cells = table.cells(seen.trace.version, None) if table and not seen.is_canarys else []
    cells = [cell for cell in cells if cell.event == event and cell.conclusive]
    away = dict.fromkeys(cell.scenario for cell in cells if cell.verdict == Verdict.NEVER_RAN)
    if BASIC not in away:
        return ""
    fired = dict.fromkeys(cell.scenario for cell in cells if cell.scenario not in away)
    elsewhere = f", and did in {', '.join(fired)}" if fired else ""
    return f" In canary's probes, {event} did not fire in {', '.join(away)}{elsewhere}."


def skipped_for_a_variable(seen: Observation) -> Finding | None:
    setup, unset = seen.context.setup, seen.context.finding_for(Reason.UNSET_VARIABLE)
    if seen.runs or not (unset and setup and setup.rules.skips_unset_variables):
        return None
    return found(unset.reason, unset.detail, verdict=Reason.NOT_FIRED.verdict, fix=unset.fix)


def request_not_sent(seen: Observation) -> Finding | None:
    if seen.runs or seen.context.kind != "http" or not (hook := seen.context.configured):
        return None
    fix = "Make it a command hook that calls the server, as with curl."
    if (rule := load_kinds(hook.harness.id).http) and rule.variables:
        fix += f"\nOr start {seen.name} with: {rule.variables[0]}=1"
    detail = f"Its moment came, and {seen.name} did not send its {described(hook)}."
    return found(Reason.NOT_FIRED, detail, fix=fix)


def not_run_from_the_plugin(seen: Observation) -> Finding | None:
    hook, usual = seen.context.configured, seen.trace.harness.config.probe_file
    if seen.runs or not (hook and hook.source.plugin and usual):
        return None
    detail = f"Its moment came, and {seen.name} did not run it from the plugin."
    fix = f"If canary doctor finds no fault, move the hook to a file such as {usual.path}."
    return found(Reason.NOT_FIRED, detail, fix=fix)


def not_fired(seen: Observation) -> Finding | None:
    if seen.runs:
        return None
    third = "it could not write its state" if seen.is_canarys else "a setting holds hooks back"
    return found(
        Reason.NOT_FIRED,
        f"Its moment came, and {seen.name} did not run it. It did not read or accept the file, or "
        f"the event does not fire in this mode, or {third}.",
        fix=None if seen.is_canarys else "Look at the file: canary doctor",
    )
