"""What a hook receives: where its config goes, and the payloads that real runs recorded."""

import json
from pathlib import PurePosixPath
from typing import Any

import tomlkit
from msgspec import Struct

from canary.base.errors import UsageError
from canary.base.wording import unknown
from canary.config.layouts import Hook, hook_document
from canary.registry.harness import Harness
from canary.registry.kinds import load_kinds
from canary.registry.payloads import Payload, Received
from canary.report.table.snippets import plugin_for
from canary.report.table.trust import Step, trust_steps
from canary.tap.witness import as_table, tool_input

HOOK_COMMAND = "/path/to/hook.sh"


class NamedTool(Struct, frozen=True):
    kind: str
    name: str
    keys: list[str]  # of its input
    recorded: bool  # otherwise the harness's file only states the name


class Place(Struct, frozen=True):
    scope: str
    path: str  # from the project's top, or from ~


class MinimalConfig(Struct, frozen=True):
    path: str
    language: str
    text: str
    trust: list[Step]  # without these, the config does nothing


def payload_for(harness: Harness, recording: Received | None, event: str, tool: str) -> Payload:
    """Returns the event's payload for a tool's name or kind, or else its first."""
    payloads = recording.of(event) if recording else []
    if not payloads:
        raise UsageError(f"No payload of {event} was recorded on {harness.name}.")
    names = [name for each in payloads for name in (each.tool, each.kind) if name]
    if tool and not names:
        raise UsageError(f"{event} has no tool. Give --payload alone, as the last option.")
    if tool and tool not in names:
        raise UsageError(unknown("tool", tool, list(dict.fromkeys(names))))
    return next(each for each in payloads if tool in ("", each.tool, each.kind))


def places(harness: Harness) -> list[Place]:
    """Lists where a person puts hooks, without the files imported from other harnesses."""
    modules = load_kinds(harness.id).modules
    files = modules.files if modules else harness.config.files
    found = [
        Place(scope, _spelt(scope, each.path))
        for scope in ("project", "local", "user")
        for each in files
        if each.scope == scope and not each.imported_from
    ]
    return list(dict.fromkeys(found))


def minimal_config(harness: Harness, event: str | None = None) -> MinimalConfig | None:
    """Returns a config with one hook, on `event` or else before a tool."""
    config = harness.config
    event = event or next(iter([*harness.events_in(("before-tool",)), *harness.events]), None)
    file = config.probe_file or next((f for f in config.files if f.scope == "project"), None)
    if not (event and file):
        return None
    trust = trust_steps(harness, file.scope)
    if config.layout == "plugin":
        plugin = plugin_for(harness, event, "empty")
        return (
            MinimalConfig(str(plugin.file), plugin.language, plugin.text, trust) if plugin else None
        )
    document, path = hook_document(config, [Hook(event, HOOK_COMMAND)]), file.path
    assert isinstance(document, dict)
    if config.layout == "scripts":
        ((name, script),) = document.items()
        path = str(PurePosixPath(path).with_name(name))
        return MinimalConfig(_spelt(file.scope, path), "sh", script.strip(), trust)
    if config.any_root:
        document = {"my-hooks": document[config.root[0]] if config.root else document}
    if path.endswith(".toml"):
        return MinimalConfig(
            _spelt(file.scope, path), "toml", tomlkit.dumps(document).strip(), trust
        )
    return MinimalConfig(_spelt(file.scope, path), "json", json.dumps(document), trust)


def tools(harness: Harness, recording: Received | None) -> list[NamedTool]:
    """Lists the tools as the hook before a tool saw them."""
    found = {
        each.kind: NamedTool(each.kind, each.tool, input_keys(each.payload), True)
        for each in reversed(recording.payloads if recording else [])
        if each.kind and each.tool and harness.role(each.event) == "before-tool"
    }
    stated = {
        kind: NamedTool(kind, names[0], [], False)
        for kind, names in harness.config.matching.tools.items()
        if names and kind not in found
    }
    return [*reversed(found.values()), *stated.values()]


def input_keys(payload: dict[str, Any]) -> list[str]:
    return list(tool_input(payload) or as_table(as_table(payload.get("output")).get("args")))


def _spelt(scope: str, path: str) -> str:
    return f"~/{path}" if scope == "user" else path
