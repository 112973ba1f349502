"""Reads a batch of files, in this process or another, and writes one row for each run."""

import os
import struct
import tempfile
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import lru_cache
from glob import escape, glob
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from canary.base.errors import UsageError
from canary.config.project_settings import project_settings
from canary.hook.folders import project_root
from canary.registry.expressions import compiled
from canary.registry.harness import Harness
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.transcripts import lines, streams
from canary.transcripts.audit.entries import Delivery, Dialect, Run
from canary.transcripts.audit.outcomes import FATES, Fate, Ruling
from canary.transcripts.audit.outputs import Outlook
from canary.transcripts.audit.rules import AuditRules
from canary.transcripts.audit.scan import Scan
from canary.transcripts.audit.sources import Source
from canary.transcripts.lines import Unreadable
from canary.transcripts.opening import open_lines
from canary.transcripts.transcript import SAMPLE

# The run's id, its case, the rank of its fate, its time, characters and milliseconds (or -1).
ROW = struct.Struct("qIIdqd")
_FIRST_LINES = 20
_RANKS = {fate: rank for rank, fate in enumerate(FATES)}


class Case(NamedTuple):
    """What runs must share to be counted together."""

    harness: str
    event: str
    command: str | None
    label: str
    version: str | None
    shape: str | None
    fate: Fate
    reason: str
    failed: bool


class Example(NamedTuple):
    time: float
    file: str
    line: int
    outlook: Outlook | None


@dataclass(frozen=True)
class Brief:
    registry: Registry
    rules: dict[str, AuditRules]
    only: Harness | None
    project: Path | None  # sessions of other projects are left out
    marked: list[str]  # this project's hooks that speak to the person
    since: float
    scratch: str


@dataclass
class Batch:
    rows: str = ""  # the file that holds them
    cases: dict[Case, int] = field(default_factory=dict)
    examples: dict[int, Example] = field(default_factory=dict)  # the newest of each case
    files: Counter[str] = field(default_factory=Counter)  # by harness
    size: int = 0
    skipped: int = 0  # files of no harness, in a folder
    unreadable: list[tuple[str, str]] = field(default_factory=list)  # file, cause
    damaged: list[tuple[str, int, int]] = field(default_factory=list)  # file, first line, lines


class Worker:
    def __init__(self, brief: Brief) -> None:
        self._brief = brief
        self._dialect = lru_cache(None)(self._make_dialect)
        self._root = lru_cache(1024)(project_root)
        self._marked = lru_cache(1024)(self._read_marks)
        self._harnesses = brief.registry.harnesses
        self._signs = [(compiled(h.transcript.recognise), h) for h in self._harnesses]

    def read(self, sources: list[Source]) -> Batch:
        self._batch = batch = Batch()
        descriptor, batch.rows = tempfile.mkstemp(dir=self._brief.scratch)
        with os.fdopen(descriptor, "wb") as self._rows:
            for source in sources:
                harness = self._read_file(source, self._brief.project)
                pattern = harness and source.with_subagents and harness.transcript.subagents
                if harness and pattern and self._brief.rules[harness.id].runs:
                    folder, name = os.path.split(source.path)
                    pattern = pattern.replace("{stem}", escape(name.partition(".json")[0]))
                    for path in glob(os.path.join(escape(folder), f"{pattern}*"), recursive=True):
                        self._read_file(Source(path, 1, harness.id), None)
        return batch

    def _read_file(self, source: Source, project: Path | None) -> Harness | None:
        brief, batch = self._brief, self._batch
        try:
            if source.size > 0 and brief.since and os.path.getmtime(source.path) < brief.since:
                return None
            with ExitStack() as stack:
                file, harness = self._open(source, stack)
                harness = harness or self._assumed(file, source)
                if harness is None and source.named:
                    raise Unreadable("it is not a transcript of a harness that canary knows")
                batch.skipped += harness is None
                if harness is None or brief.only not in (None, harness):
                    return None
                cwd, version = _folder_and_release(file, harness)
                root = self._root(cwd) if cwd and "\0" not in cwd else None
                if project and root != str(project):
                    return None
                if brief.rules[harness.id].runs:
                    self._scan(file, source.path, harness, version, root)
                batch.files[harness.id] += 1
                batch.size += file.seek(0, os.SEEK_END)
                return harness
        except (Unreadable, OSError) as error:
            batch.unreadable.append((source.path, str(getattr(error, "strerror", None) or error)))
            return None

    def _open(self, source: Source, stack: ExitStack) -> tuple[BinaryIO, Harness | None]:
        file: BinaryIO
        if source.size > 0:
            # A file whose own lines are known records is in no other form, which saves asking.
            file = stack.enter_context(open(source.path, "rb"))  # noqa: SIM115
            if file.read(2) == b'{"' and (harness := self._recognise(file, _FIRST_LINES)):
                return file, harness
        file = stack.enter_context(open_lines(Path(source.path), self._harnesses))
        return file, self._recognise(file, SAMPLE)

    def _recognise(self, file: BinaryIO, among: int) -> Harness | None:
        for line in islice(lines.forwards(file), among):
            for sign, harness in self._signs:
                if sign(line.record):
                    return harness
        return None

    def _assumed(self, file: BinaryIO, source: Source) -> Harness | None:
        """For a file that was not recognised: whose folder it is in, or whom the person names."""
        if not source.named:
            return self._brief.registry.get(source.harness) if source.harness else None
        streams.refuse_stream(islice(lines.forwards(file), SAMPLE), ())
        return self._brief.only

    def _scan(
        self, file: BinaryIO, path: str, harness: Harness, version: str | None, root: str | None
    ) -> None:
        cases, examples, write = self._batch.cases, self._batch.examples, self._rows.write
        since, name = self._brief.since, harness.id

        def keep(event: str, entry: Run | Delivery, ruling: Ruling) -> None:
            place, (fate, reason, characters, outlook) = entry.place, ruling
            time = place.time or 0.0
            if 0 < time < since:
                return
            command, shape, failed, taken = None, None, False, None
            if isinstance(entry, Run):
                command, shape = entry.command, entry.form.spoken.shape
                failed, taken = entry.failed, entry.milliseconds
            label = "" if command else entry.rule.label
            case = (name, event, command, label, place.version, shape, fate, reason, failed)
            if (number := cases.get(case)) is None:  # type: ignore[call-overload]
                number = cases[Case(*case)] = len(cases)
            if number not in examples or time > examples[number][0]:
                examples[number] = Example(time, path, place.line, outlook)
            digest = blake2b(b"%d %b" % (entry.number, place.id), digest_size=8).digest()
            key = int.from_bytes(digest, signed=True)
            taken = -1 if taken is None else taken
            write(ROW.pack(key, number, _RANKS[fate], time, characters, taken))

        scan = Scan(file, self._dialect(name), version, self._marked(root), keep)
        scan.run()
        if scan.damaged:
            self._batch.damaged.append((path, scan.first_damaged, scan.damaged))

    def _make_dialect(self, name: str) -> Dialect:
        registry = self._brief.registry
        return Dialect(Knowledge(registry.find(name), registry.folders), self._brief.rules[name])

    def _read_marks(self, root: str | None) -> list[str]:
        try:
            own = project_settings(Path(root)).not_for_the_model if root else []
        except (UsageError, OSError) as error:
            self._batch.unreadable.append((str(root), str(error).rstrip(".")))
            own = []
        return [part for part in (*self._brief.marked, *own) if part]


def _folder_and_release(file: BinaryIO, harness: Harness) -> tuple[str | None, str | None]:
    read = compiled(harness.transcript.cwd, harness.transcript.version)
    for line in islice(lines.forwards(file), SAMPLE):
        cwd, version = read(line.record)
        if isinstance(cwd, str):
            return cwd, version if isinstance(version, str) else None
    return None, None
