"""The plugin in real runs of pytest, old ones too. The projects are constructed."""

import os
import subprocess
import sys

import pytest

from tests.conftest import IN_CI
from tests.support import ROOT, executable, write_lines

PYTEST = (sys.executable, "-m", "pytest")
OWN_OPTION = "def pytest_addoption(parser):\n    parser.addoption({!r})\n"
# It notes what the plugin asks of the API, which still runs.
SPY = """
import canary.api

real = canary.api.test

def spy(harnesses, **given):
    with open("asked", "w") as file:
        print(harnesses, given["assume_trusted"], given["offline"], file=file)
    return real(harnesses, **given)

canary.api.test = spy
"""


def pytest_in(project, *arguments, command=PYTEST):
    """`-p` finds the plugin by its entry point, and the environment's other plugins stay out."""
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    env.pop("PYTEST_XDIST_WORKER", None)
    words = [*command, "-q", "-p", "hook-canary", *arguments]
    done = subprocess.run(words, cwd=project, env=env, capture_output=True, text=True)
    return done.stdout + done.stderr


@pytest.fixture
def release(request, monkeypatch):
    if request.param != "installed":
        if not (folder := ROOT / f".tools/pytest-{request.param}").is_dir():
            (pytest.fail if IN_CI else pytest.skip)("MISSING old pytest. `make test` installs it.")
        monkeypatch.setenv("PYTHONPATH", str(folder))


def on(*releases):
    return pytest.mark.parametrize("release", releases, indirect=True)


@pytest.fixture(autouse=True)
def cases(project):
    (project / ".canary.toml").write_text('[[case]]\nshell = "ls"\nblocked = false\n')
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}
    write_lines(project / ".claude/settings.json", {"hooks": hooks})


def own_test(project, claim, name="test_own.py"):
    executable(project / name, f"import sys\n\ndef test_own(pytestconfig):\n    assert {claim}\n")


@on("installed", "6.2.5", "7.0.1")
def test_a_run_that_asks_for_no_cases_loads_nothing_of_the_package(release, project):
    own_test(project, "'canary' not in sys.modules")
    assert "1 passed in" in pytest_in(project)
    assert "--canary-online" in pytest_in(project, "--help")


@on("installed", "6.2.5")
@pytest.mark.parametrize("flag", ["--canary", "--canary-harness", "--canary-online"])
def test_an_option_of_the_project_stays_its_own(flag, release, project):
    (project / "conftest.py").write_text(OWN_OPTION.format(flag))
    own_test(project, f"pytestconfig.getoption({flag!r}) == 'blue'")
    assert "1 passed in" in pytest_in(project, flag, "blue")
    assert "--canary-assume-trusted" in pytest_in(project, "--help")


def test_an_option_that_the_project_adds_during_collection_stays_its_own(project):
    executable(project / "deep/er/conftest.py", OWN_OPTION.format("--canary"))
    own_test(project, "pytestconfig.getoption('--canary') is None", "deep/er/test_own.py")
    assert "1 passed in" in pytest_in(project)


@pytest.mark.parametrize("name", ["canary.py", "canary/__init__.py"])
def test_a_module_of_the_project_may_be_called_canary(name, project):
    executable(project / name, "def pytest_configure(config):\n    config.colour = 'yellow'\n")
    own_test(project, "pytestconfig.colour == 'yellow'")
    assert "1 passed in" in pytest_in(project, "-p", "canary")
    assert f"ERROR: {project / name} hides canary's own package" in pytest_in(project, "--canary")


@on("installed", "7.0.1")
def test_cases_join_the_other_tests_or_run_alone(release, project):
    (project / "pytest.ini").write_text("[pytest]\ntestpaths = checks\n")
    own_test(project, "'canary' in sys.modules", "checks/test_own.py")
    assert "1 passed, 1 skipped in" in pytest_in(project, "--canary")
    assert pytest_in(project, ".canary.toml").splitlines()[-1].startswith("1 skipped in")


@on("6.2.5")
def test_a_pytest_that_is_too_old_for_cases_is_told_so(release, project):
    assert "ERROR: canary's cases need pytest 7 or later" in pytest_in(project, "--canary")


def test_a_missing_file_of_cases_is_a_usage_error(project):
    (project / ".canary.toml").unlink()
    assert "ERROR: --canary needs" in pytest_in(project, "--canary")


def test_a_harness_is_not_taken_for_a_path(project):
    (project / "pytest.ini").write_text("[pytest]\ntestpaths = checks\n")
    executable(project / "checks/conftest.py", OWN_OPTION.format("--colour"))
    flags = ["--canary", "--canary-harness", "claude-code", "--colour=red"]
    assert "1 skipped in" in pytest_in(project, *flags)


@pytest.mark.parametrize(
    ("flags", "asked"),
    [
        ("", "[] False True"),
        ("--canary-online", "[] False False"),
        ("--canary-online -p xdist -n 1", "[] False False"),
        ("--canary-harness=codex --canary-assume-trusted", "['codex'] True True"),
    ],
)
def test_the_options_reach_the_api(flags, asked, project):
    (project / "conftest.py").write_text(SPY)
    pytest_in(project, "--canary", *flags.split())
    assert (project / "asked").read_text().strip() == asked


@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        ("pytest.ini", "[pytest]\naddopts = --canary-online", []),
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '--canary-online'", []),
        ("arguments", "--canary-online", ["@arguments"]),
        ("conftest.py", "def pytest_configure(config): config.option.hook_canary_online = 1", []),
    ],
)
def test_no_file_of_the_project_can_turn_the_network_on(name, text, flags, project):
    (project / name).write_text(text + "\n")
    assert "ERROR: --canary-online counts only on" in pytest_in(project, "--canary", *flags)


def test_a_script_of_the_project_cannot_turn_the_network_on(project):
    script = "import sys, pytest\nsys.argv.append('--canary-online')\npytest.main()\n"
    command = (sys.executable, executable(project / "run.py", script))
    assert "ERROR: --canary-online counts only" in pytest_in(project, "--canary", command=command)
