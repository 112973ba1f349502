"""Payloads for a hook that no launch has sampled: recorded ones, or else documented ones."""

import json
import re
from typing import Any

from canary.config.matchers import TOOL_ROLES, matches
from canary.config.setup import ConfiguredHook, Setup
from canary.registry.payloads import received
from canary.search.samples import CONTENT, Sample, with_texts
from canary.search.triggers import PROMPT
from canary.session.alone import usual_payload
from canary.session.plan import Action

_COMMAND = "touch ran-1.mark"
_BY_ROLE = {"prompt": Action("prompt", PROMPT), "session-start": Action("start", "new")}


def stored_samples(setup: Setup, hook: ConfiguredHook, ending: str) -> list[Sample]:
    """`ending` is that of the project's usual source file."""
    path = str(setup.start / f"canary_new{ending}")
    recording = received(setup.harness, setup.registry.folders)
    payloads = [
        (each.kind, _as_here(each.payload, setup, path))
        for each in (recording.of(hook.event) if recording else ())
        if not each.tool or matches(hook, each.tool) is not False
    ]
    if not payloads:
        made = _as_here(usual_payload(setup, hook, _COMMAND, path, "transcript"), setup, path)
        held = {"shell": _COMMAND, "write": path}
        payloads = [(kind, made) for kind in held if held[kind] in json.dumps(made)]
        payloads = payloads or [(None, made)]
    samples: dict[Action, Sample] = {}
    for kind, payload in payloads:
        action = _action(hook, kind, path)
        samples.setdefault(action, Sample(action, payload, b""))
    return list(samples.values())


def _action(hook: ConfiguredHook, kind: str | None, path: str) -> Action:
    if hook.role not in TOOL_ROLES:
        return _BY_ROLE.get(hook.role or "", Action("stop"))
    if kind == "write":
        return Action("write", path, f"{CONTENT}\n")
    if kind in ("read", "edit"):
        return Action("read", path) if kind == "read" else Action("edit", path, CONTENT)
    return Action("shell") if kind == "shell" else Action("tool", kind or "other")


def _as_here(payload: dict[str, Any], setup: Setup, path: str) -> dict[str, Any]:
    """With the texts that a sample is known by, in the place of the recording's."""
    swaps = {
        r"touch ran-\d+; echo hello": _COMMAND,
        r"Run the hook test( \w+)?\.": PROMPT,
        r"^(/project/)?notes\.txt|(?<=: )/project/notes\.txt": path,
        r"^/project\b(?!/canary_new)": str(setup.start),
        r"(first|second) line": CONTENT,
    }

    def swapped(text: str) -> str:
        for old, new in swaps.items():
            text = re.sub(old, new.replace("\\", r"\\"), text)
        return text

    changed: dict[str, Any] = with_texts(payload, swapped)
    return changed
