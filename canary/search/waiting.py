"""What a silent hook waits for: the conditions that no run got past, with their values."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from canary.base.wording import shortened
from canary.core.trees import text_of
from canary.scenarios.scenario import Wait
from canary.scripts.speaking import is_an_answer
from canary.search.answers import Answer, rests_on_stand_ins
from canary.search.clues import Clues
from canary.search.coverage import Coverage, Gate
from canary.search.memory import named_after_its_process, shares_a_process_id
from canary.search.runner import TRANSCRIPT
from canary.watching.notes import LOOKS, Error, Note, Place, Reached, Test, Watched

_STUCK = "gets no further than"
_MOST, _NEAR, _WIDTH = 3, 8, 70
_VERBS = {
    "equals": "be", "contains": "contain", "starts": "start with", "ends": "end with",
    "matches": "match", "glob": "match",
}  # fmt: skip


def waits_of(answers: Sequence[Answer], clues: Clues, *, has_a_line: bool) -> tuple[Wait, ...]:
    """First in the project as it is, and then once it has all that canary could give it."""
    real = [a for a in answers if not (a.trigger.supplied or shares_a_process_id(a))]
    if not has_a_line:
        return tuple(_missing_programs(real, clues))
    as_it_is = [each for each in real if not rests_on_stand_ins(each.trigger, None)]
    waits = [
        *list(_waits(as_it_is, clues))[:2],
        *_missing_programs(real, clues),
        *_waits(real, clues),
    ]
    return tuple({(each.file, each.line): each for each in reversed(waits)}.values())[::-1][:_MOST]


def _waits(answers: Sequence[Answer], clues: Clues) -> Iterator[Wait]:
    coverage = Coverage()
    for answer in answers:
        coverage.add(answer.watched)
    found = []
    for gate in coverage.gates:
        runs = ((a.watched, at) for a in answers if (at := _last_at(a.watched, gate)) is not None)
        if run := next(runs, None):
            found.append((is_an_answer(gate.line), run[1], gate, run[0]))
    found.sort(key=lambda each: each[:2], reverse=True)
    conditions = (each for _, at, gate, run in found for each in _conditions(gate, run, at))
    # What is missing says more than a condition that is false.
    for place, text in sorted(dict.fromkeys(conditions), key=lambda each: _STUCK in each[1]):
        yield Wait(*clues.located(place, coverage.code), clues.as_shown(text))


def _missing_programs(answers: Sequence[Answer], clues: Clues) -> Iterator[Wait]:
    """Those that it tried to run."""
    for watched in (each.watched for each in answers):
        for test in watched.tests:
            if test.kind == "program" and test.wanted and (lack := _lack(test, watched)):
                yield Wait(*clues.located(test.place, watched.code), f"needs {lack}")
                return


def _last_at(watched: Watched, gate: Gate) -> int | None:
    """A Python or JavaScript statement is noted on its first line, before its condition."""
    above = gate.condition.parent
    first = Place(gate.file, above.start_point[0] + 1) if above else None
    notes = list(enumerate(watched.notes))
    own = [n for n, note in notes if gate.holds(note.place)]
    return max(own or [n for n, note in notes if note.place == first], default=None)


def _conditions(gate: Gate, watched: Watched, at: int) -> Iterator[tuple[Place, str]]:
    code, before = watched.code[gate.file], watched.notes[: at + 1]
    own = _with_its_calls(before, [n for n, each in enumerate(before) if gate.holds(each.place)])
    fed = [n for n, each in enumerate(before) if gate.is_fed_by(each.place, code)]
    feeding = [each for each in _with_its_calls(before, fed) if each not in own]
    for notes in (own, feeding):
        if lacks := [(n.place, lack) for n in notes if (lack := _lack(n, watched))]:
            yield lacks[-1][0], f"needs {lacks[-1][1]}"
            return
    near = [each for each in before if not isinstance(each, Reached)][-_NEAR:]
    files = (n for n in near if isinstance(n, Error) or getattr(n, "kind", "") in ("file", "files"))
    yield from [(n.place, f"looks for {lack}") for n in files if (lack := _lack(n, watched))][-1:]
    tests = (each for each in own if isinstance(each, Test) and each.kind not in LOOKS)
    condition = f"{_STUCK} {_quoted(text_of(gate.condition))}"
    compared = [each for each in tests if each.subject is not None]
    if compared and compared[-1].kind == "equals" and compared[-1].outcome and gate.is_a_branch:
        return  # it took the branch for this event, and the line is in another
    if compared:
        condition += f": {_comparison(compared[-1])}"
    elif feeding:
        condition += f", after {_quoted(code.text.splitlines()[feeding[-1].place.line - 1])}"
    yield Place(gate.file, gate.condition.start_point[0] + 1), condition


def _with_its_calls(notes: list[Note], numbers: list[int]) -> list[Note]:
    """Those notes, and what came between two of one line, as from a function that it calls."""
    found = []
    for one, following in zip_longest(numbers, numbers[1:]):
        is_one_line = following and notes[following].place == notes[one].place
        found += notes[one : following if is_one_line and following - one < _NEAR else one + 1]
    return found


def _quoted(code: str) -> str:
    first_line = code.partition("\n")[0]
    return f"`{shortened(first_line, _WIDTH)}`"


def _lack(note: Note, watched: Watched) -> str | None:
    if isinstance(note, Error) and note.name in ("ModuleNotFoundError", "ImportError"):
        return f"a module that is not installed ({shortened(note.message, _WIDTH)})"
    if not isinstance(note, Test) or note.passed is not False or note.subject == TRANSCRIPT:
        return None
    # Of two fields, variables or programs on a line, the second may stand in for the first.
    if any(
        t.passed and (t.place, t.kind) == (note.place, note.kind) for t in _later(note, watched)
    ):
        return None
    if note.kind == "file" and note.subject == named_after_its_process(watched):
        return f"{note.subject}, which is named after its process id, and so is new on every run"
    return {
        "file": f"{note.subject}, which is missing",
        "files": f"a file like {note.subject}, and there is none",
        "program": f"the program {note.subject}, which is not on PATH",
        "variable": f"the variable {note.subject}, which is not set",
        "key": f"the field {note.subject}, which is not there",
    }.get(note.kind)


def _later(look: Test, watched: Watched) -> list[Test]:
    tests = list(watched.tests) if look.kind in ("key", "variable", "program") else [look]
    return tests[tests.index(look) + 1 :]


def _comparison(test: Test) -> str:
    if not test.wanted:
        return f'"{shortened(str(test.subject), 40)}" is looked for in an empty list'
    if test.kind == "less":
        return f"the numbers are {test.subject} and {test.wanted[0]}"
    wanted = " or ".join(f'"{re.sub(r"^[(][?][a-z]+[)]", "", each)}"' for each in test.wanted[:3])
    must = "does" if test.kind != "equals" else "is"
    verb = _VERBS[test.kind].removeprefix("be").strip()
    words = [f'"{shortened(str(test.subject), 40)}"', must, "" if test.outcome else "not", verb]
    return " ".join([*filter(None, words), shortened(wanted, _WIDTH)])
