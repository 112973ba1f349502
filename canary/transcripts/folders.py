"""The sessions in a folder."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from canary.registry.lookup import Registry
from canary.transcripts.lines import Unreadable
from canary.transcripts.recognition import OutputStream
from canary.transcripts.transcript import Transcript
from canary.transcripts.unpacking import SUFFIXES

_NAMES = tuple(
    kind + packing for kind in (".jsonl", ".ndjson", ".json") for packing in ("", *SUFFIXES)
)
_STORES = (".db", ".sqlite", ".sqlite3")


def files_in(folder: str, on_error: Callable[[OSError], None] | None = None) -> Iterator[str]:
    """Yields every file below `folder` whose name is like a transcript's or a store's."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = sorted(set(folders) - {".git", "node_modules"})
        for name in sorted(names):
            path = os.path.join(parent, name)
            # Not a pipe, which would wait for ever.
            if name.lower().endswith(_NAMES + _STORES) and os.path.isfile(path):
                yield path


def sessions_in(folder: Path, registry: Registry) -> list[Path]:
    """Lists a folder's sessions without subagents. Unknown files count only if none is known."""
    known, unknown, subagents = [], [], set()
    for path in sorted(map(Path, files_in(str(folder)))):
        try:
            with Transcript(path, registry) as transcript:
                if transcript.harness is registry.generic:
                    unknown.append(path)
                    continue
                known.append(path)
                with suppress(Unreadable):
                    subagents |= {each.resolve() for each in transcript.subagent_files()}
        except OutputStream:
            unknown.append(path)
        except Unreadable:
            # It may be the session in question, so it must be reported.
            (unknown if path.name.endswith(_STORES) else known).append(path)
    return [path for path in known if path.resolve() not in subagents] or unknown
