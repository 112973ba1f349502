"""Whether an output is an attempt to stop something, however badly it went."""

import re

from canary.base.wording import plain_key
from canary.outputs.reading import Spoken

# Where a refusal holds the agent back, and is more than a way to send text.
GUARDING_ROLES = ("prompt", "before-tool", "permission", "turn-end", "subagent-end")
# Nothing can be refused at these moments, so status 2 only shows a text to the person.
_ANNOUNCING_ROLES = (
    "session-start", "session-end", "notification", "subagent-start", "after-compact",
)  # fmt: skip
_REFUSING_WORDS = re.compile(
    r"(?im)^\W*(\w+\W+)?(blocked|blocking|denied|refused|refusing|rejected|forbidden)\b"
    r"|^(block|deny)$|\b(is|are) (blocked|denied|forbidden|prohibited)\b"
    r"|\bnot (allowed|permitted)\b"
)
_REFUSING_FLAGS = {
    **dict.fromkeys(("block", "blocked", "deny", "denied"), True),
    **dict.fromkeys(("allow", "allowed", "approve", "approved", "ok"), False),
}


def is_refusal(spoken: Spoken, role: str | None) -> bool:
    """A hook that speaks and fails where it could stop something counts as refusing."""
    if spoken.refuses:
        return role not in _ANNOUNCING_ROLES
    return spoken.failed and bool(spoken.messages) and role in GUARDING_ROLES


def reads_as_refusal(spoken: Spoken, role: str | None) -> bool:
    """It goes by the words too, so it may choose the advice and never a verdict."""
    if is_refusal(spoken, role):
        return True
    stated = (spoken.answer or {}).items()
    flagged = any(_REFUSING_FLAGS.get(plain_key(key), ...) is value for key, value in stated)
    worded = any(map(_REFUSING_WORDS.search, spoken.messages))
    as_context = any("context" in plain_key(path[-1]) for path in spoken.paths)
    return role in GUARDING_ROLES and (flagged or (worded and not as_context))
