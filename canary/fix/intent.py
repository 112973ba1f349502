"""What the words of a hook show about its purpose. Where they show nothing, the person is asked."""

import re

from canary.base.wording import plain_key
from canary.config.setup import ConfiguredHook

_REFUSES = re.compile(
    r"(?i)\b(blocked|blocking|denied|refused|refusing|rejected|forbidden|prohibited|disallowed"
    r"|must not|not (allowed|permitted))\b"
)
# The same words also report on something else, or say that nothing is refused.
_DOES_NOT_REFUSE = re.compile(
    r"(?i)\b(not|non|nothing|never|n't|would|will|may|might|could|was|were|been|be|if|when|by)\b"
    r"[- \w]{0,12}\b(block|den|refus|reject|forbid|prohibit|disallow)"
    r"|permission denied|connection refused|\b(blocked|rejected) (by|on)\b|\d+ (\w+ )?blocked"
)
_FORBIDS = re.compile(r"(?i)\W*(?:no|never|do not|don't) ([^.,:;!\n]+)")
_FILLERS = {"a", "any", "direct", "directly", "here", "on", "please", "run", "the", "to", "use"}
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
_OFF_WORDS = {
    "x", "xx", "xxx", "no", "not", "off", "old", "bak", "backup", "skip", "todo", "never", "none",
    "unused", "ignore", "ignored", "disable", "disabled", "inactive", "paused", "example", "sample",
}  # fmt: skip


def plainly_refuses(text: str, action: str) -> bool:
    """Whether the words refuse: "Blocked: ...", or "No force pushes" said of a force push."""
    if is_a_remark(text) or _DOES_NOT_REFUSE.search(text):
        return False
    if _REFUSES.search(text):
        return True
    forbidden = _FORBIDS.match(text)
    named = set(_words(forbidden[1])) - _FILLERS if forbidden else set()
    done = [word for word in _words(action) if len(word) > 1]
    return bool(named) and all(any(name.startswith(word) for word in done) for name in named)


def is_a_remark(text: str) -> bool:
    """Whether it is a warning, or an error of the hook's own. Even a guard prints those."""
    return bool(_ONLY_NOTES.search(text) or _BROKE.search(text))


def is_a_status_line(text: str) -> bool:
    short = len(text.split()) <= _LONGEST_STATUS
    return bool(_BROKE.search(text) or (short and _STATUS.search(text)))


def off_mark(hook: ConfiguredHook) -> str | None:
    """The key, matcher or file name with which someone may have switched the hook off.

    JSON has no comments, so people spoil a name on purpose, as in "//SessionStart".
    """
    events = {plain_key(name) for name in hook.harness.events}
    for key in (step for step in hook.path if isinstance(step, str)):
        name = plain_key(re.sub(r"[\W_]", "", key))
        is_marked = not (key[:1].isalpha() and key[-1:].isalpha()) or _has_an_off_word(key)
        adds_to_an_event = name not in events and any(
            event in name and len(name) > len(event) + 1 for event in events
        )
        if is_marked or adds_to_an_event:
            return key
    for key, value in ((hook.group or {}) | hook.handler).items():
        if (key, value) in (("enabled", False), ("disabled", True)):
            return key
    matcher = hook.matcher if isinstance(hook.matcher, str) else ""
    if re.match(r"\s*(//|#|_|!|-)", matcher) or _has_an_off_word(matcher.partition("(")[0]):
        return matcher
    name = hook.source.path.name
    return name if name.startswith("_") or _has_an_off_word(name) else None


def _has_an_off_word(name: str) -> bool:
    return not _OFF_WORDS.isdisjoint(_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())
