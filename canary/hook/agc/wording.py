"""An answer as text. Each finding gives what, why, the remedy and the check, in that order."""

import json

from canary.hook.agc import Json
from canary.hook.agc.answers import SPENT

_HEADINGS = {
    "allow": "The check passed.",
    "repaired": "A check repaired this.",
    "block": "A check failed (attempt {n:g} of {budget:g}).",
    "escalate": "A check needs a person's decision. Do not try again.",
}


def as_text(answer: Json, *, counted: bool = True) -> str:
    heading = _HEADINGS[answer["verdict"]].format(**answer["attempt"])
    heading = heading if counted or answer["verdict"] != "block" else "A check failed."
    findings = sorted(answer.get("findings", ()), key=lambda each: each["severity"] != "blocking")
    return "\n\n".join([heading, *map(_finding, findings)])


def for_person(answer: Json) -> str:
    """Sums the answer up in one line, since that is what harnesses show."""
    parts = []
    for finding in answer["findings"]:
        if finding["class"] == SPENT:
            continue
        parts.append(finding["what"].partition("\n")[0])
        if finding["remedy"]["kind"] == "decide":
            parts.append(_remedy(finding["remedy"]))
    return " ".join(parts)


def _finding(finding: Json) -> str:
    lines = [("Advice: " if finding["severity"] == "advisory" else "") + finding["what"]]
    if finding["location"] not in finding["what"]:
        lines.append(f"Where: {finding['location']}")
    lines += [f"Why: {finding['why']}", _remedy(finding["remedy"]), _check(finding["check"])]
    return "\n".join(lines)


def _remedy(remedy: Json) -> str:
    kind, done = remedy["kind"], remedy.get("applied")
    if kind == "rewrite":
        return f"{'The input is now' if done else 'Use this input'}: {_json(remedy['input'])}"
    if kind == "generate":
        return f"{'Generated' if done else 'Generate it'} with: {remedy['tool']}"
    if kind == "patch":
        return "\n".join(
            f"In {edit['path']}, replace {_json(edit['find'])} with {_json(edit['replace'])}"
            for edit in remedy["edits"]
        )
    if kind == "command":
        return f"Run: {remedy['run']}"
    if kind == "delegate":
        authority = f" ({remedy['authority']})" if "authority" in remedy else ""
        return f"To be fixed by {remedy['role']}{authority}."
    return f"For {remedy['ask']} to decide: {' / '.join(remedy['options'])}."


def _check(check: Json) -> str:
    if check["kind"] == "preview":
        return "Check: run this gate in preview mode."
    named = ("condition", "run") if check["kind"] == "condition" else ("run",)
    return "Check: " + " ".join(check[name] for name in named if name in check)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
