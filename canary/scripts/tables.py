"""A JSON object as a script spells it: a dict, an object, a jq program, or text in quotes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from canary.core.trees import Grammar, encoded, text_of, tree_of, walk

# By key: the code of its value, or a table in its turn.
Members = dict[str, Any]
_HOLDERS = re.compile(r"dictionary|object|(raw_|template_)?string|concatenation|heredoc_body")
_KEY = re.compile(
    r"""\s*(?P<quote>\\"|["']|)(?P<name>\w+)(?P=quote)(?P<colon>\s*:\s*|(?=\s*[,}]))"""
)
_TOKEN = re.compile(r"""\\".*?(?<!\\)\\"|"{3}.*?"{3}|(["'`])(?:\\.|(?!\1).)*\1|//|.""", re.DOTALL)
_CLOSING, _COMMA = re.compile(r"\s*\}"), re.compile(r"\s*,")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class SpeltTable:
    start: int  # in bytes
    text: str
    members: Members

    @property
    def end(self) -> int:
        return self.start + len(encoded(self.text))

    @property
    def quote(self) -> str:
        """The one that its texts have."""
        return re.findall(r"""\\"|["']|$""", self.text)[0] or '"'

    def respelt(self, members: Members, margin: str) -> str:
        """In the style that it has. `margin` is that of the line on which it starts."""
        first = _KEY.match(self.text, 1)
        assert first
        colon, quote = first["colon"] or ": ", first["quote"]
        pad = " " if self.text[1] == " " else ""
        indented = re.match(r"\{[ \t]*(\r?\n)([ \t]*)", self.text)

        def spelt(value: Any, depth: int) -> str:
            if not isinstance(value, dict):
                return str(value)
            items = [f"{quote}{k}{quote}{colon}{spelt(v, depth + 1)}" for k, v in value.items()]
            if not indented:
                return "{" + pad + ("," + colon.partition(":")[2]).join(items) + pad + "}"
            unit = indented[2].removeprefix(margin) or "  "
            line = indented[1] + margin + unit * depth
            return "{" + ",".join(line + unit + item for item in items) + line + "}"

        return spelt(members, 0)


def tables_in(text: str, grammar: Grammar) -> Iterator[SpeltTable]:
    """The outermost ones."""
    done = 0
    for node in walk(tree_of(text, grammar)):
        if _HOLDERS.fullmatch(node.type) and node.start_byte >= done:
            code, at = text_of(node), 0
            while (at := code.find("{", at)) >= 0:
                if read := _table(code, at):
                    start = node.start_byte + len(encoded(code[:at]))
                    yield SpeltTable(start, code[at : read[1]], read[0])
                at = read[1] if read else at + 1
            done = node.end_byte


def constant(code: Any) -> str | None:
    """The text that the code always gives."""
    found = re.fullmatch(r"""(\\"|["'])([^"'$%{\\]*)\1""", code) if isinstance(code, str) else None
    return found[2] if found else None


def _table(code: str, at: int) -> tuple[Members, int] | None:
    """Its members and its end. None for anything that holds more than keys and values."""
    members: Members = {}
    at += 1
    while not (closing := _CLOSING.match(code, at)):
        if not (key := _KEY.match(code, at)):
            return None
        inner = _table(code, key.end()) if code.startswith("{", key.end()) else None
        if (end := inner[1] if inner else _end_of_value(code, key.end())) is None:
            return None
        value = code[key.end() : end].strip() if key["colon"] else key["name"]
        members[key["name"]] = inner[0] if inner else value
        at = comma.end() if (comma := _COMMA.match(code, end)) else end
    return (members, closing.end()) if members else None


def _end_of_value(code: str, at: int) -> int | None:
    """The comma or the brace after it."""
    waiting: list[str] = []
    for token in _TOKEN.finditer(code, at):
        if token[0] in ("#", "//", '"', "'") and not waiting:
            return None
        if token[0] in _CLOSERS:
            waiting.append(_CLOSERS[token[0]])
        elif waiting and token[0] == waiting[-1]:
            waiting.pop()
        elif not waiting and token[0] in (",", "}"):
            return token.start()
    return None
