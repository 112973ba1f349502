"""Changes a trigger so that one of the hook's tests on a text or a number ends the other way."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from canary.search.clues import Clues
from canary.search.common import common
from canary.search.documents import FRONT_MATTER, values_for, with_field
from canary.search.examples import NAME, examples_for
from canary.search.slots import Reading, Slot, slots_of
from canary.search.triggers import COMMAND, PLAIN, PROMPT, Trigger
from canary.session.script import LAST_WORDS
from canary.watching.notes import LOOKS, Test, Watched, number_in

_MOST_SLOTS, _MOST_EARLIER_TESTS, _LONGEST = 4, 200, 100_000
_TURNED = "\0"  # as a source, it marks a test of numbers whose sides were swapped
_HARMLESS = (COMMAND, PROMPT, LAST_WORDS, "")


@dataclass
class Satisfier:
    """For one run."""

    trigger: Trigger
    watched: Watched
    clues: Clues

    def triggers_for(self, test: Test) -> Iterator[Trigger]:
        """The likeliest first. They keep what they can of the tests that came before."""
        for slot, reading, each in islice(self._readers(test), _MOST_SLOTS):
            wanted = True if each.subject is None else not each.outcome
            fitting = (
                value
                for value in dict.fromkeys(self._values(slot, each, wanted))
                if value != slot.value and value.strip() and "\0" not in value
                if _passes(each, reading(value)) == wanted
            )
            if each.subject is None and each.holds_for(reading(slot.value)):
                continue
            earlier = self._tests_before(test, slot)
            ranked = sorted(islice(fitting, 40), key=lambda value: _upsets(earlier, value))
            triggers = filter(None, map(slot.put, ranked))
            yield from islice(
                filter(self.clues.lets_through, triggers), 1 if each.subject is None else 2
            )

    @cached_property
    def _slots(self) -> list[Slot]:
        uses_git = any(each.words[0] == "git" for each in self.watched.commands)
        return list(slots_of(self.trigger, self.clues, uses_git=uses_git))

    def _readers(self, test: Test) -> Iterator[tuple[Slot, Reading, Test]]:
        """The slots that it may be a test of. The hook may have written either side first."""
        root = self.clues.setup.root
        if not test.wanted:
            yield from self._among_its_words(test)
            return
        if test.subject is None or (not test.subject and test.kind not in ("equals", "less")):
            own = [slot for slot in self._slots if test.source in ("", slot.file)]
            like_a_path = bool(re.search(r"/|\.\]?\(?\w", test.wanted[0]))
            own.sort(key=lambda s: (s.value == LAST_WORDS, (s.kind == "path") != like_a_path))
            for slot in own if test.subject is None else [s for s in own if s.file][::-1] + own:
                is_a_path = slot.kind == "path"
                reading = (lambda value: os.path.relpath(value, root)) if is_a_path else str.strip
                yield slot, reading, test._replace(subject=None)
            return
        found = [
            (known[0], slot, known[1], each)
            for each in (test, *_turned_round(test))
            for slot in self._slots
            if (known := slot.reading_for(each.subject or "", root))
        ]
        yield from (each[1:] for each in sorted(found, key=lambda each: each[0]))
        yield from () if found else self._among_its_words(test)

    def _among_its_words(self, test: Test) -> Iterator[tuple[Slot, Reading, Test]]:
        """It may look for a word of its own among those of a command, or the parts of a path."""
        for slot in self._slots if test.kind == "equals" and not test.outcome else ():
            if slot.kind != "value" and all(each in slot.value for each in test.wanted):
                word = rf"(^|[\s/]){re.escape(test.subject or '')}($|[\s/])"
                yield slot, str.strip, Test(test.place, "matches", slot.value, (word,), False)

    def _tests_before(self, test: Test, slot: Slot) -> list[tuple[Test, Reading]]:
        tests = [each for each in self.watched.tests if each.kind not in LOOKS and each.subject]
        earlier = tests[: tests.index(test) if test in tests else None][-_MOST_EARLIER_TESTS:]
        readings = {
            s: slot.reading_for(s, self.clues.setup.root) for s in {str(t.subject) for t in earlier}
        }
        return [(each, known[1]) for each in earlier if (known := readings[str(each.subject)])]

    def _values(self, slot: Slot, test: Test, wanted: bool) -> Iterator[str]:
        if (bound := number_in(test.wanted[0])) is not None and number_in(test.subject) is not None:
            yield from _near(slot, int(bound))
        examples = (
            [each for each in examples_for(test) if self.clues.is_public(each)] if wanted else []
        )
        # A hook that searches the whole payload has JSON's own signs in its pattern.
        examples += [each.rstrip('"').rpartition('"')[2] for each in examples if '"' in each]
        subject = (test.subject or "").strip()
        if slot.kind == "path":
            yield from self._paths(Path(slot.value), examples)
        elif slot.kind == "command":
            yield from filter(is_a_command, _commands(slot.value, subject, examples))
        elif slot.kind == "content":
            yield from _contents(slot.value, examples)
        elif slot.kind == "prose":
            yield from _joined(slot.value, subject, examples)
            yield from common().prompts
        else:
            yield from (*examples, *(each + NAME for each in examples), "canary-other")

    def _paths(self, now: Path, examples: list[str]) -> Iterator[str]:
        root = self.clues.setup.root
        if (
            now.exists()
            and now in self.trigger.scene.files
            and str(now) != self.trigger.action.text
        ):
            yield from map(str, self.clues.tracked)  # `git diff` shows only these
        is_plain = now.parent == self.clues.setup.start and now.stem.startswith("canary_")
        shipped = [str(root / os.path.expanduser(each)) for each in common().paths]
        yield from shipped if is_plain else ()
        # In a path, the blank that stands for any text reads better as a name.
        joined = (re.sub(r"(?<=\S)( x | )(?=\S)", NAME, each) for each in examples)
        named_first = sorted(
            dict.fromkeys([*joined, *examples]),
            key=lambda each: (" " in each.strip(), each[-1:] != "/", NAME not in each),
        )
        for text in (each.strip().removeprefix(f"{root}/") for each in named_first):
            name, inner = text.strip("/"), os.path.relpath(now, root)
            in_front = [f"{root}/{name}/{inner}", f"{now.parent}/{name}/{now.name}"]
            yield from in_front if text.endswith("/") else ()
            if "/" not in text:
                ending = name if "." in name else f".{name}"
                yield (
                    f"{now.parent}/{now.stem}{ending}"
                    if ending[0] in "._-"
                    else f"{now.parent}/{name}"
                )
                yield f"{now.parent}/{now.stem}{ending}{now.suffix}"
            yield from (
                f"{root}/{name}",
                f"{now.parent}/{name}",
                f"{root}/{text.lstrip('/')}{now.name}",
            )
            yield from (*in_front, f"{root}/{name}{now.suffix}", os.path.expanduser(text))
        yield from shipped


def is_a_command(text: str) -> bool:
    """No agent sends one that a shell could not read."""
    try:
        return bool(shlex.split(text)) and not text.lstrip().startswith("-")
    except ValueError:
        return False


def _passes(test: Test, text: str) -> bool:
    """A test that was turned round has its bound as its subject, and this text on the right."""
    if test.source == _TURNED:
        return test._replace(wanted=(text,)).holds_for(test.wanted[0])
    return test.holds_for(text)


def _turned_round(test: Test) -> Iterator[Test]:
    if test.kind in ("equals", "contains", "less") and len(test.wanted) == 1 and test.subject:
        other = test._replace(subject=test.wanted[0], wanted=(test.subject,), passed=test.outcome)
        yield (
            other._replace(source=_TURNED) if test.kind == "less" else other._replace(kind="equals")
        )


def _upsets(earlier: list[tuple[Test, Reading]], value: str) -> tuple[int, int]:
    """How many tests it would no longer pass, and how many it would newly pass."""
    changed = [t.outcome for t, reading in earlier if t.holds_for(reading(value)) != t.outcome]
    return changed.count(True), changed.count(False)


def _near(slot: Slot, bound: int) -> Iterator[str]:
    """Values whose number, length or count of words or lines is on either side of the bound."""
    for number in (bound, bound + 1, bound - 1, bound + 2):
        if slot.kind == "value" or number_in(slot.value) is not None:
            yield f"{number}\n" if slot.kind == "content" else str(number)
        elif slot.kind != "path" and 0 < number < _LONGEST:
            # What it counts may be the lines that passed an earlier test.
            last = "".join(slot.value.splitlines(keepends=True)[-1:])
            unit = " more" if slot.kind != "content" else last if "\n" in last else PLAIN
            counted = len(slot.value.splitlines() if slot.kind == "content" else slot.value.split())
            yield slot.value + unit * -((len(slot.value) - number) // len(unit))
            yield from [slot.value + unit * (number - counted)][: number < _LONGEST // len(unit)]


def _joined(now: str, subject: str, examples: list[str]) -> Iterator[str]:
    for text in (each.strip() for each in examples):
        if subject and subject in now and subject != now:
            # A word stays behind it, for the hook's next test to fall on.
            yield from [now.replace(subject, f"{text} {subject}", 1)] if subject == "canary" else ()
            yield now.replace(subject, text, 1)
        yield from [text] if now in _HARMLESS else ()
        yield from (f"{now} {text}", f"{text} {now}", text, f"{text} x")
    yield from examples


def _commands(now: str, subject: str, examples: list[str]) -> Iterable[str]:
    """One that people really run says more than one made of a pattern."""
    named = (f"cat {text.strip()}" for text in examples if re.fullmatch(r"\s*\S*\.\w\S*\s*", text))
    return chain(
        common().commands, named if now == COMMAND else (), _joined(now, subject, examples)
    )


def _contents(now: str, examples: list[str]) -> Iterator[str]:
    lead = now if now.endswith("\n") or not now else f"{now}\n"
    for text in examples:
        if text.startswith("---") and not now.startswith("---"):
            yield FRONT_MATTER
        elif (key := text.strip()[:-1]).isidentifier() and text.strip()[-1] in ":=":
            value = values_for(now, key, "int")[0]
            is_a_header = now.startswith("---") and text.strip()[-1] == ":"
            yield (
                with_field(now, (key,), value)
                if is_a_header
                else f"{lead}{text.strip()}{' ' if ':' in text else ''}{value}\n"
            )
        yield from (f"{lead}{text}\n", f"{text}\n{now}", f"{text}\n")
    yield from (f"{lead}{line}\n" for line in (*common().flaws, *common().secrets))
    yield "canary_other\n"
