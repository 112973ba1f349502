"""`canary test --record`: the triggers of the hooks that work, as cases."""

import json
import re
from collections.abc import Collection
from itertools import chain, count
from pathlib import Path
from typing import Any

import tomlkit

from canary.base.errors import UsageError
from canary.config.document import decode
from canary.config.project_settings import read_settings
from canary.verify.record.choosing import Expectation
from canary.verify.record.wording import name_of

Table = dict[str, Any]
_NOT_THE_TRIGGER = ("name", "blocked", "sees", "harnesses")


def as_cases(expectations: list[Expectation]) -> list[Table]:
    """Hooks with one trigger share a case, and so do harnesses that fare alike."""
    apart: dict[tuple[str, str], list[Expectation]] = {}
    for each in expectations:
        apart.setdefault((each.harness, json.dumps(each.trigger)), []).append(each)
    shared: dict[str, Table] = {}
    for (harness, _), alike in apart.items():
        table = dict(alike[0].trigger)
        if stated := [each.blocked for each in alike if each.blocked is not None]:
            table["blocked"] = any(stated)
        if texts := list(dict.fromkeys(each.sees for each in alike if each.sees)):
            table["sees"] = texts
        if steps := table.get("step"):  # what is expected belongs to the last
            own = {key: table.pop(key) for key in ("blocked", "sees") if key in table}
            table["step"] = [*steps[:-1], steps[-1] | own]
        case = shared.setdefault(json.dumps(table), table | {"harnesses": []})
        case["harnesses"] = sorted({*case["harnesses"], harness})
    return list(shared.values())


def with_names(tables: list[Table], taken: Collection[str]) -> list[Table]:
    """A name that is taken gets a number."""
    names, named = set(taken), []
    for table in tables:
        numbered = (f"{name_of(table)} ({number})" for number in count(2))
        name = next(each for each in chain([name_of(table)], numbered) if each not in names)
        names.add(name)
        named.append({"name": name} | table)
    return named


def trigger_of(table: Table) -> Table:
    return {key: value for key, value in table.items() if key not in _NOT_THE_TRIGGER}


def not_yet_in(path: Path, tables: list[Table]) -> list[Table]:
    known = read_settings(path)[0].case if path.exists() else []

    def is_covered(table: Table, harness: str) -> bool:
        trigger = trigger_of(table)
        # With other work uncommitted, the search may come to the same answer by other files.
        outcome = {k: v for k, v in table.items() if k not in ("files", "harnesses")}
        own = [case for case in known if harness in case.get("harnesses", [harness])]
        return any(
            all(_has(case.get(key), value) for key, value in wanted.items())
            for wanted in (trigger, outcome)
            for case in own
        )

    left = (t | {"harnesses": [h for h in t["harnesses"] if not is_covered(t, h)]} for t in tables)
    return [table for table in left if table["harnesses"]]


def with_cases(content: bytes, tables: list[Table], path: Path) -> bytes:
    """The file as it is, and the cases after it."""
    document = decode(content)
    if not tables:
        return content
    if re.search(r"(?m)^\s*case\s*=", document.text):
        raise UsageError(f"{path} has `case = [...]`. To add to it, write each as a [[case]].")
    added = "".join(f"\n[[case]]\n{_lines(table)}" for table in tables)
    opening = "" if document.text.endswith("\n") else "\n" if document.text else "format = 1\n"
    newline = "\r\n" if "\r\n" in document.text else "\n"
    return document.encode(document.text + (opening + added).replace("\n", newline))


def _has(stated: Any, value: Any) -> bool:
    if isinstance(stated, list) and isinstance(value, list) and isinstance(value[0], dict):
        return list(map(trigger_of, stated)) == list(map(trigger_of, value))
    return bool(value in (stated, [stated]) or (isinstance(stated, list) and value in stated))


def _lines(table: Table) -> str:
    lines = []
    for key, value in (pair for pair in table.items() if pair[0] != "step"):
        value = value[0] if key == "sees" and len(value) == 1 else value
        if isinstance(value, dict):
            (inline := tomlkit.inline_table()).update(value)
            value = inline
        lines.append(f"{key} = {tomlkit.item(value).as_string()}\n")
    return "".join(lines) + "".join(f"\n[[case.step]]\n{_lines(s)}" for s in table.get("step", ()))
