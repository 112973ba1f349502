"""The fields of an answer, and what each may hold."""

from typing import Any

from canary.hook.agc import VERSION, Json


class String:
    def __init__(self, shortest: int = 1) -> None:
        self.shortest = shortest


class Items:
    def __init__(self, each: Any, fewest: int = 0) -> None:
        self.each, self.fewest = each, fewest


class Kinds:
    """An object whose `kind` decides which of its optional fields it must have."""

    def __init__(self, needs: dict[str, tuple[str, ...]], fields: Json) -> None:
        self.needs, self.fields = needs, {"kind": tuple(needs)} | fields


# A dict is an object with no other fields, "?" marks an optional one, a tuple lists the choices,
# and `int` is a count from 1.
_TEXT = String()
_TEXTS = Items(_TEXT)
_REMEDY = Kinds(
    {
        "rewrite": ("input",),
        "generate": ("tool",),
        "patch": ("edits",),
        "command": ("run",),
        "delegate": ("role",),
        "decide": ("ask", "options"),
    },
    dict.fromkeys(("tool?", "run?", "role?", "authority?", "ask?"), _TEXT)
    | {
        "applied?": bool,
        "input?": dict,
        "edits?": Items({"path": _TEXT, "find": _TEXT, "replace": String(0)}, 1),
        "options?": Items(_TEXT, 2),
    },
)
_CHECK = Kinds(
    {"command": ("run",), "preview": (), "condition": ("condition",)},
    {"run?": _TEXT, "condition?": _TEXT},
)
_FINDING: Json = dict.fromkeys(("id", "class", "location", "what", "why"), _TEXT) | {
    "severity": ("blocking", "advisory"),
    "status": ("new", "still-open", "regressed"),
    "remedy": _REMEDY,
    "check": _CHECK,
}
_ANSWER = {
    "agc": (VERSION,),
    "gate": {"id": _TEXT, "kind": ("deterministic", "judgment"), "version?": _TEXT},
    "subject": {
        "kind": ("tool-call", "diff", "commit", "artifact", "pull-request", "session"),
        "fingerprint": String(8),
        "scope?": _TEXTS,
    },
    "verdict": ("allow", "repaired", "block", "escalate"),
    "findings?": Items(_FINDING),
    "coverage": {"complete": bool, "classes": _TEXTS, "not_checked?": _TEXTS},
    "attempt": {"n": int, "budget": int},
    "carried?": _TEXTS,
}


def faults(value: Any, form: Any = _ANSWER, at: str = "$") -> list[str]:
    if isinstance(form, Kinds):
        found = faults(value, form.fields, at)
        needed = () if found else form.needs[value["kind"]]
        return found + [f"{at}.{name} is missing" for name in needed if name not in value]
    if isinstance(form, dict) and isinstance(value, dict):
        return _object_faults(value, form, at)
    if isinstance(form, Items) and isinstance(value, list) and len(value) >= form.fewest:
        return [f for n, each in enumerate(value) for f in faults(each, form.each, f"{at}[{n}]")]
    fits, wanted = _expectation(value, form)
    return [] if fits else [f"{at} must be {wanted}"]


def _object_faults(value: Json, form: Json, at: str) -> list[str]:
    fields = {name.rstrip("?"): each for name, each in form.items()}
    found = [f"{at}.{name} is missing" for name in form if name in fields and name not in value]
    for name, each in value.items():
        place = f"{at}.{name}"
        found += faults(each, fields[name], place) if name in fields else [f"{place} is unknown"]
    return found


def _expectation(value: Any, form: Any) -> tuple[bool, str]:
    if isinstance(form, tuple):
        return value in form, " or ".join(f'"{each}"' for each in form)
    if isinstance(form, String):
        fits = isinstance(value, str) and len(value) >= form.shortest
        return fits, f"a string of length {form.shortest} or more"
    if isinstance(form, Items):
        return False, f"a list of length {form.fewest} or more"
    if form is int:
        return type(value) in (int, float) and value >= 1 and value % 1 == 0, "an integer from 1"
    if form is bool:
        return isinstance(value, bool), "true or false"
    return form is dict and isinstance(value, dict), "an object"
