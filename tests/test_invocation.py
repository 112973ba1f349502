"""What a harness executes for a hook. tests/live/test_invocation.py holds it against real ones."""

import os
import pwd

import pytest

from canary.config.discovery import discover
from canary.scripts.invocation import Invocation, invocation_of
from tests.doctoring import CLAUDE, CODEX, REGISTRY, hooks, write


def invocation(harness, start, plugins=()):
    setup = discover(REGISTRY.find(harness), start, plugins)
    return invocation_of(setup, *setup.hooks)


def test_the_environment_is_only_what_the_harness_and_its_settings_add(project):
    write(CLAUDE, hooks("echo $A") | {"env": {"A": 1}})
    env = {"A": "1", "CLAUDE_PROJECT_DIR": str(project)}
    assert invocation("claude", project) == Invocation(("sh", "-c", "echo $A"), env, project)


def test_arguments_get_only_the_harnesss_own_variables(project):
    words = ["$CLAUDE_PROJECT_DIR", "${A}", "a b"]
    write(CLAUDE, hooks("${CLAUDE_PROJECT_DIR}/x", args=words) | {"env": {"A": 1}})
    assert invocation("claude", project).argv == (f"{project}/x", *words)


@pytest.mark.parametrize(
    ("folder", "written"),
    [("josé(1)", "{}/josé\\(1\\)"), ("my project", "'{}/my project'"), ("it's", '"{}/it\'s"')],
)
def test_a_value_that_the_harness_quotes(folder, written, project):
    write(f"{folder}/.gemini/settings.json", hooks("$GEMINI_CWD_OLD ${GEMINI_CWD}"))
    command = written.format(project) + "_OLD ${GEMINI_CWD}"
    assert invocation("gemini", project / folder).argv == ("bash", "-c", command)


def test_a_plugins_folder_is_written_in_only_between_braces(project):
    write("p/hooks/hooks.json", hooks("${PLUGIN_ROOT} $PLUGIN_ROOT"))
    assert invocation("codex", project, [project / "p"]).argv[2] == f"{project}/p $PLUGIN_ROOT"


def test_the_login_shell_is_the_accounts(project, monkeypatch):
    monkeypatch.setenv("SHELL", "/absent/fish")
    write(CODEX, hooks())
    assert invocation("codex", project).argv[0] == pwd.getpwuid(os.getuid()).pw_shell


@pytest.mark.parametrize(
    ("command", "argv"),
    [("lint", ["{}/.grok/hooks/lint"]), ("/a", ["/a"]), ("lint .", ["sh", "-c", "lint ."])],
)
def test_a_command_that_is_only_a_path_starts_from_its_config_file(command, argv, project):
    write(".grok/hooks/a.json", hooks(command))
    assert invocation("grok", project).argv == tuple(word.format(project) for word in argv)
