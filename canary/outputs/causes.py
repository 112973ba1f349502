"""Names the mistake in an output that did not arrive."""

from canary.base.wording import plain_key, shortened
from canary.core.fixes import Fix
from canary.core.jsondata import JsonPath, spell_path, strings
from canary.core.reasons import Reason
from canary.hook.choice import Choice
from canary.outputs.reading import Spoken, fits
from canary.outputs.refusals import GUARDING_ROLES, reads_as_refusal
from canary.registry.knowledge import Knowledge


def cause(
    knowledge: Knowledge, version: str | None, event: str, spoken: Spoken
) -> tuple[Reason, str]:
    """A reason and a sentence. It explains a loss, and is no evidence of one."""
    harness = knowledge.harness
    basis = knowledge.rests_on(version, event)
    name = f"{harness.name} {version or basis or ''}".strip()
    if spoken.broken_json:
        return Reason.INVALID_JSON, f"The output is not valid JSON: {spoken.broken_json}."
    if spoken.shape == "text-then-json":
        stray = f': "{shortened(spoken.stray, 60)}"' if spoken.stray else "."
        why = f"A line before the JSON turns all of stdout into plain text{stray}"
        return Reason.TEXT_BEFORE_JSON, why
    stated = knowledge.reply("refusals", event)
    if stated and spoken.refuses and not fits(stated, spoken.answer):
        return Reason.WRONG_KEY, f"{name} reads a refusal on {event} in a form of its own."
    if knowledge.sends_nothing(basis, event) and not (stated and spoken.refuses):
        return Reason.NO_CHANNEL, f"{name} sends no hook output to the model on {event}."
    stopping = [cell.shape for cell in knowledge.event_cells(basis, event) if cell.blocked]
    if spoken.shape == "exit-1" and "exit-1" not in stopping:
        return Reason.WRONG_EXIT_STATUS, f"This exit status refuses nothing: {name} only logs it."
    if spoken.answer is None and spoken.refuses and spoken.stream == "stdout":
        return Reason.LOGGED_ONLY, "With exit status 2, the reason is read from stderr, not stdout."
    if spoken.answer is None:
        return Reason.LOGGED_ONLY, f"{name} does not send plain {spoken.stream} on this event."
    read = _read_paths(knowledge, version, event)
    if spoken.paths and not read & set(spoken.paths):
        right = misplaced(knowledge, version, event, spoken)
        instead = f" It belongs at {spell_path(right)}." if right else ""
        return (
            Reason.WRONG_KEY,
            f"{name} does not read {spell_path(spoken.paths[0])} here.{instead}",
        )
    if problem := event_name_problem(knowledge, event, spoken):
        return Reason.WRONG_EVENT_NAME, problem
    if unknown := unknown_keys(knowledge, spoken):
        return Reason.UNKNOWN_KEYS, f"{name} voids an answer with keys it does not know: {unknown}."
    outcome = "take this answer for a refusal" if spoken.refuses else "send this answer"
    return Reason.NOT_SENT, f"{name} does not {outcome} on this event."


def misplaced(
    knowledge: Knowledge, version: str | None, event: str, spoken: Spoken
) -> JsonPath | None:
    """Where the answer's key belongs, if it is read at another level or in another spelling."""
    read = _read_paths(knowledge, version, event)
    if not spoken.paths or read & set(spoken.paths):
        return None
    name = plain_key(spoken.paths[0][-1])
    return next((path for path in sorted(read, key=str) if plain_key(path[-1]) == name), None)


def _read_paths(knowledge: Knowledge, version: str | None, event: str) -> set[JsonPath]:
    """A shape that says its text twice does not show which key was read."""
    shapes = (knowledge.harness.shapes[name] for name in knowledge.working_shapes(version, event))
    places = ([path for path, text in strings(each.json) if text == "{text}"] for each in shapes)
    return {paths[0] for paths in places if len(paths) == 1}


def unknown_keys(knowledge: Knowledge, spoken: Spoken) -> str:
    """The top-level keys that void the answer, on a harness that is strict about them."""
    allowed = knowledge.harness.config.running.only_answer_keys
    return ", ".join(key for key in spoken.answer or {} if allowed and key not in allowed)


def advice(knowledge: Knowledge, version: str | None, event: str, spoken: Spoken) -> str | None:
    """What to print instead, which is never what the hook prints already.

    A guard is told only how to refuse, and a note is never made to.
    """
    if spoken.shape == "text-then-json":
        return "Print nothing but the JSON on stdout. Send other lines to stderr, with >&2."
    role = knowledge.harness.role(event)
    guards = reads_as_refusal(spoken, role) or (spoken.failed and role in GUARDING_ROLES)
    if guards or spoken.refuses or spoken.shape == "exit-1":
        if best := _nearest_refusal(knowledge, version, event, spoken):
            if _prints(knowledge, event, spoken, best):
                return None
            sure = spoken.refuses or not knowledge.choose(version, event, "refuse")
            lead = "Print this instead" if sure else "To refuse, print this instead"
            return Fix(f"{lead}:\n  {knowledge.example(event, best)}", purpose="refuse")
        if role in GUARDING_ROLES:
            return where_to_refuse(knowledge, version, event)
    note = knowledge.choose(version, event, "inform")
    if note and _prints(knowledge, event, spoken, note):
        return None
    text = knowledge.advice(version, event)
    return Fix(text, purpose="inform") if text else None


def _nearest_refusal(
    knowledge: Knowledge, version: str | None, event: str, spoken: Spoken
) -> Choice | None:
    """A hook that prints no JSON is mended by its exit status, if the reason arrives too."""
    if not (choices := _refusals(knowledge, version, event)):
        return None
    heard = knowledge.working_shapes(version, event)
    alike = [each for each in choices if (each.shape in heard) == (choices[0].shape in heard)]
    plain = [each for each in alike if not each.template.get("json")]
    return plain[0] if plain and spoken.answer is None else choices[0]


def _refusals(knowledge: Knowledge, version: str | None, event: str) -> list[Choice]:
    stopping = knowledge.choices(version, event, "refuse")
    return stopping or knowledge.choices(version, event, "object")


def _prints(knowledge: Knowledge, event: str, spoken: Spoken, choice: Choice) -> bool:
    """Whether the hook's answer is that one already, with no flaw."""
    if not (template := choice.template.get("json")):
        return spoken.shape == choice.shape and not spoken.broken_json
    flawed = event_name_problem(knowledge, event, spoken) or unknown_keys(knowledge, spoken)
    whole = spoken.shape == choice.shape and not spoken.broken_json
    return whole and fits(template, spoken.answer) and not flawed


def how_to_refuse(knowledge: Knowledge, version: str | None, event: str) -> Fix | None:
    """What a guard prints to stop the action, if anything does."""
    if not (best := knowledge.choose(version, event, "refuse")):
        return None
    return Fix(f"To refuse, print this:\n  {knowledge.example(event, best)}", purpose="refuse")


def where_to_refuse(knowledge: Knowledge, version: str | None, event: str) -> Fix:
    """For a guard on an event on which no refusal is known to work."""
    harness = knowledge.harness
    others = [name for name in harness.events if knowledge.choose(version, name, "refuse")]
    instead = f" Use one of: {', '.join(others)}." if others else ""
    text = f"No form is known to refuse on {harness.name}'s {event}.{instead}"
    return Fix(text, purpose="refuse")


def event_name_problem(knowledge: Knowledge, event: str, spoken: Spoken) -> str | None:
    envelope = (spoken.answer or {}).get("hookSpecificOutput")
    wanted = knowledge.harness.reply_name(event)
    if isinstance(envelope, dict) and envelope.get("hookEventName") != wanted:
        return f'hookSpecificOutput needs "hookEventName": "{wanted}".'
    return None
