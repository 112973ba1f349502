"""Whether a hook can change a shell call's input or output, as real runs showed."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct

from canary.registry.harness import Harness
from canary.registry.payloads import stored

REWRITES_FILE = "rewrites.json"
Part = Literal["input", "output"]
Result = Literal["takes effect", "beside the original", "ignored", "stops", "cannot tell"]
RESULTS: dict[Result, str] = {
    "takes effect": "the new command ran, or the model got the new output, and not the original",
    "beside the original": "the model got the new output, and the original too",
    "ignored": "the original command ran, or the model got the original output alone",
    "stops": "neither command ran, or the model got neither output",
    "cannot tell": "the hook did not run, or the launch failed or timed out",
}


class Rewrite(Struct, frozen=True, kw_only=True):
    """One form that was tried."""

    event: str
    part: Part
    # JSON to print, or a whole plugin. INPUT and OUTPUT stand for the payload's own, changed.
    text: str
    result: Result


class Rewrites(Struct, frozen=True, kw_only=True):
    """The form of rewrites.json."""

    format: Literal[1] = 1
    version: str
    date: str
    tried: list[Rewrite]

    def best(self) -> list[Rewrite]:
        """Returns the best form for each part. Of equals it takes the shortest."""
        ranked = sorted(
            self.tried, key=lambda each: ([*RESULTS].index(each.result), len(each.text))
        )
        by_part = {each.part: each for each in reversed(ranked)}
        return [by_part[part] for part in sorted(by_part)]


def rewrites(harness: Harness, folders: Iterable[Path]) -> Rewrites | None:
    return stored([each / harness.id / REWRITES_FILE for each in folders], Rewrites)
