"""`canary test --record`: the triggers of the hooks that work, as cases."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit

from canary.base.errors import UsageError
from canary.config.document import decode
from canary.config.front_matter import owner_of
from canary.config.project_settings import read_settings
from canary.core.findings import WORST_FIRST, Finding
from canary.core.reasons import Reason, Verdict
from canary.verify.inspection import Inspection

Table = dict[str, Any]
_EXPECTED = ("blocked", "sees")
_NO_CASE_FOR = {"subagent", "tool"}
# Words with no number and no path in them, which are the same on another day and machine.
_STEADY = re.compile(r"(?<!\S)[^\s\d/\\]+(?: [^\s\d/\\]+)*(?!\S)")
_SHORTEST, _MOST_WORDS = 8, 12


def found_cases(inspections: list[Inspection]) -> list[Table]:
    """Hooks with one trigger share a case, and so do harnesses that fare alike."""
    shared: dict[str, Table] = {}
    for each in inspections:
        by_trigger: dict[str, Table] = {}
        for answer in _working_answers(each):
            trigger = answer.extra["trigger"]
            table = by_trigger.setdefault(json.dumps(trigger), dict(trigger))
            # Another trigger has `blocked` only if it happened to share a session with a command.
            if answer.blocked or (answer.blocked is not None and "shell" in trigger):
                table["blocked"] = table.get("blocked") or answer.blocked
            if answer.reason == Reason.DELIVERED and (text := _steady_part(answer.extra["words"])):
                table["sees"] = list(dict.fromkeys([*table.get("sees", ()), text]))
        for table in (t for t in by_trigger.values() if t.get("blocked") or t.get("sees")):
            case = shared.setdefault(json.dumps(table), table | {"harnesses": []})
            case["harnesses"] = sorted({*case["harnesses"], each.setup.harness.id})
    return list(shared.values())


def not_yet_in(path: Path, tables: list[Table]) -> list[Table]:
    known = read_settings(path)[0].case if path.exists() else []

    def is_covered(table: Table, harness: str) -> bool:
        trigger = {k: v for k, v in table.items() if k not in (*_EXPECTED, "harnesses")}
        own = (case for case in known if harness in case.get("harnesses", [harness]))
        return any(all(_has(case.get(k), v) for k, v in trigger.items()) for case in own)

    left = (t | {"harnesses": [h for h in t["harnesses"] if not is_covered(t, h)]} for t in tables)
    return [table for table in left if table["harnesses"]]


def with_cases(content: bytes, tables: list[Table], path: Path) -> bytes:
    """The file as it is, and the cases after it."""
    document = decode(content)
    if tables and re.search(r"(?m)^\s*case\s*=", document.text):
        raise UsageError(f"{path} has `case = [...]`. To add to it, write each as a [[case]].")
    added = "".join(f"\n[[case]]\n{_lines(table)}" for table in tables)
    opening = "\n" * (not document.text.endswith("\n")) if document.text else "format = 1\n"
    newline = "\r\n" if "\r\n" in document.text else "\n"
    return document.encode(document.text + (opening + added).replace("\n", newline) * bool(tables))


def _working_answers(inspection: Inspection) -> Iterator[Finding]:
    for hook in (hook for hook in inspection.to_run if not owner_of(hook)):
        answers = inspection.answers.get(hook.id, [])
        if not any(each.verdict in WORST_FIRST[:2] for each in answers):
            for each in answers:
                works = each.verdict == Verdict.REACHED or (each.minor and each.blocked)
                if works and (trigger := each.extra["trigger"]) and not _NO_CASE_FOR & {*trigger}:
                    yield each


def _steady_part(words: str) -> str | None:
    parts = (part for part in _STEADY.findall(words) if len(part) >= _SHORTEST)
    return next((" ".join(part.split()[:_MOST_WORDS]) for part in parts), None)


def _has(stated: Any, value: Any) -> bool:
    return bool(stated == value or (isinstance(stated, list) and value in stated))


def _lines(table: Table) -> str:
    lines = []
    for key, value in table.items():
        value = value[0] if key == "sees" and len(value) == 1 else value
        if isinstance(value, dict):
            (inline := tomlkit.inline_table()).update(value)
            value = inline
        lines.append(f"{key} = {tomlkit.item(value).as_string()}\n")
    return "".join(lines)
