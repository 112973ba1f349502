"""One finding for each hook and event, from the totals of its runs."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from canary.base.wording import count
from canary.config.excuses import Excuse, short_name
from canary.config.project_settings import how_to_mark
from canary.core.findings import Finding, found
from canary.core.fixes import joined
from canary.core.reasons import Reason, Verdict
from canary.registry.knowledge import Knowledge
from canary.transcripts.audit.groups import OWN_LINE_LABEL
from canary.transcripts.audit.outcomes import OUTCOMES
from canary.transcripts.audit.rules import AuditRules
from canary.transcripts.audit.tally import GroupTotal

_DOUBTS = {
    Reason.NOT_RECORDED: "The transcript does not show whether {output} reached the model.",
    Reason.UNREADABLE: "A line that could not be read may have carried {output} to the model.",
    Reason.UNKNOWN_KEY: ("A kind of record that canary does not know may have carried {output}."),
    Reason.CANCELLED: (
        "The transcript does not show whether a timeout or the person stopped {runs}."
    ),
    Reason.NO_MODEL_TURN: "No model turn has yet followed {runs}.",
    Reason.EFFECT_UNSEEN: "No record shows what became of a change to a tool's call in {runs}.",
    Reason.NO_NETWORK: "It failed for want of a network in {runs}.",
    Reason.NO_REASON: "It refused in {runs}, and no reason of its own reached the model.",
}
_SHOW = "To see the error, run: canary verify"
# Losses that the table does not explain: what happened, and what to do.
_CAUSES = {
    Reason.TIMED_OUT: (
        "The hook was killed before it finished, and the agent went on.",
        "Make the hook faster, or raise its timeout.",
    ),
    Reason.CRASHED: ("The hook crashed.", _SHOW),
    Reason.SYNTAX_ERROR: ("The hook has a syntax error.", _SHOW),
    Reason.MISSING_SCRIPT: ("Its script could not be found.", _SHOW),
    Reason.CANNOT_LAUNCH: ("A command could not be launched.", _SHOW),
    Reason.NO_EFFECT: (
        "The harness ignored its change to the tool's input or output.",
        "To get the form that works, run: canary verify",
    ),
    Reason.IN_BACKGROUND: (
        "It runs in the background, so its refusal stopped nothing.",
        'Remove "async": true from the hook.',
    ),
}


def hook_findings(
    totals: list[GroupTotal], knowledge: dict[str, Knowledge], rules: dict[str, AuditRules]
) -> list[Finding]:
    hooks: dict[tuple[Any, ...], list[GroupTotal]] = defaultdict(list)
    for total in sorted(totals, key=_by_last_run):
        hooks[total.group[:4]].append(total)
    return [
        _HookTotals(own, knowledge[key[0]], rules[key[0]]).finding() for key, own in hooks.items()
    ]


def _by_last_run(total: GroupTotal) -> tuple[Any, ...]:
    group = total.group
    return total.last or 0, repr(group[:6]), group.outcome, group.reason, group.failed


class _HookTotals:
    """Makes one hook's finding from its totals, which are in the order of their last runs."""

    def __init__(self, totals: list[GroupTotal], knowledge: Knowledge, rules: AuditRules) -> None:
        self._group = totals[0].group
        self._totals, self._knowledge, self._rules = totals, knowledge, rules
        self._counts: Counter[str] = Counter()
        for total in totals:
            self._counts[total.group.outcome] += total.runs
        self._settled = sum(self._counts[outcome] for outcome in ("reached", "cut", "lost"))

    def _totals_with(self, *outcomes: str) -> list[GroupTotal]:
        return [total for total in self._totals if total.group.outcome in outcomes]

    def finding(self) -> Finding:
        fix = None
        if bad := self._totals_with("lost", "cut"):
            deciding = bad[-1]
            detail, fix = self._describe_losses(bad), self._fix(deciding)
        elif unheard := [t for t in self._totals if t.group.reason == Reason.NO_REASON]:
            deciding = unheard[-1]
            detail, fix = self._describe_unsettled(deciding)
        elif good := self._totals_with("reached"):
            deciding = good[-1]
            detail = f"{self._share('reached')} reached the model."
        elif repeats := self._totals_with("repeated"):
            deciding = repeats[-1]
            detail = "Its text was in the conversation already, and was not sent again."
        elif unsettled := self._totals_with("unknown") or self._totals_with("queued"):
            deciding = unsettled[-1]
            detail, fix = self._describe_unsettled(deciding)
        elif aside := self._totals_with("for_the_person"):
            deciding = aside[-1]
            detail = "It speaks to the person, on purpose."
        else:
            deciding = self._totals[-1]
            detail = "It ran and printed nothing for the model."
        group, example = deciding.group, deciding.example
        reason = group.reason
        detail = " ".join(filter(None, self._add_doubts(detail, reason)))
        if group.label == OWN_LINE_LABEL and reason.verdict != Verdict.REACHED:
            reason, fix = Reason.OWN_LINE, None
            detail = "It tries each shape in turn, lost ones too. canary check reports on those."
        has_run = reason.verdict == Verdict.NEVER_RAN and self._counts["reached"]
        return found(
            reason,
            detail,
            "transcript",
            verdict=Verdict.DID_NOT_REACH if has_run else reason.verdict,
            harness=group.harness,
            version=group.version,
            event=group.event or None,
            shape=group.shape,
            where=f"{example.file}:{example.line}",
            fix=fix,
            extra=self._figures() | {"rests_on": self._knowledge.rests_on(group.version)},
        )

    def _add_doubts(self, detail: str, deciding: Reason) -> list[str]:
        numbers: Counter[Reason] = Counter()
        for total in self._totals_with("unknown", "queued"):
            numbers[total.group.reason] += total.runs
        doubts = []
        for reason, number in sorted(numbers.items()):
            runs = count(number, "more run" if self._settled else "run")
            doubts.append(_DOUBTS[reason].format(runs=runs, output=f"the output of {runs}"))
        return [*doubts, detail] if deciding.verdict == Verdict.CANNOT_TELL else [detail, *doubts]

    def _share(self, outcome: str) -> str:
        return f"{self._counts[outcome]:,} of {count(self._settled, 'output')}"

    def _describe_losses(self, bad: list[GroupTotal]) -> str:
        counts, latest, parts = self._counts, bad[-1], []
        if counts["lost"]:
            logged = any(total.group.reason not in _CAUSES for total in self._totals_with("lost"))
            parts.append(f"{self._share('lost')} {'went to the log' if logged else 'never came'}")
        if counts["cut"]:
            parts.append(f"{self._share('cut')} {'was' if counts['cut'] == 1 else 'were'} cut")
        whole = " whole" if counts["cut"] else ""
        parts.append(f"{format(counts['reached'], ',') if counts['reached'] else 'none'} reached")
        sentences = [f"{'; '.join(parts)} the model{whole}."]
        if latest.group.reason in _CAUSES:
            sentences.append(_CAUSES[latest.group.reason][0])
        elif latest.example.prediction:
            sentences.append(latest.example.prediction.detail)
        good = self._totals_with("reached")
        began, ended, worked = _first(bad), _last(bad), _last(good)
        if began and ended and worked and worked < began:
            sentences.append(f"This began on {_day(began)}.")
        elif ended and worked and worked > ended:
            sentences.append(f"It last happened on {_day(ended)}, and later outputs arrived.")
        return " ".join(sentences)

    def _fix(self, total: GroupTotal) -> str | None:
        group, prediction = total.group, total.example.prediction
        if group.reason in _CAUSES:
            return _CAUSES[group.reason][1]
        if group.outcome == "cut":
            size = self._knowledge.size(group.version, group.event)
            limit = f"within {size.whole:,} characters" if size and size.cut else "shorter"
            return f"Keep the text {limit}, and name a file that holds the rest."
        if group.reason == Reason.ABSENT:
            return "Another hook may have displaced it. Run them on the wire: canary verify"
        lines = [prediction.fix if prediction else None]
        if group.command and group.reason in (Reason.LOGGED_ONLY, Reason.NO_CHANNEL):
            lines.append(how_to_mark(Excuse(group.event, short_name(group.command))))
        return joined(*lines)

    def _describe_unsettled(self, total: GroupTotal) -> tuple[str, str | None]:
        prediction, step = total.example.prediction, "Run your hooks on the wire: canary verify"
        if total.group.reason == Reason.NO_REASON:
            return "", f"With exit status 2, print the reason on stderr. {step}"
        if total.group.reason == Reason.NO_NETWORK:
            return "", "Run it where it has a network: canary verify --online"
        if prediction and prediction.verdict == Verdict.DID_NOT_REACH:
            detail = f"The table expects it to be lost. {prediction.detail}"
            return detail, joined(step, prediction.fix)
        if total.group.outcome == "queued":
            return "", "Let the agent answer once more, then run canary audit again."
        should_arrive = prediction and prediction.verdict == Verdict.REACHED
        return "The table expects this shape to arrive." if should_arrive else "", step

    def _figures(self) -> dict[str, Any]:
        totals, bad = self._totals, self._totals_with("lost", "cut")
        timed = sum(total.timed for total in totals)
        return {
            "command": self._group.command,
            "hook": self._group.command or self._group.label,
            "runs": sum(total.runs for total in totals),
            "counts": {outcome: self._counts[outcome] for outcome in reversed(OUTCOMES)},
            "failed": sum(total.runs for total in totals if total.group.failed),
            "first_run": _stamp(_first(totals)),
            "last_run": _stamp(_last(totals)),
            "first_loss": _stamp(_first(bad)),
            "last_loss": _stamp(_last(bad)),
            "last_reached": _stamp(_last(self._totals_with("reached"))),
            "context_characters": sum(total.characters for total in totals),
            "timed_runs": timed,
            "total_ms": round(sum(total.milliseconds for total in totals)) if timed else None,
            "slowest_ms": round(max(total.slowest for total in totals)) if timed else None,
            "shared_time": self._rules.shared_time,
        }


def _first(totals: Iterable[GroupTotal]) -> float | None:
    return min((total.first for total in totals if total.first), default=None)


def _last(totals: Iterable[GroupTotal]) -> float | None:
    return max((total.last for total in totals if total.last), default=None)


def _stamp(time: float | None) -> str | None:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds") if time else None


def _day(time: float) -> str:
    return datetime.fromtimestamp(time).date().isoformat()
