"""What the table expects of an output, without running the harness."""

from functools import partial

from canary.core.findings import Finding, found
from canary.core.reasons import Reason, Verdict
from canary.outputs.causes import advice, cause, event_name_problem, misplaced, unknown_keys
from canary.outputs.reading import Spoken, fits
from canary.registry.knowledge import Knowledge


def predict(
    knowledge: Knowledge, version: str | None, event: str, spoken: Spoken, written_as: str = ""
) -> Finding:
    """For an output that has messages. The detail names what the prediction rests on."""
    harness, basis = knowledge.harness, knowledge.rests_on(version, event)
    arrives, blocked = _expectation(knowledge, basis, event, spoken)
    running = harness.config.running
    if spoken.shape in running.alias_shapes.get(written_as, []):
        arrives, blocked = True, spoken.refuses or None
    kind = "unknown-keys" if unknown_keys(knowledge, spoken) else spoken.shape
    if kind in running.stopped_by.get(event, []):
        blocked = True
    grounds = f"the table's {harness.name} {basis}" if basis else f"{harness.name}'s documentation"
    predicted = partial(
        found,
        evidence="predicted",
        harness=harness.id,
        version=version,
        event=event,
        shape=spoken.shape,
        blocked=blocked,
    )
    if harness.role(event) == "session-end" and spoken.is_plain:
        return predicted(Reason.NOT_FOR_THE_MODEL, "A line at the session's end is for the person.")
    if arrives is None:
        detail = f"Nothing in {grounds} covers this output on {event}."
        return predicted(Reason.UNMEASURED, detail, fix=advice(knowledge, version, event, spoken))
    if not arrives:
        reason, why = cause(knowledge, version, event, spoken)
        fix = advice(knowledge, version, event, spoken)
        detail = why if basis and basis in why else f"{why} Going by {grounds}."
        return predicted(reason, detail, fix=fix)
    size, longest = knowledge.size(version, event), max(map(len, spoken.messages), default=0)
    if size and size.cut and longest >= size.cut:
        detail = f"Of {longest:,} characters, only {size.whole:,} arrive whole, going by {grounds}."
        fix = f"Keep the text within {size.whole:,} characters."
        return predicted(Reason.TRUNCATED, detail, fix=fix)
    detail = f"The shape {spoken.shape} arrives on {event}, going by {grounds}."
    return predicted(Reason.DELIVERED, detail)


def _expectation(
    knowledge: Knowledge, basis: str | None, event: str, spoken: Spoken
) -> tuple[bool | None, bool | None]:
    """Whether it arrives, and whether it stops the action."""
    if unknown_keys(knowledge, spoken):
        return False, False if spoken.refuses and basis else None
    stated = knowledge.reply("refusals", event)
    if stated and basis and fits(stated, spoken.answer):
        return (None, None) if event_name_problem(knowledge, event, spoken) else (True, True)
    shape = "stdout" if spoken.broken_json and spoken.stream == "stdout" else spoken.shape
    if basis:
        strict = knowledge.harness.config.running.needs_event_name
        enveloped = bool(spoken.paths) and all(len(path) > 1 for path in spoken.paths)
        named = "hookEventName" in str(spoken.answer)
        wrong = strict == "right" or (strict == "any" and not named)
        unnamed = wrong and enveloped and event_name_problem(knowledge, event, spoken)
        if unnamed or (shape is None and misplaced(knowledge, basis, event, spoken)):
            return False, False if spoken.refuses and unnamed else None
        cells = {
            cell.shape: cell for cell in knowledge.event_cells(basis, event) if cell.conclusive
        }
        if (cell := cells.get(shape or "")) and cell.verdict != Verdict.NEVER_RAN:
            failed_guard = shape == "exit-1" and knowledge.harness.role(event) == "before-tool"
            blocked = bool(cell.blocked) if failed_guard else cell.blocked
            return cell.verdict == Verdict.REACHED, blocked
        return False if knowledge.sends_nothing(basis, event) else None, None
    claims = [claim for claim in knowledge.harness.documented if claim.event == event]
    exact = next((claim for claim in claims if shape and claim.shape == shape), None)
    general = next((claim for claim in claims if claim.shape is None and not claim.arrives), None)
    disputed = any(each.event == event and each.arrives for each in knowledge.harness.reported)
    claim = exact or (None if disputed else general)
    if exact and event_name_problem(knowledge, event, spoken):
        return False, None
    stops = True if exact and exact.arrives and spoken.refuses else None
    return claim.arrives if claim else None, stops
