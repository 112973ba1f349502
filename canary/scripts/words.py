"""Splits shell text into words, and each word into its quoted and unquoted parts.

tree-sitter-bash cannot be trusted with this: it makes two words of `$A/$B/c`, and one of `} ]`.
"""

import re
from collections.abc import Callable, Mapping
from typing import Literal

from msgspec import Struct

from canary.core.trees import decoded

_BLANK = re.compile(rb"(?:[ \t]|\\\n)*")
_PLAIN = re.compile(rb"""[^\\'"$` \t\n;&|<>()*?\[{]+|\$""")
_PLAIN_IN_QUOTES = re.compile(rb'[^\\"$`\n]+|[\\"$\n]')
_IN_SINGLE_QUOTES = re.compile(rb"[^']*")
_VARIABLE = re.compile(rb"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?::?-([^{}]*))?\})")
_PARAMETER = re.compile(rb"\$[-@*#?$!0-9]")
_BACKTICKS = re.compile(rb"`([^`]*)`")


class UnreadableShell(Exception):
    pass


class Part(Struct, frozen=True):
    # `output` is $(text), and `pattern` is a character that starts a glob or a brace expansion.
    kind: Literal["text", "variable", "output", "pattern", "unknown"]
    text: str
    quoted: bool = False
    default: str | None = None


class Word(Struct, frozen=True):
    raw: str
    parts: tuple[Part, ...]

    @property
    def literal(self) -> str | None:
        return self.expand(lambda part: None)

    def expand(self, value_of: Callable[[Part], str | None]) -> str | None:
        values = [part.text if part.kind == "text" else value_of(part) for part in self.parts]
        return None if None in values else "".join(map(str, values))


class WordReader:
    """`nested` maps the start of each `$(...)` and its like to its end, as the tree has them."""

    def __init__(self, source: bytes, nested: Mapping[int, int]) -> None:
        self._source, self._nested, self.at = source, nested, 0

    def words(self, end: int) -> list[Word]:
        """Those that start before `end`."""
        words = []
        while self._take(_BLANK) and self.at < end:
            start, parts = self.at, []
            while not self._at_a_words_end(end):
                parts += self._unquoted()
            if not parts:
                raise UnreadableShell
            words.append(Word(decoded(self._source[start : self.at]), tuple(parts)))
        return words

    def in_quotes(self, end: int, closer: bytes = b"") -> Word:
        """Reads as between double quotes, up to `end` or an unescaped `closer`."""
        start, parts = self.at, [Part("text", "", True)]
        while self.at < end and self._next() != closer:
            if self._next() == b"\\" and self._next(1) in b"$`\\\n" + closer:
                parts.append(self._escaped())
            else:
                parts.append(self._expansion(quoted=True) or self._text(_PLAIN_IN_QUOTES, True))
        return Word(decoded(self._source[start : self.at]), tuple(parts))

    def _at_a_words_end(self, end: int) -> bool:
        closes_a_substitution = self.at >= end and self._next() in b")`"
        return self.at not in self._nested and (
            closes_a_substitution or self._next() in b" \t\n;&|<>"
        )

    def _unquoted(self) -> list[Part]:
        if expansion := self._expansion(quoted=False):
            return [expansion]
        if (char := self._next()) == b"\\":
            return [self._escaped()]
        if char not in b"'\"*?[{":
            return [self._text(_PLAIN, False)]
        self.at += 1
        if char not in b"'\"":
            return [Part("pattern", decoded(char))]
        if char == b'"':
            parts = list(self.in_quotes(len(self._source), char).parts)
        else:
            parts = [self._text(_IN_SINGLE_QUOTES, True)]
        self.at += 1
        return parts

    def _expansion(self, *, quoted: bool) -> Part | None:
        if found := self._take(_VARIABLE):
            default = None if found[3] is None else decoded(found[3])
            return Part("variable", decoded(found[1] or found[2]), quoted, default)
        if found := self._take(_BACKTICKS):
            return Part("output", decoded(found[1]), quoted)
        if end := self._nested.get(self.at):
            text, self.at = decoded(self._source[self.at : end]), end
            is_output = text.startswith("$(")
            return (
                Part("output", text[2:-1], quoted) if is_output else Part("unknown", text, quoted)
            )
        if self._source.startswith((b"$(", b"${", b"`"), self.at):
            raise UnreadableShell
        found = self._take(_PARAMETER)
        return Part("unknown", decoded(found[0]), quoted) if found else None

    def _escaped(self) -> Part:
        char = self._next(1) if self._next(1).isascii() else b""  # any other is plain anyway
        self.at += 1 + len(char)
        return Part("text", decoded(char).strip("\n"), True)

    def _text(self, pattern: re.Pattern[bytes], quoted: bool) -> Part:
        if not (found := self._take(pattern)):
            raise UnreadableShell
        return Part("text", decoded(found[0]), quoted)

    def _next(self, ahead: int = 0) -> bytes:
        return self._source[self.at + ahead : self.at + ahead + 1]

    def _take(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        if found := pattern.match(self._source, self.at):
            self.at = found.end()
        return found
