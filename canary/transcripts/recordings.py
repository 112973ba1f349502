"""Sessions recorded from real harnesses, each with what the wire showed."""

from pathlib import Path

import msgspec
from msgspec import Struct

from canary.core.findings import Report
from canary.core.reasons import Verdict
from canary.hook.folders import shipped
from canary.transcripts.check import check

FORMAT = 1
TRUTH_FILE = "truth.json"


class Truth(Struct, kw_only=True):
    event: str
    shape: str
    sentinel: str | None
    verdict: Verdict
    reason: str


class Recording(Struct, kw_only=True):
    """A folder with this as its truth file, the transcript, and the hook's state."""

    format: int = FORMAT
    about: str
    harness: str
    version: str
    date: str
    transcript: str | None  # from the folder; None if the harness wrote none
    wire: list[Truth]


def read_recording(folder: Path) -> Recording:
    return msgspec.json.decode((folder / TRUTH_FILE).read_bytes(), type=Recording)


def replay(folder: Path) -> Report:
    """Returns what `canary check` makes of the recording."""
    transcript = read_recording(folder).transcript or "no-transcript"
    return check([folder / transcript], state=folder / "state", project=folder)


def demo_folders() -> list[Path]:
    return sorted(path.parent for path in Path(shipped("fixtures"), "demo").glob(f"*/{TRUTH_FILE}"))
