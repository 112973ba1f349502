"""`install`, one real turn, `check` and `uninstall`."""

import json

import pytest

from canary.config.discovery import discover
from canary.doctor.trust import approval_hash, approval_key
from canary.registry.lookup import Registry
from canary.session.launch import launching
from canary.session.own_hooks import OwnHooks
from canary.session.plan import PlannedHook
from canary.session.script import carries
from canary.session.steps import touch
from tests.support import canary, report

pytestmark = pytest.mark.live
MINE = "The person's own text"


def own_hook(launch):
    """A hook of the person's after a tool, or else on the prompt, that is known to deliver."""
    events = launch.harness.events_in(
        ("prompt" if launch.harness.id == "kimi-code" else "after-tool",)
    )
    shape = launch.harness.events[events[0]].harmless[0]
    return OwnHooks(launch).planned(PlannedHook(id="", event=events[0], shape=shape, text=MINE))


@pytest.mark.parametrize("name", [h.id for h in Registry(shipped_only=True).harnesses if h.package])
def test_the_canary_is_heard_and_costs_the_persons_hook_nothing(name, real):
    with launching(real(name)) as launch:
        box, harness = launch.box, launch.harness
        if harness.config.layout != "plugin":
            launch.add_hooks([own_hook(launch)])
        launch.prepare("headless", "")
        launch.keep_files()
        here = {"env": {"HOME": str(box.home)}, "cwd": box.project}
        scope = ["--scope", "user"] * (harness.config.probe_file.scope == "user")
        settings = [path for path in box.root.rglob("*") if path.suffix in (".json", ".toml")]
        before = {path: path.read_bytes() for path in settings}

        assert canary("install", name, *scope, **here).returncode == 0
        written = {path: path.read_bytes() for path in settings}
        launch.turn([touch(launch)])
        # Qwen adds a key of its own to the file.
        touched = [p for p in settings if before[p] != written[p] and written[p] == p.read_bytes()]
        status, found = report("check", **here)
        assert "REACHED" in [f["verdict"] for f in found["findings"]] or name == "droid", found
        assert status in (0, 3), found
        assert any(carries(r, "CANARY-") for r in launch.requests)
        assert harness.config.layout == "plugin" or any(carries(r, MINE) for r in launch.requests)
        assert canary("uninstall", name, *scope, **here).returncode == 0
        assert all(path.read_bytes() == before[path] for path in touched)
        assert report("status", name, **here)[1]["findings"][0]["reason"] == "missing"


def test_an_approved_codex_hook_stays_approved(real):
    with launching(real("codex")) as launch:
        box = launch.box
        launch.options = []
        launch.add_hooks([own_hook(launch)])
        launch.prepare("headless", "")
        launch.keep_files()
        setup = discover(launch.harness, box.project)
        (hook,) = setup.hooks
        with (box.home / ".codex/config.toml").open("a") as file:
            file.write(f'\n[projects.{json.dumps(str(box.project))}]\ntrust_level = "trusted"\n')
            file.write(f"[hooks.state.{json.dumps(approval_key(hook))}]\n")
            file.write(f'trusted_hash = "{approval_hash(setup.rules.approval, hook)}"\n')
        done = canary("install", "codex", env={"HOME": str(box.home)}, cwd=box.project)
        assert "approved" in done.stdout
        launch.turn([touch(launch)])
        assert any(carries(request, MINE) for request in launch.requests)
        assert not any(carries(request, "CANARY-") for request in launch.requests)
