"""What a file of instructions, a rule, a skill or a subagent has to say to the model."""

import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from canary.base.errors import UsageError
from canary.config.document import LARGEST_CONFIG, Document, decode, line_at
from canary.config.yaml_header import entries

_HEADER = re.compile(r"(?ms)\A---[ \t]*\n.*?^---[ \t]*$")
# YAML takes the rest of such a line for a comment, and its writer did not.
_MEANT_AS_TEXT = re.compile(r"""[^"'>|].* #\S""")
_CODE = re.compile(r"(?ms)^ {0,3}(```|~~~).*?(^ {0,3}\1|\Z)|(?-s:`[^`]+`)|<!--.*?-->")
_IMPORT = re.compile(r"(?<![^\s(*_])@([\w.~/][^\s*)]*)")
# A harness may leave these out, or put something else in their place.
_MAY_CHANGE = re.compile(
    rf"(?s:<!--.*?-->)|{_IMPORT.pattern}|\$ARGUMENTS(\[\d+\])?|\$\d+|\$\{{\w+\}}|!`[^`\n]*`"
    r"|(?sm:^```!.*?^```)"
)


class Piece(NamedTuple):
    """A line, or the part of one between things that may change."""

    line: int
    text: str
    follows_a_change: bool = False


@dataclass(frozen=True)
class Text:
    path: Path

    @cached_property
    def document(self) -> Document:
        try:
            with self.path.open("rb") as file:
                content = file.read(LARGEST_CONFIG + 1)
        except OSError as error:
            raise UsageError(f"{self.path} cannot be read: {error.strerror}.") from error
        if len(content) > LARGEST_CONFIG:
            raise UsageError(f"{self.path} is larger than {LARGEST_CONFIG >> 20} MB.")
        return decode(content)

    @cached_property
    def whole(self) -> str:
        text = re.sub(r"\r\n?", "\n", self.document.text)
        # Some harnesses take an indented line for the end of the front matter.
        return re.sub(r"(?s)\A(---[ \t]*\n(?:(?!\n---).)*?\n) +(?=---\s*?\n)", r"\1", text)

    @cached_property
    def fields(self) -> dict[str, Any]:
        """Key by key, since harnesses forgive a description that is no YAML."""
        import yaml  # slow to load

        if self.path.suffix == ".toml":
            with suppress(tomllib.TOMLDecodeError):
                return tomllib.loads(self.whole)
        found: dict[str, Any] = {}
        for key, (start, end) in entries(self.whole).items():
            found[key] = self.whole[start:end].partition(":")[2].strip()
            if key == "description" and _MEANT_AS_TEXT.match(found[key]):
                continue
            with suppress(yaml.YAMLError, TypeError, KeyError, RecursionError):
                found[key] = yaml.load(self.whole[start:end], yaml.BaseLoader)[key]
        return found

    @cached_property
    def description(self) -> list[Piece]:
        at, text = entries(self.whole).get("description", (0, 0))[0], self.fields.get("description")
        return [Piece(line_at(self.whole, at), text.strip())] if text and type(text) is str else []

    @cached_property
    def body(self) -> list[Piece]:
        if self.path.suffix == ".toml":
            return []
        pieces, start = [], self._body_start
        changes = [found.span() for found in _MAY_CHANGE.finditer(self.whole, start)]
        number, has_changed = line_at(self.whole, start), False
        for change, after in [*changes, (len(self.whole),) * 2]:
            for offset, line in enumerate(self.whole[start:change].split("\n")):
                if line.strip():
                    pieces.append(Piece(number + offset, line.strip(), has_changed))
                    has_changed = False
            number += self.whole.count("\n", start, after)
            start, has_changed = after, True
        return pieces

    @cached_property
    def imports(self) -> list[tuple[int, str]]:
        """Each word after an @, outside code and comments, with its line."""
        prose = _CODE.sub(lambda found: re.sub(".", "`", found[0]), self.whole)
        found = _IMPORT.finditer(prose, self._body_start)
        return [(line_at(prose, each.start()), each[1]) for each in found]

    @property
    def _body_start(self) -> int:
        return found.end() if (found := _HEADER.match(self.whole)) and self.fields else 0
