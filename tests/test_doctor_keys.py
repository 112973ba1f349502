"""Keys that change what a hook means. tests/live/test_doctor_keys.py holds these to real runs."""

from pathlib import Path

import pytest

from canary.config.discovery import discover
from canary.config.statuses import refusing_statuses
from canary.scripts.invocation import invocation_of
from tests.doctoring import REGISTRY, hooks, write

pytestmark = pytest.mark.usefixtures("project")


def configured(name, command="true", role="before-tool", **keys):
    harness = REGISTRY.find(name)
    write(harness.config.probe_file.path, hooks(command, harness.events_in((role,))[0], **keys))
    setup = discover(harness, Path())
    return setup, *setup.hooks


@pytest.mark.parametrize(
    ("name", "role", "keys", "statuses"),
    [
        ("claude-code", "before-tool", {}, {2}),
        ("claude-code", "before-tool", {"onFailure": "block"}, set(range(1, 256))),
        ("claude-code", "before-tool", {"onFailure": "continue"}, {2}),
        ("claude-code", "before-tool", {"onFailure": "block", "async": True}, {2}),
        ("claude-code", "turn-end", {"onFailure": "block"}, {2}),
        ("codex", "before-tool", {"onFailure": "block"}, {2}),
        ("gemini-cli", "before-tool", {}, set(range(2, 256))),
        ("qwen-code", "before-tool", {"onFailure": "block"}, {2}),
    ],
)
def test_the_statuses_that_refuse_with_a_reason(name, role, keys, statuses):
    assert refusing_statuses(*configured(name, role=role, **keys)) == statuses


@pytest.mark.parametrize(
    ("name", "seconds"), [("codex", 1), ("gemini-cli", 0.001), ("qwen-code", 60), ("grok-cli", 5)]
)
def test_what_a_timeout_of_zero_stands_for(name, seconds):
    assert configured(name, timeout=0)[1].timeout == seconds


@pytest.mark.parametrize(
    ("name", "shell", "program"),
    [
        ("claude-code", "bash", "sh"),
        ("claude-code", "powershell", "pwsh"),
        ("qwen-code", "zsh", "bash"),
        ("qwen-code", "powershell", "powershell"),
        ("gemini-cli", "powershell", "bash"),
    ],
)
def test_the_shell_that_a_hook_asks_for(name, shell, program):
    argv = invocation_of(*configured(name, "hi", shell=shell)).argv
    assert (argv[0], argv[-1].splitlines()[0]) == (program, "hi")
