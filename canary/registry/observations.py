"""What runs of real harnesses showed: one file per harness and release."""

import re
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from canary.base.errors import UsageError
from canary.base.files import write_whole
from canary.base.versions import version_key
from canary.core.reasons import Verdict
from canary.hook import documents
from canary.hook.folders import observation_files

BASIC = "basic"
# These say something about the machine, and nothing about the harness.
FAILURES = ("control-failed", "harness-failed")

Effect = Literal["prompt-stopped", "tool-stopped", "turn-ended", "turn-continued"]
Context = Literal["agent", "subagent", "both", "summary"]
Pair = Literal["both", "first only", "second only", "neither"]
Kept = Literal["head", "tail", "head and tail", "middle", "nothing"]


class Size(Struct, omit_defaults=True, kw_only=True):
    """In characters."""

    whole: int  # the longest text that arrived whole
    cut: int | None = None  # the shortest that did not
    kept: Kept | None = None  # what was left of the longest that was tried
    arrived: int | None = None


class Cell(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """One shape on one event, in one scenario."""

    scenario: str
    mode: str
    event: str
    shape: str
    verdict: Verdict
    reason: str
    evidence: Literal["wire", "transcript"]
    date: str
    platform: str
    raw: bool = False  # the JSON arrived as text, so its keys were not understood
    later: bool = False  # not in the very next request
    effect: Effect | None = None
    blocked: bool | None = None
    context: Context | None = None  # whose requests held the text, where there was a subagent
    pair: Pair | None = None
    size: Size | None = None

    @property
    def key(self) -> tuple[str, ...]:
        return self.scenario, self.event, self.shape, self.evidence

    @property
    def answer(self) -> tuple[object, ...]:
        size = self.size and (self.size.whole, self.size.kept)
        return self.verdict, self.raw, self.later, self.effect, self.context, self.pair, size

    @property
    def conclusive(self) -> bool:
        return self.verdict != Verdict.CANNOT_TELL


class Placement(Struct, omit_defaults=True, kw_only=True):
    """Whether a project's config fired from one place in a repository."""

    layout: str
    event: str
    fired: bool
    cwd: str | None = None
    date: str
    platform: str


class Observations(Struct, kw_only=True):
    format: int = documents.OBSERVATIONS_FORMAT
    harness: str
    version: str
    cells: list[Cell] = []
    placements: list[Placement] = []

    def without_failures(self) -> "Observations":
        cells = [cell for cell in self.cells if cell.reason not in FAILURES]
        return msgspec.structs.replace(self, cells=cells)

    def merged_with(self, newer: "Observations") -> "Observations":
        """Merges two sets. The later reading wins, but "cannot tell" never replaces an answer."""
        cells = {cell.key: cell for cell in self.cells}
        for cell in newer.cells:
            old = cells.setdefault(cell.key, cell)
            if old is not cell and (cell.conclusive, cell.date) >= (old.conclusive, old.date):
                cells[cell.key] = cell
        dated = sorted(self.placements + newer.placements, key=lambda each: each.date)
        placements = {placement.layout: placement for placement in dated}
        return Observations(
            harness=self.harness,
            version=self.version,
            cells=[cells[key] for key in sorted(cells)],
            placements=[placements[layout] for layout in sorted(placements)],
        )


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def this_platform() -> str:
    import platform  # slow, and only a new observation needs it

    return f"{sys.platform}-{platform.machine().lower()}"


def read_observations(folders: Iterable[Path], harness: str) -> dict[str, Observations]:
    """Reads a harness's observations by version, oldest first."""
    found: dict[str, Observations] = {}
    for folder in folders:
        for path in observation_files(str(folder / harness)):
            read = _read(path)
            if read.harness != harness:
                raise UsageError(f"{path} holds observations of {read.harness}, not {harness}.")
            earlier = found.get(read.version)
            found[read.version] = earlier.merged_with(read) if earlier else read
    return {version: found[version] for version in sorted(found, key=version_key)}


def save_observations(folder: Path, observations: Observations) -> Path:
    name = re.sub(r"[^\w.-]", "_", observations.version)
    path = folder / observations.harness / "observations" / f"{name}.json"
    merged = (_read(str(path)) if path.exists() else observations).merged_with(observations)
    write_whole(path, _one_row_a_line(merged).encode())
    return path


def _read(path: str) -> Observations:
    try:
        return _parsed(path, Path(path).read_bytes())
    except (OSError, msgspec.ValidationError) as error:
        raise UsageError(f"Cannot read the observations in {path}: {error}.") from error


@lru_cache(64)
def _parsed(path: str, content: bytes) -> Observations:
    """Parses a file, cached by its content, since a probe saves into files that were read."""
    read = msgspec.convert(documents.parse_observations(path, content), Observations)
    # A file that was edited by hand may be out of order, or hold a cell twice.
    return Observations(harness=read.harness, version=read.version).merged_with(read)


def _one_row_a_line(observations: Observations) -> str:
    """Writes JSON with one row a line, so that a changed cell is a one-line diff."""

    def spell(value: object) -> str:
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(f"  {spell(row)}" for row in value) + "\n ]"
        return msgspec.json.encode(value).decode()

    fields = msgspec.structs.asdict(observations).items()
    return "{\n" + ",\n".join(f' "{name}": {spell(value)}' for name, value in fields) + "\n}\n"
