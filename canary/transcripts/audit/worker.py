"""Reads a batch of files, in this process or another."""

import os
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from canary.base.errors import UsageError
from canary.config.excuses import AnyExcuse
from canary.config.project_settings import project_settings
from canary.hook.folders import project_root
from canary.registry.harness import Harness
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.transcripts.audit.predictions import Predictor
from canary.transcripts.audit.readers import RecordReader
from canary.transcripts.audit.rules import AuditRules
from canary.transcripts.audit.scan import FileScan
from canary.transcripts.audit.sources import InputFile
from canary.transcripts.audit.tally import Tally
from canary.transcripts.lines import Unreadable
from canary.transcripts.recognition import OutputStream
from canary.transcripts.transcript import Transcript


class AuditSettings(Struct, frozen=True):
    registry: Registry
    rules: dict[str, AuditRules]
    only: Harness | None
    project: Path | None  # sessions of other projects are left out
    for_the_person: list[AnyExcuse]  # this project's `not_for_the_model`
    since: float
    scratch: str


class Worker:
    def __init__(self, settings: AuditSettings) -> None:
        self._settings = settings
        self._tools = lru_cache(None)(self._make_tools)
        self._root = lru_cache(1024)(project_root)
        self._for_the_person = lru_cache(1024)(self._read_for_the_person)

    def read(self, sources: list[InputFile]) -> Tally:
        self._tally = Tally(self._settings.scratch)
        for source in sources:
            self._try_file(source, self._settings.project)
        return self._tally

    def _try_file(self, source: InputFile, project: Path | None) -> None:
        settings, since = self._settings, self._settings.since
        # For a file that is not recognised: whom the person names, or whose folder it is in.
        assumed = settings.only if source.named else settings.registry.get(source.harness)
        try:
            if since and source.size > 0 and os.path.getmtime(source.path) < since:
                return
            with Transcript(source.path, settings.registry, fallback=assumed) as transcript:
                if assumed or transcript.harness is not settings.registry.generic:
                    self._read_file(transcript, source, project)
                elif source.named:
                    raise Unreadable("it is not a transcript of a harness that canary knows")
                elif not any(transcript.path.name in r.beside for r in settings.rules.values()):
                    self._tally.skipped += 1
        except (Unreadable, OSError) as error:
            if isinstance(error, OutputStream) and not source.named:
                self._tally.skipped += 1
            else:
                cause = getattr(error, "strerror", None) or error
                self._tally.unreadable.append((source.path, str(cause)))

    def _read_file(self, transcript: Transcript, source: InputFile, project: Path | None) -> None:
        harness, cwd = transcript.harness, transcript.cwd
        root = self._root(cwd) if cwd and "\0" not in cwd else None
        if self._settings.only not in (None, harness) or (project and root != str(project)):
            return
        if (rules := self._settings.rules[harness.id]).runs:
            self._scan(transcript, source.path, root)
            for path in (transcript.path.parent / name for name in rules.beside):
                if path.is_file():
                    with Transcript(path, self._settings.registry, harness) as beside:
                        self._scan(beside, str(path), root)
            for path in transcript.subagent_files() if source.with_subagents else ():
                self._try_file(InputFile(str(path), 1, harness.id, with_subagents=False), None)
        self._tally.files[harness.id] += 1
        self._tally.size += transcript.size

    def _scan(self, transcript: Transcript, path: str, root: str | None) -> None:
        name, since = transcript.harness.id, self._settings.since
        scan = FileScan(transcript, self._settings.rules[name], *self._tools(name))
        runs = scan.settled_runs(self._for_the_person(root))
        recent = (run for run in runs if not run.place.time or run.place.time >= since)
        self._tally.add_runs(recent, name, path)
        if scan.damaged_lines:
            self._tally.damaged.append((path, scan.first_damaged_line, scan.damaged_lines))

    def _make_tools(self, name: str) -> tuple[RecordReader, Predictor]:
        registry = self._settings.registry
        harness = registry.find(name)
        reader = RecordReader(harness, self._settings.rules[name])
        return reader, Predictor(Knowledge(harness, registry.folders))

    def _read_for_the_person(self, root: str | None) -> list[AnyExcuse]:
        try:
            own = project_settings(Path(root)).not_for_the_model if root else []
        except (UsageError, OSError) as error:
            self._tally.unreadable.append((str(root), str(error).rstrip(".")))
            own = []
        return [*self._settings.for_the_person, *own]
