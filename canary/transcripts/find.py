"""Finds the sessions on this machine, and tells which are a project's."""

import os
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob
from pathlib import Path
from typing import Literal, NamedTuple

from canary.core.runs import Run
from canary.hook.folders import project_root
from canary.registry.harness import Harness
from canary.registry.lookup import Registry
from canary.transcripts import stores
from canary.transcripts.lines import Unreadable
from canary.transcripts.stores import StoredSession
from canary.transcripts.transcript import Transcript


def stored_transcripts(harness: Harness, home: Path | None = None) -> Iterator[Path]:
    """Yields every session of the harness, or only those under `home`."""
    yield from _files(harness, home)
    yield from (session.path for session in _in_stores(harness, home, []))


def _files(harness: Harness, home: Path | None) -> Iterator[Path]:
    return (_last_part(Path(path), harness) for path in _matching(harness.transcript.files, home))


def _last_part(path: Path, harness: Harness | None) -> Path:
    """Returns the last file that holds anything, where a session is a folder of parts."""
    if harness and (pattern := harness.transcript.parts):
        with suppress(OSError):
            return max((p for p in path.glob(pattern) if p.stat().st_size), default=path)
    return path


def _in_stores(harness: Harness, home: Path | None, unread: list[Path]) -> list[StoredSession]:
    """Returns the sessions that a person started.

    Stores that cannot be read are added to `unread`.
    """
    patterns = [pattern for form in harness.transcript.stores for pattern in form.files]
    found = []
    for store in map(Path, dict.fromkeys(_matching(patterns, home))):
        try:
            found += [each for each in stores.sessions(store, [harness]) if not each.parent]
        except Unreadable:
            unread.append(store)
    return found


def _matching(patterns: list[str], home: Path | None) -> Iterator[str]:
    for pattern in patterns:
        start, _, rest = pattern.partition("/")
        if start == "~":
            base = str(home or Path.home())
        else:
            base = "" if home else os.environ.get(start.removeprefix("$"), "")
        if base:
            yield from glob(str(Path(escape(base), rest)), include_hidden=True)


def named_transcript(run: Run, registry: Registry) -> Path | None:
    """Returns the file that the run's payload pointed to."""
    if not run.transcript:
        return None
    path = Path(run.cwd, run.transcript)
    harness = registry.get(run.harness)
    sibling = harness.transcript.sibling if harness else None
    return path.parent / sibling if sibling else _last_part(path, harness)


class FoundSession(NamedTuple):
    path: Path
    modified: float
    whose: Literal["this project's", "another project's", "of no known project", "unreadable"]


def newest_first(
    project: Path, runs: list[Run], registry: Registry, only: Harness | None
) -> Iterator[FoundSession]:
    """Returns every session, whether or not a hook fired in it.

    Each is opened only when it is reached.
    """
    named = {path for run in runs if (path := named_transcript(run, registry))}
    harnesses = [only] if only else registry.harnesses
    files = {path for harness in harnesses for path in _files(harness, None)}
    sessions = {run.session for run in runs if run.session}
    times = {path: modified(path) for path in named | files}
    ours: dict[Path, float] = {}
    by_id: dict[str | None, Path] = {}
    for harness in harnesses:
        unread: list[Path] = []
        for each in _in_stores(harness, None, unread):
            if each.id in sessions or _belongs(each.cwd, project):
                ours[each.path], by_id[each.id] = each.time, each.path
        # The session may be in a locked store, and an older one must not be judged in its place.
        if runs and runs[-1].harness == harness.id and runs[-1].session not in by_id:
            ours |= {store: modified(store) for store in unread}
    times |= ours

    def placed(path: Path) -> FoundSession:
        if path in ours:
            return FoundSession(path, times[path], "this project's")
        # Where a session is in both, the store holds more than the file.
        if path in named and path.exists():
            run = next(run for run in runs if named_transcript(run, registry) == path)
            return FoundSession(by_id.get(run.session, path), times[path], "this project's")
        try:
            with Transcript(path, registry) as transcript:
                own, cwd = transcript.session, transcript.cwd
        except Unreadable:
            return FoundSession(path, times[path], "unreadable")
        if own in sessions or _belongs(cwd, project):
            return FoundSession(by_id.get(own, path), times[path], "this project's")
        if cwd:
            return FoundSession(path, times[path], "another project's")
        return FoundSession(path, times[path], "of no known project")

    present = [path for path, time in times.items() if time or path in ours]
    return map(placed, sorted(present, key=times.__getitem__, reverse=True))


def session_in(path: Path, project: Path, runs: list[Run], registry: Registry) -> Path:
    """Picks a store's session: the project's newest, or else the newest in which a hook ran."""
    if stores.split(path) != (path, None):
        return path
    try:
        listed = [each for each in stores.sessions(path, registry.harnesses) if not each.parent]
    except Unreadable:
        return path  # opening it gives the message
    here = {run.session for run in runs if Path(run.project) == project}
    anywhere = {run.session for run in runs}
    local = [each for each in listed if each.id in here or _belongs(each.cwd, project)]
    # As with a named file, the question is about runs, so a session that has some comes first.
    ranked = [each for each in local if each.id in anywhere] or local
    ranked = ranked or [each for each in listed if each.id in anywhere] or listed
    return ranked[0].path if ranked else path


def session_named(session: str, runs: list[Run], registry: Registry) -> Path | None:
    """Returns the transcript of the session with this id, if it is on this machine."""
    named = (named_transcript(run, registry) for run in runs if run.session == session)
    stored = (
        path
        for harness in registry.harnesses
        for path in stored_transcripts(harness)
        if len(session) >= 8 and session in str(path)
    )
    return next((path for path in named if path and path.is_file()), None) or next(stored, None)


def modified(path: Path, registry: Registry | None = None) -> float:
    """Returns when the file was written. With `registry`, a stored session has its own time."""
    store, session = ("#" in path.name and stores.split(path)) or (path, None)
    with suppress(Unreadable):
        for each in stores.sessions(store, registry.harnesses) if session and registry else []:
            if each.id == session:
                return each.time
    try:
        return store.stat().st_mtime
    except OSError:
        return 0


def _belongs(cwd: str | None, project: Path) -> bool:
    return bool(cwd) and Path(project_root(str(cwd))) == project
