"""`audit` on constructed transcripts in Claude Code's form."""

import json
import os
import shutil

import pytest

from canary.transcripts.audit import batches
from canary.transcripts.audit.command import audit
from tests.support import ClaudeSession, canary, outcome, report, write_lines
from tools.bench import corpus

TEXT = "Three secret warnings"
DAY = 86400


def plain(session, text=TEXT, command="./lint.sh", call="call", **more):
    fields = {"stdout": text, "command": command, "toolUseID": call, "durationMs": 40}
    session.hook("hook_success", content=text, **fields | more)


def context(session, text=TEXT, command="./lint.sh", call="call", sent=True):
    answer = {"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": text}}
    plain(session, json.dumps(answer), command, call)
    if sent:
        session.hook("hook_additional_context", content=[text], toolUseID=call)


def session_with(printing, times=1, **settings):
    session = ClaudeSession(**settings)
    for _ in range(times):
        printing(session, call=os.urandom(4).hex())
        session.answer()
    return session


def counts(found):
    return {
        each.extra["hook"]: {name: n for name, n in each.extra["counts"].items() if n}
        for each in found.findings
    }


def test_the_headline_the_costs_and_the_fix():
    session_with(plain, 67)
    done = canary("audit")
    text = " ".join(done.stdout.split())
    assert done.returncode == 1
    assert "lint.sh: 67 of 67 outputs went to the log; none reached the model." in text
    assert "Time: 2.7 s, 40 ms a run" in text
    assert '"additionalContext":"..."' in text


def test_no_text_is_printed_and_nothing_is_written(home):
    session = session_with(plain)
    context(session, command="./types.sh")
    session.answer("A secret answer")
    before = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    for flags in ([], ["--json"]):
        shown = canary("audit", *flags).stdout
        assert "types.sh" in shown and "secret" not in shown and "Hello" not in shown
    assert {path: path.read_bytes() for path in home.rglob("*") if path.is_file()} == before


def test_a_command_cannot_drive_the_terminal():
    session = ClaudeSession()
    plain(session, command="\x1b[2J[red]x\ud83d.sh")
    session.answer()
    done = canary("audit")
    assert (done.returncode, "\x1b" in done.stdout, "[red]x" in done.stdout) == (1, False, True)


def test_this_project_is_the_default(tmp_path, monkeypatch):
    session_with(context)
    monkeypatch.chdir(tmp_path / "tmp")
    assert outcome("audit") == (3, "no-transcript")
    assert outcome("audit", "--all") == (0, "delivered")
    assert outcome("audit", "--all", "--harness", "droid") == (3, "no-transcript")


def test_since_when_a_hook_is_lost_and_since_when_it_is_mended():
    session = session_with(context, 2, age=20 * DAY)
    session.age = 10 * DAY
    plain(session)
    session.answer()
    assert "This began on" in audit().findings[0].detail
    session.age = 0
    context(session, call="later")
    session.answer()
    assert "later outputs arrived" in audit().findings[0].detail
    assert counts(audit(since="15d")) == {"./lint.sh": {"reached": 1, "lost": 1}}
    assert outcome("audit", "--since", "5d") == (0, "delivered")
    assert outcome("audit", "--since", "2999-01-01") == (3, "no-transcript")


def test_a_fork_counts_once_and_settles_what_was_queued():
    session = session_with(context, 2)
    context(session, call="last")
    assert counts(audit()) == {"./lint.sh": {"reached": 2, "queued": 1}}
    session.path = shutil.copy(session.path, session.path.with_name("a-fork.jsonl"))
    session.answer()
    (finding,) = audit().findings
    assert (finding.extra["runs"], finding.extra["context_characters"]) == (3, 3 * len(TEXT))


def test_a_subagent_is_read_with_its_session():
    main = session_with(context).path
    inner = session_with(plain, name="inner").path
    (folder := main.with_suffix("") / "subagents").mkdir(parents=True)
    inner.rename(folder / "agent-1.jsonl")
    assert counts(audit()) == counts(audit([main])) == {"./lint.sh": {"reached": 1, "lost": 1}}


def test_the_rest_of_a_response_is_no_new_turn():
    session = ClaudeSession()
    session.add(type="assistant", message={"id": "same"})
    context(session)
    session.add(type="assistant", message={"id": "same"})
    assert counts(audit()) == {"./lint.sh": {"queued": 1}}


def test_of_hooks_with_one_text_only_those_that_deliver_are_credited():
    session = ClaudeSession()
    plain(session, command="plain")
    plain(session, json.dumps({"additionalContext": TEXT}), "misplaced")
    context(session, command="first")
    context(session, command="second")
    session.answer()
    lost, reached = {"lost": 1}, {"reached": 1}
    assert counts(audit()) == {
        "plain": lost,
        "misplaced": lost,
        "first": reached,
        "second": reached,
    }


def test_quiet_and_marked_hooks_exit_0(project):
    session = ClaudeSession()
    plain(session, "", "quiet")
    plain(session, '{"systemMessage": "Saved it"}', "banner")
    plain(session, command="./format.sh")
    session.answer()
    assert report("audit")[0] == 1
    (project / ".canary.toml").write_text('not_for_the_model = ["format.sh"]')
    status, found = report("audit")
    reasons = sorted(each["reason"] for each in found["findings"])
    assert (status, reasons) == (0, ["not-for-the-model", "not-for-the-model", "silent"])


@pytest.mark.parametrize(("event", "status"), [("PostToolUse", 0), ("PreToolUse", 1)])
def test_an_excuse_holds_on_its_own_event_alone(project, event, status):
    session = ClaudeSession()
    plain(session, command="./format.sh")
    session.answer()
    excuse = f'{{ event = "{event}", command = "./format.sh" }}'
    (project / ".canary.toml").write_text(f"not_for_the_model = [{excuse}]")
    assert report("audit")[0] == status


@pytest.mark.parametrize(("interrupted", "reason"), [(True, "cancelled"), (False, "timed-out")])
def test_a_hook_that_the_person_interrupts_is_not_accused(interrupted, reason):
    session = ClaudeSession()
    session.hook("hook_cancelled", toolUseID="call")
    if interrupted:
        session.user([{"type": "text", "text": "Stop that"}])
    session.answer()
    assert audit().findings[0].reason == reason


def test_a_cancelled_hook_is_not_accused_past_a_line_that_may_be_the_interruption():
    session = ClaudeSession()
    session.hook("hook_cancelled", toolUseID="call")
    with session.path.open("a") as file:
        file.write('{"type":"user",,"message":{"content":"Stop that"}}\n')
    session.answer()
    assert audit().findings[0].reason == "unreadable"


def test_the_newest_example_is_the_same_however_the_files_are_shared_out(tmp_path, monkeypatch):
    (original,) = corpus.build(tmp_path, 1, 1).files
    for number in range(6):
        (tmp_path / "copies").mkdir(exist_ok=True)
        shutil.copy(original, tmp_path / f"copies/{number}.jsonl")
    alone = audit([tmp_path / "copies"])
    monkeypatch.setattr(batches, "BATCH_BYTES", 200_000)
    assert audit([tmp_path / "copies"]).findings == alone.findings


@pytest.mark.parametrize("garbled", ['{"attachment":{"type":"hook_add\n', "\0\0\0\n", "{oops}\n"])
def test_a_damaged_line_accuses_nobody(garbled):
    session = ClaudeSession()
    context(session, sent=False)
    session.answer()
    assert audit().findings[0].reason == "absent"
    *before, last = session.path.read_text().splitlines(True)
    session.path.write_text("".join([*before, garbled, last]))
    assert counts(audit()) == {"./lint.sh": {"unknown": 1}}


def test_a_line_still_being_written_is_named():
    session = session_with(context)
    with session.path.open("a") as file:
        file.write('{"type":"assist')
    status, found = report("audit")
    assert status == 0
    assert found["unreadable_lines"] == [{"file": str(session.path), "first": 5, "lines": 1}]


def test_an_unknown_record_or_an_unmeasured_event_accuses_nobody():
    session = ClaudeSession(version="9.0.0")
    plain(session)
    session.hook("hook_new_kind", text=TEXT)
    plain(session, "Other words", "./watch.sh", event="FileChanged")
    session.answer()
    assert [each.reason for each in audit().findings] == ["not-recorded", "unknown-key"]


def test_records_of_another_form_are_passed_over():
    session = session_with(context)
    odd = {"stdout": 5, "command": [], "toolUseID": {}, "durationMs": "long", "exitCode": None}
    session.hook("hook_success", **odd)
    session.hook("hook_additional_context", content=[None, 3], toolUseID=[])
    session.add(subtype="stop_hook_summary", hookInfos="none", timestamp=1e99)
    session.answer()
    assert counts(audit()) == {"./lint.sh": {"reached": 1}, "an unnamed hook": {"silent": 1}}


def test_unreadable_files_are_named_and_the_rest_is_read(project):
    session = session_with(context)
    (project / "notes.txt").write_text("Not a transcript\n")
    (project / "cut.jsonl.gz").write_bytes(b"\x1f\x8b\x08\x00 no more")
    stream = {"type": "system", "subtype": "init", "session_id": "a", "tools": ["Bash"], "cwd": "/"}
    write_lines(project / "stream.jsonl", stream)
    status, found = report("audit", session.path, "notes.txt", "cut.jsonl.gz", "stream.jsonl")
    assert (status, [each["reason"] for each in found["findings"]]) == (
        3,
        ["delivered", "unreadable"],
    )
    causes = {each["file"]: each["cause"] for each in found["unreadable_files"]}
    assert len(causes) == 3 and "stream-json" in causes["stream.jsonl"]


def test_stdin():
    assert outcome("audit", "-", stdin=session_with(plain).path.read_text()) == (1, "logged-only")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--since", "lately"], "--since needs a date"),
        (["missing.jsonl"], "There is no file or folder missing.jsonl"),
        ([".", "--all"], "either paths or --all"),
        (["--harness", "claud"], "claude-code"),
    ],
)
def test_usage_errors(arguments, message):
    done = canary("audit", *arguments)
    assert (done.returncode, message in done.stderr) == (64, True)


def test_several_processes_count_what_one_does(tmp_path, monkeypatch):
    sessions = corpus.build(tmp_path, 3, 12)
    shutil.copy(sessions.files[0], sessions.home / "copy.jsonl")
    alone, steps = audit([sessions.home]), []
    monkeypatch.setattr(batches, "BATCH_BYTES", 200_000)
    shared = audit([sessions.home], progress=lambda *step: steps.append(step))
    assert shared.findings == alone.findings
    assert {each.extra["command"]: each.extra["runs"] for each in shared.findings} == sessions.runs
    assert steps[-1][1] == steps[-1][2] > 12
