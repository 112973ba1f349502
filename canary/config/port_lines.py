"""The lines that `canary port` writes in a config, and the test by which a line stands aside."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from canary.config.matchers import can_fire
from canary.config.setup import ConfiguredHook

FORMAT = 1
ADAPTER = "adapter.py"
_MARKER = re.compile(r" # canary-port v(\d{1,6}) ([0-9a-f]{8})\s*$")
_CALL = re.compile(rf"python3 -I -S (?:\".*?\"/)?(\S*{ADAPTER}|'.*{ADAPTER}') ([\w-]+) ([\w-]+)")
_ASIDE = re.compile(r"(?:printenv \w+ >/dev/null && exit 0; )*")


class PortLine(NamedTuple):
    harness: str  # the id of the one that it was written for
    name: str  # of the hook in the port's record
    folder: Path  # of the adapter and the record
    is_edited: bool


def adapter_call(anchor: str, path: str, harness: str, name: str) -> str:
    """`anchor` is shell code for the folder that `path` starts from, unless that is absolute."""
    folder = f'"{anchor}"/' if anchor else ""
    return f"python3 -I -S {folder}{shlex.quote(path)} {harness} {name}"


def marked(body: str) -> str:
    return f"{body} # canary-port v{FORMAT} {checksum(body)}"


def port_line(hook: ConfiguredHook) -> PortLine | None:
    marker = _MARKER.search(hook.command or "")
    if not (marker and (call := _CALL.search(marker.string))):
        return None
    path = call[1][1:-1].replace("'\"'\"'", "'") if call[1].startswith("'") else call[1]
    is_edited = checksum(marker.string[: marker.start()]) != marker[2]
    return PortLine(call[2], call[3], (hook.source.base / path).parent, is_edited)


def checksum(text: str) -> str:
    """It ignores white space, since git or a formatter may change that."""
    return f"{crc32(''.join(text.split()).encode(errors='replace')):08x}"


def only_without(variable: str) -> str:
    """With no dollar sign, since some harnesses fill those in or skip a line for them."""
    return f"printenv {variable} >/dev/null && exit 0; "


def only_with(variable: str) -> str:
    return f'[ -n "${{{variable}}}" ] || exit 0; '


def own_command(command: str) -> str:
    """The command as the person wrote it, without the tests that a port has put in front."""
    return _ASIDE.sub("", command, count=1)


def stands_aside(hook: ConfiguredHook) -> bool:
    variable, command = hook.harness.config.running.own_variable, hook.command or ""
    return bool(variable) and only_without(str(variable)) in command.removesuffix(
        own_command(command)
    )


def for_other_harnesses(hooks: Sequence[ConfiguredHook]) -> list[ConfiguredHook]:
    """In a file with ported lines, a hook that cannot fire here is there for the source."""
    lines = {hook: port_line(hook) for hook in hooks}
    ported = {h.source for h, line in lines.items() if line and line.harness == h.harness.id}
    shared = {source for source in ported if source.plugin}
    return [
        hook
        for hook, line in lines.items()
        if (line and line.harness != hook.harness.id)
        or stands_aside(hook)
        or (not line and hook.source in shared and not can_fire(hook))
    ]
