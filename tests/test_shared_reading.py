"""What check and audit read in the same way."""

import gzip
import shutil

import pytest

from canary.core.reasons import Verdict
from canary.registry.lookup import Registry
from canary.transcripts.audit.command import audit
from canary.transcripts.check import check
from canary.transcripts.recordings import read_recording
from canary.transcripts.times import seconds
from canary.transcripts.transcript import Transcript
from tests.support import ROOT

REACHED = ROOT / "fixtures/demo/1-reached"
ORIGINAL = REACHED / read_recording(REACHED).transcript


@pytest.mark.parametrize(
    "stamp",
    ["2026-01-01T00:00:00.000Z", "2026-01-01T00:00:00", 1_767_225_600, 1_767_225_600_000],
)
def test_each_way_to_write_a_time_gives_the_same_seconds(stamp):
    assert seconds(stamp) == 1_767_225_600


@pytest.mark.parametrize("stamp", [True, 0, -1, 1e300, "0001-01-01T00:00:00Z", "noon", None, [1]])
def test_an_impossible_time_is_no_time(stamp):
    assert seconds(stamp) is None


def test_the_record_that_closes_a_turn_is_a_chance_for_a_turn_end_hook_alone():
    folder = ROOT / "fixtures/recorded/claude-code/2.1.358/stdout-SessionStart"
    with Transcript(folder / read_recording(folder).transcript, Registry()) as transcript:
        end = transcript.last(transcript.form.turn_over).offset
        assert transcript.had_chance("Stop", end)
        assert not transcript.had_chance("Stop", end + 1)
        assert not transcript.had_chance("PostToolUse", end)
        assert transcript.had_chance("PostToolUse", transcript.last_model_turn.offset - 1)
        assert transcript.had_chance("SessionEnd", transcript.size)


@pytest.mark.parametrize(
    "content",
    [
        b"\0" * 9 + b"\n" + ORIGINAL.read_bytes(),
        b'{"records":[\n' + b",\n".join(ORIGINAL.read_bytes().splitlines()[-15:]) + b"\n]}",
    ],
    ids=["zeros for a first line", "a wrapper whose last line is a whole record"],
)
def test_both_commands_find_the_delivery(content, project):
    (project / "t.jsonl").write_bytes(content)
    assert check(["t.jsonl"], state=REACHED / "state").verdict == Verdict.REACHED
    assert Verdict.REACHED in {finding.verdict for finding in audit(["t.jsonl"]).findings}


def test_a_packed_sessions_subagents_are_read_and_a_stray_copy_is_not(project):
    (project / "s.jsonl.gz").write_bytes(gzip.compress(ORIGINAL.read_bytes()))
    (beside := project / "s/subagents").mkdir(parents=True)
    for name in ("agent-a.jsonl", "agent-a.jsonl.bak"):
        shutil.copyfile(ORIGINAL, beside / name)
    assert audit(["s.jsonl.gz"]).extra["read"]["files"] == {"claude-code": 2}
