"""Cline's hooks, which are scripts that bear the names of their events."""

import json
import socket

import pytest

from canary.session import interactive
from canary.session.launch import launching
from canary.session.plan import Action, Plan
from canary.session.run import run
from canary.session.steps import touch
from tests.doctoring import write
from tests.support import report
from tests.verifying import verify

pytestmark = pytest.mark.live
GUARD = (
    """grep -q dropdb && echo '{"cancel": true, "errorMessage": "A person drops tables"}'; true"""
)
REWRITER = """import json, sys
commands = json.load(sys.stdin)["tool_call"]["input"].get("commands", [])
print(json.dumps({"overrideInput": {"commands": ["nice " + each for each in commands]}}))
"""


def saying(text):
    return f"echo '{json.dumps({'contextModification': text})}'\n"


def test_text_arrives_around_a_tool_and_nowhere_else(installed):
    installed("cline")
    for event in ("TaskStart", "UserPromptSubmit", "PreToolUse", "TaskComplete"):
        write(f".clinerules/hooks/{event}", saying(f"Mind the note of {event}"))
    # One script may serve several events, and go by the name that it is called with.
    write(".cline/hooks/notes.sh", f"PostToolUse() {{\n{saying('Mind the linter afterwards')}}}")
    write(".cline/hooks/PostToolUse", '. "${0%/*}/notes.sh"; "${0##*/}"')
    _, findings = verify("cline")
    by_event = {each["event"]: each for each in findings}
    assert {event: (each["verdict"], each["evidence"]) for event, each in by_event.items()} == {
        "TaskStart": ("DID NOT REACH", "wire"),
        "UserPromptSubmit": ("CANNOT TELL", "wire"),
        "PreToolUse": ("REACHED", "wire"),
        "PostToolUse": ("REACHED", "wire"),
        "TaskComplete": ("DID NOT REACH", "wire"),
    }, findings
    assert "and did in queued-prompt" in by_event["UserPromptSubmit"]["detail"]


@pytest.mark.thorough
def test_a_new_input_is_not_blamed_for_a_call_that_a_guard_stopped(installed):
    installed("cline")
    write(".clinerules/hooks/PreToolUse", GUARD)
    write(".clinerules/hooks/PreToolUse.py", REWRITER)
    cases = [{"shell": "dropdb main", "blocked": True}, {"shell": "ls", "blocked": False}]
    write(".canary.toml", {"case": cases})
    _, findings = verify("cline")
    guard, rewriter = (each for each in findings if "command" in each)
    assert (guard["blocked"], rewriter["reason"]) == (True, "took-effect"), findings
    status, found = report("test", "cline", "--yes")
    assert (status, [each["passed"] for each in found["findings"]]) == (0, [True, True]), found


def test_doctor_knows_exactly_the_scripts_that_run(real, project):
    program, ran = real("cline"), set()
    names = ["PreToolUse", "pretooluse.sh", "PreToolUse.txt", "pre_tool_use", "Stop", "shared.sh"]

    def lay_out(folder):
        for name in names:
            write(folder / ".clinerules/hooks" / name, f"touch {name}.ran\n")
        write(folder / "real.sh", "touch PostToolUse.ran\n")
        (folder / ".clinerules/hooks/PostToolUse").symlink_to(folder / "real.sh")

    lay_out(project)
    _, found = report("doctor", "--harness", "cline")
    read = {each["file"].rpartition("/")[2] for each in found["files"]}
    dead = {each["file"].rpartition("/")[2] for each in found["findings"] if each["verdict"]}
    run(
        Plan(program.harness, program, (Action("shell"),), ()),
        before=lambda launch: lay_out(launch.box.project),
        after=lambda launch, _: ran.update(p.stem for p in launch.box.project.glob("*.ran")),
    )
    assert ran == read - dead == {"PreToolUse", "pretooluse.sh"}
    assert dead == {"pre_tool_use", "Stop", "PostToolUse"}


@pytest.mark.thorough
@pytest.mark.parametrize("is_told_to", [True, False])
def test_a_terminal_session_stays_away_from_the_persons_daemon(real, monkeypatch, is_told_to):
    program = real("cline")
    if not is_told_to:
        monkeypatch.delitem(program.launch.env, "CLINE_SANDBOX")
    with launching(program) as launch, socket.create_server(("127.0.0.1", 0)) as daemon:
        launch.inherited = {"CLINE_HUB_PORT": str(daemon.getsockname()[1])}
        interactive.converse(launch, [touch(launch)])
        daemon.setblocking(False)
        try:
            daemon.accept()[0].close()
        except BlockingIOError:
            assert is_told_to
        else:
            assert not is_told_to
