"""The triggers to try from outside, on a hook whose tests canary could not see."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

from msgspec import structs

from canary.config.matchers import filters
from canary.search.clues import Clues
from canary.search.common import common
from canary.search.examples import NAME
from canary.search.samples import Sample
from canary.search.satisfying import is_a_command
from canary.search.triggers import BEFORE, Trigger
from canary.session.plan import Action
from canary.session.scene import Scene

_FIRST, _MOST_JOINED = 6, 150
_PATH = re.compile(r"~?[\w@.+/-]*[./][\w@.+/-]*")


@dataclass
class Candidates:
    clues: Clues
    samples: list[Sample]

    def starts(self) -> list[Trigger]:
        """For each kind of action, the mildest that gets past the hook's filter."""
        lists = (
            [each.start(self.clues), *self._for(each)]
            if self.clues.is_filtered
            else [each.start(self.clues)]
            for each in self.samples
        )
        return list(
            filter(None, (next(filter(self.clues.lets_through, each), None) for each in lists))
        )

    def __iter__(self) -> Iterator[Trigger]:
        """First those with everything in them, and then each clue by itself."""
        return filter(self.clues.lets_through, _in_turn(map(self._for, self.samples)))

    def _for(self, sample: Sample) -> Iterator[Trigger]:
        kind, texts, tested = sample.action.kind, self.clues.texts, self.clues.tested
        if kind == "shell":
            shipped, own = common().commands, list(filter(is_a_command, texts))
            if not self.clues.is_filtered:
                yield self._shell(sample, *shipped, *own[:_MOST_JOINED])
            elif filters(self.clues.hook):  # which names a command, however unusual
                own += [*tested, *(f"{each} {NAME}" for each in tested)]
            singles = (
                *shipped[:_FIRST],
                *dict.fromkeys(each for each in own if each.removesuffix(f" {NAME}") in tested),
                *shipped[_FIRST:],
            )
            yield from (self._shell(sample, each) for each in singles)
        elif kind == "prompt":
            yield Trigger.of("prompt", "Please:", *texts[:_MOST_JOINED])
            yield Trigger.of("prompt", *common().prompts, *common().secrets)
            yield from (Trigger.of("prompt", each) for each in tested if each[0].isalnum())
        elif kind in ("read", "write", "edit"):
            yield from (
                self._on_file(kind, path) for path in (Path(sample.action.text), *self._paths)
            )
        elif kind == "mcp":
            text = " ".join([*tested[:_MOST_JOINED], *common().secrets])
            arguments = json.dumps(dict.fromkeys(self.clues.arguments, text))
            yield Trigger(structs.replace(sample.action, content=arguments))
        elif dirty := self.clues.place(f"{NAME}{self.clues.usual_ending}"):
            yield replace(
                sample.harmless, scene=Scene({dirty: self._flawed}, failing=self.clues.checks)
            )

    def _shell(self, sample: Sample, *commands: str) -> Trigger:
        trigger, printed = Trigger.of("shell", *commands), ""
        if len(commands) > 1 and self.clues.hook.role in ("after-tool", "tool-failure"):
            printed = "\n".join([*common().outputs, self._flawed]).rstrip()
        action = structs.replace(trigger.action, content=printed, fails=sample.action.fails)
        return replace(trigger, action=action)

    def _on_file(self, kind: str, path: Path) -> Trigger:
        content = self._flawed
        if path.suffix == ".json":
            content = json.dumps({"canary": content.splitlines()}) + "\n"
        if kind == "read":
            return Trigger(Action("read", str(path)), Scene({path: content}))
        if kind == "write":
            return Trigger(Action("write", str(path), content))
        laid = {path: f"{BEFORE}\n"} if path.exists() else {}
        return Trigger(Action("edit", str(path), content, BEFORE), Scene(laid))

    @cached_property
    def _flawed(self) -> str:
        """Content with everything in it that the hook, or any hook, may object to."""
        lines = [*self.clues.texts[:_MOST_JOINED], *common().flaws, *common().secrets]
        return "".join(f"{line}\n" for line in dict.fromkeys(["canary_value = 1", *lines]))

    @cached_property
    def _paths(self) -> list[Path]:
        names = [*common().paths[:1]]
        for text in filter(_PATH.fullmatch, self.clues.tested):
            is_an_ending = text[0] in "._" and "/" not in text
            inside = f"{text.lstrip('/')}{NAME}{self.clues.usual_ending}"
            names += [NAME + text, text] if is_an_ending else [inside if text[-1] == "/" else text]
        return list(dict.fromkeys(filter(None, map(self.clues.place, [*names, *common().paths]))))


def _in_turn(lists: Iterable[Iterable[Trigger]]) -> Iterator[Trigger]:
    return (each for row in zip_longest(*lists) for each in row if each is not None)
