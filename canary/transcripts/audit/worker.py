"""Reads a batch of files, in this process or another."""

import os
import tempfile
from collections import Counter
from dataclasses import dataclass, field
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
from canary.transcripts.audit.compiling import CompiledRules
from canary.transcripts.audit.rows import Example, RowWriter, RunGroup
from canary.transcripts.audit.rules import AuditRules
from canary.transcripts.audit.scan import FileScan
from canary.transcripts.audit.sources import InputFile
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


@dataclass
class FileCounts:
    files: Counter[str] = field(default_factory=Counter)  # by harness
    size: int = 0
    skipped: int = 0  # files of no harness, in a folder
    unreadable: list[tuple[str, str]] = field(default_factory=list)  # file, cause
    damaged: list[tuple[str, int, int]] = field(default_factory=list)  # file, first line, lines


@dataclass
class Batch(FileCounts):
    rows: str = ""  # the file that holds them
    groups: dict[RunGroup, int] = field(default_factory=dict)
    examples: dict[int, Example] = field(default_factory=dict)  # the newest of each group


class Worker:
    def __init__(self, settings: AuditSettings) -> None:
        self._settings = settings
        self._rules = lru_cache(None)(self._compile_rules)
        self._root = lru_cache(1024)(project_root)
        self._for_the_person = lru_cache(1024)(self._read_for_the_person)

    def read(self, sources: list[InputFile]) -> Batch:
        self._batch = batch = Batch()
        descriptor, batch.rows = tempfile.mkstemp(dir=self._settings.scratch)
        with os.fdopen(descriptor, "wb", 1 << 18) as file:
            self._rows = RowWriter(file, self._settings.since)
            for source in sources:
                self._try_file(source, self._settings.project)
        batch.groups, batch.examples = self._rows.groups, self._rows.examples
        return batch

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
                    self._batch.skipped += 1
        except (Unreadable, OSError) as error:
            if isinstance(error, OutputStream) and not source.named:
                self._batch.skipped += 1
            else:
                cause = getattr(error, "strerror", None) or error
                self._batch.unreadable.append((source.path, str(cause)))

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
        self._batch.files[harness.id] += 1
        self._batch.size += transcript.size

    def _scan(self, transcript: Transcript, path: str, root: str | None) -> None:
        name = transcript.harness.id
        scan = FileScan(transcript, self._rules(name), self._for_the_person(root))
        for settled in scan.settled():
            self._rows.write(settled, name, path, scan.line_number)
        if scan.damaged:
            self._batch.damaged.append((path, scan.first_damaged, scan.damaged))

    def _compile_rules(self, name: str) -> CompiledRules:
        registry, rules = self._settings.registry, self._settings.rules[name]
        return CompiledRules(Knowledge(registry.find(name), registry.folders), rules)

    def _read_for_the_person(self, root: str | None) -> list[AnyExcuse]:
        try:
            own = project_settings(Path(root)).not_for_the_model if root else []
        except (UsageError, OSError) as error:
            self._batch.unreadable.append((str(root), str(error).rstrip(".")))
            own = []
        return [*self._settings.for_the_person, *own]
