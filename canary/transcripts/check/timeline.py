"""When the turns happened, for a transcript whose own records have no times."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from canary.registry.lookup import Registry
from canary.transcripts.lines import Unreadable
from canary.transcripts.transcript import Transcript


@dataclass(frozen=True)
class Timeline:
    """The last time of each, where it is known."""

    model_turn: float | None = None
    turn_over: float | None = None


@lru_cache(maxsize=16)
def timeline_of(transcript: Transcript) -> Timeline:
    for path in transcript.timeline_files():
        with suppress(Unreadable), Transcript(path, Registry(), transcript.harness) as timed:
            moments = timed.last_model_turn, timed.last(timed.form.turn_over)
            return Timeline(*(moment.time if moment else None for moment in moments))
    return Timeline()
