"""One hook call's answer: text for the model, a word for the person, and a note for `status`."""

from __future__ import annotations

import time

from canary.base.templates import fill, merge
from canary.hook import channels
from canary.hook.facts import GENERIC
from canary.hook.failopen import printable, warn, write
from canary.hook.firing import Firing, is_false_turn_end
from canary.hook.harnesses import load_harnesses
from canary.hook.shapes import render
from canary.hook.state import ProjectState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from canary.hook.choice import Intent
    from canary.hook.facts import Facts

_CUT = "\n[canary cut the rest, which would not have arrived.]"


class HookReply:
    def __init__(self, command: str, payload: dict[str, Any], flags: dict[str, str]) -> None:
        self.command = command
        self.firing = firing = _caller(payload, flags)
        self._compiled = channels.load(firing.harness)
        self.replies: Facts = self._compiled["replies"]
        self.choice = channels.choose(self._compiled, firing)
        self.state = ProjectState(flags.get("state"), firing.project)
        self.recognised = firing.harness["id"] != GENERIC
        self.where = f"{firing.harness['name']} {firing.event}".strip()
        self.problems: list[str] = []
        self.was_cut = False
        self._shape: Facts = {}
        self._text = ""
        self._added: Facts = {}

    @property
    def hook_timeout(self) -> float | None:
        seconds: float | None = self._compiled["events"].get(self.firing.event, {}).get("timeout")
        return seconds

    @property
    def false_turn_end(self) -> bool:
        signs = self.replies.get("not_a_turn_end")
        return self.firing.ends_turn and is_false_turn_end(self.firing.payload, signs)

    def shape(self, intent: Intent) -> Facts | None:
        return channel["template"] if (channel := self.choice[intent]) else None

    def send(self, intent: Intent, text: str) -> bool:
        """Puts `text` in the event's channel for this intent, if it has one."""
        if not (channel := self.choice[intent]):
            return False
        if channel["terminal_only"]:
            self.problems.append(f"On {self.where}, text arrives in interactive sessions only.")
        self.use(channel["template"], text)
        return True

    def refuse(self, text: str) -> bool:
        if not (sent := self.send("refuse", text)):
            self.problems.append(f"No refusal is known to stop anything on {self.where}.")
        return sent

    def use(self, shape: Facts, text: str) -> None:
        # Some harnesses reject a whole answer for one lone surrogate.
        self._shape, self._text = shape, self._fitted(text.encode("utf-8", "replace").decode())

    def add(self, template: Facts, values: dict[str, Any]) -> None:
        self._added = merge(self._added, fill(template, values))

    def no_channel(self) -> None:
        if not self.recognised or not self.firing.event:
            what = "event" if self.recognised else "harness"
            advice = "Run it as a hook's command, or pass --harness and --event."
            self.problems.append(f"The {what} is unknown, so the model was told nothing. {advice}")
            return
        events = self._compiled["events"]
        others = [name for name, event in events.items() if event["releases"][""]["inform"]]
        others = [name for name in others if name != self.firing.event]
        why = "No way is known" if self.choice.get("unknown") else "There is no way"
        instead = f" Text arrives on: {', '.join(others)}." if others else ""
        self.problems.append(f"{why} to give the model text on {self.where}.{instead}")

    def finish(self, outcome: str, *, noted: bool = True, remark: str = "") -> int:
        """Prints the answer and gives its exit status. `remark` is for the person alone."""
        if noted:
            self.note(outcome)
        for_person = printable(" ".join(filter(None, (*self.problems, remark))))
        # A shape that speaks by stderr or plain text leaves no room for the person.
        plain = self._shape.get("stderr") or self._shape.get("stdout")
        if for_person and not plain:
            self.add(self.replies.get("person", {}), {"text": f"canary: {for_person}"})
        stdout, stderr, status = render(
            self._shape, self._text, self.firing.reply_name, self._added
        )
        quiet = "" if self._shape else self.firing.event_facts.get("quiet", "")
        write(1, stdout or quiet)
        write(2, stderr)
        if for_person:
            warn(for_person)
        return status

    def note(self, outcome: str) -> None:
        firing = self.firing
        fields: Facts = {
            "time": time.time(),
            "command": self.command,
            "harness": firing.harness["id"],
            "event": firing.event or None,
            "session": firing.session or None,
            "outcome": outcome,
            "problem": " ".join(self.problems) or None,
        }
        try:
            self.state.note(fields)
        except OSError as error:
            self.problems.append(f"Could not record this call in {self.state.folder}: {error}.")

    def _fitted(self, text: str) -> str:
        in_bytes = self.replies.get("size_unit") == "bytes"
        encoding, width, unit = (
            ("utf-8", 1, "bytes") if in_bytes else ("utf-16-le", 2, "characters")
        )
        data, most = text.encode(encoding), self.choice["size"]
        if not most or len(data) <= most * width:
            return text
        self.was_cut = True
        self.problems.append(
            f"The text has {len(data) // width:,} {unit} and {most:,} arrive whole on "
            f"{self.where}, so its end was cut."
        )
        return data[: max(0, most - len(_CUT)) * width].decode(encoding, "ignore") + _CUT


def _caller(payload: dict[str, Any], flags: dict[str, str]) -> Firing:
    """Returns the real call, which an answer must fit. The flags only fill gaps in the payload."""
    known = load_harnesses()
    named, seen = Firing(known, payload, flags), Firing(known, payload, {})
    flags = dict(flags)
    # Some harnesses run the hooks in another's config file, flags and all.
    differs = seen.harness is not named.harness
    if differs and named.harness["id"] in channels.load(seen.harness)["imports"]:
        flags["harness"] = seen.harness["id"]
    stated = Firing(known, payload, {"harness": flags.get("harness", "")})
    if stated.event_facts and stated.text("event"):
        flags.pop("event", None)
    return Firing(known, payload, flags)
