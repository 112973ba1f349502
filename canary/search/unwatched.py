"""The programs that a hook runs, and those of them into which canary could not see."""

import os
from collections.abc import Sequence

from canary.search.answers import Answer
from canary.search.programs import is_a_utility, is_an_interpreter, opening_of
from canary.watching.notes import Command, Test, Watched


def unwatched_parts(answers: Sequence[Answer]) -> list[str]:
    """Those that run on every trigger and whose words go to the harness: they are the hook."""
    if not any(each.watched.code for each in answers):
        return ["its command"]
    first = answers[0].watched
    parts = (_name(each) for each in first.commands if each.is_heard and _is_unseen(each, first))
    inline = ["node -e"] if "<node>" in first.code else []  # its tests with === do not show
    return list(dict.fromkeys([*parts, *inline]))


def programs_run(answers: Sequence[Answer]) -> list[str]:
    """Beside the usual utilities and its own scripts."""
    return list(
        dict.fromkeys(
            _name(each)
            for answer in answers
            for each in answer.watched.commands
            if not is_a_utility(each.words[0]) and not answer.watched.saw_inside(each)
        )
    )


def _is_unseen(command: Command, watched: Watched) -> bool:
    program = os.path.basename(command.words[0])
    if watched.saw_inside(command) or (is_a_utility(program) and not is_an_interpreter(program)):
        return False
    # One that is given the file of a call is a tool that the hook uses, such as a formatter.
    is_missing = any(_says_it_is_missing(each, command) for each in watched.tests)
    return not is_missing and not any("canary_" in word for word in command.words)


def _says_it_is_missing(test: Test, command: Command) -> bool:
    return test.place == command.place and test.wanted == ("run",) and test.passed is False


def _name(command: Command) -> str:
    opening = opening_of(command.words)
    return " ".join(map(os.path.basename, dict.fromkeys((opening[0], opening[-1]))))
