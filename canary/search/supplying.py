"""Gives a hook the fields and variables that it reads, and that this harness does not send."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from msgspec import structs

from canary.base.wording import plain_key
from canary.config.matchers import known_tools
from canary.core.jsondata import spell_path, strings
from canary.registry.lookup import Registry
from canary.search.clues import Clues
from canary.search.examples import examples_for
from canary.search.samples import Sample, sample_for
from canary.search.triggers import OUTPUT, Trigger
from canary.session.script import LAST_WORDS
from canary.tap.pretend import INPUTS
from canary.tap.witness import tool_input
from canary.watching.notes import Test

# The names that people expect each part of a call to have, in lower case and without separators.
_FORMS = {
    "input": r"(tool|hook)?(input|args|arguments|params|parameters)(json)?|toolcall|tooluse",
    "tool": r"tool(name)?",
    "command": r"(bash|shell|tool)?(command|cmd)(line)?",
    "path": r"(target|absolute|edited|changed)?(file(path|name)?s?|paths?)",
    "content": r"(file|new)?(contents?|text)|newstr(ing)?",
    "prompt": r"(user)?(prompt|message|input|query)(text)?|text",
    "output": r"(tool)?(output|result|response)",
    "answer": r"(last|final)?(assistant|agent)?(message|response|output|result)(text)?",
}
_TOOL = ("toolname", "tool")
_PRINTED = ("output", "stdout", "content", "result")  # in the response to a command
_VARIABLE, _RENAMED, _AS_TEXT = "$", "=", '"'


@dataclass
class Supplier:
    """A supplement is `field`, `holder.field`, `$VARIABLE`, `=Name` for the tool's own name, or
    `"field` for an object as JSON in a string."""

    clues: Clues

    def supplements(
        self, samples: Sequence[Sample], start: Trigger, tests: list[Test]
    ) -> Iterator[tuple[str, ...]]:
        """Sets to try. `tests` are those that it made on this trigger."""
        sample, code = sample_for(samples, start), self.clues.code
        for key in (key for key in INPUTS if isinstance(sample.payload.get(key), dict)):
            parses = len(re.findall(r"JSON\.parse|json\.loads?\(", code)) > 1 or "fromjson" in code
            if parses and key in self.clues.words:
                yield (_AS_TEXT + key,)
        if lacking := self._lacking(sample, tests):
            yield lacking

    def _lacking(self, sample: Sample, tests: list[Test]) -> tuple[str, ...]:
        clues, values = self.clues, _values(sample, sample.harmless, sample.payload)
        fields = [word for word in clues.words if _part(word, values) and self._is_read(word)]
        holders = [*(key for key in INPUTS if key in sample.payload), *fields]
        found = [name for name in fields if name not in sample.payload]
        for holder in (each for each in dict.fromkeys(holders) if _part(each, values) == "input"):
            inner = (name for name in fields if _part(name, values) not in ("input", "tool"))
            found += [f"{holder}.{name}" for name in inner if name not in values["input"]]
        if sample.action.kind == "shell" and isinstance(response := values.get("output"), dict):
            key = next(key for key, value in sample.payload.items() if value is response)
            found += [f"{key}.{n}" for n in _PRINTED if n not in response and self._is_read(n)]
        variables = (
            w for w in clues.words if w.isupper() and _part(_prefixes().sub("", w), values)
        )
        given = clues.setup.variables(clues.hook)
        found += [
            _VARIABLE + name
            for name in variables
            if name not in given and clues.reads_variable(name)
        ]
        if values.get("tool") not in clues.words:
            names = self._tools_awaited(sample.action.kind, str(values.get("tool")), tests)
            found += [_RENAMED + name for name in names[:1]]
        return tuple(found)

    def _tools_awaited(self, kind: str, sent: str, tests: list[Test]) -> list[str]:
        """Another harness's name for this tool, or else one that this harness has for none."""
        clues = self.clues
        harnesses = clues.setup.registry.harnesses
        alike = {name for h in harnesses for name in h.config.matching.tools.get(kind, ())}
        own = [t for t in tests if t.kind != "variable" and str(t.subject).lower() == sent.lower()]
        if any(test.outcome for test in own):
            return []
        awaited = [name for test in own for name in examples_for(test) if name.isidentifier()]
        if named := [name for name in awaited or clues.texts if name in alike]:
            return named
        known = {name.lower() for name in known_tools(clues.hook)}
        may_come = any(name.lower() in known or name.startswith("mcp") for name in awaited)
        return [] if may_come or not known else awaited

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
        if _is_in_the_response(name):
            value = trigger.action.content
        if name.startswith(_AS_TEXT):
            payload[name[1:]] = json.dumps(payload[name[1:]])
        elif name.startswith(_RENAMED):
            payload |= {key: field for key in payload if plain_key(key) in _TOOL}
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
    if name.startswith(_AS_TEXT):
        fault = f"It takes {name[1:]} for JSON in a string, and {harness} sends an object."
        return fault, f"Use {name[1:]} as it is, unless it is a string."
    if name.startswith(_RENAMED) and not _is_another_name(field, sample):
        fault = f"It waits for the tool {field}, and {harness} has none of that name."
        return fault, "Test for the names that it is sent: canary verify --show"
    if name.startswith(_RENAMED):
        fault = f"It waits for the tool {field}, which {harness} calls {values['tool']}."
        return fault, f"Test for the name {values['tool']}."
    verb = "set" if name.startswith(_VARIABLE) else "send"
    fault = f"It reads {name}, which {harness} does not {verb} here."
    if place := real_place(name, sample):
        is_a_mod = "next_gives" in sent
        return fault, f"Read e.{place}." if is_a_mod else f"Read {place} from the JSON on stdin."
    value = values[_part_named(field, values) or "tool"]
    holding = next((path for path, text in strings(sent) if str(value).strip() in text), None)
    where = f"It is somewhere inside {spell_path(holding)}. " if holding else ""
    return fault, f"{where}See what the hook is sent: canary verify --show"


def real_place(name: str, sample: Sample) -> str | None:
    """Where the harness does send what the hook looks for under `name`."""
    values = _values(sample, sample.harmless, sent := sample.with_action(sample.harmless))
    if name.startswith(_RENAMED):
        return str(values["tool"]) if _is_another_name(name[1:], sample) else None
    if name.startswith(_AS_TEXT):
        return None
    if _is_in_the_response(name):
        printed = sample.with_action(Trigger(structs.replace(sample.action, content=OUTPUT)))
        return next((spell_path(p) for p, text in strings(printed) if text.strip() == OUTPUT), None)
    field = name.lstrip(_VARIABLE).rpartition(".")[2]
    part = _part_named(field, values)
    if part in ("input", "output"):
        return next((key for key in sent if re.fullmatch(_FORMS[part], plain_key(key))), None)
    places = (path for path, text in strings(sent) if part and text.strip() == values[part].strip())
    return next(map(spell_path, places), None)


def is_a_guess(trigger: Trigger, sample: Sample) -> bool:
    """A hook that speaks for an unknown tool, whatever that is given, may wait for a new one."""
    names = trigger.supplied
    is_unknown = len(names) == 1 and names[0][0] == _RENAMED and not real_place(names[0], sample)
    return is_unknown and trigger.action == sample.harmless.action


def _is_in_the_response(name: str) -> bool:
    holder, _, field = name.rpartition(".")
    return field in _PRINTED and bool(re.fullmatch(_FORMS["output"], plain_key(holder)))


def _is_another_name(tool: str, sample: Sample) -> bool:
    lists = (h.config.matching.tools.get(sample.action.kind, ()) for h in _shipped().harnesses)
    return any(tool in names for names in lists)


def _part(name: str, values: dict[str, Any]) -> str | None:
    fitting = (part for part in values if re.fullmatch(_FORMS[part], plain_key(name)))
    return next(fitting, None)


def _values(sample: Sample, trigger: Trigger, payload: dict[str, Any]) -> dict[str, Any]:
    """The parts that this action has."""
    action = trigger.action
    if action.kind == "prompt":
        return {"prompt": action.text}
    if action.kind == "stop":
        return {"answer": action.text or LAST_WORDS}
    if action.kind not in ("shell", "read", "write", "edit"):
        return {}
    values: dict[str, Any] = {"input": tool_input(payload)}
    values["tool"] = next((v for k, v in sample.payload.items() if plain_key(k) in _TOOL), "")
    values["command" if action.kind == "shell" else "path"] = action.text
    if action.kind in ("write", "edit"):
        values["content"] = action.content
    answers = [v for k, v in payload.items() if re.fullmatch(_FORMS["output"], plain_key(k))]
    return values | ({"output": answers[0]} if answers else {})


def _part_named(field: str, values: dict[str, Any]) -> str | None:
    """With or without a prefix."""
    return _part(_prefixes().sub("", field), values) or _part(field, values)


@cache
def _shipped() -> Registry:
    return Registry(shipped_only=True)


@cache
def _prefixes() -> re.Pattern[str]:
    """What people put before a variable's name: the words of a harness's name, and the like."""
    words = {word for each in _shipped().harnesses for word in each.id.split("-")}
    return re.compile(rf"(?i)^(({'|'.join(sorted(words))}|hook)_)*(tool_input_(?=.))?")
