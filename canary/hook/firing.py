"""Works out which harness called the hook, on which event, and for which project."""

from __future__ import annotations

import os

from canary.base.wording import unknown
from canary.hook.facts import GENERIC
from canary.hook.folders import project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from canary.hook.facts import Facts

TURN_END_ROLES = ("turn-end", "subagent-end")


class Firing:
    """One call of a hook. `complaints` holds what was wrong with the flags."""

    def __init__(
        self, known: dict[str, Facts], payload: dict[str, Any], flags: dict[str, str]
    ) -> None:
        self.payload = payload
        self.complaints: list[str] = []
        self._known = known
        self.harness = self._named(flags.get("harness")) or recognise(known, payload)
        self.event = self._event(flags.get("event"))
        self.event_facts: Facts = self.harness["events"].get(self.event, {})
        self.session = self.text("session")
        self.cwd = self.text("cwd") or _current_folder()

    @property
    def project(self) -> str:
        stated, cwd = self.text("project"), self.text("cwd")
        # A variable can be inherited from an outer agent, so it must agree with the payload.
        if stated and (not cwd or (cwd + os.sep).startswith(stated.rstrip(os.sep) + os.sep)):
            return project_root(stated)
        return project_root(self.cwd)

    @property
    def reply_name(self) -> str:
        """Returns what an answer calls this event."""
        return self.event_facts.get("reply_name") or self.event

    @property
    def ends_turn(self) -> bool:
        return any(event.get("role") in TURN_END_ROLES for event in self._candidates())

    @property
    def can_deny(self) -> bool:
        return any(event.get("can_deny") for event in self._candidates())

    def value(self, field: str) -> Any:
        """Returns the first value that the harness's `payload` table finds for `field`."""
        for source in self.harness["payload"].get(field, ()):
            value: Any = os.environ.get(source[1:]) if source[0] == "$" else self.payload
            for key in () if source[0] == "$" else source.split("."):
                value = value.get(key) if isinstance(value, dict) else None
            if value:
                return value[0] if isinstance(value, list) else value
        return None

    def text(self, field: str) -> str:
        value = self.value(field)
        return value.replace("\0", "")[:4096] if isinstance(value, str) else ""

    def _candidates(self) -> list[Facts]:
        """Returns what this event is here or, when the harness is unknown, on any harness."""
        if self.harness["id"] != GENERIC:
            return [self.event_facts]
        events = [harness["events"] for harness in self._known.values()]
        return [each[name] for each in events if (name := _own_name(each, self.event))]

    def _named(self, name: str | None) -> Facts | None:
        for harness in self._known.values():
            if name == harness["id"] or name in harness["programs"]:
                return harness
        if name:
            self.complaints.append(unknown("harness", name, list(self._known)))
        return None

    def _event(self, flagged: str | None) -> str:
        events = self.harness["events"]
        if stated := flagged or self.text("event"):
            name = _own_name(events, stated)
            if flagged and events and not name:
                self.complaints.append(unknown("event", flagged, list(events)))
            return name or stated
        fitting = [
            (len(keys), name)
            for name, event in events.items()
            if (keys := event.get("payload_keys")) and all(key in self.payload for key in keys)
        ]
        return _sole_best(fitting) or ""


def recognise(known: dict[str, Facts], payload: dict[str, Any]) -> Facts:
    """Returns the harness with the strongest sign. A tie is no answer."""
    shown = [
        (sign.get("strength", 1), name)
        for name, harness in known.items()
        for sign in harness["signs"]
        if _shows(sign, payload)
    ]
    return known[_sole_best(shown) or GENERIC]


def _shows(sign: Facts, payload: dict[str, Any]) -> bool:
    return (
        all(key in payload for key in sign.get("keys", ()))
        and all(name in os.environ for name in sign.get("env", ()))
        and all(
            part in str(payload.get(key)).replace("\\", "/")
            for key, part in sign.get("contains", {}).items()
        )
        and all(
            key in payload and os.environ.get(name) == payload[key]
            for name, key in sign.get("env_equals", {}).items()
        )
    )


def _sole_best(scored: list[tuple[int, str]]) -> str | None:
    top = max((score for score, _ in scored), default=0)
    best = {name for score, name in scored if score == top}
    return best.pop() if len(best) == 1 else None


def _own_name(events: dict[str, Facts], stated: str) -> str | None:
    if stated in events:
        return stated
    return next((name for name, e in events.items() if stated in e.get("aliases", ())), None)


def _current_folder() -> str:
    try:
        return os.getcwd()
    except OSError:
        return os.sep


def is_false_turn_end(payload: dict[str, Any], signs: dict[str, Any] | None) -> bool:
    """Tells whether the turn-end event fired where there is no turn to continue."""
    return any(payload.get(key) in values for key, values in (signs or {}).items())
