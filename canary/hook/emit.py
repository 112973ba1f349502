"""`canary emit`: record that the hook ran, and print a new sentinel in one shape."""

from __future__ import annotations

import os
import time

from canary.base.wording import unknown
from canary.hook.facts import GENERIC
from canary.hook.failopen import warn, write
from canary.hook.firing import Firing
from canary.hook.flags import Arguments
from canary.hook.harnesses import load_harnesses
from canary.hook.payload import read_payload
from canary.hook.shapes import render
from canary.hook.state import ProjectState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from canary.hook.facts import Facts

SENTINEL_PREFIX = "CANARY-"
SENTINEL_PATTERN = SENTINEL_PREFIX + "[0-9a-f]{16,}"
# Without a session id, "once per session" means once in this long.
_NAMELESS_SESSION_SECONDS = 600
_SWITCHES = ("until-tried", "record-only", "opt-in")


def mint() -> str:
    return SENTINEL_PREFIX + os.urandom(10).hex()


def run(arguments: list[str]) -> int:
    given = Arguments(arguments, ("event", "shape", "harness", "state"), _SWITCHES)
    given.refuse_all_but_flags()
    flags, complaints = given.flags, given.complaints
    known = load_harnesses()
    firing = Firing(known, read_payload(), flags)
    caller = _caller(known, firing)
    complaints += firing.complaints
    shapes = firing.harness["shapes"]
    asked = flags.get("shape")
    if asked is not None and asked not in shapes:
        complaints.append(unknown("shape", asked, list(shapes)))

    if caller and asked is None and _harmless(firing) and not _harmless_to_both(firing, caller):
        called = f"{caller.harness['name']} {caller.event}".strip()
        complaints.append(f"The flags do not fit this call, which looks like {called}.")

    state = ProjectState(flags.get("state"), firing.project)
    if "opt-in" in flags and not state.opted_in:
        write(1, firing.event_facts.get("quiet", ""))
        return 0
    shape: str | None = None
    silence: str | None = "bad-flags" if complaints else "record-only"
    if not complaints and "record-only" not in flags:
        shape, silence = _choose(firing, caller, asked, state, "until-tried" in flags)
    sentinel = mint() if shape else None
    try:
        state.record(_run_record(firing, shape, sentinel, silence))
    except OSError as error:
        complaints.append(f"Could not record this run in {state.folder}: {error}")

    stdout, stderr, status = (caller or firing).event_facts.get("quiet", ""), "", 0
    if shape and sentinel:
        stdout, stderr, status = render(shapes[shape], sentinel, firing.reply_name)
    write(1, stdout)
    write(2, stderr)
    for complaint in complaints:
        warn(complaint)
    return status


def _caller(known: dict[str, Facts], firing: Firing) -> Firing | None:
    """Returns the payload's call, if the flags say otherwise and a mistake could deny.

    Some harnesses run the hooks in another's config file, flags and all.
    """
    seen = Firing(known, firing.payload, {})
    if not seen.event:
        seen = Firing(known, firing.payload, {"event": firing.event})
    agrees = (seen.harness["id"], seen.event) == (firing.harness["id"], firing.event)
    if agrees or seen.harness["id"] == GENERIC:
        return None
    return seen if seen.can_deny or not seen.event_facts else None


def _choose(
    firing: Firing, caller: Firing | None, asked: str | None, state: ProjectState, until_tried: bool
) -> tuple[str | None, str | None]:
    """Returns the shape to print, or else why nothing is printed."""
    if firing.value("continuing") and (firing.ends_turn or not firing.event_facts):
        return None, "turn-already-continued"
    if asked:
        risky = _can_disturb(firing, asked) or (caller and asked not in _harmless(caller))
        if risky and not _first_in_session(firing, asked, state):
            return None, "once-per-session"
        if until_tried and not _untried(firing, [f"asked {asked}"], state):
            return None, "all-tried"
        return asked, None
    if not (harmless := _harmless_to_both(firing, caller)):
        unsure = firing.harness["id"] == GENERIC
        return None, "harness-unknown" if unsure else "no-harmless-shape"
    if not (shape := _untried(firing, harmless, state) or (not until_tried and harmless[0])):
        return None, "all-tried"
    # Loop flags are missing or always false on some harnesses, so they are not the only guard.
    if firing.ends_turn and not _first_in_session(firing, shape, state):
        return None, "once-per-session"
    return shape, None


def _untried(firing: Firing, shapes: list[str], state: ProjectState) -> str | None:
    """Claims the first of them that no run has printed on this event."""
    try:
        key = (firing.harness["id"], firing.event)
        return next((shape for shape in shapes if state.claim("tried", *key, shape)), None)
    except OSError:
        return None


def _can_disturb(firing: Firing, shape: str) -> bool:
    if firing.ends_turn or firing.harness["shapes"][shape].get("refuses"):
        return True
    if not firing.event:
        # The event might be a turn end. Only a real caller has a session.
        return bool(firing.session)
    return firing.can_deny and shape not in _harmless(firing)


def _harmless(firing: Firing) -> list[str]:
    """Returns the shapes that stop nothing here, the likeliest to arrive first."""
    if firing.harness["id"] != GENERIC:
        return list(firing.event_facts.get("harmless", ()))
    if firing.can_deny:
        return []
    plain = [name for name, shape in firing.harness["shapes"].items() if shape.get("passive")]
    # An envelope needs an event's name to mean anything.
    return plain if firing.event else ["stdout"]


def _harmless_to_both(firing: Firing, caller: Firing | None) -> list[str]:
    return [shape for shape in _harmless(firing) if not caller or shape in _harmless(caller)]


def _first_in_session(firing: Firing, shape: str, state: ProjectState) -> bool:
    if os.isatty(0):
        return True  # typed by hand: there is no turn to protect
    session = firing.session or str(time.time() // _NAMELESS_SESSION_SECONDS)
    try:
        return state.claim("once", firing.harness["id"], session, firing.event, shape)
    except OSError:
        return False


def _run_record(
    firing: Firing, shape: str | None, sentinel: str | None, silence: str | None
) -> dict[str, object]:
    return {
        "time": time.time(),
        "harness": firing.harness["id"],
        "version": firing.text("version") or None,
        "event": firing.event or None,
        "shape": shape,
        "sentinel": sentinel,
        "silence": silence,
        "session": firing.session or None,
        "agent": firing.text("agent") or None,
        "transcript": firing.text("transcript") or None,
        "cwd": firing.cwd,
        "project": firing.project,
    }
