"""A launch must not ask for the person's stored secrets, even where it could reach them."""

import socket
import threading
from contextlib import suppress

import pytest

from canary.session.launch import launching
from canary.session.steps import touch
from tests.support import executable, thorough

pytestmark = pytest.mark.live


def requests_for_secrets(program):
    """Plays a turn with a session bus of the test's own, and with stand-ins for keyring tools."""
    with launching(program) as launch, socket.socket(socket.AF_UNIX) as bus:
        folder, asked = launch.box.tmp, []
        bus.bind(str(folder / "bus"))
        bus.listen()

        def hang_up():
            with suppress(OSError):
                while True:
                    with bus.accept()[0]:
                        asked.append("bus")

        threading.Thread(target=hang_up, daemon=True).start()
        for name in ("secret-tool", "security", "kwallet-query", "pass", "dbus-launch"):
            executable(folder / "bin" / name, f"#!/bin/sh\necho {name} >> {folder}/asked\nexit 1\n")
        (folder / "asked").touch()
        launch.path = f"{folder}/bin:{launch.path}"
        launch.inherited = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/bus"}
        launch.turn([step := touch(launch)])
        assert step.ran
        return asked + (folder / "asked").read_text().split()


@pytest.mark.parametrize("name", ["mistral-vibe", thorough("pi"), thorough("cline")])
def test_a_launch_asks_no_keyring(real, name):
    assert requests_for_secrets(real(name)) == []


@pytest.mark.thorough
def test_vibe_asks_one_without_the_variable_that_the_launch_sets(real, monkeypatch):
    program = real("mistral-vibe")
    monkeypatch.delitem(program.launch.env, "VIBE_TEST_DISABLE_KEYRING")
    assert "bus" in requests_for_secrets(program)
