"""The text to copy into a hook: for context, for blocking, or for any one shape."""

import json
import re
import shlex
import textwrap
from pathlib import Path

import msgspec
from msgspec import Struct

from canary.base.templates import fill
from canary.core.folders import registries
from canary.hook.choice import Choice, Intent, Json
from canary.hook.firing import TURN_END_ROLES
from canary.hook.shapes import render
from canary.registry.harness import Harness
from canary.registry.kinds import load_kinds
from canary.registry.knowledge import shell_example
from canary.registry.lookup import layered
from canary.registry.observations import Cell
from canary.report.table.release import Release

PLACEHOLDER = "TEXT"


class Snippet(Struct, frozen=True):
    shape: str | None  # a refusal from replies.toml has no name
    language: str  # of `text`: json for one line to print, shell, or a plugin's language
    text: str  # what to show
    code: str  # the same, ready to run: a shell command, or the whole plugin
    file: str | None = None  # where a plugin goes in the project


class Suggestion(Struct, frozen=True):
    """A snippet, and what it rests on. Without a cell, it is only stated in a harness's files."""

    snippet: Snippet
    version: str | None  # the cell's release
    cell: Cell | None
    terminal_only: bool


class _Statements(Struct, forbid_unknown_fields=True):
    hook: str = ""
    bus: str = ""
    before: str = ""


class _PluginSource(Struct, forbid_unknown_fields=True):
    """The form of snippets.toml, for a harness whose hooks are functions and print nothing."""

    language: str = ""
    file: str = ""
    hook: str = ""
    bus: str = ""
    shapes: dict[str, _Statements] = {}
    others: dict[str, _Statements] = {}  # what is no shape: empty, record, rewrite and replace


def for_context(release: Release, event: str) -> Suggestion | None:
    """Returns what tells the model something and stops nothing.

    At a turn's end, the turn goes on.
    """
    return _suggestion(release, event, "inform")


def for_blocking(release: Release, event: str) -> Suggestion | None:
    """Returns what stops the prompt or the call, or keeps the agent going at a turn's end."""
    if release.harness.role(event) not in TURN_END_ROLES:
        return _suggestion(release, event, "refuse")
    return _suggestion(release, event, "object") or for_context(release, event)


def for_shape(harness: Harness, event: str, shape: str, text: str = PLACEHOLDER) -> Snippet | None:
    """Returns a shape's snippet, working or not, or None if a plugin cannot write it here."""
    harness.require_shape(shape)
    return _snippet(harness, event, Choice(shape, msgspec.to_builtins(harness.shapes[shape])), text)


def _suggestion(release: Release, event: str, intent: Intent) -> Suggestion | None:
    choice = release.best(event, intent)
    snippet = choice and _snippet(release.harness, event, choice, PLACEHOLDER)
    if not (choice and snippet):
        return None
    if choice.cell is None:
        return Suggestion(snippet, None, None, choice.terminal_only)
    cell = msgspec.convert(choice.cell, Cell)
    return Suggestion(snippet, choice.cell["version"], cell, cell.mode == "interactive")


def _snippet(harness: Harness, event: str, choice: Choice, text: str) -> Snippet | None:
    if harness.config.layout == "plugin":
        return plugin_for(harness, event, str(choice.shape), text)
    name = harness.reply_name(event)
    shown, command = (
        shell_example(choice.template, name, text),
        _command(choice.template, name, text),
    )
    return Snippet(choice.shape, "json" if shown.startswith("{") else "shell", shown, command)


def _command(template: Json, event: str, text: str) -> str:
    stdout, stderr, status = render(template, text, event)

    def printing(line: str) -> str:
        # The echo of some shells reads backslashes, which would break JSON.
        program = r"printf '%s\n'" if "\\" in line else "echo"
        return f"{program} {shlex.quote(line)}"

    commands = [printing(line) for line in stdout.splitlines()]
    commands += [f"{printing(line)} >&2" for line in stderr.splitlines()]
    if status:
        commands.append(f"exit {status}")
    return "; ".join(commands)


def plugin_for(harness: Harness, event: str, shape: str, text: str = PLACEHOLDER) -> Snippet | None:
    """Returns a plugin's snippet. `shape` may also name one of `others` in snippets.toml."""
    plugin = layered(
        (Path(each, harness.id, "snippets.toml") for each in registries()), _PluginSource
    )
    modules = load_kinds(harness.id).modules
    statements = (plugin.others | plugin.shapes).get(shape, _Statements())
    on_the_bus = bool(modules and re.match(modules.on_the_bus, event))
    frame, body = (plugin.bus, statements.bus) if on_the_bus else (plugin.hook, statements.hook)
    if not body:
        return None
    mid_turn = harness.role(event) not in TURN_END_ROLES
    values = {
        "event": json.dumps(event),
        "text": json.dumps(text),
        "mid_turn": json.dumps(mid_turn),
    }
    indented = textwrap.indent(fill(body, values), "    ").strip()
    code = f"{statements.before}\n{fill(frame, values | {'body': indented})}".strip()
    return Snippet(shape, plugin.language, code, code, plugin.file)
