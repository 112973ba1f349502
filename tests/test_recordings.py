"""The scanner against transcripts recorded from real harnesses."""

import re

import pytest

from canary.core.jsondata import loads, strings
from canary.transcripts.recordings import demo_folders
from tests.support import ROOT, canary, report
from tools.record import RECORDED, recorded_releases


@pytest.mark.parametrize("release", recorded_releases())
def test_check_never_contradicts_the_wire(release, replayed):
    launches = sorted(RECORDED.joinpath(*release.split("@")).iterdir())
    compared = [each for launch in launches for each in replayed(launch)]
    assert compared
    assert [str(each) for each in compared if each.outcome == "contradicts"] == []
    for each in compared:
        if each.outcome == "cannot tell":
            assert "canary probe" in each.finding.fix, str(each)


def test_the_demo_shows_all_four_verdicts():
    status, found = report("demo")
    verdicts = [finding["verdict"] for finding in found["findings"]]
    assert (status, verdicts) == (0, ["REACHED", "DID NOT REACH", "NEVER RAN", "CANNOT TELL"])
    assert len(demo_folders()) == 4
    shown = canary("demo").stdout
    assert all(verdict in shown for verdict in verdicts)


def test_recordings_hold_no_prose_and_no_path_of_the_machine():
    files = [*RECORDED.rglob("*.jsonl"), *(ROOT / "fixtures/demo").rglob("*.jsonl")]
    assert files
    for path in files:
        content = path.read_text()
        assert not re.search(r'["\s]/(root|home|work|Users|var/tmp)/|/tmp/canary-', content), path
        for line in content.splitlines():
            for _, text in strings(loads(line.encode())):
                ours = "CANARY-" in text or "Run the hook test" in text
                assert len(text.split()) <= (120 if ours else 9), (path, text)
