"""The entries of `not_for_the_model`, which name the hooks that speak to the person alone."""

import json
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

if TYPE_CHECKING:
    from canary.config.setup import ConfiguredHook, Setup


class Excuse(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """One hook on one event."""

    event: str
    command: str  # the whole of it, or the path of a lone script
    matcher: str | None = None  # tells apart two hooks that have the same event and command


# A text stands for every hook that has it in its command.
AnyExcuse = Excuse | str


def excuse_for(setup: "Setup", hook: "ConfiguredHook") -> Excuse:
    excuse = Excuse(hook.written_event, short_name(_command_line(hook)))
    matchers = {_matcher(each) for each in setup.hooks if names_hook([excuse], each)}
    return Excuse(excuse.event, excuse.command, _matcher(hook)) if len(matchers) > 1 else excuse


def names_hook(entries: Iterable[AnyExcuse], hook: "ConfiguredHook") -> bool:
    def names(entry: AnyExcuse) -> bool:
        if isinstance(entry, str):
            return names_run(entry, hook.event, hook.command or "")
        events = (hook.event, hook.written_event)
        same = any(names_run(entry, event, _command_line(hook)) for event in events)
        return same and entry.matcher in (None, _matcher(hook))

    return any(map(names, entries))


def names_run(entry: AnyExcuse, event: str, command: str) -> bool:
    """It leaves the matcher aside, which a transcript does not record."""
    if isinstance(entry, str):
        return bool(entry) and entry in command
    return entry.event == event and entry.command in (command, short_name(command))


def short_name(command: str) -> str:
    """A lone script goes by its path without the variable in front."""
    found = re.fullmatch(r"""["']?\$\{?\w+\}?["']?/([\w./-]+)["']?""", command)
    return found[1] if found else command


def as_toml(excuse: Excuse) -> str:
    stated = msgspec.to_builtins(excuse).items()
    pairs = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in stated)
    return f"{{ {', '.join(pairs)} }}"


def _command_line(hook: "ConfiguredHook") -> str:
    """A hook with no command goes by what it calls or asks."""
    if hook.command is None:
        return str(hook.handler.get("url") or hook.handler.get("prompt") or "")
    return hook.own_script or " ".join([hook.command, *(hook.arguments or ())])


def _matcher(hook: "ConfiguredHook") -> str:
    return str(hook.matcher or "")
