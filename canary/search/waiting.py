"""What a silent hook waits for: the conditions that no run got past, with their values."""

import re
from collections.abc import Iterator, Sequence

from canary.base.wording import shortened
from canary.scenarios.scenario import Wait
from canary.scripts.speaking import is_an_answer
from canary.scripts.trees import text_of
from canary.search.answers import Answer, rests_on_stand_ins
from canary.search.clues import Clues
from canary.search.coverage import Coverage, Gate
from canary.search.memory import named_after_its_process
from canary.search.runner import TRANSCRIPT
from canary.watching.notes import LOOKS, Error, Note, Place, Reached, Test, Watched

# A line with such words tells the person that the hook cannot work.
_COMPLAINS = re.compile(
    r"(?i)not (found|installed|available)|usage|is required|debug|invalid (json|input)|skipping"
)
_MOST, _NEAR, _WIDTH = 3, 8, 70
_VERBS = {
    "equals": "be", "contains": "contain", "starts": "start with", "ends": "end with",
    "matches": "match", "glob": "match", "less": "be less than",
}  # fmt: skip


def waits_of(answers: Sequence[Answer], clues: Clues) -> tuple[Wait, ...]:
    """First in the project as it is, and then once it has all that canary could give it."""
    real = [each for each in answers if not each.trigger.supplied]
    as_it_is = [each for each in real if not rests_on_stand_ins(each.trigger, None)]
    waits = [*list(_waits(as_it_is, clues))[:2], *_waits(real, clues)]
    return tuple({(each.file, each.line): each for each in reversed(waits)}.values())[::-1][:_MOST]


def _waits(answers: Sequence[Answer], clues: Clues) -> Iterator[Wait]:
    coverage = Coverage()
    for answer in answers:
        coverage.add(answer.watched)
    found = []
    for gate in coverage.gates:
        runs = ((a.watched, at) for a in answers if (at := _last_at(a.watched, gate)) is not None)
        if (run := next(runs, None)) and not _COMPLAINS.search(text_of(gate.line)):
            found.append((is_an_answer(gate.line), run[1], gate, run[0]))
    for _, at, gate, watched in sorted(found, key=lambda each: each[:2], reverse=True):
        for place, condition in _conditions(gate, watched, at):
            yield Wait(*clues.located(place, coverage.code), clues.hidden(condition))


def _last_at(watched: Watched, gate: Gate) -> int | None:
    """A Python or JavaScript statement is noted on its first line, before its condition."""
    above = gate.condition.parent
    first = Place(gate.file, above.start_point[0] + 1) if above else None
    notes = list(enumerate(watched.notes))
    own = [n for n, note in notes if gate.holds(note.place)]
    return max(own or [n for n, note in notes if note.place == first], default=None)


def _conditions(gate: Gate, watched: Watched, at: int) -> Iterator[tuple[Place, str]]:
    notes = [each for each in watched.notes[: at + 1] if not isinstance(each, Reached)]
    feeding = _lines_that_feed(gate, watched.code[gate.file].text)
    own = [
        n
        for n in notes
        if gate.holds(n.place) or (n.place.file == gate.file and n.place.line in feeding)
    ]
    lacks = [(n.place, lack) for n in own if (lack := _lack(n, watched))]
    if direct := [each for each in lacks if gate.holds(each[0])][-1:]:
        yield direct[0][0], f"needs {direct[0][1]}"
        return
    near = (n for n in notes[-_NEAR:] if not (isinstance(n, Test) and n.kind in ("variable", "key")))
    lacks = lacks or [(n.place, lack) for n in near if (lack := _lack(n, watched))]
    yield from ((place, f"looks for {lack}") for place, lack in lacks[-1:])
    tests = (n for n in own if isinstance(n, Test) and gate.holds(n.place))
    compared = [each for each in tests if each.kind not in LOOKS and each.subject is not None]
    condition = (
        f"gets no further than `{shortened(text_of(gate.condition).partition(chr(10))[0], _WIDTH)}`"
    )
    values = f": {_comparison(compared[-1])}" if compared else ""
    yield Place(gate.file, gate.condition.start_point[0] + 1), condition + values


def _lines_that_feed(gate: Gate, source: str) -> set[int]:
    """Those that give a value to a variable of the condition."""
    names = "|".join(set(re.findall(r"[A-Za-z_]\w*", text_of(gate.condition).partition("\n")[0])))
    lines = enumerate(source.split("\n"), 1)
    return {number for number, line in lines if names and re.search(rf"\b({names}) ?=[^=]", line)}


def _lack(note: Note, watched: Watched) -> str | None:
    if isinstance(note, Error) and note.name in ("ModuleNotFoundError", "ImportError"):
        return f"a module that is not installed ({shortened(note.message, _WIDTH)})"
    if not isinstance(note, Test) or note.passed is not False or note.subject == TRANSCRIPT:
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


def _comparison(test: Test) -> str:
    wanted = " or ".join(f'"{re.sub(r"^[(][?][a-z]+[)]", "", each)}"' for each in test.wanted[:3])
    must = "does" if test.kind not in ("equals", "less") else "is"
    verb = _VERBS[test.kind].removeprefix("be").strip()
    words = [f'"{shortened(str(test.subject), 40)}"', must, "" if test.outcome else "not", verb]
    return " ".join([*filter(None, words), shortened(wanted, _WIDTH)])
