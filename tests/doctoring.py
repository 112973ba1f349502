"""Constructed hook files, and what doctor says of them."""

import json
from pathlib import Path

import tomlkit

from canary.config import json_edits
from canary.config.discovery import discover
from canary.config.reading import read_document
from canary.doctor.examine import examine
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry

REGISTRY = Registry(shipped_only=True)
CLAUDE, CODEX = ".claude/settings.json", ".codex/hooks.json"


def handler(command="true", **more):
    return {"type": "command", "command": command} | more


def hooks(command="true", event="SessionStart", matcher=None, **more):
    group = {"hooks": [handler(command, **more)]} | ({"matcher": matcher} if matcher else {})
    return {"hooks": {event: [group]}}


def write(name, content):
    path = Path(name).expanduser().absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        content = (
            tomlkit.dumps(content) if path.suffix == ".toml" else json.dumps(content, indent=1)
        )
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def examined(name="claude-code", start=".", plugins=(), trusted=True):
    harness = REGISTRY.find(name)
    setup = discover(harness, Path(start), [Path(each) for each in plugins])
    return examine(setup, Knowledge(harness, REGISTRY.folders), assume_trusted=trusted)


def faults(*arguments, **settings):
    return [d.reason for d in examined(*arguments, **settings) if not d.advice]


def advice(*arguments, **settings):
    return [d.reason for d in examined(*arguments, **settings) if d.advice]


def pasted(finding):
    """The first line of the fix that is meant for pasting."""
    return next(line.strip() for line in finding.fix.split("\n") if line.startswith("  "))


def pasted_setting(finding):
    return json.loads("{" + pasted(finding).rstrip(",") + "}")


def commands(finding):
    return [hook["command"] for hook in finding.extra["hooks"]]


def apply(edits):
    for edit in edits:
        document = read_document(edit.file)
        if edit.value is None:
            text = json_edits.removed(document, edit.path)
        elif edit.path in document.spans:
            text = json_edits.replaced(document, edit.path, edit.value)
        else:
            text = json_edits.appended(document, edit.path[:-1], edit.path[-1], edit.value)
        edit.file.write_text(text)
