"""Finds an answer in a command's output, and holds it to the contract's rules."""

import json
from typing import Any

from canary.hook.agc import SELF_APPLIED, Json, blocking, form


def find(stdout: str) -> Json | None:
    """Reads the whole output, its last `agc` fence or its last line.

    Raises ValueError if broken.
    """
    text = stdout.lstrip("\ufeff").strip()
    _, fence, fenced = f"\n{text}".replace("\r\n", "\n").rpartition("\n```agc\n")
    candidates = [text, fenced.partition("\n```")[0] if fence else "", text.rpartition("\n")[2]]
    broken = None
    for candidate in candidates:
        if not candidate.lstrip().startswith("{") or '"agc"' not in candidate:
            continue
        try:
            value = json.loads(candidate, parse_constant=_not_json)
        except (ValueError, RecursionError) as error:
            broken = error
            continue
        if "agc" in value:
            return dict(value)
    if broken:
        raise ValueError(f"it is not JSON ({broken})")
    return None


def violations(answer: Json, chain: Json | None = None) -> list[str]:
    """Lists the rules that the answer breaks. `chain` has the ids of earlier rounds, if known."""
    if found := form.faults(answer):
        return found
    found = _verdict_rules(answer) + _finding_rules(answer)
    return found + (_chain_rules(answer, chain) if chain is not None else [])


def _verdict_rules(answer: Json) -> list[str]:
    verdict, attempt = answer["verdict"], answer["attempt"]
    remedies = [each["remedy"] for each in blocking(answer)]
    own = [remedy for remedy in remedies if remedy["kind"] in SELF_APPLIED]
    applied = [remedy for remedy in own if remedy.get("applied")]
    decides = any(each["remedy"]["kind"] == "decide" for each in answer.get("findings", ()))
    rules: dict[str, list[tuple[object, str]]] = {
        "allow": [(remedies, "has a blocking finding")],
        "repaired": [
            (not remedies, "has no blocking finding"),
            (applied != remedies, "has a blocking finding with no applied rewrite or generate"),
        ],
        "block": [
            (not remedies, "has no blocking finding"),
            (own and own == remedies, "could repair every blocking finding itself"),
            (applied != own, "has a rewrite or generate that was not applied"),
            (attempt["n"] == attempt["budget"], "comes at the budget, where it must escalate"),
        ],
        "escalate": [(not decides, "has no decide remedy")],
    }
    found = [f"{verdict} {words}" for is_broken, words in rules[verdict] if is_broken]
    return found + (["attempt.n is over the budget"] if attempt["n"] > attempt["budget"] else [])


def _finding_rules(answer: Json) -> list[str]:
    found, seen = [], set()
    coverage, carried = answer["coverage"], answer.get("carried", [])
    for finding in answer.get("findings", ()):
        name = finding["id"]
        if name in seen:
            found.append(f"the id {name} is used twice")
        seen.add(name)
        if answer["gate"]["kind"] == "deterministic" and finding["check"]["kind"] == "condition":
            found.append(f"{name} has a condition check, in a deterministic gate")
        if coverage["complete"] and finding["class"] not in coverage["classes"]:
            found.append(f"the class of {name} is not in a coverage that is complete")
    found += [f"{name} is both carried and a finding" for name in carried if name in seen]
    return found + (["carried repeats an id"] if len(set(carried)) < len(carried) else [])


def _chain_rules(answer: Json, chain: Json) -> list[str]:
    raised, carried = set(chain.get("raised", ())), set(chain.get("carried", ()))
    found = [
        f"{n} is carried but was never raised" for n in answer.get("carried", ()) if n not in raised
    ]
    for finding in answer.get("findings", ()):
        if finding["status"] == "still-open" and finding["id"] not in raised:
            found.append(f"{finding['id']} is still-open but was never raised")
        if finding["status"] == "regressed" and finding["id"] not in carried:
            found.append(f"{finding['id']} is regressed but was never carried")
    return found


def _not_json(word: str) -> Any:
    raise ValueError(f"{word} is no JSON value")
