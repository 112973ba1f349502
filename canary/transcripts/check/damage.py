"""Whether a line that could not be read may be the one that showed a delivery."""

from canary.transcripts.lines import Line
from canary.transcripts.transcript import Moment, Transcript

# A harness records a delivery next to the run, or at the next prompt.
BEFORE, AFTER = 1 << 20, 2 << 20


def damage_near(transcript: Transcript, offset: int | None, time: float | None) -> Line | None:
    """Finds a damaged line near `offset`, or else near `time`, or else anywhere."""
    anchor = offset if offset is not None else transcript.offset_at(time)
    start, end = (0, transcript.size) if anchor is None else (anchor - BEFORE, anchor + AFTER)

    def precedes_run(turn: Moment) -> bool:
        if offset is not None:
            return turn.offset < offset
        return bool(turn.time and time and turn.time < time)

    while (found := transcript.damage(start, end)) is not None:
        line, turn = transcript.line_at(found), transcript.next_model_turn(found)
        if turn and precedes_run(turn):
            start = turn.offset
        elif not line.content.endswith(b"\n") and transcript.answered_after(offset, time):
            return None  # a last line that is still being written came too late
        else:
            return line
    return None


def cause(line: Line) -> str:
    if not line.content.endswith(b"\n"):
        return "is cut off, or still being written"
    if line.too_deep:
        return "is nested too deeply"
    return "is not a whole JSON record"
