"""Finds the errors that a hook caught, and then hid or printed as if they were its answer."""

from collections.abc import Iterator, Sequence

from canary.scenarios.scenario import CaughtError
from canary.search.answers import Answer, rests_on_stand_ins
from canary.search.clues import Clues
from canary.search.triggers import Trigger
from canary.watching.notes import Command, Error, Place, Reached, Test

# No input excuses the first of these. The second may come of a field that is only sometimes there.
_MISTAKES = ("NameError", "UnboundLocalError", "ReferenceError")
_LIKELY_MISTAKES = (*_MISTAKES, "AttributeError", "TypeError", "IndexError")
_OF_SOMETHING_ELSE = ("CalledProcessError", "TimeoutExpired", "URLError", "ConnectionError")
_LACKS = ("ModuleNotFoundError", "ImportError", "FileNotFoundError", "OSError", "KeyError")
_NEAR = 4  # notes


def own_errors(
    answers: Sequence[Answer], clues: Clues, harmless: Sequence[Trigger]
) -> Iterator[tuple[Answer, CaughtError]]:
    """One for each place, with the plainest run that shows it."""
    real = [each for each in answers if not each.trigger.supplied]
    has_spoken = any(each.is_for_the_model for each in real)
    told: set[Place] = set()
    for answer in real:
        for error in _errors_of(answer):
            if rests_on_stand_ins(answer.trigger, clues.hook.role) and error.name not in _MISTAKES:
                continue
            is_printed = (
                len(error.message) > 5 and error.message in answer.run.stdout + answer.run.stderr
            )
            if is_printed:
                is_usual = answer.trigger in harmless and not answer.spoken.refuses
                counts = error.caught == "broadly" and (is_usual or error.name in _LIKELY_MISTAKES)
            else:
                sure = _MISTAKES if has_spoken else _LIKELY_MISTAKES
                is_a_mistake = error.name in sure or not (error.caught or error.name in _LACKS)
                counts = (
                    is_a_mistake and _ends_its_work(answer, error) and _always(real, answer, error)
                )
            if counts and error.place not in told:
                told.add(error.place)
                file, line = clues.located(error.place, answer.watched.code)
                yield (
                    answer,
                    CaughtError(file, line, error.name, clues.hidden(error.message), is_printed),
                )


def _errors_of(answer: Answer) -> Iterator[Error]:
    """The harness may set a variable that a run by itself lacks."""
    notes = [each for each in answer.watched.notes if not isinstance(each, Reached)]
    for at, note in enumerate(notes):
        if isinstance(note, Error) and note.name not in _OF_SOMETHING_ELSE:
            near = (each for each in notes[max(0, at - _NEAR) : at] if isinstance(each, Test))
            lacked = any(each.kind == "variable" and not each.passed for each in near)
            is_its_own = not (answer.run.contacts or answer.run.denied or answer.run.lacked)
            if is_its_own and (not lacked or _is_certain(note)):
                yield note


def _is_certain(error: Error) -> bool:
    return error.name in (*_MISTAKES, "SyntaxError")


def _ends_its_work(answer: Answer, error: Error) -> bool:
    """A hook that goes on to other tests has got over it."""
    if answer.kind is not None and answer.is_for_the_model:
        return False
    later = answer.watched.notes[answer.watched.notes.index(error) + 1 :]
    tests = (
        each for each in later if isinstance(each, Test) and each.kind not in ("variable", "key")
    )
    goes_on = any(tests) or any(isinstance(each, Command) for each in later)
    return not error.caught or (error.caught == "broadly" and not goes_on)


def _always(answers: Sequence[Answer], answer: Answer, error: Error) -> bool:
    """Whether every run that came to its statement failed there."""
    before = answer.watched.notes[: answer.watched.notes.index(error)]
    own = [each for each in before if isinstance(each, Reached) and each.place <= error.place]
    statement = max((e for e in own if e.place.file == error.place.file), default=None)
    return all(
        any(isinstance(note, Error) and note.place == error.place for note in each.watched.notes)
        for each in answers
        if statement is None or statement in each.watched.notes
    )
