"""The tool calls that the agent made in a project's past sessions."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from canary.registry.expressions import evaluate
from canary.registry.harness import Harness
from canary.registry.lookup import Registry
from canary.transcripts.find import newest_first
from canary.transcripts.lines import Unreadable
from canary.transcripts.transcript import Transcript

Call = tuple[Harness, str, dict[str, Any]]  # with the tool's name and its arguments


def calls_of(project: Path, registry: Registry) -> Iterator[Call]:
    """Each once, though a resumed session may hold a copy of it."""
    seen: set[object] = set()
    paths = [
        s.path for s in newest_first(project, [], registry, None) if s.whose == "this project's"
    ]
    for path in paths:
        with suppress(Unreadable), Transcript(path, registry) as transcript:
            paths += [each for each in transcript.subagent_files() if each not in paths]
            for call in _calls_in(transcript):
                key = call.get("id") or object()
                if key not in seen and transcript.harness:
                    seen.add(key)
                    yield transcript.harness, str(call.get("name")), _as_table(call.get("input"))


def _calls_in(transcript: Transcript) -> Iterator[dict[str, Any]]:
    harness = transcript.harness
    names = (
        [f'"{name}"'.encode() for use in harness.tools.values() for name in use.names]
        if harness
        else []
    )
    for line in transcript.containing(list(dict.fromkeys(names))) if harness and names else ():
        found = evaluate(harness.transcript.calls, line.record) if harness else None
        yield from (each for each in found or () if isinstance(each, dict))


def _as_table(given: Any) -> dict[str, Any]:
    """Some harnesses keep the arguments as JSON in a string, and a patch as it is."""
    with suppress(ValueError):
        given = json.loads(given) if isinstance(given, str) else given
    return given if isinstance(given, dict) else {"input": given}
