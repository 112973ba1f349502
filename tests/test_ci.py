"""The order of CI's steps, with constructed programs that only say that they ran."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import ROOT, executable

MAKE = shutil.which("make")
pytestmark = pytest.mark.skipif(not MAKE, reason="There is no make here.")
# The first steps wait for each other, so they fail unless they run at the same time.
PROGRAM = """#!/bin/sh
call="${0##*/} $*"
case $call in "apt-get install"* | micromamba* | *"pip install"*--editable*)
    touch "$HOME/$$"
    for _ in $(seq 500); do [ $(ls "$HOME" | wc -l) = 4 ] && met=1 && break; sleep 0.02; done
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
