"""The order of CI's steps, with constructed programs that only say that they ran."""

import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml

from tests.support import ROOT, executable

MAKE = shutil.which("make")
pytestmark = pytest.mark.skipif(not MAKE, reason="There is no make here.")
# The first steps wait for each other, so they fail unless they run at the same time.
PROGRAM = """#!/bin/sh
call="${0##*/} $*"
case $call in "apt-get install"* | micromamba* | *"-m pip install"*--editable*)
    touch "$HOME/$$"
    for _ in $(seq 500); do [ $(ls "$HOME" | wc -l) -ge 4 ] && met=1 && break; sleep 0.02; done
    [ -n "$met" ] || exit 9
esac
echo "ran $call"
case $call in *"${FAILING:-nothing}"*) exit 1; esac
"""
CHECKS = ["ruff check", "ruff format", "mypy", "lint-imports", "table --check", "try_package wheel"]


@pytest.fixture
def ci(project, tmp_path):
    shutil.copytree(ROOT / ".ci", project / ".ci")
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, project)
    (tmp_path / "bin/make").symlink_to(Path(MAKE))
    own = [f".venv/bin/{name}" for name in ("python", "canary", "ruff", "mypy", "lint-imports")]
    own.append(".venv/bin/uv")
    (project / ".tools/lowest").mkdir(parents=True)
    system = [f"../bin/{name}" for name in ("apt-get", "micromamba", "python3")]
    for name in [*own, *system, "tools/try_package", "tools/isolated"]:
        executable(project / name, PROGRAM)

    def run(**env):
        done = subprocess.run([".ci/run"], env=os.environ | env, capture_output=True, text=True)
        ran = [line for line in done.stdout.splitlines() if line.startswith("ran ")]
        return done.returncode, "\n".join(ran)

    return run


def test_every_check_runs_after_what_it_needs(ci):
    status, ran = ci()
    assert status == 0
    assert all(ran.index(check) < ran.index("-m pytest") for check in CHECKS)
    assert max(ran.index("nodejs"), ran.index("--editable")) < ran.index("tools.fetch")
    needs = ("chromium", "python pip", "tools.fetch claude-code")
    assert max(map(ran.index, needs)) < ran.index("try_package")


@pytest.mark.parametrize("step", ["chromium", "nodejs", "mypy", "try_package", "-m pytest"])
def test_a_failing_step_is_shown_and_fails_the_run(step, ci):
    status, ran = ci(FAILING=step)
    assert status != 0 and step in ran and "table --check" in ran
    assert ("-m pytest" in ran) == (step == "-m pytest")


def test_the_lower_bounds_are_tried_and_can_fail_the_run(ci):
    status, ran = ci(FAILING="lowest/bin/python")
    assert status != 0
    steps = ["--resolution lowest-direct", "--constraints", "lowest/bin/python -m pytest"]
    assert sorted(steps, key=ran.index) == steps


def test_every_dependency_has_a_lower_bound():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert needed and [each for each in needed if ">=" not in each.partition(";")[0]] == []


def test_a_workflow_updates_the_lists_of_apt_before_it_installs():
    texts = [path.read_text() for path in (ROOT / ".github/workflows").iterdir()]
    before = [text.partition("apt-get install")[0] for text in texts if "apt-get install" in text]
    assert before and all("apt-get update" in text for text in before)


def test_pre_commit_runs_each_hook_once_for_a_commit():
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert {stage for hook in hooks for stage in hook["stages"]} == {"pre-commit", "manual"}
