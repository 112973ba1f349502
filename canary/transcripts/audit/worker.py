"""Reads a batch of files, in this process or another, and writes one row for each run."""

import math
import os
import re
import struct
import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from canary.base.errors import UsageError
from canary.config.marker import read_marker
from canary.config.project_settings import project_settings
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.hook.emit import SENTINEL_PATTERN, SENTINEL_PREFIX
from canary.hook.folders import project_root
from canary.registry.harness import Harness
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.transcripts.audit.compiling import CompiledRules
from canary.transcripts.audit.entries import LoggedRun
from canary.transcripts.audit.outcomes import OUTCOMES, Outcome, Settled, outcome_of
from canary.transcripts.audit.rules import AuditRules
from canary.transcripts.audit.scan import FileScan
from canary.transcripts.audit.sources import InputFile
from canary.transcripts.lines import Unreadable
from canary.transcripts.recognition import OutputStream
from canary.transcripts.substrings import digest
from canary.transcripts.times import all_seconds
from canary.transcripts.transcript import Transcript

# The run's id, its group, the rank of its outcome, its time, characters and milliseconds.
ROW = struct.Struct("qqqdqd")
_pack = struct.Struct("QQqdqd").pack  # the first two are digests, which have no sign
_UNKNOWN = math.nan  # SQLite keeps it as NULL
_IN_CONTEXT = (Reason.DELIVERED, Reason.TRUNCATED)
CANARYS = "canary's own line"


class RunGroup(NamedTuple):
    """What runs must share to be counted together."""

    harness: str
    event: str
    command: str | None
    label: str
    version: str | None
    shape: str | None
    reason: Reason
    failed: bool

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.reason)


class Example(Struct, gc=False):
    time: float
    file: str
    line: int
    prediction: Finding | None


class AuditSettings(Struct, frozen=True):
    registry: Registry
    rules: dict[str, AuditRules]
    only: Harness | None
    project: Path | None  # sessions of other projects are left out
    for_the_person: list[str]  # this project's `not_for_the_model`: parts of commands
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
        self._kinds: dict[object, tuple[int, int, bool]] = {}
        descriptor, batch.rows = tempfile.mkstemp(dir=self._settings.scratch)
        with os.fdopen(descriptor, "wb", 1 << 18) as self._rows:
            for source in sources:
                self._try_file(source, self._settings.project)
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
            for example in self._keep(settled, name, path):
                example.line = scan.line_number(example.line)
        if scan.damaged:
            self._batch.damaged.append((path, scan.first_damaged, scan.damaged))

    def _keep(self, settled: list[Settled], name: str, path: str) -> Iterable[Example]:
        """Returns the new examples, which have offsets in the place of line numbers."""
        kinds, examples, since = self._kinds, self._batch.examples, self._settings.since
        times = all_seconds([entry.place.stamp for _, entry, _ in settled])
        rows, newer = [], {}
        for (event, entry, reason), stated in zip(settled, times, strict=True):
            time = stated or 0.0
            if since and 0 < time < since:
                continue
            place, sent = entry.place, entry.sent or ""
            if type(entry) is LoggedRun:
                command, form, failed = entry.command, entry.form, entry.failed
                taken, prediction = entry.milliseconds, entry.prediction
                text = sent or (entry.messages[0] if entry.messages else "")
            else:
                command, form, failed, taken, prediction, text = None, None, False, None, None, sent
            label = CANARYS if SENTINEL_PREFIX in text and _is_sentinel(text) else entry.rule.label
            key = (name, event, command, label, place.version, form, reason, failed)
            number, rank, in_context = kinds.get(key) or self._kind(key)
            if (newest := examples.get(number)) is None or time > newest.time:
                examples[number] = newer[number] = Example(time, path, place.offset, prediction)
            run = digest(place.id.encode("utf-8", "replace"), entry.number)
            characters, taken = len(sent) if in_context else 0, _UNKNOWN if taken is None else taken
            rows.append(_pack(run, number, rank, time or _UNKNOWN, characters, taken))
        self._rows.write(b"".join(rows))
        return newer.values()

    def _kind(self, key: tuple[Any, ...]) -> tuple[int, int, bool]:
        name, event, command, label, version, form, reason, failed = key
        if read_marker(command) is not None:
            label = CANARYS
        elif command and label != CANARYS:
            label = ""
        group = RunGroup(
            name, event, command, label, version, form and form.spoken.shape, reason, failed
        )
        number = self._batch.groups[group] = digest(ascii(group).encode()) >> 1
        kind = self._kinds[key] = number, OUTCOMES.index(group.outcome), reason in _IN_CONTEXT
        return kind

    def _compile_rules(self, name: str) -> CompiledRules:
        registry, rules = self._settings.registry, self._settings.rules[name]
        return CompiledRules(Knowledge(registry.find(name), registry.folders), rules)

    def _read_for_the_person(self, root: str | None) -> list[str]:
        try:
            own = project_settings(Path(root)).not_for_the_model if root else []
        except (UsageError, OSError) as error:
            self._batch.unreadable.append((str(root), str(error).rstrip(".")))
            own = []
        return [part for part in (*self._settings.for_the_person, *own) if part]


def _is_sentinel(text: str) -> bool:
    return bool(re.fullmatch(SENTINEL_PATTERN, text.strip()))
