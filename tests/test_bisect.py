"""The search, over a constructed npm and constructed answers. tests/live runs real releases."""

import json
from itertools import product

import pytest

from canary.cli.main import run
from canary.core.findings import Finding
from canary.core.reasons import Verdict
from canary.probe import bisect
from canary.probe.survey import ProbeReport
from canary.registry.observations import Cell, Observations
from tests.fake_npm import install_npm
from tests.support import canary, report

QUESTION = ("bisect", "claude", "--event", "Stop", "--shape", "nested-context")
VERDICTS = {"n": Verdict.DID_NOT_REACH, "y": Verdict.REACHED, "r": Verdict.REACHED}


@pytest.fixture
def search(tmp_path, monkeypatch, capsys):
    """One letter a release, from 1.0.0: no, yes, raw, x for broken, - for not published."""

    def searching(letters, start="1.0.0", end="latest", again=None, as_json=True):
        answers = {f"1.0.{at}": letter for at, letter in enumerate(letters) if letter != "-"}
        install_npm(tmp_path / "bin", list(answers))
        probed = []

        def probe(names, event, shape, **_):
            version = names[0].partition("@")[2]
            letter = (answers | (again or {}) if version in probed else answers)[version]
            probed.append(version)
            verdict = VERDICTS.get(letter, Verdict.CANNOT_TELL)
            place = {"scenario": "basic", "mode": "headless", "event": event, "shape": shape}
            origin = {"reason": "made-up", "evidence": "wire", "date": "", "platform": ""}
            cell = Cell(**place, **origin, verdict=verdict, raw=letter == "r")
            fresh = Observations(harness="claude-code", version=version, cells=[cell])
            finding = Finding(verdict, "made-up", "Made up.", "wire", version=version)
            return ProbeReport([finding], measured=[(None, fresh)])

        monkeypatch.setattr(bisect, "probe", probe)
        monkeypatch.setattr("signal.signal", lambda *_: None)
        status = run([*QUESTION, "--from", start, "--to", end, *["--json"] * as_json])
        printed = capsys.readouterr().out
        return json.loads(printed) | {"status": status, "probed": probed} if as_json else printed

    return searching


def ends(found):
    return found["status"], found["last_old"], found["first_new"]


def test_it_halves_the_range(search):
    found = search("n" * 41 + "y" * 87)
    assert ends(found) == (0, "1.0.40", "1.0.41")
    assert len(set(found["probed"])) <= 2 + 7


@pytest.mark.parametrize("change", [1, 2, 3, 4])
def test_wherever_releases_are_broken_the_nearest_working_ones_are_named(change, search):
    for broken in product([False, True], repeat=3):
        clean = "n" * change + "y" * (5 - change)
        letters = "".join("x" if b else c for b, c in zip((0, *broken, 0), clean, strict=True))
        old, new = letters.rindex("n"), letters.index("y")
        found = search(letters)
        assert ends(found) == (0, f"1.0.{old}", f"1.0.{new}")
        assert found["skipped_between"] == [f"1.0.{at}" for at in range(old + 1, new)]


def test_the_terminal_names_both_releases_and_the_doubt(search):
    printed = " ".join(search("xnxyx", as_json=False).split())
    assert "1.0.0 skipped Made up." in printed
    assert "Last with the old answer: 1.0.1 DID NOT REACH" in printed
    assert "First with the new answer: 1.0.3 REACHED" in printed
    assert "may lie among the releases between them, which gave no answer: 1.0.2." in printed


def test_reversed_and_unpublished_ends(search):
    found = search("y-nny-n", start="1.0.5", end="1.0.1")
    assert ends(found) == (0, "1.0.3", "1.0.4")
    assert len(found["notes"]) == 3
    assert "1.0.1 is not a published stable release, so 1.0.2 stands in." in found["notes"]


def test_a_second_change_is_pointed_out(search):
    found = search("nnrryy")
    assert ends(found) == (0, "1.0.1", "1.0.2")
    assert "--from 1.0.2 --to 1.0.5" in found["notes"][0]


@pytest.mark.parametrize(
    ("letters", "again", "outcome"),
    [
        ("nyn", None, "ends-agree"),
        ("xnx", None, "not-measured"),
        ("nny", {"1.0.1": "y"}, "unstable"),
    ],
)
def test_no_change_is_claimed_without_evidence(letters, again, outcome, search):
    found = search(letters, again=again)
    assert ends(found) == (3, None, None)
    assert (found["outcome"], found["verdict"]) == (outcome, "CANNOT TELL")


def test_releases_that_will_not_install_or_start_are_named(tmp_path):
    install_npm(tmp_path / "bin", ["1.0.0", "1.0.1-beta", "1.0.1"], "case $3 in *.1) exit 1; esac")
    status, found = report(*QUESTION, "--from", "1.0.0", "--to", "1.0.1")
    assert (status, found["skipped"]) == (3, ["1.0.0", "1.0.1"])
    assert "broken release" in found["findings"][0]["detail"]
    assert found["findings"][1]["reason"] == "fetch-failed"


@pytest.mark.parametrize(
    ("versions", "flags", "status", "message"),
    [
        (None, ["--to", "1.0.1"], 3, "npm is not on PATH"),
        (["2.0.0"], ["--to", "1.0.1"], 3, "The registry lists no release from 1.0.0 to 1.0.1"),
        (None, ["--to", "1.0.0"], 64, "Give two releases"),
        (None, ["--to", "1.0.1", "--scenario", "all"], 64, "scenario"),
        (None, ["--to", "soon"], 64, "not a version"),
        (None, ["--to", "1.0.1", "--event", "Stap"], 64, "Stop"),
        (
            ["1.0.0", "1.0.1"],
            ["--to", "1.0.1", "--scenario", "basic", "--event", "CwdChanged"],
            3,
            "cannot trigger CwdChanged",
        ),
    ],
)
def test_a_search_that_cannot_start_says_why(versions, flags, status, message, tmp_path):
    if versions:
        install_npm(tmp_path / "bin", versions)
    done = canary(*QUESTION, "--from", "1.0.0", *flags)
    assert done.returncode == status
    assert message in done.stdout + done.stderr
