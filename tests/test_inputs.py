"""Recorded transcripts, saved again as people's tools save them."""

import gzip
import json
import os
import shutil
import subprocess
import threading
from functools import cache

import jmespath
import pytest
import zstandard

from canary.core.jsondata import DECODER, loads
from canary.core.reasons import Verdict
from canary.core.runs import all_runs
from canary.registry.lookup import Registry
from canary.transcripts import layouts, lines, unpacking
from canary.transcripts.check import check
from canary.transcripts.opening import open_lines
from canary.transcripts.recordings import read_recording
from tests.forms import FORMS, SAME_LINES, records
from tests.support import ROOT, ClaudeSession, write_lines

HARNESSES = Registry(shipped_only=True).harnesses
RECORDED = ROOT / "fixtures/recorded"
STREAMS = sorted(path.parent for path in ROOT.glob("fixtures/streams/*/output.jsonl"))


class Sample:
    def __init__(self, folder):
        self.state, self.truth = folder / "state", read_recording(folder)
        self.path = folder / self.truth.transcript
        self.content = self.path.read_bytes()

    def judge(self, path, **more):
        return check([path], state=self.state, **more).findings

    def answers(self, path, **more):
        return [(f.harness, f.event, f.verdict, f.reason) for f in self.judge(path, **more)]

    def sentinel(self, event):
        return next(truth.sentinel for truth in self.truth.wire if truth.event == event)


# Plain text reaches at the start and on a prompt, and goes to the log on the other events.
MIXED = Sample(RECORDED / "claude-code/2.1.358/stdout-SessionStart")
LOST = MIXED.sentinel("PostToolUse")


@cache
def clean_findings():
    return MIXED.answers(MIXED.path), MIXED.judge(MIXED.path, text=LOST)[0]


def saved(project, content, name="t.jsonl"):
    (project / name).write_bytes(content)
    return project / name


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_files_result(form, project):
    path = saved(project, FORMS[form](MIXED.content))
    clean, traced = clean_findings()
    assert {Verdict.REACHED, Verdict.DID_NOT_REACH} == {answer[2] for answer in clean}
    assert MIXED.answers(path) == clean
    (found,) = MIXED.judge(path, text=LOST)
    assert (found.event, found.reason) == (traced.event, traced.reason)
    with open_lines(path, HARNESSES) as file:
        content = file.read()
    read = [loads(line) for line in content.split(b"\n") if line.strip()]
    assert [{k: v for k, v in r.items() if k != "odd"} for r in read] == records(MIXED.content)
    if form in SAME_LINES:
        assert found.extra["location"]["line"] == traced.extra["location"]["line"]


def test_where_leads_into_a_pretty_printed_file_and_into_an_array(project):
    path = saved(project, FORMS["pretty-printed"](MIXED.content))
    place = MIXED.judge(path, text=LOST)[0].extra["location"]
    record, _ = DECODER.raw_decode("\n".join(path.read_text().split("\n")[place["line"] - 1 :]))
    assert jmespath.search(place["path"], record) == LOST
    for form in ("array", "pretty-printed array", "array under a key"):
        path.write_bytes(FORMS[form](MIXED.content))
        place = MIXED.judge(path, text=LOST)[0].extra["location"]
        assert jmespath.search(place["path"], json.loads(path.read_text())) == LOST


def test_a_last_line_still_being_written_changes_nothing_for_an_earlier_hook(project):
    (finding,) = MIXED.judge(saved(project, MIXED.content[:-40]), event="PostToolUse")[:1]
    assert finding.reason == "logged-only"


@pytest.mark.parametrize("form", ["CRLF", "pretty-printed", "pretty-printed array"])
def test_a_corrupt_line_is_named_where_it_may_have_shown_a_delivery(form, project):
    sample = Sample(ROOT / "fixtures/demo/1-reached")
    content = FORMS[form](sample.content)
    start = content.index(b"hook_additional_context")
    damaged = content[:start] + b"\0" * 9 + content[content.index(b"renderedRole", start) + 13 :]
    damaged = damaged.replace(b"context: CANARY", b"context: ")  # the copy of the request
    for text in (None, sample.sentinel("PostToolUse")):
        (finding,) = sample.judge(saved(project, damaged), text=text)
        assert (finding.verdict, finding.reason) == (Verdict.CANNOT_TELL, "damaged-line")
        assert f"line {finding.extra['location']['line']} is not a whole" in finding.detail


def test_a_corrupt_line_from_before_the_hook_ran_changes_nothing(project):
    first, rest = MIXED.content.split(b"\n", 1)
    path = saved(project, first + b'\n{"cut\n' + rest)
    assert MIXED.answers(path, text=LOST) == MIXED.answers(MIXED.path, text=LOST)


def launches_with_a_delivery():
    for release in sorted(RECORDED.glob("*/*")):
        recordings = ((read_recording(folder), folder) for folder in sorted(release.iterdir()))
        delivered = {
            folder: sum(truth.verdict == Verdict.REACHED for truth in recording.wire)
            for recording, folder in recordings
            if recording.transcript
        }
        yield pytest.param(max(delivered, key=delivered.get), id=str(release.relative_to(RECORDED)))


@pytest.mark.parametrize("folder", list(launches_with_a_delivery()))
def test_losing_the_lines_that_show_a_delivery_accuses_nobody(folder, project):
    sample = Sample(shutil.copytree(folder, project / "copy"))
    delivered = [truth for truth in sample.truth.wire if truth.verdict == Verdict.REACHED]
    assert delivered
    for truth in delivered:
        rows = sample.content.splitlines(keepends=True)
        holding = [index for index, row in enumerate(rows) if truth.sentinel.encode() in row]
        for lost in (holding, holding[1:]):  # the first is often the log's
            cut = (row[:9] + b"\n" if index in lost else row for index, row in enumerate(rows))
            sample.path.write_bytes(b"".join(cut))
            own = [f for f in sample.judge(sample.path) if truth.sentinel in f.extra.values()]
            assert all(finding.verdict != Verdict.DID_NOT_REACH for finding in own), truth


def test_damage_is_found_by_time_in_a_long_session(monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 512)
    monkeypatch.setattr("canary.transcripts.check.damage.BEFORE", 2048)
    monkeypatch.setattr("canary.transcripts.check.damage.AFTER", 2048)
    session = ClaudeSession()
    for _ in range(40):
        session.answer()
    session.emit()
    with session.path.open("a") as file:
        file.write("{\n")
    for _ in range(40):
        session.answer()
    assert [finding.reason for finding in check([session.path]).findings] == ["damaged-line"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(MIXED.content)[:-200], "gzip data is cut off"),
        (zstandard.compress(MIXED.content)[:-200], "zstd data is cut off"),
        (b"\x1f\x8b" + b"x" * 50, "gzip data is damaged"),
        (b"\x28\xb5\x2f\xfd" + b"\xff" * 50, "zstd data is damaged"),
        (gzip.compress(gzip.compress(MIXED.content)), "compressed twice"),
        (b"PK\3\4" + MIXED.content, "zip archive"),
        (zstandard.compress(b"\n" * (8 << 20)), "more than 500 times its size"),
        (b'{"a":"' + b"x" * (2 << 20) + b'"}\n', "line of more than 1 MB"),
        (b'[{"a":"' + b"x" * (4 << 20), "record of more than 1 MB"),
        (MIXED.content + b"[" * 100_000 + b"]" * 100_000 + b"\n", "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_names_its_cause(content, cause, project, monkeypatch):
    monkeypatch.setattr(unpacking, "FREE_EXPANSION", 1 << 20)
    for module in (lines, layouts):
        monkeypatch.setattr(module, "LONGEST_LINE", 1 << 20)
    (finding,) = MIXED.judge(saved(project, content), text=LOST)
    assert finding.verdict == Verdict.CANNOT_TELL
    assert cause in finding.detail


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "is empty"), (b"\x89PNG\0\1", "no JSON records"), (b'{"cut\n{"a":1}\n', "is damaged")],
)
def test_a_file_that_names_no_session_says_why(content, cause, project):
    (finding,) = MIXED.judge(saved(project, content))
    assert finding.verdict == Verdict.CANNOT_TELL
    assert cause in finding.detail


def test_a_device_is_refused_and_a_pipe_is_read(project):
    assert "a device" in MIXED.judge("/dev/zero")[0].detail
    os.mkfifo(pipe := project / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[MIXED.content], daemon=True)
    writer.start()
    assert MIXED.answers(pipe) == MIXED.answers(MIXED.path)
    writer.join()


def test_a_dash_is_standard_input():
    words = ["canary", "check", "--json", "--state", MIXED.state, "--text", LOST, "-"]
    done = subprocess.run(words, input=gzip.compress(MIXED.content), capture_output=True)
    assert (done.returncode, json.loads(done.stdout)["findings"][0]["where"][:2]) == (1, "-:")


def test_a_folder_stands_for_its_sessions(project):
    session = ClaudeSession()
    text = session.emit(shape="nested-context")
    session.delivered(text)
    session.answer()
    ClaudeSession("session-2").answer()
    # A subagent's file bears its parent's session id, and lacks what the parent was given.
    rows = [r for r in records(session.path.read_bytes()) if r["type"] != "attachment"]
    subagent = write_lines(session.path.with_suffix("") / "subagents/agent-a.jsonl", *rows)
    write_lines(session.path.with_name("index.json"), {"stdout": text})
    for sought in (None, text):
        report = check([session.path.parents[1]], text=sought)
        assert [finding.reason for finding in report.findings] == ["delivered"]
    assert check([subagent]).verdict == Verdict.CANNOT_TELL
    assert "has no .jsonl" in check([project]).findings[0].detail


@pytest.mark.parametrize(
    ("inner", "reason"), [("content", "delivered"), ("stderr", "logged-only"), ("x", "unknown-key")]
)
def test_names_count_inside_json_that_is_nested_in_a_string(inner, reason, project):
    path = write_lines(project / "t.jsonl", {"payload": json.dumps({inner: "Run the linter"})})
    assert check([path], text="Run the linter").findings[0].reason == reason


@pytest.mark.parametrize("folder", STREAMS, ids=lambda folder: folder.name)
def test_a_harnesss_json_output_is_no_evidence(folder):
    run = all_runs(str(folder))[0]
    for more in ({}, {"text": run.sentinel}, {"harness": run.harness}):
        (finding,) = check([folder / "output.jsonl"], state=folder, **more).findings
        assert (finding.verdict, finding.reason) == (Verdict.CANNOT_TELL, "output-stream")


def test_json_output_leads_to_its_sessions_transcript():
    output = ROOT / "fixtures/streams/claude-code/output.jsonl"
    session = ClaudeSession(records(output.read_bytes())[0]["session_id"])
    session.logged(text := session.emit())
    session.answer()
    for sought in (None, text):
        (finding,) = check([output], text=sought).findings
        assert (finding.reason, finding.where.split(":")[0]) == ("logged-only", str(session.path))
