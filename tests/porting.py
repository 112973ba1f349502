"""Constructed hooks to port, and the adapter run on recorded payloads with no harness."""

import json
import os
import subprocess
from pathlib import Path

from canary.config.discovery import discover
from canary.config.layouts import Hook, handler_for
from canary.config.port_lines import ADAPTER
from canary.config.port_records import hooks_to_port
from canary.port import adapter, placing
from canary.port.forms import recorded
from canary.port.lines import entry_for
from canary.port.records import Translation
from tests.doctoring import REGISTRY, write

WITH_COMMANDS = [
    h.id for h in REGISTRY.harnesses if h.launch and h.config.layout not in ("plugin", "scripts")
]


def configured(name, role, command, matcher=None, **more):
    """Gives the harness one hook, in its own form."""
    harness = REGISTRY.find(name)
    config, (event, *_) = harness.config, harness.events_in((role,))
    entry = config.handler | {config.command_key: command} | more
    matching = {"matcher": matcher} if matcher else {}
    if config.name_key:
        own = handler_for(config, Hook(event, command)) | more
        write(config.probe_file.path, {"hooks": [own | {config.matcher_key: matcher or "*"}]})
        return None
    if config.layout == "list":
        write("kimi.plugin.json", {"name": "kit", "hooks": [{"event": event} | matching | entry]})
        return Path.cwd()
    entry = matching | ({"hooks": [entry]} if config.layout == "grouped" else entry)
    table = {event: [entry]}
    write(config.probe_file.path, config.header | ({"hooks": table} if config.root else table))
    return None


class Ported:
    """One hook with its adapter and its line, as `canary port` drafts them."""

    def __init__(self, source, target, role, command, matcher=None, guard=False, **more):
        plugin = configured(source, role, command, matcher, **more)
        self.source, self.target = (
            discover(REGISTRY.find(name), Path.cwd(), [plugin] if plugin else [])
            for name in (source, target)
        )
        (self.hook,), self.folder = hooks_to_port(self.source, plugin), Path.cwd() / "ported"
        versions = [each.harness.package.pinned for each in (self.source, self.target)]
        self.translation = Translation(
            self.source, versions[0], self.target, versions[1], plugin, self.folder
        )
        self.event = self.translation.event_for(self.hook)
        write(self.folder / f"{target}.json", self.translation.record({"it": self.hook}, []))
        write(self.folder / ADAPTER, Path(adapter.__file__).read_text())
        place = placing.place_in_a_project(self.target, self.event)
        self.entry = entry_for(self.translation, "it", self.hook, place, is_a_guard=guard)

    def sample(self, kind=None):
        """A payload that the target really sent, moved to this project."""
        found = next(p for p in recorded(self.target, self.event) if kind in (None, p.kind))
        return json.loads(json.dumps(found.payload).replace('"/project', f'"{Path.cwd()}'))

    def run(self, payload):
        config = self.target.harness.config
        line = self.entry.get("hooks", [self.entry])[0][config.command_key]
        env = os.environ | dict.fromkeys(config.running.variables, os.getcwd())
        text = payload if isinstance(payload, str) else json.dumps(payload)
        return subprocess.run(
            ["sh", "-c", line], input=text, text=True, capture_output=True, env=env
        )

    def calls(self, payload):
        """What a hook whose command is `KEEPS` was given."""
        Path("kept").write_text("")
        done = self.run(payload)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
        return list(map(json.loads, Path("kept").read_text().splitlines()))


KEEPS = "cat >> kept; echo >> kept"
