"""Most tests run a forked canary. These hold it against the real executable."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.forking import FOR_SAY, FOR_THE_REST, can_fork
from tests.support import canary

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks.")
SAY = ("say", "--harness", "codex", "--event", "PostToolUse")
SURROUNDINGS = (
    "pwd; umask; env | grep -v ^CANARY_COMMAND_ | sort; "  # that one is random
    "ls /proc/self/fd; grep SigIgn /proc/self/status; wc -c"
)


@pytest.mark.parametrize(
    "arguments",
    [
        ("demo",),
        ("doctor", "--json"),
        ("audit", "-"),
        ("check", "--no-such-flag"),
        ("gate", "--exit-code", "--preview", "--", "false"),
        (*SAY, "--", SURROUNDINGS),
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_fork_does_what_the_executable_does(arguments, home):
    assert can_fork(os.environ)
    given = {"stdin": {"text": "é" * 100_000}, "env": {"MORE": "1"}, "cwd": home}
    forked, fresh = (canary(*arguments, **given, fresh=fresh) for fresh in (False, True))
    assert fresh.stdout or fresh.stderr
    assert vars(forked) | {"args": None} == vars(fresh) | {"args": None}


def test_every_module_to_load_ahead_exists():
    assert [name for name in (*FOR_SAY, *FOR_THE_REST) if not find_spec(name)] == []


def test_a_fork_keeps_nothing_from_the_one_before():
    assert "first" in canary(*SAY, "--", "echo said $WORD", env={"WORD": "first"}).stdout
    assert "first" not in canary(*SAY, "--", "echo said $WORD").stdout


@pytest.mark.parametrize("env", [{"LC_ALL": "C"}, {"PYTHONPATH": "."}, {"PATH": "/nowhere"}])
def test_what_a_fork_cannot_honour_goes_to_the_executable(env):
    assert not can_fork(os.environ | env)


def test_a_fork_that_takes_too_long_does_not_spoil_the_next():
    with pytest.raises(subprocess.TimeoutExpired):
        canary(*SAY, "--", "sleep 1", timeout=0.05)
    assert "next" in canary(*SAY, "next").stdout
