"""What macOS needs, as far as another system can show it."""

import os
import socket
import subprocess
import sys

import psutil
import pytest
from platformdirs.macos import MacOS

from canary.hook import folders, standalone
from canary.sandbox.scratch import refusing_proxy
from tests.support import executable, report


@pytest.mark.parametrize("kind", ["state", "cache", "config"])
def test_the_folders_are_those_of_platformdirs(kind, monkeypatch):
    wanted = getattr(MacOS(folders.APP, appauthor=False), f"user_{kind}_dir")
    monkeypatch.setattr(sys, "platform", "darwin")
    assert folders.user_folder(kind) == wanted


def test_an_installed_line_needs_no_package(home):
    pretend = "import runpy, sys; sys.platform = 'darwin'; del sys.argv[0]; "
    pretend += "runpy.run_path(sys.argv[0], run_name='__main__')"
    words = [standalone.__file__, "say", "--harness", "codex", "--event", "PostToolUse", "hello"]
    command = [sys.executable, "-I", "-S", "-c", pretend, *words]
    done = subprocess.run(command, input="", capture_output=True, text=True)
    assert ("hello" in done.stdout, done.stderr) == (True, "")
    assert list(home.glob("Library/Application Support/hook-canary/projects/*/notes/*"))


def test_the_refusing_port_is_connected_and_not_merely_bound():
    with refusing_proxy() as url:
        address = ("127.0.0.1", int(url.rpartition(":")[2]))
        own = psutil.Process().net_connections("tcp")
        assert [each.status for each in own if each.laddr == address] == [psutil.CONN_ESTABLISHED]
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(address, timeout=5)
        with socket.socket() as rival, pytest.raises(OSError, match="in use"):
            rival.bind(address)


def test_a_policy_in_the_managed_folder_is_obeyed(project):
    folder = "Library/Application Support/ClaudeCode/managed-settings.d"
    policy = project / os.environ["CANARY_SYSTEM_ROOT"] / folder / "policy.json"
    executable(policy, '{"allowManagedHooksOnly": true}')
    hooks = '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo a"}]}]}}'
    executable(project / ".claude/settings.json", hooks)
    findings = report("doctor", "--harness", "claude")[1]["findings"]
    assert "switched-off" in [finding["reason"] for finding in findings]
