"""Reads a regular expression as a harness's engine does."""

import re
import warnings

from canary.registry.configuring import Engine

LONGEST = 2000  # regress recurses, and a deeper one could overflow its stack
# What Python says of the mistakes that every engine rejects.
_UNIVERSAL = ("nothing to repeat", "unterminated", "unbalanced", "missing )")


class _Invalid(Exception):
    pass


def is_invalid(pattern: str, engine: Engine | None) -> bool:
    """Only where that is certain."""
    try:
        _search(pattern, "", engine)
    except _Invalid:
        return True
    return False


def search(
    pattern: str, subject: str, engine: Engine | None, *, anchored: bool = False
) -> bool | None:
    """None where canary cannot read the expression, which the harness's engine might."""
    try:
        return _search(pattern, subject, engine, anchored)
    except _Invalid:
        return False


def _looks_around(pattern: str) -> bool:
    return bool(re.search(r"\(\?<?[=!]", re.sub(r"\\.|\[.*?\]", "_", pattern)))


def _search(
    pattern: str, subject: str, engine: Engine | None, anchored: bool = False
) -> bool | None:
    if engine == "javascript":
        return _in_javascript(f"^(?:{pattern})$" if anchored else pattern, subject)
    if engine == "rust" and _looks_around(pattern):
        raise _Invalid
    try:
        with warnings.catch_warnings(action="ignore"):
            compiled = re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", pattern))
    except (re.error, RecursionError, OverflowError) as error:
        if any(words in str(error) for words in _UNIVERSAL):
            raise _Invalid from error
        return None
    return bool((compiled.fullmatch if anchored else compiled.search)(subject))


def _in_javascript(pattern: str, subject: str) -> bool | None:
    import regress  # here, so that only a command that reads a matcher waits for it

    try:
        return regress.Regex(pattern).find(subject) is not None if len(pattern) < LONGEST else None
    except regress.RegressError as error:
        raise _Invalid from error
    except UnicodeEncodeError:
        return None
