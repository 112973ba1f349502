"""Reads the notes that the preloaded code leaves, in the order in which they were written.

Each opens with a record separator. It is a JSON list, or the fields of one command of bash's trace.
"""

import json
import os
import re
import shlex
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from canary.watching.notes import Code, Command, Error, Note, Place, Reached, Test, Watched
from canary.watching.shell import ShellReader, Traced, in_written_order

TOOK_STDERR = '\x1e["took-stderr"]'
_MOST_NOTES = 20_000


@dataclass
class NoteReader:
    source_of: Callable[[str], str | None]  # by path; None for what is not the hook's own
    env: dict[str, str]
    payload: str
    watched: Watched = field(default_factory=Watched)

    def __post_init__(self) -> None:
        self._trace: list[Traced] = []
        self._inline: dict[str, str] = {}  # the name of each shell's command line, by process
        self._paths: dict[tuple[str, str], str] = {}  # by process, and the name that bash gives

    def read(self, text: str) -> Watched:
        order: list[Note | int] = []  # a number stands for a command of the trace
        for record in filter(None, text.split("\x1e", _MOST_NOTES)[:_MOST_NOTES]):
            # Two processes may write at once, and spoil a note.
            with suppress(ValueError, TypeError, IndexError):
                if record.startswith('["'):
                    order += self._noted(*json.loads(record.partition("\n")[0]))
                else:
                    order += self._traced(record.removesuffix("\n"))
        shell = ShellReader(in_written_order(self._trace), self.env, self.payload)
        notes = (
            n for each in order for n in (shell.notes_on(each) if isinstance(each, int) else [each])
        )
        # A command and a place can be equal as tuples.
        self.watched.notes = list({(type(each), each): each for each in notes}.values())
        return self.watched

    def _noted(self, kind: str, file: str = "", *facts: Any) -> Iterator[Note]:
        if kind == "code":
            text, grammar, process = facts
            self._add(file, text, grammar, str(process))
            return
        if kind == "caught" and not file and self.watched.code:
            file = list(self.watched.code)[-1]
        if file not in self.watched.code:
            return
        place, facts = Place(file, facts[0]), facts[1:]
        if kind == "reached":
            yield Reached(place, *facts)
        elif kind == "test":
            yield Test(place, facts[0], facts[1], tuple(facts[2]), facts[3])
        elif kind == "caught":
            yield Error(place, *facts)
        elif isinstance(facts[0], list):
            yield Command(place, tuple(facts[0]))
        else:
            lines = re.split(r"&&|\|\||[;|\n]", re.sub(r"\d?>\S+", "", facts[0]))
            yield from (Command(place, tuple(w)) for line in lines if (w := shlex.split(line)))

    def _traced(self, record: str) -> Iterator[int]:
        if record.startswith("start\x1f"):
            _, process, code = record.split("\x1f", 2)
            self._inline[process] = name = f"<{zlib.crc32(os.fsencode(code))}>"
            if code:
                self._add(name, code, "bash", process)
            return
        name, line, status, process, folder, text = record.split("\x1f", 5)
        file = self._inline.get(process, "")
        if name and name not in ("environment", "main"):
            file = self._paths.setdefault(
                (process, name), os.path.normpath(f"{folder}/{name}" if name[0] != "/" else name)
            )
            self._add(file, None, "bash", process)
        if code_of_it := self.watched.code.get(file):
            place = Place(file, int(line or 1))
            self._trace.append(Traced(place, int(status), process, folder, text, code_of_it.text))
            yield len(self._trace) - 1

    def _add(self, file: str, text: str | None, grammar: Any, process: str) -> None:
        self.watched.process_ids.add(process)
        if file not in self.watched.code and (source := text or self.source_of(file)) is not None:
            started = (each.place for each in reversed(self._trace) if each.words[:1] != ["echo"])
            self.watched.code[file] = Code(source, grammar, next(started, None) if text else None)
