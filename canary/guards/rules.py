"""Finds each rule of a guard: one action that it refuses for each thing that it tests for."""

import re
from collections.abc import Iterator

from canary.config.matchers import known_tools
from canary.search.answers import Answer
from canary.search.common import common
from canary.search.exploring import Exploration
from canary.search.roads.roads import FILE_ACTIONS, is_a_real_rule
from canary.search.satisfying import Satisfier
from canary.search.triggers import Trigger
from canary.watching.notes import LOOKS, Test

MOST_RULES, _MOST_RUNS, _MOST_CHOICES = 40, 250, 40


def rules_of(found: Exploration) -> tuple[list[Answer], bool]:
    """Also whether there may be more. The search stops early, so this goes on from there."""
    rules: dict[object, Answer] = {}
    tried: set[tuple[object, ...]] = set()
    most = found.runs + _MOST_RUNS

    def keep(answer: Answer) -> None:
        if is_a_real_rule(answer) and answer.trigger.action.kind in ("shell", *FILE_ACTIONS):
            is_simple = (
                len(answer.trigger.pieces) <= 1 and answer.trigger.action.content.count("\n") <= 2
            )
            answer = answer if is_simple else found.smallest(answer)
            rules.setdefault(_reason_of(found, answer), answer)

    for answer in sorted(found.refusals, key=_plainness):
        if len(answer.trigger.pieces) <= 1 or not rules:
            keep(answer)
    origins = [a for a in found.every_answer if not (a.spoken.refuses or a.trigger.supplied)]
    for origin in origins:
        satisfier = Satisfier(origin.trigger, origin.watched, found.clues)
        for choice in _unmet_choices(found, origin):
            key = (choice.place, choice.wanted, act := _act(origin))
            is_known = any(_shows(each, choice) for each in rules.values() if _act(each) == act)
            if len(rules) >= MOST_RULES or found.runs >= most:
                return list(rules.values()), True
            for trigger in (
                satisfier.triggers_for(choice) if key not in tried and not is_known else ()
            ):
                is_new = trigger not in found.every_trigger
                if (answer := found.ask(trigger)).spoken.refuses:
                    keep(answer)
                    break
                origins += [answer] if is_new else []
            tried.add(key)
    return sorted(rules.values(), key=_plainness), False


def _unmet_choices(found: Exploration, answer: Answer) -> Iterator[Test]:
    return (each for test in _tests(found, answer) if not test.outcome for each in _choices(test))


def _tests(found: Exploration, answer: Answer) -> list[Test]:
    """Those on the call itself, and not on the name of its tool."""
    tools = known_tools(found.clues.hook)
    own = (each for each in answer.watched.tests if each.kind not in (*LOOKS, "less"))
    return [each for each in own if each.wanted and each.subject not in tools]


def _choices(test: Test) -> list[Test]:
    """One test for each member of a set, and for each branch of a pattern."""
    wanted = (
        [p for each in test.wanted for p in _branches(each)]
        if test.kind == "matches"
        else test.wanted
    )
    return [test._replace(wanted=(each,), passed=None) for each in wanted[:_MOST_CHOICES]]


def _branches(pattern: str) -> list[str]:
    """It opens the outermost choice between words. One between signs, as in (^|/), is no rule."""
    flags = found[0] if (found := re.match(r"\(\?[a-z]+\)", pattern)) else ""
    body, starts, bars = pattern[len(flags) :], [0], [list[int]()]
    groups = []
    for token in re.finditer(
        r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\((?:\?[:=!]|\?<[=!])?|[)|]", f"{body})"
    ):
        if token[0] == "|":
            bars[-1].append(token.start())
        elif token[0][0] == "(":
            starts.append(token.end())
            bars.append([])
        elif token[0] == ")" and starts:
            groups.append((len(starts), starts.pop(), bars.pop(), token.start()))
            bars = bars or [[]]
    for _, start, cuts, end in sorted(groups):
        parts = [body[a + 1 : b] for a, b in zip([start - 1, *cuts], [*cuts, end], strict=True)]
        is_optional = body[end + 1 : end + 2] in ("?", "*") or body[start - 1 : start] == "!"
        if (
            cuts
            and not is_optional
            and all(re.search(r"(?<![\\:\w])[A-Za-z]{2}", each) for each in parts)
        ):
            wholes = [flags + body[:start] + each + body[end:] for each in parts]
            return [p for each in wholes for p in _branches(each)] if not start else wholes
    return [pattern]


def _shows(rule: Answer, choice: Test) -> bool:
    subjects = (t.subject for t in rule.watched.tests if t.place == choice.place and t.subject)
    return any(map(choice.holds_for, subjects))


def _reason_of(found: Exploration, answer: Answer) -> object:
    """What two refusals by one rule share."""
    passed = (each for test in _tests(found, answer) if test.outcome for each in _choices(test))
    reasons = frozenset((each.place, each.wanted) for each in passed if each.outcome)
    action = answer.trigger.action
    words = re.sub(r"\d+", "", " ".join(answer.spoken.messages).replace(action.text, ""))
    return reasons or words or action, _act(answer)


def _act(answer: Answer) -> str:
    """An edit is another road to a write."""
    return answer.trigger.action.kind.replace("edit", "write")


def _plainness(answer: Answer) -> tuple[object, ...]:
    """A command that people really run says more than one made of a pattern."""
    trigger: Trigger = answer.trigger
    is_usual = trigger.action.text in common().commands
    return trigger.action.kind != "shell", trigger.action.kind == "edit", not is_usual
