"""The tests that a shell script makes through `test`, grep, jq and the like."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import getitem

from canary.watching.notes import Place, Test, TestKind, from_basic_dialect

_ON_FILES = {"-e": "", "-f": "", "-s": "", "-r": "", "-d": "folder", "-x": "run"}
_NUMBERS = ("-lt", "-le", "-gt", "-ge")
_OPERATORS = ("==", "!=", "=~", "=", "-eq", "-ne", *_NUMBERS)
_READERS = ("cat", "head", "tail", "wc", "source", ".", "stat")
# The options of each program that take values, and how many.
_VALUES = {
    "grep": dict.fromkeys(("-e", "-f", "-m", "-A", "-B", "-C", "-g", "--include", "--exclude"), 1),
    "jq": dict.fromkeys(("--arg", "--argjson", "--slurpfile", "--rawfile"), 2),
    "sed": {"-e": 1},
    "awk": {"-F": 1, "-v": 1},
    "head": {"-n": 1, "-c": 1},
    "tail": {"-n": 1, "-c": 1},
    "stat": {"-c": 1, "-f": 1},
}
_IN_JQ: dict[str, TestKind] = {
    "test": "matches", "match": "matches", "contains": "contains", "startswith": "starts",
    "endswith": "ends", "==": "equals", "!=": "equals",
}  # fmt: skip
JQ_PATH = r"(?<![\w)\]$\"])(?:\.[A-Za-z_]\w*\??)+"


@dataclass
class Call:
    place: Place
    folder: str
    given: str | None = None  # the text on its stdin, where that is known
    source: str = ""  # the file that this text came from

    def tests(self, words: Sequence[str]) -> Iterator[Test]:
        name = os.path.basename(words[0])
        name = "grep" if name in ("egrep", "fgrep", "ggrep", "rg") else name
        options, operands = split_options(words[1:], _VALUES.get(name, {}))
        if name in ("[", "test"):
            joined = "\0".join(words[1 : -1 if name == "[" else None])
            for part in re.split(r"\0-[ao]\0", joined):
                yield from self.condition(part.split("\0"))
        elif name in ("which", "type", "hash") or (name == "command" and options):
            yield from (Test(self.place, "program", each) for each in operands)
        elif name in _READERS:
            files = operands[:1] if name in ("source", ".") else operands
            yield from (looks := [self.look(each, "read") for each in files])
            self.source = str(looks[0].subject) if looks else self.source
        elif name in ("ls", "cd"):
            yield from (self.look(each, "folder" if name == "cd" else "") for each in operands)
        elif name == "find" and words[1:]:
            named = re.findall(r"\0-i?name\0([^\0]*)", "\0".join(words))
            yield self.look(os.path.join(words[1], "**", next(iter(named), "*")), "")
        elif name in _VALUES:
            stated = [value for option, value in options if option == "-e" and value]
            scripts, files = stated or operands[:1], operands if stated else operands[1:]
            letters = "".join(option[1:] for option, _ in options if option[1] != "-")
            if any(each in "rR" for each in letters) and name == "grep":
                included = (value for option, value in options if option == "--include")
                files = [os.path.join(f, "**", next(included, "*")) for f in (files or ["."])[:1]]
            yield from (looks := [self.look(each, "read") for each in files])
            if looks:
                self.given, self.source = None, str(looks[0].subject)
            letters += {"egrep": "E", "rg": "E", "fgrep": "F"}.get(os.path.basename(words[0]), "")
            for script in scripts:
                yield from self._in_script(name, script, letters)

    def condition(self, words: Sequence[str], *, has_patterns: bool = False) -> Iterator[Test]:
        """`has_patterns` is for [[ ]], whose right side is a glob."""
        words = words[1:] if words[0] == "!" and words[1:] else words
        if len(words) == 2 and words[0] in _ON_FILES and words[1]:
            yield self.look(words[1], _ON_FILES[words[0]])
        if len(words) != 3 or words[1] not in _OPERATORS:
            return
        one, operator, other = words
        if operator in _NUMBERS:
            low, high = (one, other) if operator in ("-lt", "-ge") else (other, one)
            yield Test(self.place, "less", low.strip(), (high.strip(),))
        elif operator == "=~":
            yield Test(self.place, "matches", one, (other,))
        else:
            yield (
                by_pattern(self.place, one, [other])
                if has_patterns
                else Test(self.place, "equals", one, (other,))
            )

    def double_brackets(self, text: str) -> Iterator[Test]:
        """bash shows the words between them with no quotes."""
        operators = "|".join(map(re.escape, _OPERATORS))
        found = re.fullmatch(r"(?s)(?:! )?(-\w) (.*)", text)
        if not found or found[1] not in (*_ON_FILES, "-n", "-z"):
            found = re.fullmatch(rf"(?s)(?:! )?(.*) ({operators}) (.*)", text)
        if found:
            words = ["" if each == "''" else each for each in found.groups()]
            yield from self.condition(words, has_patterns=True)

    def look(self, name: str, purpose: str) -> Test:
        path = os.path.normpath(os.path.join(self.folder, name))
        if "*" in name:
            return Test(self.place, "files", path)
        return Test(self.place, "file", path, (purpose,))

    def _in_script(self, program: str, script: str, letters: str) -> Iterator[Test]:
        if program == "jq":
            yield from self._in_jq(script)
            return
        patterns = script.split("\n")
        if program != "grep":
            patterns = re.findall(r"(?:^|[\s;,{!~(s])/((?:[^/\\\n]|\\.)+)/", script)
        for pattern in patterns:
            if "F" in letters:
                pattern = re.escape(pattern)
            elif program != "awk" and not re.search(
                "[EP]" if program == "grep" else "[Er]", letters
            ):
                pattern = from_basic_dialect(pattern)
            if program == "grep":
                pattern = f"^({pattern})$" if "x" in letters else pattern
                pattern = rf"\b({pattern})\b" if "w" in letters else pattern
            ignores_case = (program == "grep" and "i" in letters) or pattern.startswith("(?i)")
            pattern = ("(?im)" if ignores_case else "(?m)") + pattern.removeprefix("(?i)")
            yield Test(self.place, "matches", self.given, (pattern,), source=self.source)

    def _in_jq(self, script: str) -> Iterator[Test]:
        paths = [keys_of(each) for each in re.findall(JQ_PATH, script)]
        if "canary_value" in (self.given or "")[:20] or self.source:
            yield from (Test(self.place, "field", "", keys, source=self.source) for keys in paths)
        elif self.given and paths and all(value_at(self.given, keys) is None for keys in paths):
            yield Test(self.place, "key", ".".join(paths[0]), (), False)
        names = "|".join(_IN_JQ)
        for name, text in re.findall(rf'({names})[ (]*"((?:[^"\\]|\\.)+)"', script):
            wanted = (text.replace("\\\\", "\\"),)
            yield Test(self.place, _IN_JQ[name], None, wanted, source=self.source)


def keys_of(path: str) -> tuple[str, ...]:
    return tuple(path.replace("?", "").split(".")[1:])


def value_at(document: str, keys: Sequence[str]) -> str | None:
    """As `jq -r` prints it."""
    try:
        value = reduce(getitem, keys, json.loads(document))
    except (ValueError, LookupError, TypeError):
        return None
    return value if isinstance(value, str) else json.dumps(value)


def by_pattern(place: Place, subject: str | None, patterns: list[str]) -> Test:
    """In these patterns, a backslash makes the next character plain."""
    if not any(re.search(r"(?<!\\)[*?\[]", each) for each in patterns):
        return Test(place, "equals", subject, tuple(re.sub(r"\\(.)", r"\1", p) for p in patterns))

    def plain(found: re.Match[str]) -> str:
        return f"[{found[1]}]" if found[1] in "*?[" else found[1]

    globs = (re.sub(r"\\(.)", plain, each).replace("[[:space:]]", " ") for each in patterns)
    return Test(place, "glob", subject, tuple(globs))


def split_options(
    words: Sequence[str], values: dict[str, int]
) -> tuple[list[tuple[str, str]], list[str]]:
    """Each option with its value, and the other words."""
    options, operands, rest = [], list[str](), iter(words)
    for word in rest:
        if word == "--":
            operands += rest
        elif re.fullmatch(r"--?[\w-]+(=.*)?", word):
            name, _, value = word.partition("=")
            last = name if name.startswith("--") else f"-{name[-1]}"
            taken = [next(rest, "") for _ in range(0 if value else values.get(last, 0))]
            options += [(name, ""), (last, value or "".join(taken[-1:]))][name == last :]
        else:
            operands.append(word)
    return options, operands
