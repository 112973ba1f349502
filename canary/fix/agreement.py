"""Compares what a hook does on one input before a repair and after it."""

import re
from collections.abc import Sequence

from canary.core.jsondata import strings
from canary.core.reasons import Reason, Verdict
from canary.fix.intent import plainly_refuses
from canary.outputs.reading import fits
from canary.search.answers import CRASHES, Answer

_APPROVALS = {"allow", "approve"}


def disagreement(old: Answer, new: Answer, refusals: Sequence[str], *, proved: bool) -> str | None:
    """What the hook would do otherwise, apart from its fault. It ends a sentence about the hook.

    `refusals` are the texts that are known to be meant as such. `proved` says that this hook will
    be tried in the real harness, so that the table need not know its new answer.
    """
    if _output(old) == _output(new):
        return _other_files(old, new)
    if old.finding.reason in CRASHES:
        return None if not new.spoken.refuses or old.spoken.refuses else "refuse where it crashed"
    checks = (
        _broken(old, new),
        _other_decision(old, new, refusals),
        _other_words(old, new),
        _less_heard(old, new, proved=proved),
        _other_files(old, new),
    )
    return next(filter(None, checks), None)


def _broken(old: Answer, new: Answer) -> str | None:
    if new.finding.reason in CRASHES or new.run.ending != old.run.ending:
        return "crash"
    if _is_whole(old) and not _is_whole(new):
        lost = ", and no longer refuse" if _stops(old) else ""
        return f"print more than one JSON object, or text beside one{lost}"
    return None


def _other_decision(old: Answer, new: Answer, refusals: Sequence[str]) -> str | None:
    if (old.spoken.refuses and not new.spoken.refuses) or (_stops(old) and not _stops(new)):
        return "no longer refuse"
    if new.spoken.refuses and not (old.spoken.refuses or _means_to_refuse(old, refusals)):
        return "refuse what it let through"
    approved = old.spoken.decisions & _APPROVALS and old.run.status == new.run.status
    if new.spoken.decisions & _APPROVALS and not approved:
        return "approve a call that it did not"
    inputs = [each.spoken.new_input and each.spoken.new_input[1] for each in (old, new)]
    return "give the tool another input" if _steady(inputs[0]) != _steady(inputs[1]) else None


def _other_words(old: Answer, new: Answer) -> str | None:
    if new.spoken.messages and not (old.run.stdout + old.run.stderr).strip():
        return "speak where it was silent"
    said = _words(" ".join([*old.spoken.messages, *old.spoken.asides.values()]))
    texts = (text for _, text in strings(new.spoken.answer))
    kept = _words(" ".join([new.run.stdout, new.run.stderr, *texts]))
    return None if said <= kept else "lose some of its words"


def _less_heard(old: Answer, new: Answer, *, proved: bool) -> str | None:
    if old.finding.verdict == Verdict.REACHED and new.finding.verdict != Verdict.REACHED:
        return "no longer reach the model"
    if old.finding.reason == Reason.UNMEASURED and not proved:
        # Nobody knows what this harness reads, so all that it got must still be there.
        keeps = old.spoken.answer and fits(old.spoken.answer, new.spoken.answer)
        if not (keeps and old.run.status == new.run.status):
            return "answer in another form, which was never measured there"
    return None


def _other_files(old: Answer, new: Answer) -> str | None:
    lists = [each.run.changed for each in (old, new)]
    own = [{_steady(p) for p in paths or () if not p.endswith(".pyc")} for paths in lists]
    return "change other files" if None not in lists and own[0] != own[1] else None


def _means_to_refuse(old: Answer, refusals: Sequence[str]) -> bool:
    """One branch says much the same on each input, apart from what it quotes."""
    text, action = "\n".join(old.spoken.messages), old.trigger.action.text
    own = _words(text) - _words(action)
    alike = (len(own & _words(each)) * 3 >= len(own) * 2 for each in refusals if own or not each)
    return bool(old.run.status) and (plainly_refuses(text, action) or any(alike))


def _stops(answer: Answer) -> bool:
    """Going by the table, or else by the answer's own form."""
    known = answer.finding.blocked
    return answer.spoken.refuses and (_is_whole(answer) if known is None else known)


def _is_whole(answer: Answer) -> bool:
    return not answer.spoken.broken_json and answer.spoken.shape != "text-then-json"


def _output(answer: Answer) -> tuple[object, ...]:
    run = answer.run
    return run.ending, run.status, _steady(run.stdout), _steady(run.stderr)


def _steady(value: object) -> str:
    """Without the times, ids and temporary names, which differ from run to run."""
    return re.sub(r"\btmp\.?\w{6,10}\b|[\w-]*\d[\w-]*", "0", str(value))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", _steady(text)))
