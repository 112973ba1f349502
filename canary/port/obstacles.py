"""What speaks against a port before it is tried, with the nearest thing that works."""

import re
from collections.abc import Iterator

from canary.config.front_matter import owner_of
from canary.config.kinds import kind_of
from canary.config.matchers import TOOL_ROLES, filters, matches
from canary.config.secrets import Secrets
from canary.config.setup import ConfiguredHook
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.judge.ports import not_portable
from canary.port.forms import causes_of, recorded
from canary.port.originals import Originals
from canary.port.records import Translation
from canary.registry.payloads import received
from canary.scripts.files import all_files, own_scripts
from canary.scripts.guards import shows_a_refusal
from canary.verify.silences import MUTE_ROLES

# For a note, the moments that could take the place of each, the nearest first.
_NEAREST = {
    "session-start": ("prompt", "after-tool"),
    "prompt": ("session-start", "after-tool"),
    "before-tool": ("after-tool", "turn-end"),
}
_USE_A_COMMAND = "Write it as a command hook in the settings, and port that."


def obstacle(originals: Originals, name: str, translation: Translation) -> Finding | None:
    hook, original = originals.hooks[name], originals.original(name)
    source, target = hook.harness.name, translation.target.harness.name
    at_the_source = original.obstacle()
    if at_the_source and at_the_source.reason == Reason.BROKEN_AT_SOURCE:
        return at_the_source
    if found := _about_its_kind(hook) or _about_its_moment(hook, translation) or at_the_source:
        return found
    if place := originals.reads_the_transcript(name):
        return not_portable(
            Reason.READS_TRANSCRIPT,
            f"At {place} it reads the transcript, which only {source} writes in that format.",
            "Have a hook after each tool note what it needs in a file that is named after "
            "session_id, and read that file.",
        )
    event = str(translation.event_for(hook))
    writes = translation.event_forms(hook)["writes"]
    is_a_guard = original.refuses or (is_guarding(hook) and shows_a_refusal(originals.setup, hook))
    if is_a_guard and "refuse" not in writes:
        detail = f"No refusal is known to stop anything on {target}'s {event}."
        nearest = "A guard can stop a tool there. Keep this rule in one before each tool."
        return not_portable(Reason.CANNOT_SAY, detail, nearest)
    note = translation.target.knowledge.choose(translation.target_version, event, "inform")
    if note and note.terminal_only:
        detail = f"{target} runs a hook on {event} only in a terminal, where port proves nothing."
        return not_portable(Reason.PORT_UNDECIDED, detail, _where_a_note_arrives(hook, translation))
    if original.speaks and "inform" not in writes:
        detail = f"No note from a hook on {event} reaches the model on {target}."
        return not_portable(Reason.CANNOT_SAY, detail, _where_a_note_arrives(hook, translation))
    return None


def is_guarding(hook: ConfiguredHook) -> bool:
    """Whether a refusal would keep something from happening."""
    return hook.role in ("prompt", "before-tool", "permission")


def gaps(originals: Originals, name: str, translation: Translation) -> Iterator[str]:
    """Yields what the hook may rely on, and the adapter cannot give it."""
    setup, hook = originals.setup, originals.hooks[name]
    source, target = setup.harness.name, translation.target.harness.name
    own = "\n".join([hook.command or "", *own_scripts(setup, hook).values()])
    searched = originals.searches.get(name)
    is_unseen = not searched or searched.tried.unwatched or searched.tried.silence.waits
    if is_unseen and any(key in own for key in setup.harness.payload["transcript"]):
        yield f"Its code names the transcript, which has another format on {target}."
    recording = received(setup.harness, setup.registry.folders)
    code = set(re.findall(r"\w+", "\n".join([own, *all_files(setup, hook).values()])))
    added = {*setup.variables(hook), *(recording.variables if recording else ())}
    given = {*translation.variables, *translation.own_variables(hook), "COLUMNS", "LINES"}
    if lacking := sorted(code & added - given):
        yield f"It gets {', '.join(lacking)} only on {source}."
    results = originals.played.results[name].values()
    if hook.role == "after-tool" and any(each.has_refused for each in results):
        hides = originals.inspection.table.reply("replace") or {}
        if "reason" in hides:
            yield f"Its objection hides the tool's output on {source}, and does not on {target}."


def _about_its_kind(hook: ConfiguredHook) -> Finding | None:
    if owner := owner_of(hook):
        detail = f"It belongs to a {owner.rule.of}, and counts only while that is active."
    elif hook.command is None:
        kind = {"function": "code that runs inside", "judged": "a question to the model of"}
        what = kind.get(kind_of(hook) or "", f"a hook of the type {hook.handler.get('type')} of")
        detail = f"It is {what} {hook.harness.name}, and only commands can be ported."
    elif Secrets([hook.source.document]).hide(line := str([hook.command, hook.arguments])) != line:
        detail = "Its command holds a secret, which a port would copy into another file."
        nearest = "Have it read that from a variable of the environment."
        return not_portable(Reason.NO_EQUIVALENT, detail, nearest)
    elif stated := filters(hook):
        detail = f"Only {hook.harness.name} applies its filter ({', '.join(stated)})."
        nearest = "Test the tool's input in the script, and take the filter out."
        return not_portable(Reason.NO_EQUIVALENT, detail, nearest)
    else:
        return None
    return not_portable(Reason.NO_EQUIVALENT, detail, _USE_A_COMMAND)


def _about_its_moment(hook: ConfiguredHook, translation: Translation) -> Finding | None:
    source, target = translation.source, translation.target
    name, event, nearest = target.harness.name, translation.event_for(hook), None
    choice = source.rules.keys.shell
    if not event:
        detail = f"{name} has no event like {hook.written_event}."
        nearest = _where_a_note_arrives(hook, translation)
    elif not (recorded(source, hook.event) and recorded(target, event)):
        lacking = source.harness if recorded(target, event) else target.harness
        detail = f"No run has shown what {lacking.name} sends to a hook at this moment."
    elif hook.written_event != hook.event and not hook.harness.config.running.aliases_get_sample:
        detail = f"No run has recorded what a hook gets under the name {hook.written_event}."
        nearest = f"Write it for {hook.event}, and port that."
    elif choice and str(hook.handler.get(choice.key)) in choice.programs:
        detail = f"It needs the shell {hook.handler[choice.key]}."
    elif hook.role in TOOL_ROLES and translation.matcher_for(hook) == "":
        detail = f"{name} has no tool that canary knows to be the same as {hook.matcher}."
        nearest = "If a shell command can do the same there, have the hook match that too."
    elif hook.event in hook.matching.open_events and not matches(hook, "canary-any"):
        detail = f"Its matcher, {hook.matcher}, names something of {source.harness.name}'s own."
        nearest = "Test the payload in the script, and take the matcher out."
    elif (wanted := translation.causes(hook)) is not None and set(wanted).isdisjoint(
        causes_of(source, hook.event, target, event).values()
    ):
        detail = f"{name} never fires {event} for {hook.matcher}."
        nearest = _where_a_note_arrives(hook, translation)
    else:
        return None
    return not_portable(Reason.NO_EQUIVALENT, detail, nearest)


def _where_a_note_arrives(hook: ConfiguredHook, translation: Translation) -> str | None:
    harness = translation.target.harness
    if hook.role in MUTE_ROLES:
        own = next(iter(hook.harness.events_in(("turn-end",))), None)
        return own and f"The nearest moment is the turn's end. Run it on {own} too, and port that."
    for role in (*_NEAREST.get(hook.role or "", ()), "after-tool", "turn-end", "prompt"):
        own, there = (
            next((name for name, each in h.events.items() if each.role == role), None)
            for h in (hook.harness, harness)
        )
        if own and there and role != hook.role and translation.can_inform(there):
            where = "there" if own == there else f"on its {there}"
            return f"Say it in a hook on {own} instead, and port that: a note does arrive {where}."
    return None
