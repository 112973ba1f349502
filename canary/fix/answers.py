"""Repairs to the JSON that a script prints: a wrong or missing key or value."""

import copy
from collections.abc import Iterator
from typing import Any

from canary.base.wording import plain_key
from canary.core.jsondata import JsonPath, strings
from canary.fix.repairs import Change, HookScript
from canary.hook.choice import Choice
from canary.outputs.reading import CONTROLS, Spoken
from canary.scripts.tables import Members, SpeltTable, constant, tables_in


def reshaped(
    script: HookScript, spoken: Spoken, choices: list[Choice], *, beside: bool
) -> Iterator[Change]:
    """Every table that could have given this answer. `beside` keeps the old keys as well."""
    templates = [each.template["json"] for each in choices if _is_usable(each)]
    if not (templates and spoken.answer and spoken.paths):
        return
    said, harness = {path for path, _ in strings(spoken.answer)}, script.hook.harness
    alike = [each for each in templates if {path for path, _ in strings(each)} <= said]
    template, event = (alike or templates)[0], harness.reply_name(script.hook.event)
    allowed = harness.config.running.only_answer_keys
    for spelt in (t for t in tables_in(script.text, script.grammar) if _gives(t.members, spoken)):
        if (members := _members(spelt, spoken, template, event, beside=beside)) is not None:
            members = {key: value for key, value in members.items() if key in (allowed or members)}
            if members != spelt.members:
                yield spelt.start, spelt.end, _spelt(spelt, members, script.margin_at(spelt.start))


def _is_usable(choice: Choice) -> bool:
    template = choice.template
    plain = not (template.get("exit") or template.get("stdout") or choice.terminal_only)
    paths = [path for path, _ in strings(template.get("json"))]
    return plain and bool(paths) and all(isinstance(step, str) for path in paths for step in path)


def _gives(members: Members, spoken: Spoken) -> bool:
    """The same keys and the same decision, whatever the words."""
    answer, codes = dict(strings(spoken.answer)), dict(strings(members))
    decided = (path for path in codes if plain_key(path[-1]) in CONTROLS)
    agrees = all(constant(codes[path]) in (None, answer.get(path)) for path in decided)
    needed = {*spoken.paths, *(path for path in answer if plain_key(path[-1]) in CONTROLS)}
    return agrees and needed <= codes.keys() and members.keys() <= {*(spoken.answer or ())}


def _members(
    spelt: SpeltTable, spoken: Spoken, template: Any, event: str, *, beside: bool
) -> Members | None:
    old, members = dict(strings(spelt.members)), copy.deepcopy(spelt.members)
    if len({old[path] for path in spoken.paths}) > 1:
        return None  # one of its texts would be lost
    decided = {path[-1]: code for path, code in old.items() if plain_key(path[-1]) in CONTROLS}
    new: dict[JsonPath, str] = {}
    for path, value in strings(template):
        own = decided.get(path[-1])
        if value == "{text}":
            new[path] = old[spoken.paths[0]]
        elif value != "{event}" and own and constant(own) in (None, "ask"):
            new[path] = own  # it decides at run time, or leaves that to the person
        elif value != "{event}" and "ask" in spoken.decisions:
            return None
        else:
            new[path] = spelt.quote + (event if value == "{event}" else value) + spelt.quote
    for path in () if beside else _replaced(old, new, spoken):
        _remove(members, path)
    for path, code in new.items():
        holder = members
        for step in map(str, path[:-1]):
            if not isinstance(holder := holder.setdefault(step, {}), dict):
                return None
        holder[str(path[-1])] = code
    return members


def _replaced(old: dict[JsonPath, str], new: dict[JsonPath, str], spoken: Spoken) -> list[JsonPath]:
    """The text and the refusal in their old places, and an envelope with nothing left in it."""
    names = {path: plain_key(path[-1]) for path in old if path not in new}
    gone = [path for path in names if path in spoken.paths and path not in spoken.asides]
    gone += [p for p in names if spoken.refuses and names[p] in CONTROLS - {"hookeventname"}]
    for path in (path for path in names if names[path] == "hookeventname"):
        others = (each for each in old if each != path and each[:-1] == path[:-1] != ())
        if all(each in gone for each in others):
            gone.append(path)
    return gone


def _remove(members: Members, path: JsonPath) -> None:
    key = str(path[0])
    if path[1:]:
        _remove(members[key], path[1:])
    if not path[1:] or not members[key]:
        del members[key]


def _spelt(spelt: SpeltTable, members: Members, margin: str) -> str:
    """Where only values change, the rest stays as it was typed."""
    old, new = dict(strings(spelt.members)), dict(strings(members))
    changed = [(old[path], new[path]) for path in old if old[path] != new.get(path, old[path])]
    if old.keys() != new.keys() or any(spelt.text.count(code) != 1 for code, _ in changed):
        return spelt.respelt(members, margin)
    text = spelt.text
    for code, other in changed:
        text = text.replace(code, other)
    return text
