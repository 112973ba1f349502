"""Knows the texts that must stay on this machine."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from canary.config.document import Document
from canary.config.reading import parse_document, read_document
from canary.config.secrets import HIDDEN, Secrets
from canary.config.setup import Setup
from canary.core.jsondata import strings
from canary.scripts.literals import literals_in
from canary.search.clues import Clues
from canary.search.common import common
from canary.search.examples import examples_of
from canary.search.triggers import Trigger
from canary.verify.record.causes import Cause
from canary.verify.record.ignored import is_among

_BESIDE = (".env*", ".mcp.json")  # a hook may read these without naming them
_SHORTEST = 4


class Private:
    """`files` are those that make up the hook, and `settings` the harness's own."""

    def __init__(
        self,
        root: Path,
        files: dict[Path, str],
        command: str,
        settings: Iterable[Document],
        ignored: Collection[Path],
    ) -> None:
        self._root = root
        beside = [path for pattern in _BESIDE for path in root.glob(pattern) if path.is_file()]
        documents = [*settings, *map(read_document, beside)]
        documents += (parse_document(text.encode(), path) for path, text in files.items())
        self.secrets = Secrets(documents)
        self._own = "\n".join([*os.environ.values(), *(each.text for each in documents)])
        hidden = {path: text for path, text in files.items() if is_among(path, ignored)}
        shared = {path: text for path, text in files.items() if path not in hidden}
        self._ignored = _with_examples(hidden)
        shipped = common()
        self._public = "\n".join([
            _with_examples(shared | {root / "command.sh": command}),
            *shipped.commands, *shipped.prompts, *shipped.paths, *shipped.flaws, *shipped.secrets,
        ])  # fmt: skip

    def in_trigger(self, trigger: Trigger) -> Cause | None:
        """Why it cannot be written down, if it cannot."""
        written = trigger.written(self._root)
        texts = [
            *(text for _, text in strings(written)),
            *written.get("files", ()),
            *(f"{name}={value}" for name, value in trigger.scene.env.items()),
            *trigger.pieces,
        ]
        lines = (line for text in texts for line in text.splitlines())
        return next(filter(None, map(self.in_line, lines)), None)

    def in_line(self, line: str) -> Cause | None:
        real = re.sub(r"[\w-]{6,}", lambda m: HIDDEN if self._is_made_up(m[0]) else m[0], line)
        if self.secrets.hide(real) != real:
            return Cause.SECRET
        parts = (part for part in (line.strip(), *line.split()) if len(part) >= _SHORTEST)
        if any(part in self._ignored and part not in self._public for part in parts):
            return Cause.IGNORED
        for folder, cause in ((self._root, Cause.MACHINE), (Path.home(), Cause.HOME)):
            if folder.name and re.search(rf"(?<![\w.~]){re.escape(str(folder))}\b", line):
                return cause
        return None

    def _is_made_up(self, word: str) -> bool:
        """A guard against secrets is tried on canary's own, or on examples of its patterns."""
        is_shipped = any(word in re.findall(r"[\w-]{16,}", each) for each in common().secrets)
        return (is_shipped or bool(re.search(r"(.)\1{5}", word))) and word not in self._own


def private_to(setup: Setup, clues: Clues, ignored: Collection[Path]) -> Private:
    settings = (source.document for source in setup.sources)
    return Private(setup.root, clues.files, clues.hook.command or "", settings, ignored)


def _with_examples(files: dict[Path, str]) -> str:
    """Their text, and what the search makes of the patterns in it."""
    written = (each.text for path, text in files.items() for each in literals_in(path, text))
    return "\n".join([*files.values(), *(text for each in written for text in examples_of(each))])
