import os
import pty
import subprocess

import pytest

from canary import __version__
from canary.cli.main import SECTIONS, run
from tests.support import canary


@pytest.mark.parametrize("name", [name for names in SECTIONS.values() for name in names])
def test_every_help_has_an_example_and_fits_80_columns(name, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert run([name, "--help"]) == 0
    shown = capsys.readouterr().out
    assert f"canary {name}" in shown.split("Example")[1]
    assert max(map(len, shown.splitlines())) <= 80


def test_version_and_completion():
    assert canary("--version", fresh=True).stdout == f"canary {__version__}\n"
    asking = {"_CANARY_COMPLETE": "bash_complete", "COMP_WORDS": "canary ver", "COMP_CWORD": "1"}
    assert canary(env=asking, fresh=True).stdout == "plain,verify\n"


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_only_in_a_terminal_that_wants_it(env, coloured):
    ours, theirs = pty.openpty()
    with subprocess.Popen(["canary", "demo"], stdout=theirs, env=os.environ | env):
        shown = b""
        while b"canary probe" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert (b"\x1b[" in shown) is coloured
    assert "\x1b" not in canary("demo").stdout
