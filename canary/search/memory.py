"""Earlier steps for a hook with a memory: a file that a hook left, a count, the transcript."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from canary.search.answers import Answer
from canary.search.coverage import Coverage
from canary.search.runner import TRANSCRIPT
from canary.search.triggers import COMMAND, PLAIN, PROMPT, Trigger
from canary.session.plan import Action
from canary.watching.notes import Note, Test, Watched, number_in

_MOST_STEPS = 99  # a tap passes on a hundred calls
_ROUND_COUNTS = (20, 30)  # for a hook that speaks on every so many calls
_OWN_PROCESS = re.compile(r"\$\$|\$\{?BASHPID|getpid\(|process\.pid")


class Left(NamedTuple):
    """A file that a hook leaves behind, and the plainest trigger on which it does."""

    path: str
    hook_id: str
    trigger: Trigger


@dataclass
class Memory:
    left: Sequence[Left]
    new_file: str  # a path for an earlier write

    def source_of(self, answer: Answer, note: Note) -> Left | None:
        if not isinstance(note, Test) or note.kind not in ("file", "files"):
            return None
        glob = re.sub(r"/\*\*(?=/)", "", str(note.subject))
        folder = f"{note.subject}/"
        fitting = (
            each
            for each in self.left
            if each.path == note.subject or (note.kind == "files" and fnmatchcase(each.path, glob))
            or (each.path.startswith(folder) and not note.passed)
        )  # fmt: skip
        return next(fitting, None)

    def triggers_for(self, answer: Answer, note: Note) -> Iterator[Trigger]:
        trigger = answer.trigger
        if not isinstance(note, Test):
            return
        if left := self.source_of(answer, note):
            if left.trigger.action not in trigger.before:
                yield _after(left.trigger, trigger)
        elif note.subject == TRANSCRIPT and not trigger.before:
            calls = (Action("write", self.new_file, PLAIN), Action("shell", COMMAND))
            earlier = (*calls, Action("prompt", PROMPT))
            yield from (replace(trigger, before=(each,)) for each in earlier)
        elif not trigger.before and note.kind == "less" and _keeps_state(answer.watched, note):
            yield replace(trigger, before=(trigger.action,))
        elif trigger.before and note.kind in ("less", "equals"):
            for count in _counts(note, len(trigger.before)):
                if (
                    len(trigger.before) < count <= _MOST_STEPS
                    and trigger.before[-1].kind != "start"
                ):
                    more = trigger.before[-1:] * (count - len(trigger.before))
                    yield replace(trigger, before=trigger.before + more)


def _keeps_state(watched: Watched, note: Test) -> bool:
    """A module lives through its session, and so can count with no file."""
    code = watched.code[note.place.file]
    return code.is_module and bool(re.search(r"\+\+|\+= ?1|\+ 1\b", code.text))


def named_after_its_process(watched: Watched) -> str | None:
    """A file that it looked for, whose name no other run of it will give."""
    if not any(_OWN_PROCESS.search(each.text) for each in watched.code.values()):
        return None
    ids = "|".join(watched.process_ids)
    looked = (str(each.subject) for each in watched.tests if each.kind == "file")
    return next((p for p in looked if re.search(rf"[/._-]({ids})(\.\w+)?(/[^/\d]+)?$", p)), None)


def shares_a_process_id(answer: Answer) -> bool:
    """Each run of the search has a process table of its own, in which the ids repeat."""
    return bool(answer.trigger.before and named_after_its_process(answer.watched))


def held_up_by_its_process_id(answers: Sequence[Answer]) -> Answer | None:
    """A run that got past all that stops the others, with a file that no real run would find."""
    real = Coverage()
    for each in (a for a in answers if not (a.trigger.supplied or shares_a_process_id(a))):
        real.add(each.watched)
    for each in filter(shares_a_process_id, answers):
        (own := Coverage()).add(each.watched)
        if real.gates and not any(gate in own.gates for gate in real.gates):
            return each
    return None


def _after(earlier: Trigger, trigger: Trigger) -> Trigger:
    steps = (*earlier.before, earlier.action, *trigger.before)
    before = tuple(sorted(steps, key=lambda each: each.kind != "start"))
    return replace(trigger, before=before, scene=earlier.scene.joined(trigger.scene))


def _counts(test: Test, steps: int) -> Iterator[int]:
    """Numbers of earlier steps at which the test may end the other way."""
    one, other = number_in(test.subject), number_in(test.wanted[0] if test.wanted else None)
    if one is not None and other is not None and min(one, other) <= steps + 1:
        gap = math.ceil(abs(other - one))
        yield from (
            (steps + gap, steps + gap + 1)
            if max(one, other) > steps + 1 or test.kind == "less"
            else ()
        )
        yield from (each - 1 for each in _ROUND_COUNTS if test.kind == "equals")
