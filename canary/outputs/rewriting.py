"""How to change a tool's input or output, or approve a call, in the form that was measured."""

import json
from typing import Any

from canary.base.templates import fill
from canary.core.fixes import Fix
from canary.hook.choice import Json
from canary.outputs.causes import event_name_problem, unknown_keys
from canary.outputs.reading import Spoken, fits
from canary.registry.knowledge import Knowledge
from canary.tap.witness import as_table


def is_known_form(table: Knowledge, kind: str, spoken: Spoken) -> bool:
    template = table.reply(kind)
    return bool(template) and fits(template, spoken.answer)


def how_to_rewrite(table: Knowledge, event: str, spoken: Spoken, original: Json) -> str | None:
    name, template = table.harness.name, table.reply("rewrite")
    if table.harness.role(event) != "before-tool":
        return None
    if not template:
        return f"No form that canary tried changes a tool's input on {name}."
    if not fits(template, spoken.answer):
        text = f"Print this instead, with the whole new input:\n  {spelt(table, event, template)}"
        return Fix(text, purpose="rewrite")
    proposed = as_table(spoken.new_input[1]) if spoken.new_input else {}
    missing = ", ".join(key for key in original if key not in proposed)
    whole = (
        f"Give the whole input as an object, with these keys too: {missing}" if missing else None
    )
    return _flaw(table, event, spoken) or whole


def how_to_replace(table: Knowledge, event: str, spoken: Spoken, original: Any) -> str | None:
    """Never as added context, which would leave the original where it is."""
    name, template = table.harness.name, table.reply("replace")
    if not template:
        return (
            f"No form that canary tried takes a tool's output away on {name}. To keep a secret "
            "from the model, stop the call before it runs."
        )
    form = "a string" if isinstance(original, str) else "a list"
    if isinstance(original, dict):
        form = f"an object with the keys {', '.join(original)}"
    flaw = _flaw(table, event, spoken) if fits(template, spoken.answer) else None
    text = f"Print this instead:\n  {spelt(table, event, template)}"
    if "{output}" in json.dumps(template):
        text += f"\nOUTPUT must have the form of the tool's response in the payload: {form}."
    return flaw or Fix(text, purpose="replace")


def how_to_approve(table: Knowledge, event: str, spoken: Spoken) -> str | None:
    if not (template := table.reply("approvals", event)):
        return None
    if fits(template, spoken.answer):
        return _flaw(table, event, spoken)
    return Fix(f"Print this instead:\n  {spelt(table, event, template)}", purpose="approve")


def _flaw(table: Knowledge, event: str, spoken: Spoken) -> str | None:
    """What spoils an answer of the right form."""
    if spoken.shape == "text-then-json" or spoken.broken_json:
        return "Print nothing but the JSON on stdout. Send other lines to stderr, with >&2."
    if unknown := unknown_keys(table, spoken):
        return f"Leave out these keys: {unknown}"
    return event_name_problem(table, event, spoken)


def spelt(table: Knowledge, event: str, template: Json, text: str = "...") -> str:
    values = {"event": table.harness.reply_name(event), "text": text}
    line = json.dumps(fill(template, values), separators=(",", ":"))
    return line.replace('"{input}"', "INPUT").replace('"{output}"', "OUTPUT")
