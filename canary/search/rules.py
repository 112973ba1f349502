"""Finds each rule of a guard: one action that it refuses for each thing that it tests for."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from canary.config.matchers import known_tools
from canary.search.answers import Answer
from canary.search.candidates import Candidates
from canary.search.common import common
from canary.search.exploring import Exploration
from canary.search.roads.roads import is_a_real_rule
from canary.search.satisfying import Satisfier
from canary.search.triggers import COMMAND, PLAIN, Trigger
from canary.search.unwatched import unwatched_parts
from canary.session.plan import Action
from canary.watching.notes import LOOKS, Test

MOST_RULES, _MOST_RUNS, _MOST_CHOICES = 40, 250, 40


def rules_of(found: Exploration, hints: Sequence[Trigger] = ()) -> tuple[list[Answer], bool]:
    """Also whether there may be more. The search stops early, so this goes on from there."""
    rules: dict[object, Answer] = {}
    most, is_unwatched = found.runs + _MOST_RUNS, bool(unwatched_parts(found.every_answer))
    told = [found.ask(each) for each in hints if found.is_sent(each)]
    blind = islice(Candidates(found.clues, found.samples), _MOST_RUNS if is_unwatched else 0)
    refusals = chain(
        told,
        sorted(found.refusals, key=_plainness),
        _by_turning_its_tests(found, rules.values()),
        map(found.ask, blind),
    )
    for answer in refusals:
        if len(rules) >= MOST_RULES or found.runs >= most:
            return list(rules.values()), True
        action, is_one = answer.trigger.action, len(answer.trigger.pieces) <= 1
        if is_a_real_rule(answer) and (is_one or not rules):
            is_simple = answer in told or (is_one and action.content.count("\n") <= 2)
            answer = answer if is_simple else found.smallest(answer)
            answer = answer if answer in told else _in_a_real_command(found, answer)
            rules.setdefault(_reason_of(found, answer), answer)
    return list(rules.values()), is_unwatched


def _in_a_real_command(found: Exploration, answer: Answer) -> Answer:
    """Without what the search carried along, and with a program before a file's name or SQL."""
    if answer.trigger.action.kind != "shell":
        return answer

    def attempt(text: str) -> Answer:
        trigger = Trigger(Action("shell", text.strip()), answer.trigger.scene)
        other = found.ask(trigger) if text.strip() and found.is_sent(trigger) else answer
        return other if other.spoken.refuses else answer

    for usual in (COMMAND, *common().commands, *common().everyday):
        if usual in (text := answer.trigger.action.text) and text not in common().commands:
            answer = attempt(text.replace(usual, ""))
    programs = {each.split()[0] for each in common().commands}
    words = (text := answer.trigger.action.text).split(" ")
    for at in (n for n, word in enumerate(words) if n and word in programs):
        answer = answer if text in common().commands else attempt(" ".join(words[at:]))
    first = (text := answer.trigger.action.text).split()[0]
    if first.isalpha() and first.isupper():
        return attempt(f"psql -c {shlex.quote(text)}")
    return (
        attempt(f"cat {first.rstrip('.')}")
        if re.fullmatch(r"[\w.-]*[._][\w.-]*", first)
        else answer
    )


def _by_turning_its_tests(found: Exploration, rules: Iterable[Answer]) -> Iterator[Answer]:
    """Each test that a call failed on its way through may be a rule. `rules` grows meanwhile."""
    tried: set[tuple[object, ...]] = set()
    origins = [a for a in found.every_answer if not (a.spoken.refuses or a.trigger.supplied)]
    for origin in origins:
        satisfier, act = Satisfier(origin.trigger, origin.watched, found.clues), _act(origin)
        for choice in _unmet_choices(found, origin):
            key = (choice.place, choice.wanted, act)
            if key in tried or any(_shows(each, choice) for each in rules if _act(each) == act):
                continue
            tried.add(key)
            for trigger in satisfier.triggers_for(choice):
                is_new = trigger not in found.every_trigger
                yield (answer := found.ask(trigger))
                if answer.spoken.refuses:
                    break
                origins += [answer] if is_new else []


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
    """Where the subject of a test could not be seen, it is taken to be a part of the call."""
    action, seen = (
        rule.trigger.action,
        (t.subject for t in rule.watched.tests if t.place == choice.place),
    )
    unseen = (action.text, Path(action.text).name, action.content)
    return any(choice.holds_for(text) for each in seen for text in ([each] if each else unseen))


def _reason_of(found: Exploration, answer: Answer) -> object:
    """What two refusals by one rule share."""
    action, tests = answer.trigger.action, _tests(found, answer)
    choices = (each for test in tests if test.outcome is not False for each in _choices(test))
    passed = (
        each for each in choices if each.outcome or (each.outcome is None and _shows(answer, each))
    )
    reasons = frozenset((each.place, each.wanted) for each in passed)
    words = re.sub(r"\d+", "", " ".join(answer.spoken.messages).replace(action.text, ""))
    return reasons or words or action, _act(answer), action.content in ("", PLAIN)


def _act(answer: Answer) -> str:
    """An edit is another road to a write."""
    return answer.trigger.action.kind.replace("edit", "write")


def _plainness(answer: Answer) -> tuple[object, ...]:
    """A command that people really run says more than one made of a pattern."""
    trigger: Trigger = answer.trigger
    is_usual = trigger.action.text in common().commands
    return trigger.action.kind != "shell", trigger.action.kind == "edit", not is_usual
