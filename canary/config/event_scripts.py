"""Hooks that no file lists: each is a script in a known folder, named after its event."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from canary.base.drafts import current
from canary.base.wording import plain_key
from canary.config.document import decode
from canary.config.modules import made_up
from canary.config.setup import Setup, Source
from canary.core.reasons import Reason
from canary.registry.configuring import ConfigFile


@dataclass(eq=False)
class ScriptSource(Source):
    """Its document is made up. It has one hook, with the command that the harness would run."""


def script_source(
    setup: Setup, path: Path, file: ConfigFile, base: Path, ignored: Reason | None
) -> Source | None:
    """Returns None for a file that nobody would take for a hook, such as one that hooks share."""
    events = {name.lower(): name for name in setup.harness.events}
    event = events.get(path.stem.lower(), path.stem)
    anywhere = (name for harness in setup.registry.harnesses for name in harness.events)
    # Other harnesses have events with names as plain as `input`, which any helper may have too.
    is_meant = plain_key(event) in map(plain_key, events) or (
        event[0].isupper() and event in anywhere
    )
    usual = setup.harness.config.interpreters.get(path.suffix.lower())
    if not (is_meant and usual) or (content := current(path).content) is None:
        return None
    text = decode(content).text
    command = shlex.join([*(_stated_interpreter(text) or usual), str(path)])
    document = made_up(text, [({"event": event, "command": command}, 0)])
    return ScriptSource(path, file, document, base, ignored)


def _stated_interpreter(text: str) -> list[str]:
    """The harness reads the first line itself, and looks a shell or Python up on PATH."""
    words = text[2:].partition("\n")[0].split() if text.startswith("#!") else []
    words = words[1:] if words and Path(words[0]).name == "env" else words
    if words and (name := Path(words[0]).name) in ("bash", "sh", "zsh", "python", "python3"):
        return [name, *words[1:]]
    return words
