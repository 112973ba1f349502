"""Makes of a trigger one that can be committed, with the words that a case can expect of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from canary.search.answers import Answer
from canary.search.triggers import Trigger
from canary.verify.record.causes import Cause
from canary.verify.record.private import Private
from canary.verify.record.steady import lost_words, steady_part, without_name
from canary.verify.record.wording import plain_spellings


class Rehearsed(Protocol):
    def here(self, trigger: Trigger) -> Answer: ...
    def elsewhere(self, trigger: Trigger) -> Iterable[tuple[Cause, Answer]]: ...
    def stating(self, cause: Cause, trigger: Trigger) -> Trigger | None: ...


@dataclass(frozen=True)
class Fit:
    trigger: Trigger
    refuses: bool
    sees: str | None
    cut: tuple[Cause, ...]  # why other words of the hook's are not expected


@dataclass
class Fitter:
    hook: Rehearsed
    private: Private
    names: dict[str, Cause]  # the words that tell of this day and this place
    source: str  # the text of the hook's files

    def fit(self, trigger: Trigger) -> Fit | Cause:
        """Gives the cause if no case can be made of it."""
        if (kind := self.hook.here(trigger).kind) is None:
            return Cause.CHANCE
        if cause := self.private.in_trigger(trigger):
            trigger = trigger.without(self._private_parts(trigger))
            if self.private.in_trigger(trigger) or self.hook.here(trigger).kind != kind:
                return cause
        spellings = (each for each in plain_spellings(trigger) if self.hook.here(each).kind == kind)
        plain = next(spellings, None)
        return self._anywhere(plain) if plain else Cause.PLACEHOLDER

    def _private_parts(self, trigger: Trigger) -> set[tuple[object, ...]]:
        parts = (part for stage in trigger.parts() for part in stage)
        return {part for part in parts if self.private.in_line(str(part[-1]))} - {
            ("file", path) for path in trigger.scene.files
        }

    def _anywhere(self, trigger: Trigger) -> Fit | Cause:
        """The hook must answer in the same way whatever is changed."""
        here, others = self.hook.here(trigger), []
        for cause, answer in self.hook.elsewhere(trigger):
            if answer.kind != here.kind:
                stated = self.hook.stating(cause, trigger)
                holds = stated and self.hook.here(stated).kind == here.kind
                return self._anywhere(stated) if stated and holds else cause
            others.append((cause, _words(answer)))
        words, cut = self._without_own(_words(here))
        by_chance = {
            w for c, other in others if c == Cause.CHANCE for w in lost_words(words, other)
        }
        cut += [Cause.CHANCE] if by_chance else []
        cut += [cause for cause, other in others if lost_words(words, other) - by_chance]
        sees = steady_part(words, [other for _, other in others])
        return Fit(trigger, here.spoken.refuses, sees, tuple(dict.fromkeys(cut)))

    def _without_own(self, words: str) -> tuple[str, list[Cause]]:
        """With the secrets and the local names hidden, and the causes for which any were."""
        hidden = self.private.secrets.hide(words)
        causes = [Cause.SECRET] if hidden != words else []
        for name, cause in self.names.items():
            words, hidden = hidden, without_name(hidden, name, self.source)
            causes += [cause] if lost_words(words, hidden) else []
        return hidden, causes


def _words(answer: Answer) -> str:
    return "\n".join(answer.spoken.messages)
