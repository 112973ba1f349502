"""What a mod's answer does on each event, as real runs showed."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct

from canary.registry.harness import Harness
from canary.registry.payloads import stored

MODS_FILE = "mods.json"
Purpose = Literal["inform", "refuse"]


class ModAnswer(Struct, frozen=True, kw_only=True):
    """One answer that was tried. The results are None where the hook did not run."""

    event: str
    purpose: Purpose
    code: str  # what the hook returns. TEXT stands for its text
    arrives: bool | None
    stops: bool | None  # the call, the prompt or the end of the turn, where it is meant to

    @property
    def works(self) -> bool:
        return bool(self.stops if self.purpose == "refuse" else self.arrives)

    @property
    def result(self) -> str:
        if self.arrives is None:
            return "cannot tell"
        text = "its text arrives" if self.arrives else "its text does not arrive"
        return {True: f"stops, and {text}", False: "stops nothing", None: text}[self.stops]

    @property
    def snippet(self) -> str:
        body = f"({self.code})" if self.code.startswith("{") else self.code
        hook = f"on({json.dumps(self.event)}, async ($, e, next) => {body})"
        return hook.replace("TEXT", '"..."')


class ModAnswers(Struct, frozen=True, kw_only=True):
    """The form of mods.json."""

    format: Literal[1] = 1
    version: str
    date: str
    tried: list[ModAnswer]

    @property
    def best(self) -> list[ModAnswer]:
        """The first that works, for each event and purpose."""
        found = (self.working(each.event, each.purpose) for each in self.tried)
        return list(dict.fromkeys(filter(None, found)))

    def working(self, event: str, purpose: Purpose) -> ModAnswer | None:
        own = (each for each in self.tried if (each.event, each.purpose) == (event, purpose))
        return next((each for each in own if each.works), None)


def mod_answers(harness: Harness, folders: Iterable[Path]) -> ModAnswers | None:
    return stored([each / harness.id / MODS_FILE for each in folders], ModAnswers)
