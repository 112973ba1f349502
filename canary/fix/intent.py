"""What the words of a hook show about its purpose. Where they show nothing, the person is asked."""

import re

_REFUSES = re.compile(
    r"(?i)\b(block|den(y|ied)|refus|reject|forbid|prohibit|protect|disallow|dangerous|never"
    r"|must not|not (allowed|permitted)|do(n't| not))|^no\b"
)
_ONLY_NOTES = re.compile(
    r"(?i)^\W*(\[[^\]]*\]\W*)?(warn(ing)?|note|tip|hint|fyi|info|remind\w*|consider|heads)\b"
)
_BROKE = re.compile(
    r"(?i)not (installed|found)|is required|invalid json"
    r"|(fail\w*|unable|error|could not) (to )?(pars|read|load)"
)
_STATUS = re.compile(
    r"(?i)\b(done|completed?|logged|saved|formatt(ed|ing)|success\w*|passed|finished|start(ed|ing)"
    r"|running|checking|debug|load(ed|ing)|cleaned|updated|active|ok)\b|[✓✔✅]"
)
_LONGEST_STATUS = 10  # words


def shows_a_guard(text: str, *, on_a_condition: bool) -> bool:
    """For a hook that chooses to fail with this text. Few mean to stop every call."""
    if _ONLY_NOTES.search(text) or _BROKE.search(text):
        return False
    return on_a_condition or bool(_REFUSES.search(text))


def is_a_status_line(text: str) -> bool:
    short = len(text.split()) <= _LONGEST_STATUS
    return bool(_BROKE.search(text) or (short and _STATUS.search(text)))
