"""Runs the commands in the README and in the page on the Python API."""

import re
import shlex
import shutil

import pytest

from tests.support import ROOT, canary

pytestmark = pytest.mark.live
README = (ROOT / "README.md").read_text()


@pytest.fixture(autouse=True)
def example(installed, project):
    installed("claude-code")
    shutil.copytree(ROOT / "examples/silent-hook", project, dirs_exist_ok=True)


def test_the_shown_output_is_real():
    command, shown = re.search(r"```console\n\$ canary (.*?)\n(.*?)```", README, re.DOTALL).groups()
    printed = canary(*shlex.split(command)).stdout
    assert re.sub(r"\d\.\d\d s", "", printed) == re.sub(r"\d\.\d\d s", "", shown)


def test_every_listed_command_runs():
    statuses = {}
    for command in re.findall(r"`canary (.*?)`", "".join(re.findall(r"(?m)^\| .*", README))):
        words = shlex.split(command)
        words += {"verify": ["--yes"], "probe": ["--shape", "stdout"]}.get(words[0], [])
        statuses.setdefault(words[0], []).append(canary(*words).returncode)
    wanted = {"verify": [1, 1], "doctor": [1], "audit": [3], "table": [0], "probe": [1]}
    assert statuses == wanted | {"install": [0], "check": [2], "test": [3]}
    for target in re.findall(r"(?m)^make (\w+)", README):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()


def test_the_api_example_catches_the_silent_hook_and_passes_once_it_says_its_text(project):
    names = {}
    exec(
        re.search(
            r"```python\n(.*?)```", (ROOT / "docs/reference/python.md").read_text(), re.DOTALL
        )[1],
        names,
    )
    with pytest.raises(AssertionError, match="logged-only"):
        names["test_my_hooks_reach_the_model"]()
    (project / "hooks/lint.sh").write_text("#!/bin/sh\ncanary say 'app.py:3: unused import os'\n")
    names["test_my_hooks_reach_the_model"]()
