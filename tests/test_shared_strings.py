"""Some harnesses append hook text to a prompt or a tool's output. Only that part is a delivery.

Each case is constructed: a recorded delivery is taken out, and its sentinel is put in the
neighbouring text of the same string, as if it had been pasted or printed.
"""

import shutil

import pytest

from canary.core.reasons import Verdict
from canary.transcripts.recordings import read_recording, replay
from tests.support import ROOT

GEMINI = "gemini-cli/0.72.0/nested-context-SessionStart"
COPILOT = "copilot-cli/1.0.102/top-context-sessionStart"
QWEN = "qwen-code/0.24.4/nested-context-SessionStart"


@pytest.mark.parametrize(
    ("launch", "event", "neighbour", "replacement"),
    [
        (GEMINI, "SessionStart", "Run the hook test", "{}"),
        (GEMINI, "AfterTool", "</untrusted_context>", "{}</untrusted_context>"),
        (COPILOT, "userPromptSubmitted", "Run the hook test", "{}"),
        (COPILOT, "postToolUse", 'Tool \\"bash\\"', '{}\\n\\nTool \\"bash\\"'),
        (QWEN, "PostToolUse", "Process Group PGID", "{}\\nProcess Group PGID"),
    ],
)
def test_a_sentinel_beside_the_hooks_part_is_no_delivery(
    tmp_path, launch, event, neighbour, replacement
):
    folder = shutil.copytree(ROOT / "fixtures" / "recorded" / launch, tmp_path / "launch")
    recording = read_recording(folder)
    sentinel = next(truth.sentinel for truth in recording.wire if truth.event == event)

    def finding():
        return next(f for f in replay(folder).findings if f.extra.get("sentinel") == sentinel)

    assert finding().verdict == Verdict.REACHED
    transcript = folder / recording.transcript
    text = transcript.read_text().replace(sentinel, "other text")
    transcript.write_text(text.replace(neighbour, replacement.format(sentinel)))
    assert finding().verdict != Verdict.REACHED
    assert finding().reason == "other-road"
