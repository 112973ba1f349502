"""What a hook that several harnesses run should print, going by each one's own measurements."""

import re
import shlex
from collections.abc import Sequence

import msgspec

from canary.advice.readers import HookReader, is_same_entry, named
from canary.core.fixes import Purpose
from canary.hook.firing import TURN_END_ROLES
from canary.outputs.refusals import GUARDING_ROLES
from canary.outputs.rewriting import spelt
from canary.registry.knowledge import shell_example
from canary.scripts.guards import may_refuse, shows_a_refusal

_VERBS: dict[Purpose, str] = {
    "inform": "gives the model a note",
    "refuse": "refuses",
    "rewrite": "changes a tool's input",
    "replace": "replaces a tool's output",
    "approve": "approves a call",
}


def forms_for(reader: HookReader, version: str | None, purpose: Purpose) -> list[str]:
    """The outputs that serve the purpose on this harness, best first."""
    table, event = reader.setup.knowledge, reader.hook.event
    if purpose in ("inform", "refuse"):
        return _answers(reader, version, refuses=purpose == "refuse")
    template = table.reply("approvals", event) if purpose == "approve" else table.reply(purpose)
    return [spelt(table, event, template)] if template else []


def shared_form(purpose: Purpose, forms: Sequence[tuple[HookReader, list[str]]]) -> str:
    """The advice for all of these readers. The first is the one that the finding is about."""
    able = [(reader, own) for reader, own in forms if own]
    unable = [reader for reader, own in forms if not own]
    common = [form for _, own in able[:1] for form in own if all(form in f for _, f in able)]
    names = named(reader.setup for reader, _ in able) if able else ""
    pieces = []
    if forms[0][1] and common:
        pieces.append(_print_this(purpose, forms[0][0], common[0], names))
    elif forms[0][1]:
        pieces.append(
            f"No one form that {_VERBS[purpose]} is known to work on {names}, which run this "
            f"hook. {_way_out(purpose, able)}"
        )
    return "\n".join([*pieces, *(_no_form(purpose, reader) for reader in unable)])


def without_json_first(forms: list[str]) -> list[str]:
    """For a hook that prints no JSON, which such a form changes least."""
    return sorted(forms, key=_is_json)


def _is_json(form: str) -> bool:
    return form.startswith("{")


def _print_this(purpose: Purpose, reader: HookReader, form: str, names: str) -> str:
    lead = "To refuse, print this instead" if purpose == "refuse" else "Print this instead"
    conditions = [f"it works on {names}"]
    if purpose == "refuse" and _is_json(form):
        conditions.append("end with status 0")
    if purpose == "inform" and reader.hook.role in TURN_END_ROLES:
        conditions.append("it continues the turn, so print it only once")
    if purpose == "rewrite":
        conditions.append("INPUT is the whole new input")
    if "OUTPUT" in form:
        conditions.append("OUTPUT has the form of the tool's response in the payload")
    return f"{lead} ({'; '.join(conditions)}):\n  {form}"


def _answers(reader: HookReader, version: str | None, *, refuses: bool) -> list[str]:
    table, hook = reader.setup.knowledge, reader.hook
    event, harness = hook.event, hook.harness
    if refuses:
        choices = table.choices(version, event, "refuse") or table.choices(version, event, "object")
        heard = (*table.working_shapes(version, event), None)
        choices = [each for each in choices if each.shape in heard] or choices
    else:
        choices = table.choices(version, event, "inform")
    aliased = harness.config.running.alias_shapes.get(hook.written_event, [])
    return [table.example(event, each) for each in choices] + [
        shell_example(msgspec.to_builtins(shape), hook.written_event)
        for shape in map(harness.shapes.__getitem__, aliased)
        if shape.refuses == refuses
    ]


def _way_out(purpose: Purpose, forms: Sequence[tuple[HookReader, list[str]]]) -> str:
    if purpose == "inform" and (command := _behind_say([reader for reader, _ in forms])):
        return f"Have it print plain text, and let this command choose the form:\n  {command}"
    listed = "".join(f"\n  {reader.hook.harness.name}: {own[0]}" for reader, own in forms)
    return f"Have it tell them apart, or give each a script of its own, and print:{listed}"


def _behind_say(readers: Sequence[HookReader]) -> str | None:
    """None for a hook that may refuse too, since `say` would make a note of the refusal."""
    setup, hook = readers[0]
    one_command = all(is_same_entry(each.hook, hook) for each in readers)
    if not (hook.command and one_command) or hook.arguments is not None:
        return None
    if shows_a_refusal(setup, hook) or (hook.role in GUARDING_ROLES and may_refuse(setup, hook)):
        return None
    needs_a_shell = re.search(r"[;&|<>()\n]|^\w+=", hook.command)
    return f"canary say -- {shlex.quote(hook.command) if needs_a_shell else hook.command}"


def _no_form(purpose: Purpose, reader: HookReader) -> str:
    harness, table = reader.hook.harness, reader.setup.knowledge
    opening = f"On {harness.name}, no form is known that {_VERBS[purpose]} on {reader.hook.event}."
    events = []
    if purpose == "inform" or purpose == "refuse":
        events = [name for name in harness.events if table.choose(None, name, purpose)]
    if not events:
        return f"{opening} Do not rely on this hook there."
    return f"{opening} Give it a hook of its own, in its own file, on one of: {', '.join(events)}."
