"""The gate's own answers, and the changes that it makes to a command's."""

import hashlib
import json

from canary import __version__
from canary.hook.agc import VERSION, Json, blocking

FAILED, COULD_NOT_RUN, SPENT = "command-failed", "could-not-run", "budget-spent"
_PERSON = "the person who runs this session"


class Author:
    """Answers for a command that speaks only by its exit status."""

    def __init__(self, command: str, kind: str, judged: str, n: int, budget: int) -> None:
        self._command, self._n = command, n
        self._id = f"canary-gate-{_digest(command)[:8]}"
        self._common = {
            "agc": VERSION,
            "gate": {"id": self._id, "kind": "deterministic", "version": __version__},
            "subject": {"kind": kind, "fingerprint": f"sha256:{_digest(judged)}"},
            "coverage": {"complete": True, "classes": [FAILED]},
            "attempt": {"n": min(n, budget), "budget": budget},
        }

    def passed(self) -> Json:
        return self._common | {"verdict": "allow"}

    def failed(self, what: str, raised: list[str]) -> Json:
        finding = self._finding(FAILED, what, {"kind": "delegate", "role": "the agent"})
        if self._n > 1 and finding["id"] in raised:
            finding["status"] = "still-open"
        return self._common | {"verdict": "block", "findings": [finding]}

    def could_not_run(self, what: str) -> Json:
        remedy = _decision("Repair the gate's command", "Go on without this check")
        coverage = {"complete": False, "classes": [COULD_NOT_RUN], "not_checked": [FAILED]}
        findings = [self._finding(COULD_NOT_RUN, what, remedy)]
        return self._common | {"verdict": "escalate", "findings": findings, "coverage": coverage}

    def _finding(self, kind: str, what: str, remedy: Json) -> Json:
        return {
            "id": f"{self._id}/{kind}/command",
            "class": kind,
            "location": self._command,
            "what": what,
            "why": "This check has to pass first.",
            "severity": "blocking",
            "status": "new",
            "remedy": remedy,
            "check": {"kind": "command", "run": self._command},
        }


def escalated(answer: Json, budget: int) -> Json:
    """Returns a `block` that has used up the budget, with the question for the person added."""
    finding = {
        "id": f"{answer['gate']['id']}/canary-budget-spent/attempts",
        "class": SPENT,
        "location": "attempts",
        "what": f"The check still fails, and its budget of attempts ({budget}) is spent.",
        "why": "A loop has to end.",
        "severity": "blocking",
        "status": "new",
        "remedy": _decision("Tell the agent how to go on", "Accept the work as it is"),
        "check": {"kind": "preview"},
    }
    return answer | {
        "verdict": "escalate",
        "findings": [*answer["findings"], finding],
        "coverage": answer["coverage"] | {"classes": [*answer["coverage"]["classes"], SPENT]},
        "attempt": {"n": budget, "budget": budget},
    }


def rewrites(answer: Json) -> list[Json]:
    """Returns the different inputs that the answer asks for."""
    found: list[Json] = []
    for remedy in (finding["remedy"] for finding in blocking(answer)):
        if remedy["kind"] == "rewrite" and remedy["input"] not in found:
            found.append(remedy["input"])
    return found


def spelled_out(answer: Json) -> Json:
    """Returns a `repaired` whose rewrite cannot be applied, as a `block` that says what to do."""

    def downgraded(finding: Json) -> Json:
        if finding["remedy"]["kind"] != "rewrite":
            return finding
        wanted = finding["remedy"]["input"]
        if list(wanted) == ["command"] and isinstance(wanted["command"], str) and wanted["command"]:
            return finding | {"remedy": {"kind": "command", "run": wanted["command"]}}
        spelled = json.dumps(wanted, ensure_ascii=False)
        what = f"{finding['what']} Make the call with this input instead: {spelled}"
        return finding | {"what": what, "remedy": {"kind": "delegate", "role": "the agent"}}

    return answer | {"verdict": "block", "findings": [downgraded(f) for f in answer["findings"]]}


def _decision(*options: str) -> Json:
    return {"kind": "decide", "ask": _PERSON, "options": list(options)}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()
