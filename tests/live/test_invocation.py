"""`invocation_of`, held against what the real harness executes."""

import os
import sys

import pytest

from canary.config.discovery import discover
from canary.scripts.invocation import invocation_of
from canary.session.launch import launching
from tests.doctoring import handler, hooks, write
from tests.support import executable

pytestmark = [
    pytest.mark.live,
    pytest.mark.skipif(sys.platform != "linux", reason="reads a shell's arguments from /proc"),
]


@pytest.fixture
def launch(request, real, monkeypatch):
    with launching(real(request.param)) as launch:
        monkeypatch.setenv("HOME", str(launch.box.home))
        monkeypatch.chdir(launch.box.project)
        yield launch


def on(*names):
    return pytest.mark.parametrize("launch", names, indirect=True)


def predicted(launch, plugins=()):
    setup = discover(launch.harness, launch.start_folder, plugins)
    return [invocation_of(setup, hook) for hook in setup.hooks]


def assert_same_shell_command(launch, file, text, plugins=()):
    seen = launch.box.root / "seen"
    write(file, hooks(f"cat /proc/$$/cmdline > {seen}; exit; {text}"))
    (invocation,) = predicted(launch, plugins)
    launch.turn([])
    shell, *arguments = seen.read_text().removesuffix("\0").split("\0")
    assert (os.path.basename(shell), *arguments) == (invocation.shell, *invocation.argv[1:])


@on("gemini-cli")
@pytest.mark.parametrize("folder", ["josé(1)", "my project", "it's"])
def test_a_harness_that_writes_quoted_values_into_the_command(launch, folder):
    launch.start_folder = launch.box.project / folder
    text = "$GEMINI_PROJECT_DIR $GEMINI_CWD_OLD ${GEMINI_CWD}"
    assert_same_shell_command(launch, launch.start_folder / ".gemini/settings.json", text)


@on("codex")
def test_the_accounts_shell_and_a_plugins_folder(launch, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/dash")
    launch.inherited["SHELL"] = "/bin/dash"
    plugin = launch.box.home / ".codex/plugins/cache/canary/p/local"
    write(plugin / ".codex-plugin/plugin.json", {"name": "p"})
    launch.use("plugin", {"plugin": str(plugin), "own_name": "p", "marketplace": "canary"})
    text = "${PLUGIN_ROOT} $PLUGIN_ROOT ${HOME}"
    assert_same_shell_command(launch, plugin / "hooks/hooks.json", text, [plugin])


@on("claude-code")
def test_arguments_get_only_the_harnesss_own_variables(launch):
    script = executable(launch.box.root / "note", '#!/bin/sh\necho "$0" "$@" > "$0.seen"\n')
    words = ["${CLAUDE_PROJECT_DIR}", "$CLAUDE_PROJECT_DIR", "${MINE}", "${HOME}"]
    write(".claude/settings.json", hooks(str(script), args=words) | {"env": {"MINE": "x"}})
    (invocation,) = predicted(launch)
    launch.turn([])
    assert tuple(script.with_suffix(".seen").read_text().split()) == invocation.argv


@on("grok-cli")
def test_a_bare_name_is_beside_the_config_file_and_never_on_path(launch, monkeypatch):
    on_path, body = launch.box.root / "bin", '#!/bin/sh\ntouch "$0.ran"\n'
    monkeypatch.setenv("PATH", str(on_path), prepend=os.pathsep)
    executable(on_path / "far", body)
    executable(launch.box.project / ".grok/hooks/near=1", body)
    group = {"hooks": [handler("near=1"), handler("far")]}
    write(".grok/hooks/a.json", {"hooks": {"UserPromptSubmit": [group]}})
    launch.turn([])
    ran = [str(path.with_suffix("")) for path in launch.box.root.rglob("*.ran")]
    assert ran == [each.argv[0] for each in predicted(launch) if os.path.exists(each.argv[0])] != []
