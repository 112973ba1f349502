"""What macOS needs, as far as another system can show it."""

import os
import socket
import subprocess
import sys
import tempfile

import psutil
import pytest
from platformdirs.macos import MacOS

from canary.api import verify
from canary.hook import folders, standalone
from canary.sandbox import process
from canary.sandbox.scratch import refusing_proxy
from tests.support import executable, report
from tests.wrecking import configure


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


def test_a_failure_in_psutil_does_not_end_canary(monkeypatch, tmp_path):
    def fail(self):
        raise SystemError("returned a result with an exception set")

    monkeypatch.setattr(psutil.Process, "environ", fail)
    assert process.run(["sh", "-c", "setsid sleep 1 &"], tmp_path, {**os.environ}, 9).status == 0


def test_what_a_hook_leaves_running_is_known_by_its_session(monkeypatch, tmp_path):
    monkeypatch.setattr(psutil.Process, "environ", lambda self: {})  # as for Apple's programs
    line = ["bash", "-c", "set -m; sleep 77 & echo $!"]  # in a process group of its own
    pid = int(process.run(line, tmp_path, {**os.environ}, 9).stdout)
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.fixture
def profile(tmp_path, monkeypatch):
    """Constructed: a sandbox-exec that keeps its profile and enforces nothing."""
    keeps = f'#!/bin/sh\nprintf %s "$2" > {tmp_path}/profile; shift 2; exec "$@"\n'
    executable(tmp_path / "bin/sandbox-exec", keeps)
    monkeypatch.setattr("canary.verify.preparing.proved_kind", lambda folders: "seatbelt")
    return lambda: (tmp_path / "profile").read_text().splitlines()


def test_the_profile_keeps_the_desktop_and_the_keychain_away(profile, project):
    configure(project, "true")
    verify()
    denied = ("network-outbound", "appleevent-send", "lsopen", "mach-lookup", "signal")
    assert {f"(deny {each})" for each in denied} <= set(profile())
    verify(offline=False)
    assert "(deny network-outbound)" not in profile()
    assert profile()[-1].startswith('(deny mach-lookup (global-name "com.apple.SecurityServer")')


def test_the_profile_allows_new_temporary_files_and_protects_the_old(profile, project):
    shared, name = os.path.realpath("/tmp"), f"hook-{os.urandom(4).hex()}"
    configure(project, f"echo a > /tmp/{name}")
    with tempfile.NamedTemporaryFile(dir=shared) as old:
        verify()
    allowed = profile().index(f'(allow file-write* (subpath "{shared}"))')
    assert profile().index(f'(deny file-write* (subpath "{old.name}"))') > allowed
    assert not os.path.exists(f"/tmp/{name}")


def test_a_proxy_shows_whom_a_hook_tries_to_reach(profile, project):
    asks = "import urllib.request as r; r.urlopen('https://hooks.example.invalid/secret')"
    configure(project, f'python3 -c "{asks}"')
    (finding,) = verify().findings
    assert (finding.reason, finding.extra["contacts"]) == (
        "left-out",
        ["hooks.example.invalid:443"],
    )
