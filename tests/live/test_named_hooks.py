"""Mistral Vibe's hooks, which have names, take globs, and refuse by no exit status."""

import json

import pytest
import tomlkit

from canary.session.plan import Action, Plan
from canary.session.run import run
from tests.doctoring import write
from tests.support import report
from tests.verifying import verify

pytestmark = pytest.mark.live
FILE = ".vibe/hooks.toml"
# By the mark that each leaves: how it differs from a plain hook before a tool.
ENTRIES = {
    "plain": {},
    "leaf": {"match": "BASH"},
    "glob": {"match": "file_system.*"},
    "regex": {"match": "re:edit|bash"},
    "foreign-key": {"matcher": "edit"},
    "bars": {"match": "edit|bash"},
    "bad-regex": {"match": "re:(bash"},
    "empty": {"match": ""},
    "list": {"match": ["bash"]},
    "nameless": {"name": None},
    "twin": {"name": "plain"},
    "foreign-event": {"type": "PreToolUse"},
    "matched-end": {"type": "post_agent", "match": "*"},
    "strict-end": {"type": "post_agent", "strict": True},
    "end": {"type": "post_agent"},
}


def hook(name, command, **more):
    entry = {"name": name, "type": "pre_tool", "command": command} | more
    return {key: value for key, value in entry.items() if value is not None}


def printing(answer):
    return f"echo '{json.dumps(answer)}'"


def test_doctor_faults_exactly_the_hooks_that_do_not_run(real):
    program, ran = real("mistral-vibe"), set()
    hooks = [hook(mark, f"touch {mark}.ran") | more for mark, more in ENTRIES.items()]
    text = tomlkit.dumps({"hooks": [hook(**each) for each in hooks]})
    write(FILE, text)
    _, found = report("doctor", "--harness", "vibe", "--assume-trusted")
    faults = (each for each in found["findings"] if each["verdict"] == "NEVER RAN")
    dead = {h["command"].split()[1] for each in faults for h in each["hooks"]}
    run(
        Plan(program.harness, program, (Action("shell"),), ()),
        before=lambda launch: launch.add_file(
            launch.box.project / FILE, tomlkit.parse(text).unwrap()
        ),
        after=lambda launch, _: ran.update(p.name for p in launch.box.project.glob("*.ran")),
    )
    assert ran == {f"{n}.ran" for n in ("plain", "leaf", "glob", "regex", "foreign-key", "end")}
    assert dead == {f"{mark}.ran" for mark in ENTRIES} - ran


@pytest.mark.thorough
def test_verify_tells_what_arrives_from_what_only_works_elsewhere(installed):
    installed("mistral-vibe")
    own = {"hook_specific_output": {"additional_context": "Mind the linter afterwards"}}
    foreign = {"hookSpecificOutput": {"additionalContext": "Mind the tests afterwards"}}
    hooks = [
        hook("own", printing(own), type="post_tool"),
        hook("foreign", printing(foreign), type="post_tool"),
        hook("status", "echo Not that command >&2; exit 2", match="bash"),
    ]
    write(FILE, tomlkit.dumps({"hooks": hooks}).encode("utf-16"))  # as PowerShell saves it
    _, findings = verify("vibe")
    assert [(each["verdict"], each["evidence"]) for each in findings] == [
        ("REACHED", "wire"), ("DID NOT REACH", "wire"), ("DID NOT REACH", "wire"),
    ], findings  # fmt: skip
    assert "additional_context" in findings[1]["fix"]
    assert '"deny"' in findings[2]["fix"]


def test_a_case_is_played_against_a_guard(installed):
    installed("mistral-vibe")
    refusal = printing({"decision": "deny", "reason": "A person drops tables"})
    write(FILE, tomlkit.dumps({"hooks": [hook("guard", f"! grep -q dropdb || {refusal}")]}))
    cases = [
        {"shell": "dropdb main", "blocked": True, "sees": "A person drops tables"},
        {"shell": "ls", "blocked": False},
    ]
    write(".canary.toml", tomlkit.dumps({"case": cases}))
    status, found = report("test", "vibe", "--yes", "--assume-trusted")
    assert (status, [each["passed"] for each in found["findings"]]) == (0, [True, True]), found
