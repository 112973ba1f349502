"""A config file as text, as data, and the place of each value in the text."""

import codecs
from typing import Any

from msgspec import Struct

from canary.core.jsondata import JsonPath
from canary.registry.configuring import SyntaxExtension

LARGEST_CONFIG = 16 << 20


class Malformed(Exception):
    def __init__(self, message: str, line: int = 1, column: int = 1) -> None:
        super().__init__(message)
        self.line, self.column = line, column


class Span(Struct, frozen=True):
    start: int
    end: int
    key_start: int  # equal to `start` for an item of an array


class Document(Struct):
    text: str = ""  # without the byte-order mark
    data: Any = None
    spans: dict[JsonPath, Span] = {}
    extensions: dict[SyntaxExtension, int] = {}  # each with its first line
    repeated_keys: list[JsonPath] = []  # the last one wins
    error: Malformed | None = None
    mark: bytes = b""
    encoding: str = "utf-8"

    def get(self, path: JsonPath) -> Any:
        value: Any = self.data
        for step in path:
            try:
                value = None if isinstance(value, str) else value[step]
            except (KeyError, IndexError, TypeError):
                return None
        return value

    def line(self, path: JsonPath) -> int:
        """Of the value, or of the nearest thing around it that has a known place."""
        while path and path not in self.spans:
            path = path[:-1]
        return line_at(self.text, self.spans[path].key_start) if path in self.spans else 1

    def encode(self, text: str) -> bytes:
        """`text` in this file's encoding. The file's own text gives back its bytes."""
        return self.mark + text.encode(self.encoding, _errors(self.encoding))


def decode(content: bytes) -> Document:
    marks = {
        codecs.BOM_UTF8: "utf-8",
        codecs.BOM_UTF16_LE: "utf-16-le",
        codecs.BOM_UTF16_BE: "utf-16-be",
    }
    mark = next((mark for mark in marks if content.startswith(mark)), b"")
    document = Document(mark=mark, encoding=marks.get(mark, "utf-8"))
    if mark == codecs.BOM_UTF8:
        document.extensions["bom"] = 1
    elif mark:
        document.extensions["utf-16" if mark == codecs.BOM_UTF16_LE else "utf-16-be"] = 1
    try:
        document.text = content[len(mark) :].decode(document.encoding, _errors(document.encoding))
    except UnicodeDecodeError:
        document.error = Malformed("it is not whole UTF-16")
    return document


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _errors(encoding: str) -> str:
    return "surrogateescape" if encoding == "utf-8" else "surrogatepass"
