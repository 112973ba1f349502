"""`not_for_the_model`, on constructed hooks that are run by themselves."""

import tomllib
from pathlib import Path

import pytest

from canary.config.discovery import discover
from canary.config.project_settings import excusing, project_settings
from canary.config.rewriting import with_edits
from tests.doctoring import CLAUDE, REGISTRY, faults, write
from tests.support import canary
from tests.verifying import configure, reasons, verify

SETTINGS = ".canary.toml"


def excuse(number):
    """Writes the excuse for one hook, and gives the numbers of all that are then excused."""
    setup = discover(REGISTRY.find("claude-code"), Path.cwd())
    edit = excusing(setup, setup.hooks[number])
    before = edit.file.read_bytes() if edit.file.exists() else b""
    edit.file.write_bytes(with_edits(before, edit.file, [edit]))
    settings = project_settings(setup.root)
    return [n for n, hook in enumerate(setup.hooks) if settings.speaks_to_the_person(hook)]


@pytest.mark.parametrize(
    "other",
    [
        ("PreToolUse", "python3"),
        ("PostToolUse", "python3 guard.py"),
        ("PostToolUse", "python3", {"matcher": "Edit"}),
        ("PostToolUse", "python3", {"args": ["guard.py"]}),
    ],
)
def test_an_excuse_names_one_hook_on_one_event(project, other):
    configure(project / CLAUDE, ("PostToolUse", "python3"), other)
    assert excuse(0) == [0]
    assert excuse(1) == [0, 1]


def test_a_text_names_every_hook_that_has_it_and_stays_beside_a_new_excuse(project):
    said = [("PostToolUse", "echo Saved"), ("PreToolUse", "echo Saved it"), ("Stop", "echo Bye")]
    configure(project / CLAUDE, *said)
    write(SETTINGS, 'format = 1\nnot_for_the_model = ["Saved"]\n\n[[case]]\nshell = "ls"\n')
    assert excuse(2) == [0, 1, 2]
    assert tomllib.loads((project / SETTINGS).read_text())["case"] == [{"shell": "ls"}]


def test_the_line_that_is_offered_excuses_the_hook(project):
    configure(project / CLAUDE, ("PostToolUse", 'echo "Saved it"'))
    write(SETTINGS, verify()[1][0]["fix"].splitlines()[-1])
    assert (reasons(verify()[1]), faults()) == (["not-for-the-model"], [])


@pytest.mark.parametrize(
    ("event", "command"),
    [
        ("PreToolUse", "echo No >&2; exit 1"),
        ("UserPromptSubmit", "echo No >&2; exit 1"),
        ("Stop", "echo No >&2; exit 1"),
        ("PreToolUse", """echo '{"permissionDecision":"deny","permissionDecisionReason":"No"}'"""),
    ],
)
def test_an_excuse_never_covers_a_refusal(project, event, command):
    configure(project / CLAUDE, (event, command))
    before = verify("--strict"), faults()
    assert before[0][0] and "not_for_the_model" not in before[0][1][0]["fix"]
    write(SETTINGS, 'not_for_the_model = ["echo"]')
    status, (finding,) = verify("--strict")
    assert (status, faults()) == (before[0][0], before[1]) and finding["proof"] != "excused"


def test_status_2_where_nothing_can_be_refused_can_be_excused(project):
    configure(project / CLAUDE, ("SessionStart", "echo Welcome >&2; exit 2"))
    write(SETTINGS, 'not_for_the_model = ["Welcome"]')
    assert reasons(verify()[1]) == ["not-for-the-model"]


def test_an_excuse_with_no_event_is_an_error(project):
    configure(project / CLAUDE, ("Stop", "true"))
    write(SETTINGS, 'not_for_the_model = [{ command = "true" }]')
    done = canary("doctor")
    assert done.returncode and ".canary.toml:1" in done.stderr and "`event`" in done.stderr
