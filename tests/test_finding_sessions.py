"""Which sessions `check` and `audit` take for the project's, and what they say of the rest."""

import json
import shutil

import pytest

from canary.transcripts.audit.command import audit
from tests.support import ROOT, ClaudeSession, canary, report

HOUR = 3600


@pytest.mark.parametrize(
    ("release", "folder", "file", "stated"),
    [
        ("gemini-cli/0.72.0", ".gemini", "tmp/*/chats/*.jsonl", "../.project_root"),
        ("grok-cli/1.0.41", ".grok", "sessions/*/*/chat_history.jsonl", "summary.json"),
    ],
)
def test_a_session_whose_folder_is_named_in_another_file(
    release, folder, file, stated, home, project
):
    """The transcripts are recorded, and the file that names the folder is constructed."""
    shutil.copytree(ROOT / "fixtures/audit" / release / "transcripts", home / folder)
    path = max((home / folder).glob(file), key=lambda each: each.stat().st_size)
    for cwd, ours in ((project.with_name("other"), False), (project, True)):
        content = json.dumps({"info": {"cwd": str(cwd)}}) if stated.endswith(".json") else str(cwd)
        (path.parent / stated).write_text(content)
        assert bool(audit().extra["read"]["files"]) == ours
        judged = report("check", "--text", "note:")[1]["sessions"]
        assert [each["file"] for each in judged] == [str(path)] * ours


def test_a_bare_check_names_its_choice_and_what_it_passed_over(project, monkeypatch):
    older, chosen = ClaudeSession("older", age=2 * HOUR), ClaudeSession("chosen", age=HOUR)
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(project.parent)
        newer = ClaudeSession("newer")
    found = report("check", "--text", "Hello")[1]
    assert [each["file"] for each in found["sessions"]] == [str(chosen.path)]
    assert [(each["file"], each["whose"]) for each in found["passed_over"]] == [
        (str(newer.path), "another project's"),
        (str(older.path), "this project's"),
    ]
    shown = "".join(canary("check", "--text", "Hello").stdout.split())
    assert "Passedover1newersession" in shown and "newer.jsonl" in shown and "older.jsonl" in shown


@pytest.mark.parametrize("content", ["# Notes\n", '{"name": "a-package"}\n'])
@pytest.mark.parametrize("command", [["check"], ["check", "--text", "Hello"], ["audit"]])
def test_a_file_that_is_no_transcript_is_called_that(command, content, project):
    (project / "file").write_text(content)
    done = canary(*command, "file")
    assert done.returncode != 0
    assert "not a transcript" in " ".join(done.stdout.lower().split())
