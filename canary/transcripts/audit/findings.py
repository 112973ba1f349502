"""One finding for each hook and event, from the totals of its runs."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from canary.base.wording import count
from canary.config.project_settings import FILE
from canary.core.findings import Finding
from canary.core.reasons import Verdict
from canary.registry.knowledge import Knowledge
from canary.transcripts.audit.outcomes import FATES
from canary.transcripts.audit.rules import AuditRules
from canary.transcripts.audit.tally import Total

_DOUBTS = {
    "not-recorded": "The transcript does not show whether {them} reached the model.",
    "unreadable": "A line that could not be read may have carried {them} to the model.",
    "unknown-key": "A kind of record that canary does not know may have carried {them}.",
    "cancelled": "The transcript does not show whether a timeout or the person stopped {them}.",
    "no-model-turn": "No model turn has yet followed {them}.",
}


def hook_findings(
    totals: list[Total], knowledge: dict[str, Knowledge], rules: dict[str, AuditRules]
) -> list[Finding]:
    hooks: dict[tuple[Any, ...], list[Total]] = defaultdict(list)
    for total in sorted(totals, key=lambda total: (total.last or 0, repr(total.case))):
        hooks[total.case[:4]].append(total)
    return [_Hook(own, knowledge[key[0]], rules[key[0]]).finding() for key, own in hooks.items()]


class _Hook:
    """`totals` are in the order of their last runs."""

    def __init__(self, totals: list[Total], knowledge: Knowledge, rules: AuditRules) -> None:
        self._totals, self._knowledge, self._rules = totals, knowledge, rules
        self._case = totals[0].case
        self._counts: Counter[str] = Counter()
        for total in totals:
            self._counts[total.case.fate] += total.runs
        self._settled = sum(self._counts[fate] for fate in ("reached", "cut", "lost"))

    def _with(self, *fates: str) -> list[Total]:
        return [total for total in self._totals if total.case.fate in fates]

    def finding(self) -> Finding:
        fix = None
        if bad := self._with("lost", "cut"):
            verdict, deciding = Verdict.DID_NOT_REACH, bad[-1]
            detail, fix = self._loss(bad), self._fix(deciding)
        elif good := self._with("reached"):
            verdict, deciding = Verdict.REACHED, good[-1]
            detail = f"{self._share('reached')} reached the model."
        elif repeats := self._with("repeated"):
            verdict, deciding = Verdict.REACHED, repeats[-1]
            detail = "Its text was in the conversation already, and was not sent again."
        elif unsettled := self._with("unknown") or self._with("queued"):
            verdict, deciding = Verdict.CANNOT_TELL, unsettled[-1]
            detail, fix = self._expectation(deciding)
        elif aside := self._with("for_the_person"):
            verdict, deciding = Verdict.CANNOT_TELL, aside[-1]
            detail = "It speaks to the person, on purpose."
        else:
            verdict, deciding = Verdict.CANNOT_TELL, self._totals[-1]
            detail = "It ran and printed nothing for the model."
        case, example = deciding.case, deciding.example
        return Finding(
            verdict,
            case.reason,
            " ".join(filter(None, [*self._around(detail, verdict)])),
            "transcript",
            case.harness,
            case.version,
            case.event,
            case.shape,
            f"{example.file}:{example.line}",
            fix,
            extra=self._figures() | {"rests_on": self._knowledge.rests_on(case.version)},
        )

    def _around(self, detail: str, verdict: Verdict) -> list[str]:
        doubts: Counter[str] = Counter()
        for total in self._with("unknown", "queued"):
            doubts[total.case.reason] += total.runs
        noun = "more run" if self._settled else "run"
        open_ends = [
            _DOUBTS[reason].format(them=f"the output of {count(runs, noun)}")
            if reason not in ("cancelled", "no-model-turn")
            else _DOUBTS[reason].format(them=count(runs, noun))
            for reason, runs in sorted(doubts.items())
        ]
        return [*open_ends, detail] if verdict == Verdict.CANNOT_TELL else [detail, *open_ends]

    def _share(self, fate: str) -> str:
        return f"{self._counts[fate]:,} of {count(self._settled, 'output')}"

    def _loss(self, bad: list[Total]) -> str:
        counts, latest, parts = self._counts, bad[-1], []
        if counts["lost"]:
            killed = all(total.case.reason == "timed-out" for total in self._with("lost"))
            parts.append(f"{self._share('lost')} {'never came' if killed else 'went to the log'}")
        if counts["cut"]:
            parts.append(f"{self._share('cut')} {'was' if counts['cut'] == 1 else 'were'} cut")
        whole = " whole" if counts["cut"] else ""
        parts.append(f"{format(counts['reached'], ',') if counts['reached'] else 'none'} reached")
        sentences = [f"{'; '.join(parts)} the model{whole}."]
        if latest.case.reason == "timed-out":
            sentences.append("The hook was killed before it finished, and the agent went on.")
        elif latest.example.outlook:
            sentences.append(latest.example.outlook.why)
        good = self._with("reached")
        began, ended, worked = _first(bad), _last(bad), _last(good)
        if began and ended and worked and worked < began:
            sentences.append(f"This began on {_day(began)}.")
        elif ended and worked and worked > ended:
            sentences.append(f"It last happened on {_day(ended)}, and later outputs arrived.")
        return " ".join(sentences)

    def _fix(self, total: Total) -> str | None:
        case, outlook = total.case, total.example.outlook
        if case.reason == "timed-out":
            return "Make the hook faster, or raise its timeout."
        if case.fate == "cut":
            size = self._knowledge.size(case.version, case.event)
            limit = f"within {size.whole:,} characters" if size and size.cut else "shorter"
            return f"Keep the text {limit}, and name a file that holds the rest."
        if outlook and outlook.expected:
            return "Another hook may have displaced it. Run them on the wire: canary verify"
        lines = [outlook.fix if outlook else None]
        if case.command and case.reason in ("logged-only", "no-channel"):
            mark = f"not_for_the_model = [{json.dumps(case.command, ensure_ascii=False)}]"
            lines.append(f"If it is meant for the person alone, say so in {FILE}:\n  {mark}")
        return "\n".join(filter(None, lines)) or None

    def _expectation(self, total: Total) -> tuple[str, str | None]:
        outlook, step = total.example.outlook, "Run your hooks on the wire: canary verify"
        if outlook and outlook.expected is False:
            fix = "\n".join(filter(None, [step, outlook.fix]))
            return f"The table expects it to be lost. {outlook.why}", fix
        if total.case.fate == "queued":
            return "", "Let the agent answer once more, then run canary audit again."
        hope = "The table expects this shape to arrive." if outlook and outlook.expected else ""
        return hope, step

    def _figures(self) -> dict[str, Any]:
        totals, bad = self._totals, self._with("lost", "cut")
        timed = sum(total.timed for total in totals)
        return {
            "command": self._case.command,
            "hook": self._case.command or self._case.label,
            "runs": sum(total.runs for total in totals),
            "counts": {fate: self._counts[fate] for fate in reversed(FATES)},
            "failed": sum(total.runs for total in totals if total.case.failed),
            "first_run": _stamp(_first(totals)),
            "last_run": _stamp(_last(totals)),
            "first_loss": _stamp(_first(bad)),
            "last_loss": _stamp(_last(bad)),
            "last_reached": _stamp(_last(self._with("reached"))),
            "context_characters": sum(total.characters for total in totals),
            "timed_runs": timed,
            "total_ms": round(sum(total.milliseconds for total in totals)) if timed else None,
            "slowest_ms": round(max(total.slowest for total in totals)) if timed else None,
            "shared_time": self._rules.shared_time,
        }


def _first(totals: Iterable[Total]) -> float | None:
    return min((total.first for total in totals if total.first), default=None)


def _last(totals: Iterable[Total]) -> float | None:
    return max((total.last for total in totals if total.last), default=None)


def _stamp(time: float | None) -> str | None:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds") if time else None


def _day(time: float) -> str:
    return datetime.fromtimestamp(time).date().isoformat()
