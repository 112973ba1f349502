"""What the exploration of one hook came to, in a form that can be kept."""

from collections.abc import Iterator
from dataclasses import dataclass

from canary.judge.written import by_hooks
from canary.scenarios.scenario import Silence, Tried
from canary.search.exploring import Exploration
from canary.search.guards import Weakness
from canary.search.memory import Left
from canary.search.portability import portability_warnings
from canary.search.runner import TRANSCRIPT
from canary.search.triggers import SESSION, Trigger
from canary.search.unwatched import programs_run, unwatched_parts
from canary.search.waiting import waits_of


@dataclass
class ToPlay:
    trigger: Trigger
    helpers: list[str]  # the ids of the hooks that its earlier steps need
    otherwise: Trigger | None  # if it gets no answer


@dataclass
class Outcome:
    to_play: list[ToPlay]
    weaknesses: list[Weakness]
    left: list[Left]
    tried: Tried


def to_play(found: Exploration, trigger: Trigger) -> ToPlay:
    steps = trigger.before
    needed = (h for h in found.helpers if any(s.fits(each) for s in h.samples for each in steps))
    return ToPlay(trigger, [each.hook.id for each in needed], found.shortcuts.get(trigger))


def tried_of(found: Exploration, *, answered: bool) -> Tried:
    answers, coverage = found.every_answer, found.coverage
    captured = {file for each in answers for file in each.watched.captured}
    has_a_line = any(lines for file, lines in coverage.speaking.items() if file not in captured)
    waits = waits_of(answers, found.clues, has_a_line=has_a_line) if not found.spoke else ()
    silence = Silence(waits, has_a_line, tuple(programs_run(answers)))
    return Tried(
        runs=found.runs,
        actions=dict(+found.tried),
        changed=tuple(path.replace(SESSION, "SESSION_ID") for path in found.written),
        contacts=found.contacts,
        cut_short=found.cut_short,
        held_back=next((each.finding.detail for each in found.held_back), None),
        answered=answered,
        unwatched=tuple(unwatched_parts(answers)),
        silence=silence,
        warnings=portability_warnings(answers, found.clues),
    )


def files_left(found: Exploration) -> list[Left]:
    """Each with the first trigger that needed the fewest made-up files."""
    real = (each for each in found.every_answer if not each.trigger.supplied)
    left: dict[str, Left] = {}
    for answer in sorted(real, key=lambda each: len(each.trigger.scene.files)):
        for path in by_hooks(answer.run.changed, None) or ():
            if not answer.spoken.refuses and path not in map(str, answer.trigger.scene.files):
                left.setdefault(path, Left(path, found.hook.id, answer.trigger))
    return list(left.values())


def all_it_read(found: Exploration) -> Iterator[str]:
    """Paths, variables and programs, as the cache names them."""
    yield from map(str, found.clues.files)
    for answer in found.every_answer:
        yield from (each.words[0] for each in answer.watched.commands if "/" not in each.words[0])
        for test in (each for each in answer.watched.tests if each.subject != TRANSCRIPT):
            if test.kind in ("file", "files", "program"):
                yield str(test.subject).partition("*")[0]
            elif test.kind == "variable" and test.subject in found.clues.words:
                yield f"${test.subject}"
