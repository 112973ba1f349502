"""Says why a hook was silent, from what the search saw inside it."""

import os
from collections.abc import Iterator

from canary.base.wording import count
from canary.scenarios.scenario import Tried

# Nothing that a hook prints on these goes to the model.
MUTE_ROLES = ("session-end", "notification")
_NOUNS = {"shell": "command", "prompt": "prompt", "read": "read", "write": "write", "edit": "edit"}
_NOUNS["mcp"] = "call"
_MOST_WAITS, _MOST_PROGRAMS = 2, 4


def cause_of_silence(tried: Tried | None, role: str | None) -> tuple[str | None, list[str]]:
    """Its code in the JSON, and one or two lines."""
    if role in MUTE_ROLES:
        return "no-channel", ["No request to the model follows from this event."]
    if not tried:
        return None, []
    silence = tried.silence
    runs = f" It runs {', '.join(silence.programs[:_MOST_PROGRAMS])}." if silence.programs else ""
    if tried.answered:
        return "not-repeated", ["It answered when run by itself, and not in the harness."]
    if tried.unwatched:
        hidden = " or ".join(tried.unwatched[:_MOST_WAITS])
        outside = f"canary cannot see inside {hidden}, so it searched from outside."
        return "unwatched", [f"{outside} {what_was_tried(tried)}", *list(_waits(tried))[-1:]]
    if silence.waits:
        return "waits", list(_waits(tried))
    if not silence.has_a_line:
        return "no-line", [f"Its own code has no line that speaks to the model or refuses.{runs}"]
    return "nothing-said", [f"No line that it reached had a word for the model.{runs}"]


def what_was_tried(tried: Tried) -> str:
    states = ("state of the project", "states of the project")
    counts = (
        count(number, _NOUNS[kind]) if kind in _NOUNS else count(number, *states)
        for kind, number in tried.actions.items()
    )
    return f"The search tried {', '.join(counts)}."


def _waits(tried: Tried) -> Iterator[str]:
    for each in tried.silence.waits[:_MOST_WAITS]:
        yield f"{os.path.basename(each.file)}:{each.line} {each.condition}."
