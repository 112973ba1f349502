"""Texts that a regular expression or a glob matches."""

import re
import warnings
from re import _parser  # type: ignore[attr-defined]  # no public module gives an expression's tree
from typing import Any

from canary.scripts.literals import UNKNOWN
from canary.watching.notes import Test, from_basic_dialect, in_pythons_dialect

NAME = "canary_new"  # what a star stands for
_MOST = 8  # for one expression
_LONGEST = 500
_LETTERS = "a0A _-./x"
_IS_EXPRESSION = re.compile(
    r"\\[^/\n]|\[.+\]|[|^]|\$($|\))|\.[*+?]|\(.*\)[?+*]|\w\?|[\w )]\+\w|\{\d+(,\d*)?\}"
)
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


def examples_of(written: str) -> list[str]:
    """The text itself, where it is neither. Where it could be either, the likelier comes first."""
    text = written.replace(UNKNOWN, "")
    if not text.strip() or len(text) > _LONGEST:
        return []
    is_glob = "*" in text and not re.search(r"\\[^ ]|[^*/]\.\*.|[)\]]\*|\^|\$$", text)
    found = _of_glob(text) if is_glob else []
    if _IS_EXPRESSION.search(text) and not (is_glob and ".*" not in text):
        found += _of_expression(text)
    plain = [] if is_glob or (found and re.search(r"\\|\^|\.[*+]|\][{+*]", text)) else [text]
    return list(dict.fromkeys(each for each in found + plain if each.strip()))


def examples_for(test: Test) -> list[str]:
    """Texts that may pass it."""
    if test.kind == "matches":
        return [text for each in test.wanted for text in _parsed(in_pythons_dialect(each)) or ()]
    if test.kind == "glob":
        filled = (re.sub(r"\[(.)[^\]]*\]", r"\1", each).replace("?", "a") for each in test.wanted)
        return [each.replace("*", star) for each in filled for star in ("", " ", NAME)][: 3 * _MOST]
    return [each for each in test.wanted if len(each) <= _LONGEST][:_MOST]


def _of_glob(glob: str) -> list[str]:
    if choice := re.search(r"[@+?]?[{(]([^{}()]*[,|][^{}()]*)[})]", glob):
        opening, ending = glob[: choice.start()], glob[choice.end() :]
        options = re.split("[,|]", choice[1])[:_MOST]
        return [_of_glob(opening + each + ending)[0] for each in options]
    text = re.sub(r"\[(\w)[^\]]*\]", r"\1", glob.replace("\\ ", " "))
    text = re.sub(r"^\*\*?/|(?<=/)\*\*/", "", text)
    if " " in text:
        return [re.sub(r" ?\*+ ?", " ", text).strip()]
    text = re.sub(r"^\*+(?=[^.].*)|(?<=[^/.])\*+$", "", text)
    return [re.sub(r"\*+", NAME, text)]


def _of_expression(text: str) -> list[str]:
    spellings = [text := in_pythons_dialect(text)]
    spellings.insert(0 if re.search(r"\w\\\|\w", text) else 1, from_basic_dialect(text))
    return next(filter(None, map(_parsed, spellings)), [])


def _parsed(expression: str) -> list[str] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _sequence(_parser.parse(expression))
    except (re.error, RecursionError, OverflowError):
        return None


def _sequence(items: Any) -> list[str]:
    """The first of each part's choices, and then each other choice in turn."""
    parts = [_choices(str(kind), value) or [""] for kind, value in items]
    first = [part[0] for part in parts]
    others = (
        [*first[:at], other, *first[at + 1 :]]
        for at, part in enumerate(parts)
        for other in part[1:]
    )
    return list(dict.fromkeys(map("".join, (first, *others))))[:_MOST]


def _choices(kind: str, value: Any) -> list[str]:
    if kind == "LITERAL":
        return [chr(value)]
    if kind == "BRANCH":
        options = [_sequence(each) for each in value[1]]
        return [each[0] for each in options] + [other for each in options for other in each[1:]]
    if kind in ("SUBPATTERN", "ATOMIC_GROUP"):
        return _sequence(value[-1] if kind == "SUBPATTERN" else value)
    if kind.endswith("_REPEAT"):
        fewest, most, inner = value
        if most > _LONGEST and str(inner[0][0]) == "ANY":
            return [" x " if fewest else " "]  # words on either side stay words
        if str(inner[0][0]) == "ANY":
            return ["a" * min(fewest, _LONGEST)]
        return [each * min(fewest, _LONGEST) for each in _sequence(inner)] if fewest else [""]
    if kind == "ASSERT" and value[0] > 0:
        return [""] if len(ahead := _sequence(value[1])[0].strip()) < 2 else [f"{ahead} ", ""]
    if kind == "ANY":
        return ["."]  # most such dots are those of a file's name, which nobody escaped
    if kind in ("IN", "NOT_LITERAL"):
        return [_one_of(value if kind == "IN" else [("NEGATE", None), ("LITERAL", value)])]
    return [""]


def _one_of(members: list[tuple[Any, Any]]) -> str:
    def holds(letter: str, kind: str, value: Any) -> bool:
        if kind == "CATEGORY":
            *_, negated, name = str(value).split("_")
            return bool(re.match(_CATEGORIES[name], letter)) != (negated == "NOT")
        low, high = value if kind == "RANGE" else (value, value)
        return kind != "NEGATE" and bool(low <= ord(letter) <= high)

    negated = str(members[0][0]) == "NEGATE"
    own = [
        chr(v if str(k) == "LITERAL" else v[0])
        for k, v in members
        if str(k) in ("LITERAL", "RANGE")
    ]
    fitting = (
        letter
        for letter in (*_LETTERS, *own)
        if any(holds(letter, str(kind), value) for kind, value in members) != negated
    )
    return next(fitting, "")
