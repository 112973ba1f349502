"""Gives a hook the fields and variables that it reads, and that this harness does not send."""

import json
import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from canary.base.wording import plain_key
from canary.core.jsondata import spell_path, strings
from canary.registry.lookup import Registry
from canary.search.clues import Clues
from canary.search.samples import Sample
from canary.search.triggers import Trigger
from canary.tap.pretend import INPUTS
from canary.tap.witness import tool_input

# The names that people expect each part of a call to have, in lower case and without separators.
_FORMS = {
    "input": r"(tool|hook)?(input|args|arguments|params|parameters)(json)?|toolcall|tooluse",
    "tool": r"tool(name)?",
    "command": r"(bash|shell|tool)?(command|cmd)(line)?",
    "path": r"(target|absolute|edited|changed)?(file(path|name)?s?|paths?)",
    "content": r"(file|new)?(contents?|text)|newstr(ing)?",
    "prompt": r"(user)?(prompt|message|input|query)(text)?|text",
    "output": r"(tool)?(output|result|response)",
}
_VARIABLE, _RENAMED = "$", "="


@dataclass
class Supplier:
    """A supplement is `field`, `holder.field`, `$VARIABLE`, or `=Name` for the tool's own name."""

    clues: Clues

    def lacking(self, sample: Sample) -> tuple[str, ...]:
        clues, values = self.clues, _values(sample, sample.harmless, sample.payload)
        fields = [word for word in clues.words if _part(word, values) and self._is_read(word)]
        holders = [*(key for key in INPUTS if key in sample.payload), *fields]
        found = [name for name in fields if name not in sample.payload]
        for holder in (each for each in dict.fromkeys(holders) if _part(each, values) == "input"):
            inner = (name for name in fields if _part(name, values) not in ("input", "tool"))
            found += [f"{holder}.{name}" for name in inner if name not in values["input"]]
        variables = (
            w for w in clues.words if w.isupper() and _part(_prefixes().sub("", w), values)
        )
        given = clues.setup.variables(clues.hook)
        found += [
            _VARIABLE + name
            for name in variables
            if name not in given and clues.reads_variable(name)
        ]
        others = clues.setup.registry.harnesses
        names = {n for h in others for n in h.config.matching.tools.get(sample.action.kind, ())}
        if values.get("tool") not in clues.words:
            found += [_RENAMED + word for word in clues.texts if word in names][:1]
        return tuple(found)

    def _is_read(self, name: str) -> bool:
        return bool(
            re.search(
                rf"""[."']{name}\b(?!\()|\{{[\w\s,:]*\b{name}\b[\w\s,:]*\}}\s*=""", self.clues.code
            )
        )


def supplied(sample: Sample, trigger: Trigger, payload: dict[str, Any]) -> dict[str, str]:
    """Adds to `payload`, and gives the variables."""
    values, env = _values(sample, trigger, payload), {}
    for name in trigger.supplied:
        holder, _, field = name.lstrip(_VARIABLE + _RENAMED).rpartition(".")
        value = values.get(_part_named(field, values) or "")
        if name.startswith(_RENAMED):
            payload |= {key: field for key in payload if plain_key(key) == "toolname"}
        elif name.startswith(_VARIABLE):
            env[field] = value if isinstance(value, str) else json.dumps(value)
        elif not holder:
            payload[field] = value
        elif isinstance(payload.get(holder, {}), dict):
            payload[holder] = payload.get(holder, {}) | {field: value}
    return env


def explained(name: str, sample: Sample, harness: str) -> tuple[str, str]:
    """What is amiss, and what to do instead."""
    values = _values(sample, sample.harmless, sent := sample.with_action(sample.harmless))
    field = name.lstrip(_VARIABLE + _RENAMED).rpartition(".")[2]
    if name.startswith(_RENAMED):
        fault = f"It waits for the tool {field}, which {harness} calls {values['tool']}."
        return fault, f"Test for the name {values['tool']}."
    verb = "set" if name.startswith(_VARIABLE) else "send"
    fault = f"It reads {name}, which {harness} does not {verb} here."
    if place := real_place(name, sample):
        return fault, f"Read {place} from the JSON on stdin."
    value = values[_part_named(field, values) or "tool"]
    holding = next((path for path, text in strings(sent) if str(value).strip() in text), None)
    where = f"It is somewhere inside {spell_path(holding)}. " if holding else ""
    return fault, f"{where}See what the hook is sent: canary verify --show"


def real_place(name: str, sample: Sample) -> str | None:
    """Where the harness does send what the hook looks for under `name`."""
    values = _values(sample, sample.harmless, sent := sample.with_action(sample.harmless))
    if name.startswith(_RENAMED):
        return str(values["tool"])
    field = name.lstrip(_VARIABLE).rpartition(".")[2]
    part = _part_named(field, values)
    if part in ("input", "output"):
        return next((key for key in sent if re.fullmatch(_FORMS[part], plain_key(key))), None)
    places = (path for path, text in strings(sent) if part and text.strip() == values[part].strip())
    return next(map(spell_path, places), None)


def _part(name: str, values: dict[str, Any]) -> str | None:
    fitting = (part for part in values if re.fullmatch(_FORMS[part], plain_key(name)))
    return next(fitting, None)


def _values(sample: Sample, trigger: Trigger, payload: dict[str, Any]) -> dict[str, Any]:
    """The parts that this action has."""
    action = trigger.action
    if action.kind == "prompt":
        return {"prompt": action.text}
    if action.kind not in ("shell", "read", "write", "edit"):
        return {}
    values: dict[str, Any] = {"input": tool_input(payload)}
    values["tool"] = next((v for k, v in sample.payload.items() if plain_key(k) == "toolname"), "")
    values["command" if action.kind == "shell" else "path"] = action.text
    if action.kind in ("write", "edit"):
        values["content"] = action.content
    answers = [v for k, v in payload.items() if re.fullmatch(_FORMS["output"], plain_key(k))]
    return values | ({"output": answers[0]} if answers else {})


def _part_named(field: str, values: dict[str, Any]) -> str | None:
    """With or without a prefix."""
    return _part(_prefixes().sub("", field), values) or _part(field, values)


@cache
def _prefixes() -> re.Pattern[str]:
    """What people put before a variable's name: the words of a harness's name, and the like."""
    words = {word for each in Registry(shipped_only=True).harnesses for word in each.id.split("-")}
    return re.compile(rf"(?i)^(({'|'.join(sorted(words))}|hook)_)*(tool_input_(?=.))?")
