"""JSON with comments and trailing commas, keeping each value's place so that it can be edited.

Written here because no library gives places and keeps every other byte as it is.
"""

import json
import re
from typing import Any

from canary.config.document import Document, Malformed, Span, line_at
from canary.core.jsondata import JsonPath
from canary.registry.configuring import SyntaxExtension

DEEPEST = 200
_SPACE = re.compile(r"[ \t\r\n]*")
_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_SCALAR = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_DECODER = json.JSONDecoder()


def parse(document: Document) -> None:
    """Fills in data, spans and extensions. Raises Malformed. An empty file has no data."""
    parser = _Parser(document)
    if parser.skip():
        data = parser.value((), parser.at)
        if parser.skip():
            raise parser.malformed("more text follows the end of the JSON")
        document.data = data


def replace_spans(text: str, edits: list[tuple[int, int, str]]) -> str:
    """Each edit is a start, an end and the new text. Edits must not overlap."""
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text


class _Parser:
    def __init__(self, document: Document) -> None:
        self._document, self._text, self.at = document, document.text, 0

    def skip(self) -> str:
        """Steps over space and comments to the next character, which is "" at the end."""
        while (char := self._text[self.at : self.at + 1]) and char in " \t\r\n/":
            self.at = space.end() if (space := _SPACE.match(self._text, self.at)) else self.at
            if not (comment := _COMMENT.match(self._text, self.at)):
                return self._text[self.at : self.at + 1]
            self._note("comments")
            self.at = comment.end()
        return char

    def value(self, path: JsonPath, key_start: int) -> Any:
        if len(path) > DEEPEST:
            raise self.malformed(f"it is nested more than {DEEPEST} deep")
        first, start = self.skip(), self.at
        value: Any
        if first in ("{", "["):
            value = self._container(path, "}" if first == "{" else "]")
        elif first == '"':
            value = self._string()
        elif scalar := _SCALAR.match(self._text, self.at):
            value = json.loads(scalar[0]) if len(scalar[0]) < 100 else float(scalar[0])
            self.at = scalar.end()
        else:
            raise self.malformed("a value is expected")
        self._document.spans[path] = Span(start, self.at, key_start)
        return value

    def malformed(self, message: str) -> Malformed:
        column = self.at - self._text.rfind("\n", 0, self.at)
        ended = ", but the file ends" if self.at >= len(self._text) else ""
        return Malformed(message + ended, line_at(self._text, self.at), column)

    def _container(self, path: JsonPath, closer: str) -> Any:
        members: dict[str | int, Any] = {}
        self.at += 1
        while self.skip() != closer:
            key_start = self.at
            key = self._key() if closer == "}" else len(members)
            if key in members:
                self._document.repeated_keys.append((*path, key))
            members[key] = self.value((*path, key), key_start)
            if self.skip() == ",":
                comma, self.at = self.at, self.at + 1
                if self.skip() == closer:
                    self._note("trailing-commas", comma)
            elif self.skip() != closer:
                raise self.malformed(f"a comma or {closer} is expected")
        self.at += 1
        return members if closer == "}" else list(members.values())

    def _key(self) -> str:
        if self.skip() != '"':
            raise self.malformed("a key in double quotes is expected")
        key = self._string()
        if self.skip() != ":":
            raise self.malformed("a colon is expected")
        self.at += 1
        return key

    def _string(self) -> str:
        try:
            value, self.at = _DECODER.raw_decode(self._text, self.at)
        except json.JSONDecodeError as error:
            self.at = error.pos
            raise self.malformed(re.sub(r"( starting)? at$", "", error.msg).lower()) from error
        return str(value)

    def _note(self, extension: SyntaxExtension, offset: int | None = None) -> None:
        if extension not in self._document.extensions:
            self._document.extensions[extension] = line_at(self._text, offset or self.at)
